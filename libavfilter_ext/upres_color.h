/*
 * Colour matrix, range and chroma siting for the libupres filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_COLOR_H
#define AVFILTER_UPRES_COLOR_H

#include "upres_filter.h"

/* Players take untagged video of up to this many lines for BT.601, and larger video for BT.709. */
#define UPRES_MAX_SD_LINES 576

/*
 * Settle the colour and the siting of both sides of a job whose sizes and pixel formats are set, and tag
 * `out`, which has a copy of the properties of `in`.
 */
void ff_upres_resolve_color(AVFilterContext *ctx, const AVFrame *in, UpresJob *job, AVFrame *out);

/* Whether a tag names a YUV matrix. */
static inline int upres_names_matrix(enum AVColorSpace tag)
{
    return tag != AVCOL_SPC_UNSPECIFIED && tag != AVCOL_SPC_RESERVED && tag != AVCOL_SPC_RGB;
}

static inline int upres_is_hdr(const AVFrame *frame)
{
    return frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67;
}

#endif /* AVFILTER_UPRES_COLOR_H */
