// At x4 the frames say little about the finest octave, so the x2 network draws it from the rest: the solver's
// picture is halved and enlarged again. That is done twice, on the two diagonal phases of the halving.
#pragma once

#include <memory>

#include "core/mfsr/stages.h"

namespace upres::mfsr {

class Polisher {
public:
    // The network's input, for a picture of `size`: one phase reaches a pixel beyond each edge.
    static Size half_size(Size size) { return {size.width / 2 + 1, size.height / 2 + 1}; }
    static size_t scratch_bytes(Size size);

    // `network` enlarges one component of half_size() by 2.
    Polisher(std::unique_ptr<Method> network, Size size)
        : network_(std::move(network)), half_(half_size(size))
    {
    }

    // The result lies in `scratch`, and has two columns and rows to spare.
    Source run(Stages &stages, const State &state, uint8_t *scratch);

private:
    std::unique_ptr<Method> network_;
    Size half_;
};

} // namespace upres::mfsr
