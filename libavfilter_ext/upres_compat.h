/*
 * What differs between FFmpeg 7.1 (libavfilter 10) and the later releases.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_COMPAT_H
#define AVFILTER_UPRES_COMPAT_H

#include <upres.h>

#include "libavutil/frame.h"

#include "avfilter.h"
#include "filters.h"
#include "scale_eval.h"
#include "version_major.h"

#if LIBAVFILTER_VERSION_MAJOR >= 11

#define UPRES_HAVE_ALPHA_MODES 1
#define UPRES_FILTER_TYPE FFFilter
#define UPRES_PUBLIC(field) .p.field

static inline int upres_adjust_dimensions(AVFilterLink *link, int *w, int *h, int keep_aspect, int multiple)
{
    return ff_scale_adjust_dimensions(link, w, h, keep_aspect, multiple, 1.0);
}

static inline UpresAlphaMode upres_alpha_mode(const AVFrame *frame)
{
    return frame->alpha_mode == AVALPHA_MODE_PREMULTIPLIED ? UPRES_ALPHA_MODE_PREMULTIPLIED
           : frame->alpha_mode == AVALPHA_MODE_STRAIGHT    ? UPRES_ALPHA_MODE_STRAIGHT
                                                           : UPRES_ALPHA_MODE_UNKNOWN;
}

static inline void upres_drop_sized_frame_data(AVFrame *frame)
{
    av_frame_side_data_remove_by_props(&frame->side_data, &frame->nb_side_data,
                                       AV_SIDE_DATA_PROP_SIZE_DEPENDENT);
}

static inline void upres_drop_sized_link_data(AVFilterLink *link)
{
    av_frame_side_data_remove_by_props(&link->side_data, &link->nb_side_data,
                                       AV_SIDE_DATA_PROP_SIZE_DEPENDENT);
}

#else

#define UPRES_HAVE_ALPHA_MODES 0
#define UPRES_FILTER_TYPE AVFilter
#define UPRES_PUBLIC(field) .field

static inline int upres_adjust_dimensions(AVFilterLink *link, int *w, int *h, int keep_aspect, int multiple)
{
    return ff_scale_adjust_dimensions(link, w, h, keep_aspect, multiple);
}

static inline UpresAlphaMode upres_alpha_mode(av_unused const AVFrame *frame)
{
    return UPRES_ALPHA_MODE_UNKNOWN;
}

static inline void upres_drop_sized_frame_data(AVFrame *frame)
{
    static const enum AVFrameSideDataType sized[] = {
        AV_FRAME_DATA_PANSCAN,          AV_FRAME_DATA_MOTION_VECTORS, AV_FRAME_DATA_REGIONS_OF_INTEREST,
        AV_FRAME_DATA_DETECTION_BBOXES, AV_FRAME_DATA_LCEVC,          AV_FRAME_DATA_SPHERICAL,
        AV_FRAME_DATA_VIDEO_HINT,
    };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(sized); i++)
        av_frame_remove_side_data(frame, sized[i]);
}

/* Links carry no side data in this release. */
static inline void upres_drop_sized_link_data(av_unused AVFilterLink *link) {}

#endif

#endif /* AVFILTER_UPRES_COMPAT_H */
