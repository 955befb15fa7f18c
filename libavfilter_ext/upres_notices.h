/*
 * What the libupres filters tell the user about a job that works, but may not be what was meant.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_NOTICES_H
#define AVFILTER_UPRES_NOTICES_H

#include "upres_filter.h"

/* About the configured links: uploads, downloads and a size that an encoder may refuse. */
void ff_upres_notice_links(AVFilterContext *ctx);

/* About a frame and what is made of it by the context's job. Each is given once. */
void ff_upres_notice_frame(AVFilterContext *ctx, const AVFrame *in, const AVFrame *out);

/* About a later filter that the grain table does not allow for. */
void ff_upres_notice_grain(AVFilterContext *ctx);

/* About frames that are still in the look-ahead when the filter is freed. */
void ff_upres_notice_lost_frames(AVFilterContext *ctx, size_t count);

/* The last line of an error that means that the GPU cannot be used. */
void ff_upres_suggest_twin(AVFilterContext *ctx);

#endif /* AVFILTER_UPRES_NOTICES_H */
