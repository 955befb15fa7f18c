/*
 * lutsr_cuda and its CPU twin lutsr: super-resolution by look-up tables.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config_components.h"

#include "upres_options.h"

// clang-format off
static const AVOption lutsr_options[] = {
    UPRES_SIZE_OPTIONS,
    UPRES_PRESET_OPTION,
        NAMED("paper", "one table, its rotations weighed by ROT-Net", UPRES_PRESET_PAPER, "preset"),
        FOREIGN("slow", UPRES_PRESET_SLOW, "preset"),
        FOREIGN("veryslow", UPRES_PRESET_VERYSLOW, "preset"),
    UPRES_UPSCALER_STRENGTH_OPTION,
    UPRES_MODEL_OPTION("a table file: safetensors, or SR-LUT's .npy"),
    UPRES_VIEW_OPTION,
        FOREIGN("flow", UPRES_VIEW_FLOW, "view"),
        FOREIGN("noise", UPRES_VIEW_NOISE, "view"),
    UPRES_FORMAT_OPTIONS,
    UPRES_DITHER_OPTION,
    UPRES_SOURCE_OPTION,
    { NULL },
};
// clang-format on

#define DESCRIPTION "Upscale video with learned look-up tables"

UPRES_DEFINE_TWIN(lutsr, DESCRIPTION);

#if CONFIG_LUTSR_CUDA_FILTER
UPRES_DEFINE_CUDA(lutsr, DESCRIPTION);
#endif
