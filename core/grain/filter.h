// The autoregressive filter with which an AV1 decoder shapes white noise into grain.
#pragma once

#include "core/grain/profile.h"

namespace upres::grain {

constexpr int filter_taps = 2 * reach * (reach + 1);
constexpr int least_filter_shift = 6, most_filter_shift = 9;

struct Filter {
    std::array<int, filter_taps> coefficients{}; // signed bytes, in raster order from (-reach, -reach)
    double gain = 1;                             // in sigma

    // The largest shift at which coefficients that were made for the least would still fit.
    int finest_shift() const;
};

// The stable filter, with coefficients in units of 2^-shift, that comes nearest to the profile's spectrum.
Filter design_filter(const Profile &profile, int shift);

} // namespace upres::grain
