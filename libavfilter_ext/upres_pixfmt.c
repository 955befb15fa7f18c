/*
 * FFmpeg's pixel formats in the terms of libupres, derived from their descriptors.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config.h"

#include "libavutil/avstring.h"
#include "libavutil/pixdesc.h"

#include "upres_pixfmt.h"

enum { ALPHA = 3 }; /* its place in UpresFormat.components */

static int sample_bytes(const AVPixFmtDescriptor *desc)
{
    return desc->comp[0].depth > 8 ? 2 : 1;
}

int ff_upres_pixfmt_supported(enum AVPixelFormat pix_fmt)
{
    const uint64_t refused = AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                             AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_XYZ;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);
    int bytes;

    /* The luma samples of uyyvyy411 are not evenly spaced, which its descriptor cannot say. */
    if (!desc || (desc->flags & refused) || pix_fmt == AV_PIX_FMT_UYYVYY411)
        return 0;
    bytes = sample_bytes(desc);
    if (bytes == 2 && !!(desc->flags & AV_PIX_FMT_FLAG_BE) != HAVE_BIGENDIAN)
        return 0;
    for (int i = 0; i < desc->nb_components; i++) {
        const AVComponentDescriptor *comp = &desc->comp[i];

        if (comp->depth < 8 || comp->depth + comp->shift > 8 * bytes || comp->depth != desc->comp[0].depth ||
            comp->shift != desc->comp[0].shift || comp->step % bytes || comp->offset % bytes)
            return 0;
    }
    return 1;
}

UpresFamily ff_upres_family(enum AVPixelFormat pix_fmt)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);

    if (desc->flags & AV_PIX_FMT_FLAG_RGB)
        return UPRES_FAMILY_RGB;
    return desc->nb_components < 3 ? UPRES_FAMILY_GRAY : UPRES_FAMILY_YUV;
}

int ff_upres_pixfmt_depth(enum AVPixelFormat pix_fmt)
{
    return av_pix_fmt_desc_get(pix_fmt)->comp[0].depth;
}

int ff_upres_pixfmt_is_yuvj(enum AVPixelFormat pix_fmt)
{
    return av_strstart(av_get_pix_fmt_name(pix_fmt), "yuvj", NULL);
}

enum AVPixelFormat ff_upres_pixfmt_for_nvenc(enum AVPixelFormat pix_fmt)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pix_fmt);
    const UpresFamily family = ff_upres_family(pix_fmt);
    const int depth = desc->comp[0].depth;

    if (pix_fmt == AV_PIX_FMT_NV12 || pix_fmt == AV_PIX_FMT_0BGR32 || pix_fmt == AV_PIX_FMT_BGR32)
        return pix_fmt;
    if (family == UPRES_FAMILY_RGB && depth == 8)
        return desc->flags & AV_PIX_FMT_FLAG_ALPHA ? AV_PIX_FMT_RGB32 : AV_PIX_FMT_0RGB32;
    /* Only the newest NVENC takes 4:2:2, so whatever has more chroma than 4:2:0 becomes 4:4:4. */
    if (family != UPRES_FAMILY_GRAY && desc->log2_chroma_w + desc->log2_chroma_h < 2)
        return depth == 8 ? AV_PIX_FMT_YUV444P : AV_PIX_FMT_YUV444P16;
    if (depth == 8)
        return AV_PIX_FMT_YUV420P;
    return depth <= 10 ? AV_PIX_FMT_P010 : AV_PIX_FMT_P016;
}

static UpresComponent component_of(const AVComponentDescriptor *comp)
{
    return (UpresComponent){.plane = comp->plane, .step = comp->step, .offset = comp->offset};
}

/* A packed pixel such as rgb0 has a fourth sample that its descriptor leaves out. */
static void describe_padding(const AVPixFmtDescriptor *desc, UpresFormat *format)
{
    const AVComponentDescriptor *comp = desc->comp;
    const int bytes = sample_bytes(desc);
    const int all_offsets = (0 + 1 + 2 + 3) * bytes;

    if (desc->nb_components != 3 || desc->log2_chroma_w || comp[0].step != 4 * bytes)
        return;
    format->alpha = UPRES_ALPHA_PADDING;
    format->components[ALPHA] = component_of(&comp[0]);
    format->components[ALPHA].offset = all_offsets - comp[0].offset - comp[1].offset - comp[2].offset;
}

void ff_upres_describe(const UpresPicture *picture, UpresFormat *format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(picture->pix_fmt);
    const int has_alpha = !!(desc->flags & AV_PIX_FMT_FLAG_ALPHA);
    const int colours = desc->nb_components - has_alpha;

    upres_format_init(format, sizeof(*format));
    format->width = picture->width;
    format->height = picture->height;
    format->memory = picture->memory;
    format->family = ff_upres_family(picture->pix_fmt);
    format->alpha = has_alpha ? UPRES_ALPHA_PRESENT : UPRES_ALPHA_NONE;
    format->depth = desc->comp[0].depth;
    format->shift = desc->comp[0].shift;
    format->chroma_shift_x = desc->log2_chroma_w;
    format->chroma_shift_y = desc->log2_chroma_h;
    format->siting = picture->siting;
    format->full_range = picture->full_range;
    format->matrix = picture->matrix; /* FFmpeg numbers them as H.273 does */
    format->transfer = picture->transfer;
    format->alpha_mode = picture->alpha_mode;
    for (int i = 0; i < colours; i++)
        format->components[i] = component_of(&desc->comp[i]);
    if (has_alpha)
        format->components[ALPHA] = component_of(&desc->comp[colours]);
    else
        describe_padding(desc, format);
}
