// Placing the samples of a band of cells; core/mfsr/align.h describes the method.
#pragma once

#include <vector>

#include "core/mfsr/align.h"

namespace upres::cpu {

// The rows of cells in one task.
constexpr int mfsr_band = 24;

class BandAligner {
public:
    explicit BandAligner(int width);

    // For the rows from `begin` to before `end`: at most mfsr_band.
    void align(const mfsr::AlignArgs &args, int begin, int end);

private:
    void restart();
    void measure(const mfsr::AlignArgs &args, int frame);
    mfsr::Moments window_sum(int x, int y) const;
    void place(const mfsr::AlignArgs &args, int frame) const;
    size_t index(int x, int y) const { return static_cast<size_t>(y - top_) * width_ + x; }

    int width_;
    int begin_ = 0, end_ = 0;
    int top_ = 0, bottom_ = 0;           // the band with the rows that its windows reach
    std::vector<flow::Vector> points_;   // where the flow has taken each of those cells
    std::vector<mfsr::Moments> moments_; // theirs, summed across the window
    std::vector<mfsr::Moments> row_;     // one row before that, between margins of 0
};

} // namespace upres::cpu
