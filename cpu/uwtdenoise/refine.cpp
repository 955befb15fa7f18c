// The second phase, in bands of rows. A band filters every block that touches it, so bands share nothing.
#include <algorithm>

#include "cpu/uwtdenoise/passes.h"

namespace upres::cpu {
namespace {

using namespace uwtdenoise;

constexpr int band_rows = 64;
constexpr int margin = block_side;
constexpr int layer_rows = band_rows + 2 * margin;

// Filters one block and adds it in. The four pointers are to its corner in rows that are `pitch` apart.
UPRES_VECTORISED void add_block(float *__restrict sums, float *__restrict weights, const float *merged,
                                const float *pilot, ptrdiff_t pitch, const Noise &noise,
                                const VarianceMap &variances, int left, int top)
{
    Block removed;
    const float weight = wiener(
        removed, [&](int x, int y) { return merged[y * pitch + x]; },
        [&](int x, int y) { return pilot[y * pitch + x]; }, noise.spectrum, variances, left, top);
    for (int y = 0; y < block_side; y++) {
        for (int x = 0; x < block_side; x++) {
            sums[y * pitch + x] += weight * removed[y * block_side + x];
            weights[y * pitch + x] += weight;
        }
    }
}

} // namespace

Refiner::Refiner(Device &device, UpresSample sample, int width)
    : device_(device), sample_(sample), scratch_(device.workers(), layers * layer_rows, width + 2 * margin)
{
}

float *Refiner::row(int worker, Layer layer, int y)
{
    return scratch_.row(worker, layer * layer_rows + margin + y) + margin;
}

void Refiner::run(const PassArgs::Component &planes, const Noise &noise)
{
    const int width = planes.picture.width;
    device_.parallel_rows(planes.picture.height, band_rows, [&](int top, int end, int worker) {
        const int rows = end - top;
        for (int y = -margin; y < rows + margin; y++) {
            const int from = wavelet::mirror(top + y, planes.picture.height);
            float *picture = row(worker, merged, y);
            float *first_result = row(worker, pilot, y);
            load_row(picture, planes.picture, from, sample_);
            load_row(first_result, planes.removed, from, sample_);
            for (int x = 0; x < width; x++)
                first_result[x] = picture[x] - first_result[x];
            pad_row(picture, width, margin, wavelet::mirror);
            pad_row(first_result, width, margin, wavelet::mirror);
            std::fill_n(row(worker, sum, y) - margin, width + 2 * margin, 0.0f);
            std::fill_n(row(worker, weight, y) - margin, width + 2 * margin, 0.0f);
        }
        filter_blocks(planes, noise, top, rows, worker);
        for (int y = 0; y < rows; y++) {
            float *sums = row(worker, sum, y);
            const float *weights = row(worker, weight, y);
            for (int x = 0; x < width; x++)
                sums[x] /= weights[x];
            store_row(planes.result, top + y, sums, sample_);
        }
    });
}

void Refiner::filter_blocks(const PassArgs::Component &planes, const Noise &noise, int top, int rows,
                            int worker)
{
    const ptrdiff_t pitch = row(worker, sum, 1) - row(worker, sum, 0);
    for (int grid_y = -block_side; grid_y < rows; grid_y += block_side) {
        for (int x = 1 - block_side; x < planes.picture.width; x++) {
            const int y = grid_y + block_offset(x);
            if (y > -block_side && y < rows)
                add_block(row(worker, sum, y) + x, row(worker, weight, y) + x, row(worker, merged, y) + x,
                          row(worker, pilot, y) + x, pitch, noise, planes.variances, x, top + y);
        }
    }
}

} // namespace upres::cpu
