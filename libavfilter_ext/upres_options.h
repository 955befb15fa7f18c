/*
 * The rows that the option tables of the libupres filters share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_OPTIONS_H
#define AVFILTER_UPRES_OPTIONS_H

#include <limits.h>
#include <stddef.h>

#include "libavutil/opt.h"

#include "upres_filter.h"

#define OFFSET(x) offsetof(UpresContext, x)
#define FLAGS (AV_OPT_FLAG_VIDEO_PARAM | AV_OPT_FLAG_FILTERING_PARAM)
#define RUNTIME_FLAGS (FLAGS | AV_OPT_FLAG_RUNTIME_PARAM)

/* The default of `scale`. The help shows it as 2, yet it can be told from a 2 that was asked for. */
#define UPRES_SCALE_UNSET 2.0000000001

// clang-format off
#define NAMED(name, help, value, group) { name, help, 0, AV_OPT_TYPE_CONST, { .i64 = (value) }, 0, 0, FLAGS, .unit = (group) }
#define NAMED_AUTO(group) NAMED("auto", "as the preset has it", UPRES_AUTO, group)

/* A name that only other filters have. The help omits it, and ff_upres_check_options() says what to use. */
#define FOREIGN(name, value, group) { name, NULL, 0, AV_OPT_TYPE_CONST, { .i64 = (value) }, 0, 0, 0, .unit = (group) }

#define UPRES_SIZE_OPTIONS \
    { "scale", "enlargement, if w and h are not given", OFFSET(scale), AV_OPT_TYPE_DOUBLE, { .dbl = UPRES_SCALE_UNSET }, 1, 8, FLAGS }, \
    { "w", "output width expression", OFFSET(w_expr), AV_OPT_TYPE_STRING, { .str = NULL }, 0, 0, FLAGS }, \
    { "h", "output height expression", OFFSET(h_expr), AV_OPT_TYPE_STRING, { .str = NULL }, 0, 0, FLAGS }, \
    { "force_original_aspect_ratio", "change w or h to keep the aspect ratio", OFFSET(force_original_aspect_ratio), AV_OPT_TYPE_INT, { .i64 = 0 }, 0, 2, FLAGS, .unit = "force_oar" }, \
        NAMED("disable", "use w and h as they are", 0, "force_oar"), \
        NAMED("decrease", "fit inside w and h", 1, "force_oar"), \
        NAMED("increase", "cover w and h", 2, "force_oar"), \
    { "force_divisible_by", "with force_original_aspect_ratio, round the size to a multiple", OFFSET(force_divisible_by), AV_OPT_TYPE_INT, { .i64 = 1 }, 1, 256, FLAGS }, \
    { "reset_sar", "make square pixels", OFFSET(reset_sar), AV_OPT_TYPE_BOOL, { .i64 = 0 }, 0, 1, FLAGS }

/* Each filter follows these two with the names that are its own. */
#define UPRES_PRESET_OPTION \
    { "preset", "balance of speed and quality", OFFSET(config.preset), AV_OPT_TYPE_INT, { .i64 = UPRES_PRESET_MEDIUM }, 0, UPRES_PRESET_VERYSLOW, FLAGS, .unit = "preset" }, \
        NAMED("fast", "least time", UPRES_PRESET_FAST, "preset"), \
        NAMED("medium", "more quality", UPRES_PRESET_MEDIUM, "preset")

#define UPRES_VIEW_OPTION \
    { "view", "what to show", OFFSET(config.view), AV_OPT_TYPE_INT, { .i64 = UPRES_VIEW_RESULT }, 0, UPRES_VIEW_NOISE, FLAGS, .unit = "view" }, \
        NAMED("result", "the filtered picture", UPRES_VIEW_RESULT, "view"), \
        NAMED("split", "the left half untreated", UPRES_VIEW_SPLIT, "view")

#define UPRES_STRENGTH_OPTION(help, max) \
    { "strength", help, OFFSET(settings.strength), AV_OPT_TYPE_FLOAT, { .dbl = 1 }, 0, max, RUNTIME_FLAGS }

#define UPRES_UPSCALER_STRENGTH_OPTION UPRES_STRENGTH_OPTION("from plain Lanczos (0) to the full effect (1)", 1)

