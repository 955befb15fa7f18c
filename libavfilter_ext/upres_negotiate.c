/*
 * Format negotiation for the libupres filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

/*
 * A _cuda filter takes CUDA or software frames on either pad. Given two plain lists, FFmpeg would download
 * between two such filters, and would pick gray as the nearest software format to CUDA. So the input's lists
 * are offered first, and the output's are chosen in a later round, when both neighbours are known.
 */

#include <string.h>

#include "libavutil/pixdesc.h"

#include "formats.h"
#include "upres_filter.h"

static int contains(const AVFilterFormats *list, int value)
{
    for (unsigned i = 0; list && i < list->nb_formats; i++)
        if (list->formats[i] == value)
            return 1;
    return 0;
}

static int is_software(enum AVPixelFormat pix_fmt)
{
    return !(av_pix_fmt_desc_get(pix_fmt)->flags & AV_PIX_FMT_FLAG_HWACCEL);
}

static int has_software(const AVFilterFormats *list)
{
    for (unsigned i = 0; i < list->nb_formats; i++)
        if (is_software(list->formats[i]))
            return 1;
    return 0;
}

static int is_scaler(const AVFilterContext *filter)
{
    return !strcmp(filter->filter->name, "scale");
}

/* The software formats of the library that can hold a range. NULL if memory runs out. */
static AVFilterFormats *software_formats(enum AVColorRange range)
{
    const AVPixFmtDescriptor *desc = NULL;
    AVFilterFormats *list = NULL;

    while ((desc = av_pix_fmt_desc_next(desc))) {
        const enum AVPixelFormat pix_fmt = av_pix_fmt_desc_get_id(desc);

        if (!ff_upres_pixfmt_supported(pix_fmt) ||
            (range == AVCOL_RANGE_MPEG && ff_upres_pixfmt_is_yuvj(pix_fmt)))
            continue;
        if (ff_add_format(&list, pix_fmt) < 0)
            return NULL;
    }
    return list;
}

/* The software format of a list that loses least of `source`, or AV_PIX_FMT_NONE. */
static enum AVPixelFormat nearest(const AVFilterFormats *list, enum AVPixelFormat source)
{
    const int has_alpha = !!(av_pix_fmt_desc_get(source)->flags & AV_PIX_FMT_FLAG_ALPHA);
    enum AVPixelFormat best = AV_PIX_FMT_NONE;

    if (contains(list, source))
        return source;
    for (unsigned i = 0; list && i < list->nb_formats; i++)
        if (is_software(list->formats[i]))
            best = av_find_best_pix_fmt_of_2(best, list->formats[i], source, has_alpha, NULL);
    return best;
}

/* All of them at once: FFmpeg may put a scaler before the filter, and that needs every list. */
static int offer_input(AVFilterContext *ctx)
{
    AVFilterFormatsConfig *input = &ctx->inputs[0]->outcfg;
    AVFilterFormats *formats = software_formats(AVCOL_RANGE_UNSPECIFIED);
    int ret;

    if (formats && upres_runs_on_gpu(ctx) && (ret = ff_add_format(&formats, AV_PIX_FMT_CUDA)) < 0)
        return ret;
    if ((ret = ff_formats_ref(formats, &input->formats)) < 0 ||
        (ret = ff_formats_ref(ff_all_color_spaces(), &input->color_spaces)) < 0)
        return ret;
#if UPRES_HAVE_ALPHA_MODES
    if ((ret = ff_formats_ref(ff_all_alpha_modes(), &input->alpha_modes)) < 0)
        return ret;
#endif
    return ff_formats_ref(ff_all_color_ranges(), &input->color_ranges);
}

/* Whether the link's list has been merged with a source's, with only filters that pass frames on in between.
 */
static int comes_from_source(const AVFilterLink *link)
{
    while (link->src->nb_inputs && link->src->inputs[0]->outcfg.formats == link->outcfg.formats)
        link = link->src->inputs[0];
    return !link->src->nb_inputs && link->incfg.formats == link->outcfg.formats;
}

/* A source that offers every format, as nullsrc does, will never choose, and makes only software frames. */
static void rule_out_cuda(AVFilterLink *inlink)
{
    AVFilterFormats *list = inlink->outcfg.formats;
    unsigned kept = 0;

    if (!has_software(list) || !comes_from_source(inlink))
        return;
    for (unsigned i = 0; i < list->nb_formats; i++)
        if (is_software(list->formats[i]))
            list->formats[kept++] = list->formats[i];
    list->nb_formats = kept;
}

/* Whether it is known if CUDA or software frames will come. A filter further up may have yet to choose. */
static int input_is_settled(const AVFilterLink *inlink)
{
    const AVFilterFormats *formats = inlink->outcfg.formats;

    return formats == inlink->incfg.formats &&
           (formats->nb_formats == 1 || !contains(formats, AV_PIX_FMT_CUDA));
}

static int output_is_cuda(const AVFilterContext *ctx)
{
    const AVFilterFormats *consumer = ctx->outputs[0]->outcfg.formats;
    int takes_anything;

    if (!upres_runs_on_gpu(ctx) || !contains(consumer, AV_PIX_FMT_CUDA))
        return 0;
    /* A list that also has an unrelated hardware format and software ones has not asked for CUDA. */
    takes_anything = contains(consumer, AV_PIX_FMT_VDPAU) && has_software(consumer);
    return !takes_anything || contains(ctx->inputs[0]->outcfg.formats, AV_PIX_FMT_CUDA);
}

