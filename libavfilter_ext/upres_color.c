/*
 * Colour matrix, range and chroma siting for the libupres filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "upres_color.h"

/* The matrix that a player would use. BT.601 has two tags, and a change between them is no change. */
static enum AVColorSpace matrix_of(enum AVColorSpace tag, int lines)
{
    if (!upres_names_matrix(tag))
        return lines <= UPRES_MAX_SD_LINES ? AVCOL_SPC_SMPTE170M : AVCOL_SPC_BT709;
    return tag == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M : tag;
}

/* FFmpeg takes untagged gray for full range, and untagged YUV for limited. */
static int is_full_range(enum AVPixelFormat pix_fmt, enum AVColorRange tag)
{
    switch (ff_upres_family(pix_fmt)) {
    case UPRES_FAMILY_RGB:
        return 1;
    case UPRES_FAMILY_GRAY:
        return tag != AVCOL_RANGE_MPEG;
    default:
        return tag == AVCOL_RANGE_JPEG || ff_upres_pixfmt_is_yuvj(pix_fmt);
    }
}

static UpresSiting siting_of(enum AVPixelFormat pix_fmt, enum AVChromaLocation tag)
{
    switch (tag) {
    case AVCHROMA_LOC_LEFT:
        return UPRES_SITING_LEFT;
    case AVCHROMA_LOC_CENTER:
        return UPRES_SITING_CENTER;
    case AVCHROMA_LOC_TOPLEFT:
        return UPRES_SITING_TOP_LEFT;
    case AVCHROMA_LOC_TOP:
        return UPRES_SITING_TOP;
    case AVCHROMA_LOC_BOTTOMLEFT:
        return UPRES_SITING_BOTTOM_LEFT;
    case AVCHROMA_LOC_BOTTOM:
        return UPRES_SITING_BOTTOM;
    default: /* the defaults of JPEG and of the MPEG codecs */
        return ff_upres_pixfmt_is_yuvj(pix_fmt) ? UPRES_SITING_CENTER : UPRES_SITING_LEFT;
    }
}

/*
 * The output has its link's tags. Where nothing asked for a change, it has those of the first frame instead,
 * which differ behind filters that tag frames without negotiating, such as colorspace_cuda.
 */
static void choose_tags(AVFilterContext *ctx, const AVFrame *in, const UpresJob *job)
{
    UpresContext *s = ctx->priv;
    const AVFilterLink *inlink = ctx->inputs[0];
    const AVFilterLink *outlink = ctx->outputs[0];
    const UpresFamily from = ff_upres_family(job->in.pix_fmt);
    const UpresFamily to = ff_upres_family(job->out.pix_fmt);
    const int matrix_asked =
        upres_names_matrix(s->in_color_matrix) || upres_names_matrix(s->out_color_matrix);

    s->out_space_tag = outlink->colorspace;
    s->out_range_tag = outlink->color_range;
    if (from == to && !matrix_asked && inlink->colorspace == outlink->colorspace)
        s->out_space_tag = in->colorspace;
    else if (to == UPRES_FAMILY_RGB)
        s->out_space_tag = AVCOL_SPC_RGB;
    else if (from == UPRES_FAMILY_RGB && to == UPRES_FAMILY_YUV && !upres_names_matrix(outlink->colorspace))
        s->out_space_tag = matrix_of(AVCOL_SPC_UNSPECIFIED, outlink->h);

    if (s->out_range != AVCOL_RANGE_UNSPECIFIED && to != UPRES_FAMILY_RGB)
        s->out_range_tag = s->out_range;
    else if (from == to && inlink->color_range == outlink->color_range &&
             !ff_upres_pixfmt_is_yuvj(job->in.pix_fmt))
        s->out_range_tag = in->color_range;
    else if (to == UPRES_FAMILY_RGB)
        s->out_range_tag = AVCOL_RANGE_JPEG;
    s->tags_chosen = 1;
}

void ff_upres_resolve_color(AVFilterContext *ctx, const AVFrame *in, UpresJob *job, AVFrame *out)
{
    const UpresContext *s = ctx->priv;
    const enum AVColorSpace in_tag =
        upres_names_matrix(s->in_color_matrix) ? s->in_color_matrix : in->colorspace;

    if (!s->tags_chosen)
        choose_tags(ctx, in, job);
    out->colorspace = s->out_space_tag;
    out->color_range = s->out_range_tag;

    /* Untagged video that stays untagged is never converted: the guess may be wrong, and nobody asked. */
    job->in.matrix = matrix_of(in_tag, in->height);
    job->out.matrix = job->in.matrix;
    if (ff_upres_family(job->out.pix_fmt) == UPRES_FAMILY_YUV &&
        (upres_names_matrix(in_tag) || upres_names_matrix(out->colorspace)))
        job->out.matrix = matrix_of(out->colorspace, job->out.height);

    job->in.full_range = is_full_range(job->in.pix_fmt, in->color_range);
    job->out.full_range = is_full_range(job->out.pix_fmt, out->color_range);

    /* A change of the job restarts the frame window, so tags that make no difference are left out of it. */
    job->in.transfer = job->out.transfer = AVCOL_TRC_UNSPECIFIED;
    if (upres_is_hdr(in) && (upres_is_upscaler(s) || s->config.view == UPRES_VIEW_SPLIT))
        job->in.transfer = job->out.transfer = in->color_trc;
    job->in.alpha_mode = job->out.alpha_mode =
        upres_is_upscaler(s) ? upres_alpha_mode(in) : UPRES_ALPHA_MODE_UNKNOWN;

    job->in.siting = job->out.siting = siting_of(job->in.pix_fmt, in->chroma_location);
    if (siting_of(job->out.pix_fmt, in->chroma_location) != job->out.siting)
        out->chroma_location =
            job->out.siting == UPRES_SITING_CENTER ? AVCHROMA_LOC_CENTER : AVCHROMA_LOC_LEFT;
}
