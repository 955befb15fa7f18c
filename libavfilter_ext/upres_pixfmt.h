/*
 * FFmpeg's pixel formats in the terms of libupres.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_PIXFMT_H
#define AVFILTER_UPRES_PIXFMT_H

#include <upres.h>

#include "libavutil/pixfmt.h"

/* One side of a filter, with nothing left unspecified. */
typedef struct UpresPicture {
    int width;
    int height;
    enum AVPixelFormat pix_fmt; /* the software format, also of CUDA frames */
    UpresMemory memory;
    enum AVColorSpace matrix;
    int full_range;
    UpresSiting siting;
    enum AVColorTransferCharacteristic transfer;
    UpresAlphaMode alpha_mode;
} UpresPicture;

/* Whether the library can read and write a software format. The functions below take only those. */
int ff_upres_pixfmt_supported(enum AVPixelFormat pix_fmt);

UpresFamily ff_upres_family(enum AVPixelFormat pix_fmt);

int ff_upres_pixfmt_depth(enum AVPixelFormat pix_fmt);

/* The old formats whose name says that they are full range. */
int ff_upres_pixfmt_is_yuvj(enum AVPixelFormat pix_fmt);

/* The nearest format that a CUDA pool can hold and that every card's hevc_nvenc takes. */
enum AVPixelFormat ff_upres_pixfmt_for_nvenc(enum AVPixelFormat pix_fmt);

void ff_upres_describe(const UpresPicture *picture, UpresFormat *format);

#endif /* AVFILTER_UPRES_PIXFMT_H */
