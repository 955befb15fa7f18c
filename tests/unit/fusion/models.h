// Fusion models made by the tests, as docs/fusion.md describes them.
#pragma once

#include "tests/unit/srcnn/files.h"
#include "tests/unit/uwtdenoise/clips.h"

namespace test {

// The channels of a neighbour's cell that a linear model adds to the centre's, summed over the neighbours.
struct Probe {
    int luma;   // the first of four
    int chroma; // the first of two
    float luma_gain, chroma_gain;
};

// For mfsr it is a model at x1; for the denoiser the sum is the noise.
Safetensors probe_model(UpresKind kind, Probe probe);

// A denoiser that gives the mean of the centre and of so many neighbours.
Safetensors averaging_model(int neighbours);

// The shape of the trained models, with seeded random weights. A missing neighbour adds nothing to its pool.
// It changes a picture by about `strength` code values, or for the denoiser sigmas.
Safetensors random_model(UpresKind kind, double scale, int width = 8, float strength = 4);

// A job with a model, whose file lasts as long as it does.
struct FusionJob : Job {
    FusionJob(UpresKind kind, const Safetensors &model, const UpresFormat &from,
              UpresPreset preset = UPRES_PRESET_FAST);
    TemporaryFile file;
};

} // namespace test
