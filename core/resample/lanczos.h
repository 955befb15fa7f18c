// Three-lobed Lanczos weights between two grids of samples.
#pragma once

#include "core/backend.h"
#include "core/resample/args.h"

namespace upres {

// The weights along one axis, in a back end's memory. Edge samples repeat, and the kernel widens to shrink.
class LanczosTaps {
public:
    LanczosTaps() = default;
    LanczosTaps(Backend &backend, const Axis &from, const Axis &to);
    Taps view() const { return {first_.data<int32_t>(), weights_.data<int16_t>(), taps_}; }

private:
    Buffer first_, weights_;
    int taps_ = 0;
};

class Lanczos {
public:
    Lanczos() = default;
    Lanczos(Backend &backend, const Grid &from, const Grid &to)
        : across_(backend, from.x, to.x), down_(backend, from.y, to.y)
    {
    }

    Taps across() const { return across_.view(); }
    Taps down() const { return down_.view(); }

    // Arguments that resample `lanes` consecutive components.
    ResampleArgs args(const Source *from, const Target *to, int lanes) const
    {
        const int last = lanes - 1;
        return {{from[0], from[last]}, {to[0], to[last]}, lanes, across(), down()};
    }

private:
    LanczosTaps across_, down_;
};

} // namespace upres
