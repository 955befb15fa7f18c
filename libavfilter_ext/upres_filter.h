/*
 * The context and the callbacks that all libupres filters share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_FILTER_H
#define AVFILTER_UPRES_FILTER_H

#include <upres.h>

#include "libavutil/fifo.h"
#include "libavutil/internal.h"

#include "avfilter.h"
#include "filters.h"
#include "upres_compat.h"
#include "upres_pixfmt.h"
#include "video.h"

/* Of the sides of the output's CUDA frames. NVENC reads whole blocks, past the edge of the picture. */
enum { UPRES_POOL_ALIGNMENT = 32 };

/* What the engine is made for. It holds only ints, so that memcmp() compares two of them. */
typedef struct UpresJob {
    UpresPicture in;
    UpresPicture out;
} UpresJob;

typedef struct UpresContext {
    const AVClass *class;
    const UpresDescriptor *descriptor;

    /* Options. Those that the library takes as they are stand in its own structs. */
    UpresConfig config;
    UpresFrame settings; /* the run-time options, which are copied to each frame as it is consumed */
    double scale;
    char *w_expr;
    char *h_expr;
    int force_original_aspect_ratio;
    int force_divisible_by;
    int reset_sar;
    enum AVPixelFormat format;
    int in_color_matrix;  /* an AVColorSpace */
    int out_color_matrix; /* an AVColorSpace */
    int out_range;        /* an AVColorRange */
    char *grain_path;

    struct UpresGrain *grain; /* NULL without a grain_path */

    /* Fixed when the links are configured. */
    UpresDevice device;
    AVBufferRef *cuda_device;       /* NULL in a CPU twin */
    enum AVPixelFormat out_pix_fmt; /* the software format, also of CUDA frames */

    /* Fixed by the first frame: the output's tags stay the same whatever the input does. */
    int tags_chosen;
    enum AVColorSpace out_space_tag;
    enum AVColorRange out_range_tag;

    UpresFilter *engine; /* made at the first frame, and again when the job changes */
    UpresJob job;
    AVFifo *pending; /* AVFrame *: the properties of each frame inside the engine, oldest first */
    unsigned warned; /* a bit for each warning that has been given */
} UpresContext;

static inline int upres_runs_on_gpu(const AVFilterContext *ctx)
{
    return !!(ctx->filter->flags & AVFILTER_FLAG_HWDEVICE);
}

static inline int upres_is_upscaler(const UpresContext *s)
{
    return !!(s->descriptor->traits & UPRES_TRAIT_UPSCALES);
}

/* Whether `w` and `h`, rather than `scale`, give the output's size. */
static inline int upres_has_size_expr(const UpresContext *s)
{
    return s->w_expr || s->h_expr;
}

/* upres_filter.c */
int ff_upres_preinit(AVFilterContext *ctx);
int ff_upres_init(AVFilterContext *ctx);
void ff_upres_uninit(AVFilterContext *ctx);
extern const AVFilterPad ff_upres_outputs[1];

/* upres_options.c */
int ff_upres_check_options(AVFilterContext *ctx);
int ff_upres_read_cpu_path(AVFilterContext *ctx, UpresCpuPath *path);
int ff_upres_process_command(AVFilterContext *ctx, const char *cmd, const char *arg, char *res, int res_len,
                             int flags);

/* upres_negotiate.c */
int ff_upres_query_formats(AVFilterContext *ctx);

/* upres_activate.c */
int ff_upres_activate(AVFilterContext *ctx);

/* Wait for the engine, then free it and the frames that are still inside it. */
int ff_upres_close_engine(AVFilterContext *ctx);

#define UPRES_DEFINE_FILTER(id, twin, text, device_flags)                                                    \
    AVFILTER_DEFINE_CLASS_EXT(id, #id, twin##_options);                                                      \
    const UPRES_FILTER_TYPE ff_vf_##id = {                                                                   \
        UPRES_PUBLIC(name) = #id,                                                                            \
        UPRES_PUBLIC(description) = NULL_IF_CONFIG_SMALL(text),                                              \
        UPRES_PUBLIC(priv_class) = &id##_class,                                                              \
        UPRES_PUBLIC(flags) = AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | (device_flags),                      \
        .priv_size = sizeof(UpresContext),                                                                   \
        .preinit = ff_upres_preinit,                                                                         \
        .init = ff_upres_init,                                                                               \
        .uninit = ff_upres_uninit,                                                                           \
        .activate = ff_upres_activate,                                                                       \
        .process_command = ff_upres_process_command,                                                         \
        FILTER_INPUTS(ff_video_default_filterpad),                                                           \
        FILTER_OUTPUTS(ff_upres_outputs),                                                                    \
        FILTER_QUERY_FUNC(ff_upres_query_formats),                                                           \
        .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,                                                      \
    }

/* Define ff_vf_NAME and ff_vf_NAME_cuda. Both use NAME_options, and the library's descriptor of that name. */
#define UPRES_DEFINE_TWIN(name, text) UPRES_DEFINE_FILTER(name, name, text ".", 0)
#define UPRES_DEFINE_CUDA(name, text)                                                                        \
    UPRES_DEFINE_FILTER(name##_cuda, name, text ", using CUDA.", AVFILTER_FLAG_HWDEVICE)

#endif /* AVFILTER_UPRES_FILTER_H */
