/*
 * The option grain_table: the frames' times, and when the table is whole.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Inside the ffmpeg program a filter cannot tell that. An interrupt reaches it as an ordinary end of the
 * stream, -frames as none, and a change of size replaces it with a new filter. So there a table belongs to
 * the process, passes from filter to filter, and is written when the process exits with status 0. In any
 * other program it belongs to the filter, which writes it at the end of its stream.
 */

#define _DEFAULT_SOURCE /* NOLINT: for on_exit() */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libavutil/mem.h"
#include "libavutil/thread.h"

#include "upres_grain.h"
#include "upres_notices.h"

typedef struct UpresGrain {
    UpresGrainTable *table;
    char *path;
    int has_frames, has_ended, went_back;
    double time, duration; /* of the latest frame, in seconds */

    /* In the ffmpeg program. */
    int is_held; /* by a filter */
    struct UpresGrain *next;
} UpresGrain;

/* Null in any program but ffmpeg. It is never called. */
int ffmpeg_parse_options(void) __attribute__((weak));

static AVMutex lock = AV_MUTEX_INITIALIZER;
static UpresGrain *of_process;

static void log_error(void *ctx, av_unused UpresLogLevel level, const char *message)
{
    av_log(ctx, AV_LOG_ERROR, "%s\n", message);
}

static void free_grain(UpresGrain *grain)
{
    upres_grain_table_destroy(grain->table);
    av_free(grain->path);
    av_free(grain);
}

static int make_grain(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    const UpresDevice device = {.size = sizeof(device), .log = log_error, .log_opaque = ctx};
    UpresGrain *grain = av_mallocz(sizeof(*grain));

    if (!grain || !(grain->path = av_strdup(s->grain_path))) {
        av_free(grain);
        return AVERROR(ENOMEM);
    }
    if (upres_grain_table_create(&device, grain->path, &grain->table) != UPRES_OK) {
        free_grain(grain);
        return AVERROR(EINVAL);
    }
    s->grain = grain;
    return 0;
}

static int write_grain(AVFilterContext *ctx, const UpresGrain *grain)
{
    const UpresDevice device = {.size = sizeof(device), .log = log_error, .log_opaque = ctx};

    if (!grain->has_frames) {
        av_log(ctx, AV_LOG_WARNING, "No frame was denoised, so the grain table '%s' is not written.\n",
               grain->path);
        return 0;
    }
    return upres_grain_table_write(&device, grain->table) == UPRES_OK ? 0 : AVERROR(EIO);
}

/* With status 0, every thread has been joined. */
static void write_at_exit(int status, void *grain)
{
    if (status == 0 && write_grain(NULL, grain) < 0) {
        fflush(NULL);
        _exit(1);
    }
}

static int refuse_second_stream(AVFilterContext *ctx, const UpresGrain *grain)
{
    av_log(ctx, AV_LOG_ERROR,
           "Two filters or streams would write the grain table '%s'. Give each a file of its own.\n",
           grain->path);
    return AVERROR(EINVAL);
}

static int hold_grain_of_process(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    UpresGrain *grain = of_process;
    int ret;

    while (grain && strcmp(grain->path, s->grain_path) != 0)
        grain = grain->next;
    if (!grain) {
        if ((ret = make_grain(ctx)) < 0)
            return ret;
        grain = s->grain;
        grain->next = of_process;
        of_process = grain;
        if (on_exit(write_at_exit, grain) != 0)
            return AVERROR(ENOMEM);
    }
    if (grain->is_held)
        return refuse_second_stream(ctx, grain);
    grain->is_held = 1;
    s->grain = grain;
    return 0;
}

av_cold int ff_upres_open_grain(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    int ret;

    if (!s->grain_path)
        return 0;
    ff_mutex_lock(&lock);
    ret = ffmpeg_parse_options ? hold_grain_of_process(ctx) : make_grain(ctx);
    ff_mutex_unlock(&lock);
    if (ret >= 0)
        s->config.grain_table = s->grain->table;
    return ret;
}

av_cold void ff_upres_close_grain(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    UpresGrain *grain = s->grain;

    if (!grain)
        return;
    s->grain = NULL;
    s->config.grain_table = NULL;
    if (ffmpeg_parse_options) {
        ff_mutex_lock(&lock);
        grain->is_held = 0;
        ff_mutex_unlock(&lock);
        return;
    }
    if (grain->has_frames && !grain->has_ended)
        av_log(ctx, AV_LOG_WARNING,
               "The graph was closed before the stream ended, so the grain table '%s' is not written.\n",
               grain->path);
    free_grain(grain);
}

static double duration_of(AVFilterLink *link, const AVFrame *frame)
{
    const AVRational rate = ff_filter_link(link)->frame_rate;

    if (frame->duration > 0)
        return (double)frame->duration * av_q2d(link->time_base);
    return 1 / (rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 25); /* as ffmpeg assumes */
}

int ff_upres_time_grain(AVFilterContext *ctx, const AVFrame *in, UpresFrame *input)
{
    const UpresContext *s = ctx->priv;
    AVFilterLink *inlink = ctx->inputs[0];
    UpresGrain *grain = s->grain;

    if (!grain)
        return 0;
    if (grain->has_ended)
        return refuse_second_stream(ctx, grain);
    if (!s->engine)
        ff_upres_notice_grain(ctx);
    input->time = in->pts == AV_NOPTS_VALUE ? grain->time + grain->duration
                                            : (double)in->pts * av_q2d(inlink->time_base);
    if (grain->has_frames && input->time < grain->time && !grain->went_back) {
        grain->went_back = 1;
        av_log(ctx, AV_LOG_WARNING,
               "The timestamps go back from %.3f to %.3f s. The grain table leaves out frames until they "
               "catch up, as ffmpeg does. To keep them, put setpts=N/FRAME_RATE/TB before this filter.\n",
               grain->time, input->time);
    }
    grain->has_frames = 1;
    grain->time = input->time;
    grain->duration = duration_of(inlink, in);
    return 0;
}

int ff_upres_end_grain(AVFilterContext *ctx, int status)
{
    const UpresContext *s = ctx->priv;
    UpresGrain *grain = s->grain;

    if (!grain || grain->has_ended || status != AVERROR_EOF)
        return 0;
    grain->has_ended = 1;
    return ffmpeg_parse_options ? 0 : write_grain(ctx, grain);
}
