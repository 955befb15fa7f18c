// Filtering whole rows of floats, which is what the twins of the wavelet stages are made of.
#pragma once

#include <vector>

#include "core/wavelet/bank.h"
#include "core/wavelet/plane.h"

namespace upres::cpu {

// Rows of scratch memory for each worker.
template <typename Value>
class ScratchRows {
public:
    ScratchRows(int workers, int rows, int length)
        : rows_(rows), length_(length), values_(static_cast<size_t>(workers) * rows * length)
    {
    }
    Value *row(int worker, int index)
    {
        return &values_[(static_cast<size_t>(worker) * rows_ + index) * length_];
    }

private:
    int rows_, length_;
    std::vector<Value> values_;
};

// Between a row of a plane of fp16 or fp32 samples, and floats.
void load_row(float *to, const wavelet::Plane &from, int y, UpresSample sample);
void store_row(const wavelet::Plane &to, int y, const float *from, UpresSample sample);

// Fills `margin` places on either side of a row, from the places that extend(index, width) names.
template <typename Value, typename Extend>
void pad_row(Value *row, int width, int margin, const Extend &extend)
{
    for (int i = 1; i <= margin; i++) {
        row[-i] = row[extend(-i, width)];
        row[width - 1 + i] = row[extend(width - 1 + i, width)];
    }
}

// sum[x] += weight * row[x].
void add_scaled(float *sum, const float *row, float weight, int count);

// Adds the filtered row to `sum`. It reads up to filter.taps / 2 * spacing places beyond either end.
void add_filtered(float *sum, const float *row, const wavelet::Filter &filter, int spacing, int count);

} // namespace upres::cpu
