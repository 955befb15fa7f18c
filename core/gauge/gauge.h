// The gauge judges from a frame's luma how it was encoded. With the sharpness, that gives the biases that a
// network adds for this frame. docs/networks.md defines it.
#pragma once

#include <optional>
#include <vector>

#include "core/gauge/judge.h"

namespace upres {
class ModelFile;
}

namespace upres::gauge {

struct Model {
    PoolWeights pool;
    JudgeWeights judge;
    std::vector<Mixture> biases; // for each, its weight on each mixed knob
};

// For a graph that takes so many `frame_biases`. Fails unless the file has a gauge that gives them, or there
// are none and it has no gauge.
std::optional<Model> read_model(const ModelFile &file, int frame_biases);

// Made by Backend::make_gauge(), with all the memory that it will need.
class Gauge {
public:
    Gauge() = default;
    Gauge(const Gauge &) = delete;
    Gauge &operator=(const Gauge &) = delete;
    virtual ~Gauge() = default;

    // Returns the biases for Net::run(). They lie in the back end's memory, until the next call.
    virtual const float *run(const Source &luma, float sharpness) = 0;
    // Where run() leaves the readings, likewise. The first is from -1 for a clean frame to 1 for an encoded
    // one.
    virtual const float *latest_readings() const = 0;
};

} // namespace upres::gauge
