/*
 * The flow of frames through a libupres filter, from the first to the end of the stream.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include <string.h>

#include "libavutil/pixdesc.h"

#include "upres_color.h"
#include "upres_device.h"
#include "upres_filter.h"
#include "upres_geometry.h"
#include "upres_grain.h"
#include "upres_notices.h"

/* The library has logged the reason already. */
static int to_averror(UpresStatus status)
{
    switch (status) {
    case UPRES_OK:
        return 0;
    case UPRES_ERROR_ARGUMENT:
        return AVERROR(EINVAL);
    case UPRES_ERROR_MODEL:
        return AVERROR_INVALIDDATA;
    case UPRES_ERROR_MEMORY:
        return AVERROR(ENOMEM);
    case UPRES_ERROR_DEVICE:
        return AVERROR_EXTERNAL;
    default:
        return AVERROR_BUG;
    }
}

static void log_picture(AVFilterContext *ctx, const char *side, const UpresPicture *picture)
{
    const int is_yuv = ff_upres_family(picture->pix_fmt) == UPRES_FAMILY_YUV;

    av_log(ctx, AV_LOG_VERBOSE, "%s: %dx%d %s, %s frames, matrix %s, %s range\n", side, picture->width,
           picture->height, av_get_pix_fmt_name(picture->pix_fmt),
           picture->memory == UPRES_MEMORY_CUDA ? "CUDA" : "software",
           is_yuv ? av_color_space_name(picture->matrix) : "none", picture->full_range ? "full" : "limited");
}

static int open_engine(AVFilterContext *ctx, const UpresJob *job)
{
    UpresContext *s = ctx->priv;
    UpresConfig config = s->config;
    UpresFormat input, output;
    UpresStatus status;

    log_picture(ctx, "Input", &job->in);
    log_picture(ctx, "Output", &job->out);
    ff_upres_describe(&job->in, &input);
    ff_upres_describe(&job->out, &output);
    config.input = &input;
    config.output = &output;
    s->job = *job;

    status = upres_create(&s->device, &config, &s->engine);
    if (status == UPRES_ERROR_DEVICE && upres_runs_on_gpu(ctx))
        ff_upres_suggest_twin(ctx);
    return to_averror(status);
}

static void discard_engine(UpresContext *s)
{
    AVFrame *props;

    upres_destroy(s->engine);
    s->engine = NULL;
    while (av_fifo_read(s->pending, &props, 1) >= 0)
        av_frame_free(&props);
}

int ff_upres_close_engine(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    int ret;

    if (!s->engine)
        return 0;
    /* Without this wait a faulted kernel would go unseen, and the run would end in success. */
    ret = to_averror(upres_wait(s->engine));
    discard_engine(s);
    return ret;
}

static int add_noise_metadata(const UpresContext *s, const UpresFrame *result, AVFrame *out)
{
    const int count = ff_upres_family(s->job.in.pix_fmt) == UPRES_FAMILY_GRAY ? 1 : 3;
    int ret = 0;

    for (int i = 0; i < count && ret >= 0; i++) {
        char key[64], value[32];

        snprintf(key, sizeof(key), "lavfi.%s.sigma_%c", s->descriptor->name, "yuv"[i]);
        snprintf(value, sizeof(value), "%.3f", result->noise[i]);
        ret = av_dict_set(&out->metadata, key, value, 0);
    }
    return ret;
}

static int pull_picture(AVFilterContext *ctx, AVFrame *out)
{
    const UpresContext *s = ctx->priv;
    UpresFrame result = {.size = sizeof(result)};
    int ret;

    for (size_t plane = 0; plane < FF_ARRAY_ELEMS(result.data); plane++) {
        result.data[plane] = out->data[plane];
        result.pitch[plane] = out->linesize[plane];
    }
    if ((ret = to_averror(upres_pull(s->engine, &result))) < 0)
        return ret;
    return s->config.stats && !result.bypass ? add_noise_metadata(s, &result, out) : 0;
}

