/*
 * The life of a libupres filter: initialisation, link configuration and the end.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/avstring.h"

#include "upres_device.h"
#include "upres_filter.h"
#include "upres_geometry.h"
#include "upres_grain.h"
#include "upres_notices.h"

/* The descriptor of the filter NAME or NAME_cuda, or NULL. */
static const UpresDescriptor *find_descriptor(const char *name)
{
    const UpresDescriptor *descriptor;
    const char *rest;

    for (int kind = 0; (descriptor = upres_descriptor(kind)); kind++)
        if (av_strstart(name, descriptor->name, &rest) && (!*rest || !strcmp(rest, "_cuda")))
            break;
    return descriptor;
}

/* Runs before the options are set, some of which are stored in these structs. */
av_cold int ff_upres_preinit(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;

    if (!(s->descriptor = find_descriptor(ctx->filter->name))) {
        av_log(NULL, AV_LOG_ERROR,
               "libupres %s has no filter %s. Rebuild with the library of the same release.\n",
               upres_version(), ctx->filter->name);
        return AVERROR_FILTER_NOT_FOUND;
    }
    upres_config_init(&s->config, sizeof(s->config));
    upres_frame_init(&s->settings, sizeof(s->settings));
    s->config.kind = s->descriptor->kind;
    return 0;
}

/* Stays cheap: ffmpeg calls it while parsing a graph, and again whenever it rebuilds one. */
av_cold int ff_upres_init(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    int ret;

    s->pending = av_fifo_alloc2(UPRES_MAX_RADIUS + 1, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW);
    if (!s->pending)
        return AVERROR(ENOMEM);
    if ((ret = ff_upres_check_options(ctx)) < 0 || (ret = ff_upres_open_grain(ctx)) < 0)
        return ret;
    return ff_upres_check_driver(ctx);
}

av_cold void ff_upres_uninit(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;

    if (s->engine && av_fifo_can_read(s->pending))
        ff_upres_notice_lost_frames(ctx, av_fifo_can_read(s->pending));
    ff_upres_close_engine(ctx);
    ff_upres_close_grain(ctx);
    av_fifo_freep2(&s->pending);
    av_buffer_unref(&s->cuda_device);
}

/* The engine is not made here: only a frame has the chroma siting and the crop. */
static av_cold int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    UpresContext *s = ctx->priv;
    int ret;

    if ((ret = ff_upres_config_size(ctx)) < 0 || (ret = ff_upres_open_device(ctx)) < 0 ||
        (ret = ff_upres_read_cpu_path(ctx, &s->device.cpu_path)) < 0 ||
        (ret = ff_upres_config_frames(ctx)) < 0)
        return ret;
    ff_upres_notice_links(ctx);
    return 0;
}

const AVFilterPad ff_upres_outputs[1] = {
    {
        .name = "default",
        .type = AVMEDIA_TYPE_VIDEO,
        .config_props = config_output,
    },
};
