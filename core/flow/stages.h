// The steps of flow estimation that each back end implements.
#pragma once

#include "core/flow/align.h"
#include "core/flow/settings.h"
#include "core/flow/wheel.h"
#include "core/samples.h"

namespace upres::flow {

// Makes one level of a pyramid.
struct ShrinkArgs {
    Source from;
    uint16_t *to; // levels, [height][width]
    int width, height;
    int octaves; // `from` has 2^octaves times the samples each way: 0 to 3
};

// One level of one frame's pyramid.
struct Image {
    const uint16_t *data; // levels, [height][width]
    int width, height;

    // In 8-bit code values.
    UPRES_INLINE float at(int x, int y) const
    {
        return static_cast<float>(data[y * width + x]) * (1.0f / levels_per_code);
    }
};

// One direction of a warp.
struct Match {
    Image from, to;
    Field start; // the flow so far, on this level (spacing 1) or the one above (2); no data means no motion
    PackedVector *result;
};

// Warps `to` by the flow so far, solves for an increment, and adds it.
struct WarpArgs {
    Match matches[2];
    int match_count;
    Solver solver;
};

// Decides whether two frames show the same scene, given the flow between them.
struct CutArgs {
    Image from, to;
    const PackedVector *flow;
    int *cut;
};

class Stages {
public:
    Stages() = default;
    Stages(const Stages &) = delete;
    Stages &operator=(const Stages &) = delete;
    virtual ~Stages() = default;

    virtual void shrink(const ShrinkArgs &args) = 0;
    virtual void warp(const WarpArgs &args) = 0;
    virtual void find_cut(const CutArgs &args) = 0;
    virtual void align(const AlignArgs &args) = 0;
    virtual void paint(const PaintArgs &args) = 0;
};

} // namespace upres::flow
