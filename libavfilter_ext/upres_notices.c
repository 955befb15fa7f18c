/*
 * What the libupres filters tell the user about a job that works, but may not be what was meant.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <float.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/opt.h"
#include "libavutil/pixdesc.h"

#include "upres_color.h"
#include "upres_geometry.h"
#include "upres_notices.h"

enum { H264_NVENC_MAX_SIDE = 4096 };

enum Warning { WARN_INTERLACED, WARN_CROP, WARN_UNTAGGED, WARN_DEPTH, WARN_HDR, WARN_ALPHA, WARN_RESIZED };

static int first_time(UpresContext *s, enum Warning warning)
{
    const unsigned before = s->warned;

    s->warned |= 1U << warning;
    return s->warned != before;
}

/* NVENC takes 4:2:2 and more than 8 bits only with interleaved chroma, or at the top of 16-bit words. */
static int is_too_planar_for_nvenc(enum AVPixelFormat pix_fmt)
{
    return av_pix_fmt_count_planes(pix_fmt) == 3 && !av_pix_fmt_desc_get(pix_fmt)->comp[0].shift &&
           ff_upres_pixfmt_for_nvenc(pix_fmt) != pix_fmt;
}

/* Whether the frames of a link leave the graph as they are. */
static int reaches_sink(const AVFilterLink *link)
{
    const AVFilterContext *next = link->dst;

    if (!strcmp(next->filter->name, "buffersink"))
        return 1;
    if (next->filter->flags & AVFILTER_FLAG_METADATA_ONLY)
        for (unsigned i = 0; i < next->nb_outputs; i++)
            if (reaches_sink(next->outputs[i]))
                return 1;
    return 0;
}

/* A filter cannot see which encoder follows, and NVENC's own refusals name no remedy. */
static void notice_encoders(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(s->out_pix_fmt);
    const int is_deep = ff_upres_pixfmt_depth(s->out_pix_fmt) > 8;

    if (ff_upres_family(s->out_pix_fmt) != UPRES_FAMILY_YUV)
        return;
    if (!desc->log2_chroma_h)
        av_log(
            ctx, AV_LOG_WARNING,
            "The encoder gets %s (%s), which av1_nvenc%s and few players decode. Set %s. format=%s accepts "
            "this.\n",
            desc->log2_chroma_w ? "4:2:2" : "4:4:4", desc->name,
            is_deep || desc->log2_chroma_w ? " and most cards' h264_nvenc refuse," : " refuses",
            is_deep ? "format=p010 for av1_nvenc or hevc_nvenc, or format=nv12 for h264_nvenc"
                    : "format=nv12",
            desc->name);
    else if (is_deep)
        av_log(ctx, AV_LOG_INFO,
               "The encoder gets more than 8 bits (%s), which most cards' h264_nvenc refuses. For that, set "
               "format=nv12.\n",
               desc->name);
}

void ff_upres_notice_links(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    const AVFilterLink *inlink = ctx->inputs[0];
    const AVFilterLink *outlink = ctx->outputs[0];
    const char *out_name = av_get_pix_fmt_name(s->out_pix_fmt);
    const int cuda_out = outlink->format == AV_PIX_FMT_CUDA;

    if (upres_runs_on_gpu(ctx) && inlink->format != AV_PIX_FMT_CUDA)
        av_log(
            ctx, AV_LOG_INFO,
            "Uploading software frames to the GPU. If NVDEC can decode the source, this keeps every frame "
            "there: "
            "ffmpeg -hwaccel cuda -hwaccel_output_format cuda -i in.mp4 -vf %s%s -c:v hevc_nvenc out.mp4\n",
            ctx->filter->name, upres_is_upscaler(s) ? "=scale=4" : "");
    if (cuda_out && inlink->format != AV_PIX_FMT_CUDA && s->format == AV_PIX_FMT_NONE &&
        s->out_pix_fmt != inlink->format)
        av_log(ctx, AV_LOG_INFO,
               "%s leaves as CUDA frames in %s, the nearest format that hevc_nvenc accepts. "
               "Set format= to choose another.\n",
               av_get_pix_fmt_name(inlink->format), out_name);
    if (cuda_out && s->format == AV_PIX_FMT_NONE && reaches_sink(outlink))
        notice_encoders(ctx);
    if (cuda_out && is_too_planar_for_nvenc(s->out_pix_fmt))
        av_log(ctx, AV_LOG_INFO, "NVENC does not take CUDA frames in %s. If it follows, set format=%s.\n",
               out_name, av_get_pix_fmt_name(ff_upres_pixfmt_for_nvenc(s->out_pix_fmt)));
    if (upres_runs_on_gpu(ctx) && !cuda_out)
        av_log(
            ctx, AV_LOG_INFO,
            "Downloading the output as %s, because what follows does not ask for CUDA frames. To keep them "
            "on the GPU for NVENC, replace -pix_fmt, -s and software filters with options of this one.\n",
            out_name);
    if (FFMAX(outlink->w, outlink->h) > H264_NVENC_MAX_SIDE)
        av_log(ctx, cuda_out ? AV_LOG_WARNING : AV_LOG_INFO,
               "The output is %dx%d, and h264_nvenc takes at most %d pixels a side. hevc_nvenc and av1_nvenc "
               "take 8192.\n",
               outlink->w, outlink->h, H264_NVENC_MAX_SIDE);
}

