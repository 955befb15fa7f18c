// Checks what a caller asks for, before anything is loaded or allocated.
#pragma once

#include "core/backend.h"
#include "core/method.h"

namespace upres {

// The checks that need no formats.
void validate_choices(const UpresConfig &config);

Plan make_plan(const UpresDevice &device, UpresConfig config);

// Whether the filter's method is an enlargement, which `strength` blends with Lanczos.
bool upscales(const Plan &plan);

// Null for a plain resize.
std::unique_ptr<Method> make_method(Backend &backend, UpresBackend kind, const Plan &plan);

// Whether a frame may ask for sharpness. Here and below, `method` is the result of make_method().
bool has_sharpness(const Plan &plan, const Method *method);

// Fails unless the frame has usable planes for `format`. `name` is "input" or "output".
Planes checked_planes(const UpresFrame &frame, const UpresFormat &format, const char *name);

// Fails unless the frame's own settings are in range.
void validate_settings(const UpresFrame &frame, const Plan &plan, const Method *method);

// One line for the log.
std::string describe(const Plan &plan, const Method *method);

} // namespace upres
