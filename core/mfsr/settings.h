// The presets of multi-frame super-resolution. Brightness is in 8-bit code values throughout.
#pragma once

#include <optional>
#include <vector>

#include "core/flow/settings.h"
#include "core/method.h"

namespace upres::mfsr {

// What one pass believes. A pass aligns the frames to the picture so far, and then solves.
struct Pass {
    float stiffness;     // how much texture it takes to move a sample from where the flow put it
    float coarse_misfit; // how fast a sample's confidence falls with the local mean of the misfit
    float fine_misfit;   // and with the misfit itself, which the missing detail also causes

    float lambda;     // weight of the regulariser
    float knee;       // the gradient, a pixel, at which Huber's function turns linear
    float edge;       // the squared gradient from which the regulariser weakens
    float anisotropy; // 0 to 1: how much more it weakens across an edge than along it
    float faint_edge; // below this squared gradient an edge has no direction worth following
    float flatten;    // 0 to 1: the share of the start's own gradient that it acts on

    // 0 to 1: how far one iteration moves each dual. The primal steps follow from them.
    float data_rate, flux_rate;
};

struct Settings {
    UpresPreset network; // the srcnn preset that makes the start
    flow::Settings flow;
    double blur;    // a Gaussian's sigma in enlarged pixels, or 0 for the antialiased cubic
    int iterations; // in each pass
    std::vector<Pass> passes;
    std::optional<UpresPreset> polish; // the srcnn preset of the Polisher
};

// The sigma that the alignment allows for, since encoding and aliasing make frames differ.
constexpr float assumed_noise = 3;

int default_radius(UpresPreset preset);

// The name of one of the solver's options that is given, or null.
const char *solver_option(const UpresConfig &config);

// Whether a fusion network makes the picture, and not the solver alone.
bool fuses(const Plan &plan);

// Fails if the configuration's choices do not go together.
void check(const UpresConfig &config);

// The plan's preset for a solver that enlarges by `factor`, with its own options checked and applied.
Settings settings_of(const Plan &plan, int factor);

// Of the flow that a fusion network is aligned by.
flow::Settings fusion_flow(UpresPreset preset);

} // namespace upres::mfsr
