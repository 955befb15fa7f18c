/*
 * The device that a libupres filter runs on, and the frames that it reads and writes there.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_DEVICE_H
#define AVFILTER_UPRES_DEVICE_H

#include "upres_filter.h"

/*
 * Refuse a _cuda filter on a machine with no driver or no GPU. This is for init: with -hwaccel cuda, ffmpeg
 * gives up at the decoder, before a link is configured and the filter could name its twin.
 */
int ff_upres_check_driver(AVFilterContext *ctx);

/* Fill the context's UpresDevice. A _cuda filter finds or makes its CUDA device here. */
int ff_upres_open_device(AVFilterContext *ctx);

/* Choose the output's software format, and give a CUDA link its pool. The link's size must be set. */
int ff_upres_config_frames(AVFilterContext *ctx);

/* Set the pix_fmt and memory of `picture` from a frame, which is refused if the filter cannot read it. */
int ff_upres_identify_frame(AVFilterContext *ctx, const AVFrame *in, UpresPicture *picture);

/* Give a picture to *frame, which has only properties. It may be replaced; the caller frees it on failure
 * too. */
int ff_upres_attach_buffer(AVFilterContext *ctx, AVFrame **frame);

#endif /* AVFILTER_UPRES_DEVICE_H */
