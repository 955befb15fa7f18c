/*
 * The checks that an option table cannot make, and run-time commands.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libavutil/bprint.h"
#include "libavutil/pixdesc.h"

#include "upres_options.h"

/* Refuse a value that has no name in the help, and list those that have. */
static int check_named(AVFilterContext *ctx, const char *name, int value)
{
    const char *unit = av_opt_find(ctx->priv, name, NULL, 0, 0)->unit;
    const AVOption *option = NULL;
    char given[32];
    AVBPrint choices;

    snprintf(given, sizeof(given), "%d", value);
    av_bprint_init(&choices, 0, AV_BPRINT_SIZE_AUTOMATIC);
    while ((option = av_opt_next(ctx->priv, option))) {
        if (option->type != AV_OPT_TYPE_CONST || strcmp(option->unit, unit) != 0)
            continue;
        if (option->default_val.i64 == value) {
            if (option->flags)
                return 0;
            snprintf(given, sizeof(given), "%s", option->name);
        } else if (option->flags) {
            av_bprintf(&choices, "%s%s", choices.len ? ", " : "", option->name);
        }
    }
    av_log(ctx, AV_LOG_ERROR, "%s has no %s=%s. Choose from: %s.\n", ctx->filter->name, name, given,
           choices.str);
    return AVERROR(EINVAL);
}

/* A table's range lets through NaN, and the values between UPRES_AUTO and the least real one. */
static int check_numbers(AVFilterContext *ctx)
{
    static const struct {
        const char *name;
        double least;
    } numbers[] = {
        {"scale", 1},      {"strength", 0}, {"sigma", 0}, {"chroma_sigma", 0}, {"levels", 1},
        {"iterations", 1}, {"lambda", 0},   {"blur", 0},  {"sharpness", 0},
    };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(numbers); i++) {
        const AVOption *option = av_opt_find(ctx->priv, numbers[i].name, NULL, 0, 0);
        double value = 0;

        if (!option || av_opt_get_double(ctx->priv, option->name, 0, &value) < 0)
            continue;
        if (isnan(value) || (value < numbers[i].least && value != UPRES_AUTO)) {
            av_log(ctx, AV_LOG_ERROR, "%s=%g is out of range. Use %s%g to %g.\n", option->name, value,
                   option->min == UPRES_AUTO ? "auto, or " : "", numbers[i].least, option->max);
            return AVERROR(EINVAL);
        }
    }
    return 0;
}

static int check_size(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;

    if (upres_has_size_expr(s) && s->scale != UPRES_SCALE_UNSET) {
        av_log(ctx, AV_LOG_ERROR, "scale=%g cannot be used together with w or h. Give one or the other.\n",
               s->scale);
        return AVERROR(EINVAL);
    }
    if (!upres_has_size_expr(s) &&
        (s->force_original_aspect_ratio || s->force_divisible_by > 1 || s->reset_sar)) {
        av_log(
            ctx, AV_LOG_ERROR,
            "force_original_aspect_ratio, force_divisible_by and reset_sar go with w and h, not with scale. "
            "Give the size as, for example, w=-2:h=ih*2.\n");
        return AVERROR(EINVAL);
    }
    return 0;
}

static int check_format(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;

    if (s->format == AV_PIX_FMT_NONE)
        return 0;
    if (!ff_upres_pixfmt_supported(s->format)) {
        av_log(ctx, AV_LOG_ERROR,
               "format=%s is not supported. Use a YUV, gray or RGB format with 8 to 16 bits a sample, "
               "such as nv12, p010 or yuv444p.\n",
               av_get_pix_fmt_name(s->format));
        return AVERROR(EINVAL);
    }
    if (s->out_range == AVCOL_RANGE_MPEG &&
        (ff_upres_pixfmt_is_yuvj(s->format) || ff_upres_family(s->format) == UPRES_FAMILY_RGB)) {
        av_log(ctx, AV_LOG_ERROR,
               "format=%s is always full range. Choose another format, or leave out_range out.\n",
               av_get_pix_fmt_name(s->format));
        return AVERROR(EINVAL);
    }
    return 0;
}

