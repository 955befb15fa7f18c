/*
 * libupres: learned upscaling and denoising of video, on a CUDA GPU or on the CPU.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 *     upres_create(&device, &config, &filter);
 *     for (each input) {
 *         upres_push(filter, &input);
 *         while (upres_ready(filter))
 *             upres_pull(filter, &output);
 *     }
 *     upres_flush(filter);
 *     while (upres_ready(filter))
 *         upres_pull(filter, &output);
 *     upres_wait(filter);
 *     upres_destroy(filter);
 *
 * Every struct begins with its size and grows only at its end, so a program keeps working with a later
 * library. No struct ends in padding, which would hide a new field from its size: `reserved` fields fill it,
 * and stay unused. A filter serves one thread at a time; separate filters share nothing.
 */
#ifndef UPRES_H
#define UPRES_H

#include "upres_types.h"

/* The version of this header. */
#define UPRES_VERSION_MAJOR 1
#define UPRES_VERSION_MINOR 1
#define UPRES_VERSION_PATCH 0

#define UPRES_QUOTE_(major, minor, patch) #major "." #minor "." #patch
#define UPRES_QUOTE(major, minor, patch) UPRES_QUOTE_(major, minor, patch)
#define UPRES_VERSION UPRES_QUOTE(UPRES_VERSION_MAJOR, UPRES_VERSION_MINOR, UPRES_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

typedef struct UpresFilter UpresFilter;

/* The library's version, in the form of UPRES_VERSION. */
const char *upres_version(void);

/* What the library has. Count from 0; each gives NULL after the last. */
const UpresDescriptor *upres_descriptor(int kind);
const char *upres_preset_name(int preset);
const char *upres_view_name(int view);

/* Fill a struct with its defaults. `size` is the caller's sizeof of it. */
void upres_device_init(UpresDevice *device, size_t size); /* the CPU, with no log */
void upres_format_init(UpresFormat *format, size_t size); /* yuv420p, BT.709, limited range, host memory */
void upres_config_init(UpresConfig *config, size_t size); /* lutsr, medium, all else automatic */
void upres_frame_init(UpresFrame *frame, size_t size);    /* strength 1, automatic sigma */

/* Those checks of upres_create() that need no formats, model or GPU. The device supplies only the log. */
UpresStatus upres_check(const UpresDevice *device, const UpresConfig *config);

/*
 * Make a filter for one pair of formats, with all the memory that it will need. On failure *filter is NULL.
 * The CUDA back end takes host or CUDA memory on either side; the CPU back end takes host memory.
 */
UpresStatus upres_create(const UpresDevice *device, const UpresConfig *config, UpresFilter **filter);

/* Free a filter, or nothing if it is NULL. The tags of frames that were never pulled stay the caller's. */
void upres_destroy(UpresFilter *filter);

/* Describe a filter. Set info->size first. */
UpresStatus upres_get_info(const UpresFilter *filter, UpresInfo *info);

/*
 * Give the filter its next frame; UPRES_AGAIN while a result is ready. The picture is never written, and may
 * be reused as soon as upres_ready() is 0: CUDA and page-locked memory in the stream's order, other host
 * memory at once.
 */
UpresStatus upres_push(UpresFilter *filter, const UpresFrame *frame);

/* Whether upres_pull() has a result to give. */
int upres_ready(const UpresFilter *filter);

/*
 * Write the next result to frame->data, which must not overlap an input, and set the frame's tag and settings
 * to those that it was pushed with. Work on CUDA memory is queued and not waited for; host memory is complete
 * on return. UPRES_AGAIN if more input is needed, UPRES_END after the last result.
 */
UpresStatus upres_pull(UpresFilter *filter, UpresFrame *frame);

/* Say that no more input will come, which makes the delayed frames ready. */
UpresStatus upres_flush(UpresFilter *filter);

/* Wait for all queued work, and report a fault in any of it. Call it once, at the end of a stream. */
UpresStatus upres_wait(UpresFilter *filter);

/*
 * A table of the AV1 film grain that matches what uwtdenoise removes, in libaom's format. Give it to a filter
 * in UpresConfig, and each frame its time. When the stream's format changes, give it to the next filter once
 * upres_wait() has returned for the last. A filter with a table waits for the GPU once in 256 frames.
 *
 * Creating it checks that `path` can be written, and holds nothing or an older table. Only
 * upres_grain_table_write() changes the file, all at once; call it after upres_wait(). The device supplies
 * only the log. On failure *table is NULL. A table and its filters may be destroyed in any order.
 */
UpresStatus upres_grain_table_create(const UpresDevice *device, const char *path, UpresGrainTable **table);
UpresStatus upres_grain_table_write(const UpresDevice *device, const UpresGrainTable *table);
void upres_grain_table_destroy(UpresGrainTable *table);

/*
 * Wavelet transforms of one plane, without a filter. Planes lie in the back end's own memory, are aligned to
 * a sample, and must not overlap; pitches are in bytes, up to 256 Ki. Work on a GPU is queued and not waited
 * for.
 *
 * Undecimated, `bands` has width samples in each of (3 * levels + 1) * height rows: planes one below the
 * other. Each level, from the finest, gives three (high-pass down the columns, along the rows, and both), and
 * the last is the low band. The picture wraps round at its edges.
 *
 * Decimated, `bands` is as large as the picture, with the sub-band layout and the edges of JPEG 2000.
 */
typedef struct UpresWaveletPlan UpresWaveletPlan;

/* Undecimated, Haar, fp32, one level, and no size. */
void upres_wavelet_config_init(UpresWaveletConfig *config, size_t size);

/* On failure *plan is NULL. */
UpresStatus upres_wavelet_create(const UpresDevice *device, const UpresWaveletConfig *config,
                                 UpresWaveletPlan **plan);
void upres_wavelet_destroy(UpresWaveletPlan *plan);

UpresStatus upres_wavelet_forward(UpresWaveletPlan *plan, const void *picture, ptrdiff_t picture_pitch,
                                  void *bands, ptrdiff_t bands_pitch);
UpresStatus upres_wavelet_inverse(UpresWaveletPlan *plan, const void *bands, ptrdiff_t bands_pitch,
                                  void *picture, ptrdiff_t picture_pitch);

/* Wait for all queued work, and report a fault in any of it. */
UpresStatus upres_wavelet_wait(UpresWaveletPlan *plan);

#ifdef __cplusplus
}
#endif

#endif
