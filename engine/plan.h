// Checks what a caller asks for, before anything is loaded or allocated.
#pragma once

#include "core/method.h"

namespace upres {

Plan make_plan(const UpresDevice &device, UpresConfig config);

// Fails unless the frame has usable planes for `format`. `name` is "input" or "output".
Planes checked_planes(const UpresFrame &frame, const UpresFormat &format, const char *name);

// Fails unless the frame's own settings are in range.
void validate_settings(const UpresFrame &frame, const Plan &plan);

// One line for the log.
std::string describe(const Plan &plan);

} // namespace upres
