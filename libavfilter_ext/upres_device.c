/*
 * The device that a libupres filter runs on, and the frames that it reads and writes there.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config.h"

#include <stdlib.h>
#include <string.h>

#include "libavutil/hwcontext.h"
#include "libavutil/pixdesc.h"
#include "libavutil/thread.h"
#if CONFIG_CUDA
#include "libavutil/cuda_check.h"
#include "libavutil/hwcontext_cuda_internal.h"
#endif

#include "upres_device.h"
#include "upres_notices.h"

static const AVHWFramesContext *frames_of(const AVBufferRef *ref)
{
    return (const AVHWFramesContext *)ref->data;
}

static void forward_log(void *ctx, UpresLogLevel level, const char *message)
{
    static const int levels[] = {
        [UPRES_LOG_ERROR] = AV_LOG_ERROR,
        [UPRES_LOG_WARNING] = AV_LOG_WARNING,
        [UPRES_LOG_INFO] = AV_LOG_INFO,
        [UPRES_LOG_VERBOSE] = AV_LOG_VERBOSE,
    };

    av_log(ctx, level < FF_ARRAY_ELEMS(levels) ? levels[level] : AV_LOG_DEBUG, "%s\n", message);
}

#if CONFIG_CUDA

/* Loaded once and kept, so that the driver is not started a second time for the device. */
static CudaFunctions *driver;
static CUresult driver_status;

static av_cold void start_driver(void)
{
    if (cuda_load_functions(&driver, NULL) >= 0)
        driver_status = driver->cuInit(0);
}

static av_cold int check_cuda_driver(AVFilterContext *ctx)
{
    static AVOnce once = AV_ONCE_INIT;
    const char *name = NULL, *cause = NULL;

    ff_thread_once(&once, start_driver);
    if (!driver) {
        av_log(ctx, AV_LOG_ERROR, "Cannot start CUDA: libcuda.so.1 is missing or too old.\n");
    } else if (driver_status != CUDA_SUCCESS) {
        driver->cuGetErrorName(driver_status, &name);
        driver->cuGetErrorString(driver_status, &cause);
        av_log(ctx, AV_LOG_ERROR, "Cannot start CUDA: %s (%s).\n", cause ? cause : "cuInit failed",
               name ? name : "unknown error");
    } else {
        return 0;
    }
    ff_upres_suggest_twin(ctx);
    return AVERROR(ENODEV);
}

static const AVCUDADeviceContext *cuda_of(const AVBufferRef *device)
{
    return ((const AVHWDeviceContext *)device->data)->hwctx;
}

static int read_cuda_path(AVFilterContext *ctx, int *path)
{
    const char *text = getenv("UPRES_CUDA_PATH");

    if (!text || !*text)
        return 0;
    if (strcmp(text, "75") != 0 && strcmp(text, "80") != 0 && strcmp(text, "90") != 0) {
        av_log(ctx, AV_LOG_ERROR, "UPRES_CUDA_PATH is '%s'. Set it to 75, 80 or 90, or unset it.\n", text);
        return AVERROR(EINVAL);
    }
    *path = (int)strtol(text, NULL, 10);
    return 0;
}

/* The device of the input's frames, else the filter's own, else NULL. */
static const AVBufferRef *given_device(const AVFilterContext *ctx)
{
    if (ctx->inputs[0]->format == AV_PIX_FMT_CUDA)
        return frames_of(ff_filter_link(ctx->inputs[0])->hw_frames_ctx)->device_ref;
    if (ctx->hw_device_ctx &&
        ((const AVHWDeviceContext *)ctx->hw_device_ctx->data)->type == AV_HWDEVICE_TYPE_CUDA)
        return ctx->hw_device_ctx;
    return NULL;
}

static void release_primary_context(AVHWDeviceContext *device)
{
    driver->cuDevicePrimaryCtxRelease((CUdevice)(intptr_t)device->user_opaque);
}

/*
 * Make a device of the first GPU's primary context, which is the same after the graph is rebuilt: NVENC keeps
 * the first context that it saw. av_hwdevice_ctx_create() would refuse one that other code has started.
 */