static int has_alpha(enum AVPixelFormat pix_fmt)
{
    return !!(av_pix_fmt_desc_get(pix_fmt)->flags & AV_PIX_FMT_FLAG_ALPHA);
}

/* A value of `format` that keeps the input's depth and colour on this route. */
static const char *deep_format(const UpresJob *job)
{
    const enum AVPixelFormat for_nvenc = ff_upres_pixfmt_for_nvenc(job->in.pix_fmt);

    if (job->out.memory == UPRES_MEMORY_CUDA)
        return av_get_pix_fmt_name(for_nvenc);
    return job->in.pix_fmt == AV_PIX_FMT_P010 ? "yuv420p10" : av_get_pix_fmt_name(job->in.pix_fmt);
}

static void notice_format(AVFilterContext *ctx, const AVFrame *in)
{
    UpresContext *s = ctx->priv;
    const enum AVPixelFormat from = s->job.in.pix_fmt, to = s->job.out.pix_fmt;
    const int in_depth = ff_upres_pixfmt_depth(from), out_depth = ff_upres_pixfmt_depth(to);
    /* Between software frames on both sides, it is the consumer that asked for no alpha. */
    const int we_chose = s->job.in.memory == UPRES_MEMORY_CUDA || s->job.out.memory == UPRES_MEMORY_CUDA;
    const char *deep = deep_format(&s->job);

    if (out_depth < in_depth && s->format == AV_PIX_FMT_NONE && first_time(s, WARN_DEPTH))
        av_log(ctx, AV_LOG_WARNING,
               "The %d-bit input (%s) is cut to %d bits (%s). Set format=%s to keep its depth, or "
               "format=%s to accept this.\n",
               in_depth, av_get_pix_fmt_name(from), out_depth, av_get_pix_fmt_name(to), deep,
               av_get_pix_fmt_name(to));
    if (upres_is_hdr(in) && out_depth == 8 && in_depth > 8 && first_time(s, WARN_HDR))
        av_log(
            ctx, AV_LOG_WARNING,
            "HDR video (%s) is cut to 8 bits with no tone mapping, and will show banding. Set format=%s.\n",
            in->color_trc == AVCOL_TRC_SMPTE2084 ? "PQ" : "HLG", deep);
    if (we_chose && s->format == AV_PIX_FMT_NONE && has_alpha(from) && !has_alpha(to) &&
        first_time(s, WARN_ALPHA))
        av_log(ctx, AV_LOG_WARNING, "The alpha of %s is dropped. Set format=yuva420p to keep it.\n",
               av_get_pix_fmt_name(from));
}

static int stays_untagged_yuv(const UpresContext *s, const AVFrame *in, const AVFrame *out)
{
    return !upres_names_matrix(out->colorspace) && !upres_names_matrix(in->colorspace) &&
           !upres_names_matrix(s->in_color_matrix) &&
           ff_upres_family(s->job.in.pix_fmt) == UPRES_FAMILY_YUV &&
           ff_upres_family(s->job.out.pix_fmt) == UPRES_FAMILY_YUV;
}

