/*
 * srcnn_cuda and its CPU twin srcnn: super-resolution by convolutional networks.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config_components.h"

#include "upres_options.h"

// clang-format off
static const AVOption srcnn_options[] = {
    UPRES_SIZE_OPTIONS,
    UPRES_PRESET_OPTION,
        NAMED("slow", "most quality", UPRES_PRESET_SLOW, "preset"),
        NAMED("paper", "the published 9-1-5 network", UPRES_PRESET_PAPER, "preset"),
        FOREIGN("veryslow", UPRES_PRESET_VERYSLOW, "preset"),
    UPRES_UPSCALER_STRENGTH_OPTION,
    UPRES_MODEL_OPTION("a safetensors file: trained, or made by upres-model import"),
    UPRES_VIEW_OPTION,
        FOREIGN("flow", UPRES_VIEW_FLOW, "view"),
        FOREIGN("noise", UPRES_VIEW_NOISE, "view"),
    UPRES_FORMAT_OPTIONS,
    UPRES_DITHER_OPTION,
    UPRES_SOURCE_OPTION,
    UPRES_SHARPNESS_OPTION,
    UPRES_RESTORE_OPTION,
    { NULL },
};
// clang-format on

#define DESCRIPTION "Upscale video with a convolutional network"

UPRES_DEFINE_TWIN(srcnn, DESCRIPTION);

#if CONFIG_SRCNN_CUDA_FILTER
UPRES_DEFINE_CUDA(srcnn, DESCRIPTION);
#endif