static int share_primary_context(AVFilterContext *ctx, AVBufferRef **ref)
{
    AVHWDeviceContext *device;
    AVCUDADeviceContext *cuda;
    CUdevice gpu;

    if (!(*ref = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)))
        return AVERROR(ENOMEM);
    device = (AVHWDeviceContext *)(*ref)->data;
    cuda = device->hwctx;
    if (FF_CUDA_CHECK_DL(ctx, driver, driver->cuDeviceGet(&gpu, 0)) < 0)
        return AVERROR(ENODEV);
    /* FFmpeg's own flags, with which a wait sleeps. This fails, harmlessly, if the context has started. */
    driver->cuDevicePrimaryCtxSetFlags(gpu, CU_CTX_SCHED_BLOCKING_SYNC);
    if (FF_CUDA_CHECK_DL(ctx, driver, driver->cuDevicePrimaryCtxRetain(&cuda->cuda_ctx, gpu)) < 0)
        return AVERROR(ENODEV);
    device->user_opaque = (void *)(intptr_t)gpu;
    device->free = release_primary_context;
    return av_hwdevice_ctx_init(*ref);
}

static int open_cuda(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    const AVBufferRef *given = given_device(ctx);
    int ret;

    if ((ret = read_cuda_path(ctx, &s->device.cuda_path)) < 0)
        return ret;
    av_buffer_unref(&s->cuda_device);
    if (given) {
        if (!(s->cuda_device = av_buffer_ref(given)))
            return AVERROR(ENOMEM);
    } else if ((ret = share_primary_context(ctx, &s->cuda_device)) < 0) {
        ff_upres_suggest_twin(ctx);
        return ret;
    }
    s->device.backend = UPRES_BACKEND_CUDA;
    s->device.cuda_context = cuda_of(s->cuda_device)->cuda_ctx;
    s->device.cuda_stream = cuda_of(s->cuda_device)->stream;
    return 0;
}

/* Work is ordered against the producer of a frame only by sharing its context and stream. */
static int is_own_device(const UpresContext *s, const AVBufferRef *device)
{
    return cuda_of(device)->cuda_ctx == s->device.cuda_context &&
           cuda_of(device)->stream == s->device.cuda_stream;
}

#endif /* CONFIG_CUDA */

av_cold int ff_upres_check_driver(av_unused AVFilterContext *ctx)
{
#if CONFIG_CUDA
    if (upres_runs_on_gpu(ctx))
        return check_cuda_driver(ctx);
#endif
    return 0;
}

int ff_upres_open_device(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;

    if (ctx->inputs[0]->format == AV_PIX_FMT_CUDA && !ff_filter_link(ctx->inputs[0])->hw_frames_ctx) {
        av_log(ctx, AV_LOG_ERROR,
               "The CUDA input has no frames context. Set hw_frames_ctx on the buffer source.\n");
        return AVERROR(EINVAL);
    }
    upres_device_init(&s->device, sizeof(s->device));
    s->device.threads = ff_filter_get_nb_threads(ctx);
    s->device.log = forward_log;
    s->device.log_opaque = ctx;
#if CONFIG_CUDA
    if (upres_runs_on_gpu(ctx))
        return open_cuda(ctx);
#endif
    return 0;
}

static int check_readable(AVFilterContext *ctx, enum AVPixelFormat pix_fmt, UpresMemory memory)
{
    if (ff_upres_pixfmt_supported(pix_fmt))
        return 0;
    av_log(ctx, AV_LOG_ERROR, "Input frames in %s are not supported. Put %s before this filter.\n",
           av_get_pix_fmt_name(pix_fmt),
           memory == UPRES_MEMORY_CUDA ? "hwdownload and format" : "scale,format=yuv444p16");
    return AVERROR(ENOSYS);
}

