/*
 * lutsr_cuda and its CPU twin lutsr: super-resolution by look-up tables.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config_components.h"

#include "upres_options.h"

static av_cold int lutsr_preinit(AVFilterContext *ctx)
{
    return ff_upres_preinit(ctx, UPRES_LUTSR);
}

static const AVOption lutsr_options[] = {
    UPRES_SINGLE_FRAME_OPTIONS("one table, its rotations weighed by ROT-Net",
                               "a table file: safetensors, or SR-LUT's .npy"),
    {NULL},
};

#define DESCRIPTION "Upscale video with learned look-up tables"

UPRES_DEFINE_TWIN(lutsr, DESCRIPTION);

#if CONFIG_LUTSR_CUDA_FILTER
UPRES_DEFINE_CUDA(lutsr, DESCRIPTION);
#endif
