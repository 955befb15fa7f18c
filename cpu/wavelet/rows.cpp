#include "cpu/wavelet/rows.h"

#include <algorithm>

#include "cpu/runtime/device.h"

namespace upres::cpu {

UPRES_VECTORISED void load_row(float *to, const wavelet::Plane &from, int y, UpresSample sample)
{
    const int width = from.width;
    if (sample == UPRES_SAMPLE_FP32) {
        std::copy_n(from.row<float>(y), width, to);
        return;
    }
    const Half *row = from.row<Half>(y);
    for (int x = 0; x < width; x++)
        to[x] = static_cast<float>(row[x]);
}

UPRES_VECTORISED void store_row(const wavelet::Plane &to, int y, const float *from, UpresSample sample)
{
    const int width = to.width;
    if (sample == UPRES_SAMPLE_FP32) {
        std::copy_n(from, width, to.row<float>(y));
        return;
    }
    Half *row = to.row<Half>(y);
    for (int x = 0; x < width; x++)
        row[x] = Half(from[x]);
}

UPRES_VECTORISED void add_scaled(float *sum, const float *row, float weight, int count)
{
    if (weight == 0)
        return;
    for (int x = 0; x < count; x++)
        sum[x] += weight * row[x];
}

void add_filtered(float *sum, const float *row, const wavelet::Filter &filter, int spacing, int count)
{
    for (int k = 0; k < filter.taps; k++)
        add_scaled(sum, row + (k - filter.lead) * spacing, filter.weights[k], count);
}

} // namespace upres::cpu
