/*
 * srcnn_cuda and its CPU twin srcnn: super-resolution by convolutional networks.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config_components.h"

#include "upres_options.h"

static av_cold int srcnn_preinit(AVFilterContext *ctx)
{
    return ff_upres_preinit(ctx, UPRES_SRCNN);
}

static const AVOption srcnn_options[] = {
    UPRES_SINGLE_FRAME_OPTIONS("the published 9-1-5 network", "a safetensors file of weights"),
    {NULL},
};

#define DESCRIPTION "Upscale video with a convolutional network"

UPRES_DEFINE_TWIN(srcnn, DESCRIPTION);

#if CONFIG_SRCNN_CUDA_FILTER
UPRES_DEFINE_CUDA(srcnn, DESCRIPTION);
#endif