/*
 * What CUDA frames hold is not known until the links are configured, so they count as yuv420p. But a rebuilt
 * graph has a scaler before its output, which takes any format: a deeper one that is wanted behind it is
 * kept.
 */
static enum AVPixelFormat guess_cuda_content(const AVFilterContext *ctx)
{
    const AVFilterContext *next = ctx->outputs[0]->dst;
    enum AVPixelFormat behind;

    if (!is_scaler(next))
        return AV_PIX_FMT_YUV420P;
    behind = nearest(next->outputs[0]->outcfg.formats, AV_PIX_FMT_YUV420P);
    return ff_upres_pixfmt_supported(behind) && ff_upres_pixfmt_depth(behind) > 8 ? behind
                                                                                  : AV_PIX_FMT_YUV420P;
}

/*
 * The format that the input's frames will hold, or AV_PIX_FMT_NONE if it is still open. Behind a scaler it is
 * the nearest to what that scaler is given, such as the big-endian samples of a 16-bit PNG.
 */
static enum AVPixelFormat expected_input(const AVFilterContext *ctx)
{
    const AVFilterContext *previous = ctx->inputs[0]->src;
    const AVFilterFormats *input = ctx->inputs[0]->outcfg.formats;
    const AVFilterFormats *before;

    if (input->nb_formats == 1)
        return is_software(input->formats[0]) ? input->formats[0] : guess_cuda_content(ctx);
    before = is_scaler(previous) ? previous->inputs[0]->incfg.formats : NULL;
    return before && before->nb_formats == 1 ? nearest(input, before->formats[0]) : AV_PIX_FMT_NONE;
}

static AVFilterFormats *output_formats(const AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    const enum AVPixelFormat input = expected_input(ctx);
    enum AVPixelFormat natural, wanted, chosen;
    AVFilterFormats *writable = NULL;

    if (output_is_cuda(ctx))
        return ff_make_formats_list_singleton(AV_PIX_FMT_CUDA);
    if (s->format != AV_PIX_FMT_NONE)
        return ff_make_formats_list_singleton(s->format);
    /* Among software formats, FFmpeg will match the output to whichever input it picks. */
    if (input == AV_PIX_FMT_NONE)
        return software_formats(s->out_range);

    if (ff_formats_ref(software_formats(s->out_range), &writable) < 0)
        return NULL;
    natural = nearest(writable, input);
    wanted = nearest(ctx->outputs[0]->outcfg.formats, natural);
    chosen = contains(writable, wanted) ? wanted : natural;
    ff_formats_unref(&writable);
    return ff_make_formats_list_singleton(chosen);
}

/*
 * The colour lists are never shared with the input: ffmpeg pins the output's tags when it rebuilds a graph,
 * and a scaler cannot be put between CUDA filters. FFmpeg picks the input's tag from them where it can.
 */
static AVFilterFormats *output_color_spaces(const AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;

    if (s->out_color_matrix != AVCOL_SPC_UNSPECIFIED)
        return ff_make_formats_list_singleton(s->out_color_matrix);
    if (s->in_color_matrix != AVCOL_SPC_UNSPECIFIED &&
        contains(ctx->outputs[0]->outcfg.color_spaces, s->in_color_matrix))
        return ff_make_formats_list_singleton(s->in_color_matrix);
    return ff_all_color_spaces();
}

static AVFilterFormats *output_color_ranges(const AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    const AVFilterFormats *input = ctx->inputs[0]->outcfg.formats;

    if (s->out_range != AVCOL_RANGE_UNSPECIFIED)
        return ff_make_formats_list_singleton(s->out_range);
    if (input->nb_formats == 1 && ff_upres_pixfmt_is_yuvj(input->formats[0]) &&
        contains(ctx->outputs[0]->outcfg.color_ranges, AVCOL_RANGE_JPEG))
        return ff_make_formats_list_singleton(AVCOL_RANGE_JPEG);
    return ff_all_color_ranges();
}

static int offer_output(AVFilterContext *ctx)
{
    AVFilterFormatsConfig *output = &ctx->outputs[0]->incfg;
    int ret;

    if ((ret = ff_formats_ref(output_formats(ctx), &output->formats)) < 0 ||
        (ret = ff_formats_ref(output_color_spaces(ctx), &output->color_spaces)) < 0)
        return ret;
#if UPRES_HAVE_ALPHA_MODES
    if ((ret = ff_formats_ref(ctx->inputs[0]->outcfg.alpha_modes, &output->alpha_modes)) < 0)
        return ret;
#endif
    return ff_formats_ref(output_color_ranges(ctx), &output->color_ranges);
}

int ff_upres_query_formats(AVFilterContext *ctx)
{
    AVFilterLink *inlink = ctx->inputs[0];
    int ret;

    if (!inlink->outcfg.formats && (ret = offer_input(ctx)) < 0)
        return ret;
    rule_out_cuda(inlink);
    /*
     * Lists are merged after a round of queries, so by then the consumer has been asked too. If it has no
     * list, it is waiting for this one, as extractplanes does.
     */
    return input_is_settled(inlink) ? offer_output(ctx) : AVERROR(EAGAIN);
}
