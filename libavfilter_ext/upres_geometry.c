/*
 * Sizes, aspect ratios and cropping for the libupres filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/pixdesc.h"

#include "upres_geometry.h"
#include "upres_options.h"

static int check_limit(AVFilterContext *ctx, const char *side, int w, int h, int limit, const char *remedy)
{
    if (FFMIN(w, h) >= 1 && FFMAX(w, h) <= limit)
        return 0;
    av_log(ctx, AV_LOG_ERROR, "The %s is %dx%d, but the limit is 1 to %d pixels a side. %s.\n", side, w, h,
           limit, remedy);
    return AVERROR(EINVAL);
}

/* The limit of av_image_check_size(), which FFmpeg puts on every encoder and every pool of CUDA frames. */
static int check_area(AVFilterContext *ctx, int w, int h)
{
    enum { MARGIN = 128, AREA_LIMIT = 1 << 28 };
    const int unit = ctx->outputs[0]->format == AV_PIX_FMT_CUDA ? UPRES_POOL_ALIGNMENT : 1;
    const int most_rows = ((AREA_LIMIT - 1) / (FFALIGN(w, unit) + MARGIN) - MARGIN) / unit * unit;

    if (h <= most_rows)
        return 0;
    av_log(ctx, AV_LOG_ERROR,
           "The output is %dx%d, but FFmpeg's limit on a frame's area allows at most %dx%d at that width. "
           "Change scale, or w and h.\n",
           w, h, w, most_rows);
    return AVERROR(EINVAL);
}

/* A whole factor is exact. A fractional one gives the nearest even size, which every encoder takes. */
static int scaled_side(int side, double scale)
{
    if (scale == floor(scale))
        return side * (int)scale;
    return 2 * (int)lround(side * scale / 2);
}

static int evaluate_size(AVFilterContext *ctx, int *w, int *h)
{
    const UpresContext *s = ctx->priv;
    const char *w_expr = s->w_expr ? s->w_expr : "iw";
    const char *h_expr = s->h_expr ? s->h_expr : "ih";
    AVFilterLink shape = *ctx->inputs[0]; /* the evaluator takes the aspect ratio from a link's size */
    int ret;

    if ((ret = ff_scale_eval_dimensions(ctx, w_expr, h_expr, ctx->inputs[0], ctx->outputs[0], w, h)) < 0)
        return ret;
    if (s->reset_sar && shape.sample_aspect_ratio.num)
        shape.w = (int)av_clipd(shape.w * av_q2d(shape.sample_aspect_ratio), 1, INT_MAX);
    ret = upres_adjust_dimensions(&shape, w, h, s->force_original_aspect_ratio, s->force_divisible_by);
    if (ret < 0)
        av_log(ctx, AV_LOG_ERROR, "w=%s:h=%s gives no size within the limit of 1 to %d pixels a side.\n",
               w_expr, h_expr, UPRES_MAX_OUTPUT_SIDE);
    return ret;
}

/* The aspect ratio that shows the output in the shape of an input of this size. Unknown stays unknown. */
static AVRational output_sar(const AVFilterContext *ctx, AVRational sar, int w, int h)
{
    const UpresContext *s = ctx->priv;
    const AVFilterLink *outlink = ctx->outputs[0];
    const AVRational stretch = {outlink->h * w, outlink->w * h}; /* each at most 2^27 */

    if (s->reset_sar)
        return (AVRational){1, 1};
    return sar.num && stretch.num != stretch.den ? av_mul_q(sar, stretch) : sar;
}

int ff_upres_config_size(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    const AVFilterLink *inlink = ctx->inputs[0];
    AVFilterLink *outlink = ctx->outputs[0];
    int w = inlink->w, h = inlink->h;
    int ret;

    if ((ret = check_limit(ctx, "input", w, h, UPRES_MAX_INPUT_SIDE, "Crop or shrink it first")) < 0)
        return ret;
    if (upres_has_size_expr(s)) {
        if ((ret = evaluate_size(ctx, &w, &h)) < 0)
            return ret;
    } else if (upres_is_upscaler(s)) {
        const double scale = s->scale == UPRES_SCALE_UNSET ? 2 : s->scale;

        w = scaled_side(w, scale);
        h = scaled_side(h, scale);
    }
    if ((ret = check_limit(ctx, "output", w, h, UPRES_MAX_OUTPUT_SIDE, "Change scale, or w and h")) < 0 ||
        (ret = check_area(ctx, w, h)) < 0)
        return ret;

    outlink->w = w;
    outlink->h = h;
    outlink->sample_aspect_ratio = output_sar(ctx, inlink->sample_aspect_ratio, inlink->w, inlink->h);
    if (w != inlink->w || h != inlink->h)
        upres_drop_sized_link_data(outlink);
    return 0;
}

