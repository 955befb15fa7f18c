// The table that the denoiser computes once and keeps on its back end.
#pragma once

#include "core/uwtdenoise/noise.h"

namespace upres::uwtdenoise {

Responses make_responses(const wavelet::Kind &kind);

} // namespace upres::uwtdenoise
