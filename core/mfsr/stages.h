// The steps of reconstruction that each back end implements.
#pragma once

#include "core/mfsr/state.h"

namespace upres::mfsr {

struct AlignArgs {
    State state;
    Source frames[max_frames]; // in the order of the samples
    flow::Path paths[2];       // from the centre to the first frame, and to the last
};

struct EvidenceArgs {
    State state;
    Source centre;
    int stride; // one cell is examined in this many, each way

    UPRES_INLINE int columns() const { return divide_up(state.width, stride); }
    UPRES_INLINE int rows() const { return divide_up(state.height, stride); }
};

// In these two, the picture is `polished` if that has data, else start + detail.
struct HalveArgs {
    State state;
    Source polished;
    int shift; // the first pixel of the target covers this one and the next, each way
    Target target;
};

// How much of the solver's detail suits the picture that it started from, beside what trust_at() allows.
struct Share {
    float clean = 1, encoded = 1;    // in a frame of that kind
    const float *readings = nullptr; // the gauge's, which tell the kinds apart. Without them a frame is clean

    UPRES_INLINE float value() const
    {
        constexpr float surely_clean = -0.3f, surely_encoded = 0.7f;
        const float reading = readings ? clamp(readings[0], surely_clean, surely_encoded) : surely_clean;
        return clean + (encoded - clean) * (reading - surely_clean) / (surely_encoded - surely_clean);
    }
};

struct FinishArgs {
    State state;
    Source polished;
    Share share;
    Target target;
};

class Stages {
public:
    Stages() = default;
    Stages(const Stages &) = delete;
    Stages &operator=(const Stages &) = delete;
    virtual ~Stages() = default;

    virtual size_t real_bytes() const = 0;

    // At the beginning of a pass; each comment names what is written.
    virtual void blur_picture(const State &state) = 0;        // picture_knots
    virtual void align(const AlignArgs &args) = 0;            // samples, spare
    virtual void weigh(const State &state) = 0;               // the samples' confidence, support
    virtual void find_evidence(const EvidenceArgs &args) = 0; // adds to evidence
    virtual void shape(const State &state) = 0;               // metrics, steps

    // One iteration.
    virtual void project(const State &state) = 0; // leading_knots, flux
    virtual void compare(const State &state) = 0; // spare, force_knots
    virtual void descend(const State &state) = 0; // detail, leading

    // Each writes its target.
    virtual void halve(const HalveArgs &args) = 0;
    virtual void finish(const FinishArgs &args) = 0;
};

} // namespace upres::mfsr