#define UPRES_FORMAT_OPTIONS \
    { "format", "output pixel format; by default the input's", OFFSET(format), AV_OPT_TYPE_PIXEL_FMT, { .i64 = AV_PIX_FMT_NONE }, -1, INT_MAX, FLAGS }, \
    { "in_color_matrix", "the input's matrix, whatever its tag", OFFSET(in_color_matrix), AV_OPT_TYPE_INT, { .i64 = AVCOL_SPC_UNSPECIFIED }, 1, AVCOL_SPC_BT2020_NCL, FLAGS, .unit = "matrix" }, \
    { "out_color_matrix", "convert to this matrix and tag it", OFFSET(out_color_matrix), AV_OPT_TYPE_INT, { .i64 = AVCOL_SPC_UNSPECIFIED }, 1, AVCOL_SPC_BT2020_NCL, FLAGS, .unit = "matrix" }, \
        NAMED("auto", NULL, AVCOL_SPC_UNSPECIFIED, "matrix"), \
        NAMED("bt601", NULL, AVCOL_SPC_BT470BG, "matrix"), \
        NAMED("bt470", NULL, AVCOL_SPC_BT470BG, "matrix"), \
        NAMED("bt470bg", NULL, AVCOL_SPC_BT470BG, "matrix"), \
        NAMED("smpte170m", NULL, AVCOL_SPC_SMPTE170M, "matrix"), \
        NAMED("bt709", NULL, AVCOL_SPC_BT709, "matrix"), \
        NAMED("fcc", NULL, AVCOL_SPC_FCC, "matrix"), \
        NAMED("smpte240m", NULL, AVCOL_SPC_SMPTE240M, "matrix"), \
        NAMED("bt2020", NULL, AVCOL_SPC_BT2020_NCL, "matrix"), \
        NAMED("bt2020nc", NULL, AVCOL_SPC_BT2020_NCL, "matrix"), \
    { "out_range", "convert to this range and tag it", OFFSET(out_range), AV_OPT_TYPE_INT, { .i64 = AVCOL_RANGE_UNSPECIFIED }, 0, AVCOL_RANGE_JPEG, FLAGS, .unit = "range" }, \
        NAMED("auto", NULL, AVCOL_RANGE_UNSPECIFIED, "range"), \
        NAMED("unknown", NULL, AVCOL_RANGE_UNSPECIFIED, "range"), \
        NAMED("limited", NULL, AVCOL_RANGE_MPEG, "range"), \
        NAMED("tv", NULL, AVCOL_RANGE_MPEG, "range"), \
        NAMED("mpeg", NULL, AVCOL_RANGE_MPEG, "range"), \
        NAMED("full", NULL, AVCOL_RANGE_JPEG, "range"), \
        NAMED("pc", NULL, AVCOL_RANGE_JPEG, "range"), \
        NAMED("jpeg", NULL, AVCOL_RANGE_JPEG, "range")

#define UPRES_WINDOW_OPTIONS \
    { "radius", "past frames used", OFFSET(config.radius), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, UPRES_MAX_RADIUS, FLAGS, .unit = "radius" }, \
        NAMED_AUTO("radius"), \
    { "lookahead", "future frames used; 0 adds no delay", OFFSET(config.lookahead), AV_OPT_TYPE_INT, { .i64 = UPRES_AUTO }, UPRES_AUTO, UPRES_MAX_RADIUS, FLAGS, .unit = "lookahead" }, \
        NAMED("auto", "the same as radius", UPRES_AUTO, "lookahead")

#define UPRES_MODEL_OPTION(help) \
    { "model", help, OFFSET(config.model_path), AV_OPT_TYPE_STRING, { .str = NULL }, 0, 0, FLAGS }

/* Options can be given by position, so each table gains new ones only at its end. */
#define UPRES_DITHER_OPTION \
    { "dither", "dither when the output has fewer bits", OFFSET(config.dither), AV_OPT_TYPE_INT, { .i64 = UPRES_DITHER_AUTO }, 0, UPRES_DITHER_NONE, FLAGS, .unit = "dither" }, \
        NAMED("auto", "ordered", UPRES_DITHER_AUTO, "dither"), \
        NAMED("none", "round to the nearest", UPRES_DITHER_NONE, "dither")

#define UPRES_SOURCE_OPTION \
    { "source", "the kind of input to choose a model for", OFFSET(config.source), AV_OPT_TYPE_INT, { .i64 = UPRES_SOURCE_AUTO }, 0, UPRES_SOURCE_CLEAN, FLAGS, .unit = "source" }, \
        NAMED("auto", "video as it comes, encoded or not", UPRES_SOURCE_AUTO, "source"), \
        NAMED("clean", "pristine, never encoded", UPRES_SOURCE_CLEAN, "source")

#define UPRES_SHARPNESS_OPTION \
    { "sharpness", "from faithful (0) to steep edges (1)", OFFSET(settings.sharpness), AV_OPT_TYPE_FLOAT, { .dbl = 0 }, 0, 1, RUNTIME_FLAGS }

#define UPRES_RESTORE_OPTION \
    { "restore", "remove the encoder's artefacts even when not enlarging", OFFSET(config.restore), AV_OPT_TYPE_BOOL, { .i64 = 0 }, 0, 1, FLAGS }
// clang-format on

#endif /* AVFILTER_UPRES_OPTIONS_H */
