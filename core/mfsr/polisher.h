// At x4 the frames say little about the finest octave, so the x2 network draws it from the rest: the solver's
// picture is halved and enlarged again. That is done twice, on the two diagonal phases of the halving.
#pragma once

#include <memory>

#include "core/backend.h"
#include "core/mfsr/stages.h"

namespace upres::mfsr {

class Polisher {
public:
    static size_t scratch_bytes(Size size);

    // `network` enlarges one plane by 2.
    Polisher(Backend &backend, const net::Graph &network, Size size);

    // The result lies in `scratch`, and has two columns and rows to spare.
    Source run(Stages &stages, const State &state, uint8_t *scratch);

private:
    Size half_;
    std::unique_ptr<net::Net> network_;
};

} // namespace upres::mfsr