static int crop_fits(size_t before, size_t after, int side)
{
    return before < (size_t)side && after < (size_t)side - before;
}

/* Move the planes to the crop's corner. It is rounded down to a chroma sample, as the crop filter does. */
static void skip_to_corner(const AVFrame *in, enum AVPixelFormat pix_fmt, UpresFrame *input)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);
    const ptrdiff_t chroma_x = (ptrdiff_t)in->crop_left >> desc->log2_chroma_w;
    const ptrdiff_t chroma_y = (ptrdiff_t)in->crop_top >> desc->log2_chroma_h;

    for (int i = 0; i < desc->nb_components; i++) {
        const AVComponentDescriptor *comp = &desc->comp[i];
        const int is_chroma = i == 1 || i == 2;
        const ptrdiff_t x = is_chroma ? chroma_x : chroma_x << desc->log2_chroma_w;
        const ptrdiff_t y = is_chroma ? chroma_y : chroma_y << desc->log2_chroma_h;

        input->data[comp->plane] = in->data[comp->plane] + y * in->linesize[comp->plane] + x * comp->step;
    }
}

int ff_upres_select_area(AVFilterContext *ctx, const AVFrame *in, UpresPicture *picture, UpresFrame *input)
{
    int ret;

    /* Under -reinit_filter 0 a frame need not have the size of its link. */
    if ((ret = check_limit(ctx, "input", in->width, in->height, UPRES_MAX_INPUT_SIDE,
                           "Crop or shrink it first")) < 0)
        return ret;
    if (!crop_fits(in->crop_left, in->crop_right, in->width) ||
        !crop_fits(in->crop_top, in->crop_bottom, in->height)) {
        av_log(ctx, AV_LOG_ERROR,
               "A crop of %td left, %td right, %td top and %td bottom does not fit a %dx%d frame. Correct "
               "the crop before this filter.\n",
               (ptrdiff_t)in->crop_left, (ptrdiff_t)in->crop_right, (ptrdiff_t)in->crop_top,
               (ptrdiff_t)in->crop_bottom, in->width, in->height);
        return AVERROR(EINVAL);
    }

    picture->width = in->width;
    picture->height = in->height;
    for (size_t plane = 0; plane < FF_ARRAY_ELEMS(input->data); plane++) {
        input->data[plane] = in->data[plane];
        input->pitch[plane] = in->linesize[plane];
    }
    if (upres_has_size_expr(ctx->priv) && upres_is_cropped(in)) {
        picture->width -= (int)(in->crop_left + in->crop_right);
        picture->height -= (int)(in->crop_top + in->crop_bottom);
        skip_to_corner(in, picture->pix_fmt, input);
    }
    return 0;
}

void ff_upres_resize_props(AVFilterContext *ctx, const AVFrame *in, const UpresPicture *area, AVFrame *out)
{
    const AVFilterLink *outlink = ctx->outputs[0];
    const int crop_applied = area->width != in->width || area->height != in->height;

    out->sample_aspect_ratio = output_sar(ctx, in->sample_aspect_ratio, area->width, area->height);
    if (crop_applied) {
        out->crop_left = out->crop_right = out->crop_top = out->crop_bottom = 0;
    } else if (upres_is_cropped(in)) {
        out->crop_left = in->crop_left * outlink->w / in->width;
        out->crop_right = in->crop_right * outlink->w / in->width;
        out->crop_top = in->crop_top * outlink->h / in->height;
        out->crop_bottom = in->crop_bottom * outlink->h / in->height;
    }
    if (crop_applied || outlink->w != in->width || outlink->h != in->height)
        upres_drop_sized_frame_data(out);
}