static int make_pool(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    FilterLink *out = ff_filter_link(ctx->outputs[0]);
    const char *name = av_get_pix_fmt_name(s->out_pix_fmt);
    AVHWFramesContext *frames;
    int ret;

    av_buffer_unref(&out->hw_frames_ctx);
    if (!(out->hw_frames_ctx = av_hwframe_ctx_alloc(s->cuda_device)))
        return AVERROR(ENOMEM);
    frames = (AVHWFramesContext *)out->hw_frames_ctx->data;
    frames->format = AV_PIX_FMT_CUDA;
    frames->sw_format = s->out_pix_fmt;
    frames->width = FFALIGN(out->pub.w, UPRES_POOL_ALIGNMENT);
    frames->height = FFALIGN(out->pub.h, UPRES_POOL_ALIGNMENT);

    ret = av_hwframe_ctx_init(out->hw_frames_ctx);
    if (ret == AVERROR(ENOSYS))
        av_log(ctx, AV_LOG_ERROR,
               "CUDA frames cannot hold %s in this FFmpeg. Use format=%s, or put the filter format=%s after "
               "this one to get software frames.\n",
               name, av_get_pix_fmt_name(ff_upres_pixfmt_for_nvenc(s->out_pix_fmt)), name);
    else if (ret < 0)
        av_log(ctx, AV_LOG_ERROR, "Cannot make a pool of %dx%d %s CUDA frames.\n", out->pub.w, out->pub.h,
               name);
    return ret;
}

int ff_upres_config_frames(AVFilterContext *ctx)
{
    UpresContext *s = ctx->priv;
    AVFilterLink *inlink = ctx->inputs[0];
    enum AVPixelFormat natural;
    int ret;

    if (inlink->format == AV_PIX_FMT_CUDA) {
        natural = frames_of(ff_filter_link(inlink)->hw_frames_ctx)->sw_format;
        if ((ret = check_readable(ctx, natural, UPRES_MEMORY_CUDA)) < 0)
            return ret;
    } else {
        natural = ff_upres_pixfmt_for_nvenc(inlink->format);
    }
    if (ctx->outputs[0]->format != AV_PIX_FMT_CUDA) {
        s->out_pix_fmt = ctx->outputs[0]->format;
        return 0;
    }
    s->out_pix_fmt = s->format != AV_PIX_FMT_NONE ? s->format : natural;
    return make_pool(ctx);
}

int ff_upres_identify_frame(AVFilterContext *ctx, const AVFrame *in, UpresPicture *picture)
{
    const UpresContext *s = ctx->priv;

    picture->pix_fmt = in->format;
    picture->memory = UPRES_MEMORY_HOST;
#if CONFIG_CUDA
    if (in->format == AV_PIX_FMT_CUDA && in->hw_frames_ctx && s->cuda_device) {
        const AVHWFramesContext *frames = frames_of(in->hw_frames_ctx);

        if (!is_own_device(s, frames->device_ref)) {
            av_log(ctx, AV_LOG_ERROR,
                   "A frame came from another CUDA context or stream. Rebuild the graph when the device "
                   "changes.\n");
            return AVERROR(EINVAL);
        }
        picture->pix_fmt = frames->sw_format;
        picture->memory = UPRES_MEMORY_CUDA;
    }
#endif
    if (s->engine && picture->pix_fmt == s->job.in.pix_fmt)
        return 0;
    return check_readable(ctx, picture->pix_fmt, picture->memory);
}

int ff_upres_attach_buffer(AVFilterContext *ctx, AVFrame **frame)
{
    AVFilterLink *outlink = ctx->outputs[0];
    AVFrame *props = *frame;
    int ret;

    if (outlink->format == AV_PIX_FMT_CUDA) {
        ret = av_hwframe_get_buffer(ff_filter_link(outlink)->hw_frames_ctx, *frame, 0);
        (*frame)->width = outlink->w; /* the pool's is aligned */
        (*frame)->height = outlink->h;
    } else {
        *frame = ff_get_video_buffer(outlink, outlink->w, outlink->h);
        ret = *frame ? av_frame_copy_props(*frame, props) : AVERROR(ENOMEM);
        av_frame_free(&props);
    }
    if (ret < 0)
        av_log(ctx, AV_LOG_ERROR,
               "Out of %s memory for a %dx%d output frame. Run fewer streams at once, or ask for a smaller "
               "size.\n",
               outlink->format == AV_PIX_FMT_CUDA ? "GPU" : "host", outlink->w, outlink->h);
    return ret;
}