static void log_error(void *ctx, av_unused UpresLogLevel level, const char *message)
{
    av_log(ctx, AV_LOG_ERROR, "%s\n", message);
}

/* The library's own checks, such as of options that do not go together. */
static int check_config(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    const UpresDevice device = {.size = sizeof(device), .log = log_error, .log_opaque = ctx};

    return upres_check(&device, &s->config) == UPRES_OK ? 0 : AVERROR(EINVAL);
}

/* The library reads the file when the first frame has fixed the factor; a wrong name need not wait for that.
 */
static int check_model(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    int ret;

    if (!s->config.model_path || !access(s->config.model_path, R_OK))
        return 0;
    ret = AVERROR(errno);
    av_log(ctx, AV_LOG_ERROR,
           "Cannot read the model file '%s': %s. Correct the path, or leave model out to use the built-in "
           "one.\n",
           s->config.model_path, av_err2str(ret));
    return ret;
}

static int is_clean(const UpresConfig *config)
{
    return config->source == UPRES_SOURCE_CLEAN || config->preset == UPRES_PRESET_PAPER ||
           config->iterations != UPRES_AUTO || config->lambda != UPRES_AUTO || config->blur != 0;
}

/* The engine would refuse the next frame. What a model file has is known only once the engine has read it. */
static int check_sharpness(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    UpresInfo info = {.size = sizeof(info), .has_sharpness = s->config.model_path || !is_clean(&s->config)};

    if (s->engine)
        upres_get_info(s->engine, &info);
    if (s->settings.sharpness == 0 || info.has_sharpness)
        return 0;
    av_log(
        ctx, AV_LOG_ERROR,
        "sharpness=%g was asked for, but this model has no sharpness. Leave it out, or use a built-in "
        "model with source=auto. Each of preset=paper, iterations, lambda and blur implies source=clean.\n",
        s->settings.sharpness);
    return AVERROR(EINVAL);
}

av_cold int ff_upres_check_options(AVFilterContext *ctx)
{
    const UpresContext *s = ctx->priv;
    int ret;

    if ((ret = check_named(ctx, "preset", s->config.preset)) < 0 ||
        (ret = check_named(ctx, "view", s->config.view)) < 0 ||
        (ret = check_named(ctx, "in_color_matrix", s->in_color_matrix)) < 0 ||
        (ret = check_named(ctx, "out_color_matrix", s->out_color_matrix)) < 0 ||
        (ret = check_numbers(ctx)) < 0 || (ret = check_size(ctx)) < 0 || (ret = check_format(ctx)) < 0 ||
        (ret = check_config(ctx)) < 0 || (ret = check_sharpness(ctx)) < 0)
        return ret;
    return check_model(ctx);
}

av_cold int ff_upres_read_cpu_path(AVFilterContext *ctx, UpresCpuPath *path)
{
    static const char *const names[] = {
        [UPRES_CPU_BEST] = "",     [UPRES_CPU_REFERENCE] = "reference", [UPRES_CPU_PORTABLE] = "portable",
        [UPRES_CPU_AVX2] = "avx2", [UPRES_CPU_AVX512] = "avx512",
    };
    const char *text = getenv("UPRES_CPU_PATH");

    for (*path = UPRES_CPU_BEST; *path < FF_ARRAY_ELEMS(names); ++*path)
        if (!text || !strcmp(text, names[*path]))
            return 0;
    av_log(ctx, AV_LOG_ERROR,
           "UPRES_CPU_PATH is '%s'. Set it to reference, portable, avx2 or avx512, or unset it.\n", text);
    return AVERROR(EINVAL);
}

int ff_upres_process_command(AVFilterContext *ctx, const char *cmd, const char *arg, char *res, int res_len,
                             int flags)
{
    UpresContext *s = ctx->priv;
    const UpresFrame before = s->settings;
    int ret = ff_filter_process_command(ctx, cmd, arg, res, res_len, flags);

    if (ret >= 0)
        ret = check_numbers(ctx);
    if (ret >= 0)
        ret = check_sharpness(ctx);
    if (ret < 0)
        s->settings = before; /* a bad command must not end a live stream */
    return ret;
}
