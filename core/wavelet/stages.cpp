#include "core/wavelet/stages.h"

#include "core/error.h"

namespace upres::wavelet {
namespace {

constexpr const char *wavelet_names[] = {"haar", "db2", "db4", "sym4", "cdf53", "cdf97"};
constexpr const char *sample_names[] = {"fp16", "fp32", "int16", "int32"};

} // namespace

std::string Kind::name() const
{
    return text("%s_%s_%s", transform == UPRES_TRANSFORM_UWT ? "uwt" : "dwt", wavelet_names[wavelet],
                sample_names[sample]);
}

Kind checked_kind(int transform, int wavelet, int sample, int levels)
{
    require_range("transform", transform, UPRES_TRANSFORM_UWT, UPRES_TRANSFORM_DWT);
    require_range("wavelet", wavelet, UPRES_WAVELET_HAAR, UPRES_WAVELET_CDF97);
    require_range("sample", sample, UPRES_SAMPLE_FP16, UPRES_SAMPLE_INT32);
    require_range("levels", levels, 1, max_levels);
    if (transform == UPRES_TRANSFORM_DWT && wavelet < UPRES_WAVELET_CDF53)
        fail(UPRES_ERROR_ARGUMENT, "transform=dwt has no wavelet %s; use cdf53 or cdf97, or transform=uwt",
             wavelet_names[wavelet]);
    if (sample >= UPRES_SAMPLE_INT16 && (transform != UPRES_TRANSFORM_DWT || wavelet != UPRES_WAVELET_CDF53))
        fail(UPRES_ERROR_ARGUMENT,
             "%s samples need transform=dwt and the wavelet cdf53; else use fp16 or fp32",
             sample_names[sample]);
    return {static_cast<UpresTransform>(transform), static_cast<UpresWavelet>(wavelet),
            static_cast<UpresSample>(sample), levels};
}

} // namespace upres::wavelet
