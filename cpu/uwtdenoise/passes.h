// The twins of the denoiser's heavy stages. Each has scratch memory for pictures up to `width` wide.
#pragma once

#include "core/uwtdenoise/stages.h"
#include "cpu/runtime/device.h"
#include "cpu/wavelet/rows.h"

namespace upres::cpu {

class Merger {
public:
    Merger(Device &device, UpresSample sample, int width);
    void run(const uwtdenoise::MergeArgs &args, int component);

private:
    void merge_band(const uwtdenoise::MergeArgs &args, int component, int first_row, int rows, int worker);

    Device &device_;
    UpresSample sample_;
    ScratchRows<uwtdenoise::Cell> cells_;
    ScratchRows<uwtdenoise::Mismatch> mismatches_;
    ScratchRows<float> line_;
};

// The first phase, on the undecimated transform.
class WaveletShrinker {
public:
    WaveletShrinker(Device &device, const wavelet::Kind &kind, int width);
    void smooth(const uwtdenoise::PassArgs &args, int component);
    void shrink(const uwtdenoise::PassArgs &args, int component);

private:
    class Strip;

    template <typename Task>
    void for_each_strip(const uwtdenoise::PassArgs &args, int component, const Task &task);

    Device &device_;
    UpresSample sample_;
    wavelet::Bank bank_;
    int margin_;
    ScratchRows<float> scratch_;
};

// The second phase.
class Refiner {
public:
    Refiner(Device &device, UpresSample sample, int width);
    void run(const uwtdenoise::PassArgs::Component &planes, const uwtdenoise::Noise &noise);

private:
    enum Layer { merged, pilot, sum, weight, layers };

    float *row(int worker, Layer layer, int y);
    void filter_blocks(const uwtdenoise::PassArgs::Component &planes, const uwtdenoise::Noise &noise, int top,
                       int rows, int worker);

    Device &device_;
    UpresSample sample_;
    ScratchRows<float> scratch_;
};

} // namespace upres::cpu
