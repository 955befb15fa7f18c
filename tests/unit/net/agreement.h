// Running a graph below upres.h, and comparing the paths that run it.
#pragma once

#include "core/net/net.h"
#include "tests/unit/flow/rig.h"
#include "tests/unit/net/builder.h"

namespace test {

using upres::Size;

// Levels stand for -4 to 4, so that a network's values are seen unclipped, in steps of 1 / 8192.
constexpr upres::net::Scaling wide_scaling{1.0F / 8192, -4};

// What a network takes for one frame.
struct Stimulus {
    std::vector<Plane> planes; // of levels
    std::vector<float> frame_biases;

    // Noise from -1 to 1 that is exact in fp16.
    Stimulus(const Graph &graph, Size picture, int seed = 0);
};

// Gives the output planes' levels, and fails if anything around them is written.
std::vector<Plane> run_net(Rig &rig, upres::net::Net &net, const Graph &graph, Size picture,
                           const Stimulus &stimulus);

// On the CPU, each instruction set must agree with the reference. A GPU must agree with the fastest of them,
// as far as fp16 allows.
void expect_agreement(const UpresDevice &device, const Graph &graph, Size picture);

// The same from 1x1 up, at as many sizes as take little time.
void expect_agreement(const UpresDevice &device, const Graph &graph);

} // namespace test
