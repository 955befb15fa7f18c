// What each preset of the denoiser does, and the caller's changes to it.
#pragma once

#include "core/flow/settings.h"
#include "core/method.h"
#include "core/wavelet/stages.h"

namespace upres::uwtdenoise {

struct Settings {
    wavelet::Kind kind; // of the first phase; its sample type is that of every working plane
    bool second_phase;
    flow::Settings flow;
    bool learned; // a network takes the place of the merge and both phases
};

int default_radius(UpresPreset preset);

// Both fail if the configuration's choices are out of range or do not go together.
void check(const UpresConfig &config);
Settings settings_of(const Plan &plan);

} // namespace upres::uwtdenoise
