/*
 * The option grain_table. Without it these functions do nothing.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_UPRES_GRAIN_H
#define AVFILTER_UPRES_GRAIN_H

#include "upres_filter.h"

/* Give the configuration its table, and take it back once the engine is closed. */
int ff_upres_open_grain(AVFilterContext *ctx);
void ff_upres_close_grain(AVFilterContext *ctx);

/* Set the time of `input`, for each frame in turn. */
int ff_upres_time_grain(AVFilterContext *ctx, const AVFrame *in, UpresFrame *input);

/* The stream has ended with a link's `status`, and the engine is closed. */
int ff_upres_end_grain(AVFilterContext *ctx, int status);

#endif /* AVFILTER_UPRES_GRAIN_H */
