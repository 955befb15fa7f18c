// The tables that the denoiser computes once and keeps on its back end.
#pragma once

#include "core/uwtdenoise/merge.h"

namespace upres::uwtdenoise {

Interpolator make_interpolator();
Responses make_responses(const wavelet::Kind &kind);

} // namespace upres::uwtdenoise
