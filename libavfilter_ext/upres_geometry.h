/*
 * Sizes, aspect ratios and cropping for the libupres filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_GEOMETRY_H
#define AVFILTER_UPRES_GEOMETRY_H

#include "upres_filter.h"

/* Set the output link's size and aspect ratio. */
int ff_upres_config_size(AVFilterContext *ctx);

/*
 * Find the area of a frame that is filtered: set the size of `picture`, whose pix_fmt is known, and the
 * planes of `input`. With `w` or `h` that is what the frame's crop fields leave, and otherwise all of it.
 */
int ff_upres_select_area(AVFilterContext *ctx, const AVFrame *in, UpresPicture *picture, UpresFrame *input);

/* Fit the properties that `out` has copied from `in` to the output's size. `area` is what was selected. */
void ff_upres_resize_props(AVFilterContext *ctx, const AVFrame *in, const UpresPicture *area, AVFrame *out);

static inline int upres_is_cropped(const AVFrame *frame)
{
    return frame->crop_left || frame->crop_right || frame->crop_top || frame->crop_bottom;
}

#endif /* AVFILTER_UPRES_GEOMETRY_H */
