// A network that is ready to run on a back end, for one size of picture. It takes planes and gives planes.
#pragma once

#include "core/format.h"
#include "core/net/graph.h"

namespace upres::net {

// The values that a network sees:  level * gain + offset.
struct Scaling {
    float gain, offset;

    UPRES_INLINE float value(int level) const { return static_cast<float>(level) * gain + offset; }

    // The inverse, rounded. Levels may overshoot by half their range, and NaN gives 0.
    UPRES_INLINE int level(float value) const
    {
        return static_cast<int>(lesser(greater((value - offset) * (1 / gain), 0.0F), 98304.0F) + 0.5F);
    }
};

// -0.5 to 0.5, in which every code of up to 12 bits is exact in fp16.
constexpr Scaling centred{1.0F / 65536, -0.5F};

// A back end's memory that holds nothing between its owner's runs, so that others may work in it then. It is
// aligned as a Buffer is.
struct Scratch {
    uint8_t *data = nullptr;
    size_t bytes = 0;
};

// Made by Backend::make_net(), with all the memory that it will need.
class Net {
public:
    Net() = default;
    Net(const Net &) = delete;
    Net &operator=(const Net &) = delete;
    virtual ~Net() = default;

    // Each input has the picture's size over its subsampling, rounded up. An output is cropped to its target,
    // which is no larger than its tensor. `frame_biases` lies in the back end's memory, and is null if the
    // graph takes none.
    virtual void run(const Source *inputs, const Target *outputs, const float *frame_biases) = 0;

    virtual Scratch scratch() const { return {}; }
};

} // namespace upres::net