static int send_ready_frames(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;

    while (upres_ready(s->engine)) {
        AVFrame *out;
        int ret;

        if (av_fifo_read(s->pending, &out, 1) < 0)
            return AVERROR_BUG;
        if ((ret = ff_upres_attach_buffer(ctx, &out)) < 0 || (ret = pull_picture(ctx, out)) < 0) {
            av_frame_free(&out);
            return ret;
        }
        if ((ret = ff_filter_frame(ctx->outputs[0], out)) < 0)
            return ret;
    }
    return 0;
}

/* Send the delayed frames on, and close the engine. */
static int drain(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    int ret;

    if (!s->engine)
        return 0;
    if ((ret = to_averror(upres_flush(s->engine))) < 0 || (ret = send_ready_frames(ctx)) < 0)
        return ret;
    return ff_upres_close_engine(ctx);
}

/* Push a frame with the settings of this moment, and give `props` the properties that its result will have.
 */
static int push_frame(AVFilterContext *ctx, const AVFrame *in, AVFrame *props)
{
    const UpresContext *s = ctx->priv;
    const AVFilterLink *outlink = ctx->outputs[0];
    UpresFrame input = s->settings;
    UpresJob job = {
        .out.width = outlink->w,
        .out.height = outlink->h,
        .out.pix_fmt = s->out_pix_fmt,
        .out.memory = outlink->format == AV_PIX_FMT_CUDA ? UPRES_MEMORY_CUDA : UPRES_MEMORY_HOST,
    };
    int ret;

    if ((ret = ff_upres_identify_frame(ctx, in, &job.in)) < 0 ||
        (ret = ff_upres_select_area(ctx, in, &job.in, &input)) < 0 ||
        (ret = ff_upres_time_grain(ctx, in, &input)) < 0 || (ret = av_frame_copy_props(props, in)) < 0)
        return ret;
    ff_upres_resize_props(ctx, in, &job.in, props);
    ff_upres_resolve_color(ctx, in, &job, props);

    if (!s->engine || memcmp(&job, &s->job, sizeof(job)) != 0) {
        if ((ret = drain(ctx)) < 0 || (ret = open_engine(ctx, &job)) < 0)
            return ret;
    }
    ff_upres_notice_frame(ctx, in, props);
    input.bypass = ctx->is_disabled;
    return to_averror(upres_push(s->engine, &input));
}

/* When this returns, the engine no longer needs `in`, so a decoder gets its surface back at once. */
static int filter_frame(AVFilterContext *ctx, const AVFrame *in)
{
    UpresContext *s = ctx->priv;
    AVFrame *props = av_frame_alloc();
    int ret;

    if (!props)
        return AVERROR(ENOMEM);
    if ((ret = push_frame(ctx, in, props)) < 0 || (ret = av_fifo_write(s->pending, &props, 1)) < 0) {
        av_frame_free(&props);
        return ret;
    }
    return send_ready_frames(ctx);
}

static int step(AVFilterContext *ctx)
{
    AVFilterLink *inlink = ctx->inputs[0];
    AVFilterLink *outlink = ctx->outputs[0];
    AVFrame *in;
    int64_t pts;
    int ret, status;

    if ((status = ff_outlink_get_status(outlink))) {
        ff_inlink_set_status(inlink, status);
        return (ret = ff_upres_close_engine(ctx)) < 0 ? ret : ff_upres_end_grain(ctx, status);
    }

    if ((ret = ff_inlink_consume_frame(inlink, &in)) > 0) {
        ret = filter_frame(ctx, in);
        av_frame_free(&in);
    }
    if (ret < 0)
        return ret;
    if (ff_inlink_queued_frames(inlink)) {
        ff_filter_set_ready(ctx, 100);
        return 0;
    }

    if (ff_inlink_acknowledge_status(inlink, &status, &pts)) {
        if ((ret = drain(ctx)) >= 0 && (ret = ff_upres_end_grain(ctx, status)) >= 0)
            ff_outlink_set_status(outlink, status, pts);
        return ret;
    }

    if (ff_outlink_frame_wanted(outlink))
        ff_inlink_request_frame(inlink);
    return 0;
}

int ff_upres_activate(AVFilterContext *ctx)
{
    const int ret = step(ctx);

    /* After an error, the engine and the queue of properties may be out of step. */
    if (ret < 0)
        discard_engine(ctx->priv);
    return ret;
}
