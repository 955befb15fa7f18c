// How hard the flow estimator works, and what it believes of pictures and motion.
#pragma once

#include "core/upres_types.h"

namespace upres::flow {

// The energy that is minimised, and the steps of one warp.
struct Solver {
    float smoothness; // weight of the flow's total variation against the data term
    float brightness; // weight of brightness constancy; gradient constancy has 1
    float noise;      // gradients well below this, in 8-bit code values a pixel, count for little
    float edge;       // across a gradient of this size the smoothness is halved
    int updates;      // times that the robust weights are renewed
    int sweeps;       // red-black SOR sweeps after each update
};

struct Settings {
    int finest_level; // the flow has one vector for 2^finest_level pixels each way: 0 to 3
    int finest_warps; // warps on that level; each is one launch
    int coarse_warps; // and on every level above it
    Solver solver;
};

// For clean pictures, at their full resolution.
Settings preset_settings(UpresPreset preset);

} // namespace upres::flow
