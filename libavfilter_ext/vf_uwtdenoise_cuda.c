/*
 * uwtdenoise_cuda and its CPU twin uwtdenoise: wavelet denoising.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config_components.h"

#include "upres_options.h"

// clang-format off
static const AVOption uwtdenoise_options[] = {
    { "sigma", "noise of luma, in 8-bit code values", OFFSET(settings.sigma), AV_OPT_TYPE_FLOAT, { .dbl = UPRES_AUTO }, UPRES_AUTO, 255, RUNTIME_FLAGS, .unit = "sigma" },
    { "chroma_sigma", "noise of chroma, in 8-bit code values", OFFSET(settings.chroma_sigma), AV_OPT_TYPE_FLOAT, { .dbl = UPRES_AUTO }, UPRES_AUTO, 255, RUNTIME_FLAGS, .unit = "sigma" },
        { "auto", "estimate it", 0, AV_OPT_TYPE_CONST, { .i64 = UPRES_AUTO }, 0, 0, RUNTIME_FLAGS, .unit = "sigma" },
    UPRES_PRESET_OPTION,
        NAMED("slow", "the most that wavelets give", UPRES_PRESET_SLOW, "preset"),
        NAMED("veryslow", "a network in place of the wavelets", UPRES_PRESET_VERYSLOW, "preset"),
        FOREIGN("paper", UPRES_PRESET_PAPER, "preset"),
    UPRES_STRENGTH_OPTION("how much to remove; 0 gives the input", 2),
    UPRES_WINDOW_OPTIONS,
    { "wavelet", "wavelet", OFFSET(config.wavelet), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, UPRES_WAVELET_CDF97, FLAGS, .unit = "wavelet" },
        NAMED("auto", "haar; with dwt, cdf97", UPRES_AUTO, "wavelet"),
        NAMED("haar", "Haar, 2 taps", UPRES_WAVELET_HAAR, "wavelet"),
        NAMED("db2", "Daubechies, 4 taps", UPRES_WAVELET_DB2, "wavelet"),
        NAMED("db4", "Daubechies, 8 taps", UPRES_WAVELET_DB4, "wavelet"),
        NAMED("sym4", "symlet, 8 taps", UPRES_WAVELET_SYM4, "wavelet"),
        NAMED("cdf53", "biorthogonal 5/3", UPRES_WAVELET_CDF53, "wavelet"),
        NAMED("cdf97", "biorthogonal 9/7", UPRES_WAVELET_CDF97, "wavelet"),
    { "levels", "levels of the transform", OFFSET(config.levels), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, 5, FLAGS, .unit = "levels" },
        NAMED_AUTO("levels"),
    { "transform", "kind of transform", OFFSET(config.transform), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, UPRES_TRANSFORM_DWT, FLAGS, .unit = "transform" },
        NAMED("auto", "uwt", UPRES_AUTO, "transform"),
        NAMED("uwt", "undecimated", UPRES_TRANSFORM_UWT, "transform"),
        NAMED("dwt", "decimated, by lifting", UPRES_TRANSFORM_DWT, "transform"),
    { "precision", "storage of the coefficients", OFFSET(config.precision), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, UPRES_PRECISION_FP32, FLAGS, .unit = "precision" },
        NAMED("auto", "fp16; above 10 bits, fp32", UPRES_AUTO, "precision"),
        NAMED("fp16", "half precision", UPRES_PRECISION_FP16, "precision"),
        NAMED("fp32", "single precision", UPRES_PRECISION_FP32, "precision"),
    { "stats", "put the noise estimate in frame metadata", OFFSET(config.stats), AV_OPT_TYPE_BOOL, { .i64 = 0 }, 0, 1, FLAGS },
    UPRES_VIEW_OPTION,
        NAMED("noise", "what was removed", UPRES_VIEW_NOISE, "view"),
        FOREIGN("flow", UPRES_VIEW_FLOW, "view"),
    UPRES_FORMAT_OPTIONS,
    UPRES_DITHER_OPTION,
    UPRES_MODEL_OPTION("a safetensors file: a network in place of the wavelets"),
    { "grain_table", "file for the AV1 film grain that matches what is removed", OFFSET(grain_path), AV_OPT_TYPE_STRING, { .str = NULL }, 0, 0, FLAGS },
    { NULL },
};
// clang-format on

#define DESCRIPTION "Denoise video with motion-compensated wavelets"

UPRES_DEFINE_TWIN(uwtdenoise, DESCRIPTION);

#if CONFIG_UWTDENOISE_CUDA_FILTER
UPRES_DEFINE_CUDA(uwtdenoise, DESCRIPTION);
#endif