void ff_upres_notice_frame(AVFilterContext *ctx, const AVFrame *in, const AVFrame *out)
{
    UpresContext *s = ctx->priv;
    const AVFilterLink *inlink = ctx->inputs[0];
    const UpresPicture *result = &s->job.out;

    if ((in->flags & AV_FRAME_FLAG_INTERLACED) && first_time(s, WARN_INTERLACED))
        av_log(ctx, AV_LOG_WARNING,
               "The input is interlaced, and its combing will be treated as detail. Put bwdif_cuda (for "
               "software frames, bwdif) before this filter.\n");
    if (upres_is_cropped(out) && first_time(s, WARN_CROP))
        av_log(ctx, AV_LOG_WARNING,
               "The input's crop is only passed on in the frames' crop fields, which NVENC ignores. %s to "
               "apply it.\n",
               upres_is_upscaler(s) ? "Give w and h"
                                    : "Follow this filter with an upscaler that is given w and h");
    if (in->height <= UPRES_MAX_SD_LINES && result->height > UPRES_MAX_SD_LINES &&
        stays_untagged_yuv(s, in, out) && first_time(s, WARN_UNTAGGED))
        av_log(ctx, AV_LOG_WARNING,
               "The SD input has no colour matrix tag, and players will take the %d-line output for BT.709, "
               "which shifts its colours. "
               "Set out_color_matrix=bt709 to convert and tag it.\n",
               result->height);
    if ((in->width != inlink->w || in->height != inlink->h) && first_time(s, WARN_RESIZED))
        av_log(ctx, AV_LOG_INFO, "The input changed from %dx%d to %dx%d. The output stays %dx%d.\n",
               inlink->w, inlink->h, in->width, in->height, result->width, result->height);
    if (s->job.in.pix_fmt != result->pix_fmt)
        notice_format(ctx, in);
}

/* `idle` is the option's default. */
static int is_set(AVFilterContext *filter, const char *option, int64_t idle)
{
    int64_t value;

    return av_opt_get_int(filter->priv, option, 0, &value) >= 0 && value != idle;
}

/* ffmpeg's -ss for an output is a trim. */
static int moves_time(AVFilterContext *filter)
{
    const char *name = filter->filter->name;
    double start;

    if (!strcmp(name, "fps"))
        return av_opt_get_double(filter->priv, "start_time", 0, &start) >= 0 && start != DBL_MAX;
    if (!strcmp(name, "trim"))
        return is_set(filter, "start", INT64_MAX) || is_set(filter, "start_pts", AV_NOPTS_VALUE) ||
               is_set(filter, "start_frame", -1);
    return av_match_name(name, "setpts,select,reverse,loop,tpad,concat");
}

static int changes_samples(const AVFilterLink *from, const AVFilterLink *to)
{
    const AVPixFmtDescriptor *before = av_pix_fmt_desc_get(from->format),
                             *after = av_pix_fmt_desc_get(to->format);

    if (from->w != to->w || from->h != to->h)
        return !av_match_name(to->src->filter->name, "crop,pad");
    if ((from->color_range == AVCOL_RANGE_JPEG) != (to->color_range == AVCOL_RANGE_JPEG))
        return 1;
    return !((before->flags | after->flags) & AV_PIX_FMT_FLAG_HWACCEL) &&
           (before->log2_chroma_w != after->log2_chroma_w || before->log2_chroma_h != after->log2_chroma_h);
}

/* A filter that spoils the table, unless some way from the link to a sink has none. */
static const AVFilterContext *spoiler_after(const AVFilterLink *link)
{
    AVFilterContext *next = link->dst;
    const AVFilterContext *spoiler = NULL;

    if (moves_time(next))
        return next;
    for (unsigned i = 0; i < next->nb_outputs; i++) {
        const AVFilterLink *onward = next->outputs[i];

        if (onward->type == AVMEDIA_TYPE_VIDEO &&
            !(spoiler = changes_samples(link, onward) ? next : spoiler_after(onward)))
            break;
    }
    return spoiler;
}

void ff_upres_notice_grain(AVFilterContext *ctx)
{
    const AVFilterContext *spoiler = spoiler_after(ctx->outputs[0]);

    if (spoiler)
        av_log(
            ctx, AV_LOG_WARNING,
            "The grain table is for the frames that leave this filter, but %s then changes their times, "
            "size, range or chroma. Cut, retime and resize before this filter, and convert with its option "
            "format.\n",
            spoiler->name);
}

/* A filter cannot tell a rebuilt graph from one that was stopped early, so the line covers both. */
void ff_upres_notice_lost_frames(AVFilterContext *ctx, size_t count)
{
    av_log(
        ctx, AV_LOG_WARNING,
        "%zu look-ahead frame%s lost, because the graph was closed before the stream ended. If the input's "
        "size or tags changed, set lookahead=0 to lose none. After -frames, nothing is missing.\n",
        count, count == 1 ? " was" : "s were");
}

void ff_upres_suggest_twin(AVFilterContext *ctx)
{
    const char *name = ctx->filter->name;
    const int twin_length = (int)(strlen(name) - strlen("_cuda"));

    av_log(ctx, AV_LOG_ERROR,
           "%s needs a working NVIDIA GPU and driver. Without them, use its CPU twin '%.*s', which takes the "
           "same options.\n",
           name, twin_length, name);
}
