/*
 * mfsr_cuda and its CPU twin mfsr: multi-frame super-resolution.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config_components.h"

#include "upres_options.h"

// clang-format off
static const AVOption mfsr_options[] = {
    UPRES_SIZE_OPTIONS,
    UPRES_PRESET_OPTION,
        NAMED("slow", "most quality", UPRES_PRESET_SLOW, "preset"),
        FOREIGN("paper", UPRES_PRESET_PAPER, "preset"),
        FOREIGN("veryslow", UPRES_PRESET_VERYSLOW, "preset"),
    UPRES_UPSCALER_STRENGTH_OPTION,
    UPRES_WINDOW_OPTIONS,
    { "iterations", "steps of the solver; this, lambda and blur imply source=clean", OFFSET(config.iterations), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, 1000, FLAGS, .unit = "iterations" },
        NAMED_AUTO("iterations"),
    { "lambda", "weight of the regulariser, as a multiple of the preset's", OFFSET(config.lambda), AV_OPT_TYPE_FLOAT, { .dbl = UPRES_AUTO }, UPRES_AUTO, 100, FLAGS, .unit = "lambda" },
        NAMED_AUTO("lambda"),
    { "blur", "the source's blur: a Gaussian's sigma in output pixels", OFFSET(config.blur), AV_OPT_TYPE_FLOAT, { .dbl = 0 }, 0, 8, FLAGS, .unit = "blur" },
        NAMED("cubic", "an antialiased cubic", 0, "blur"),
    UPRES_VIEW_OPTION,
        NAMED("flow", "the motion, in the colour wheel", UPRES_VIEW_FLOW, "view"),
        FOREIGN("noise", UPRES_VIEW_NOISE, "view"),
    UPRES_FORMAT_OPTIONS,
    UPRES_DITHER_OPTION,
    UPRES_SOURCE_OPTION,
    UPRES_MODEL_OPTION("a safetensors file: a network that fuses the frames"),
    UPRES_SHARPNESS_OPTION,
    UPRES_RESTORE_OPTION,
    { NULL },
};
// clang-format on

#define DESCRIPTION "Upscale video from several frames and their motion"

UPRES_DEFINE_TWIN(mfsr, DESCRIPTION);

#if CONFIG_MFSR_CUDA_FILTER
UPRES_DEFINE_CUDA(mfsr, DESCRIPTION);
#endif
