// What is known of the grain in a frame, or in several together.
#pragma once

#include <array>
#include <vector>

#include "core/grain/survey.h"

namespace upres::grain {

// Of one component. Values are in 8-bit codes of the output.
class Profile {
public:
    struct Point {
        double brightness, sigma;
    };

    Profile() = default;
    // The variance of the sums counts `share` times. `black` is luma's.
    Profile(const Sums &sums, double share, double black);
    void operator+=(const Profile &other);

    // By rising brightness, for the bins that enough was seen of. Black has no grain unless it was seen to.
    std::vector<Point> curve() const;
    // 1 at no lag. Where nothing was removed it is that of white noise.
    double correlation(Offset lag) const;
    // How far apart the two are in strength: the log of a ratio of sigmas.
    double distance_to(const Profile &other) const;
    // Whether one would see a difference in strength or coarseness, and chance does not explain it.
    bool differs_from(const Profile &other) const;

private:
    struct Bin {
        double weight = 0, squared_weight = 0;
        double brightness = 0, variance = 0, shared = 0; // times the weight

        void operator+=(const Bin &other);
        double sigma() const;
        double samples() const { return patch_area * weight * weight / squared_weight; } // in effect
    };

    Bin picture() const; // all but black
    bool knows(int bin) const;

    std::array<Bin, most_bins> bins_{};
    std::array<double, lag_count> covariances_{}; // times the weight
    double black_ = 0;
};

struct Profiles : std::array<Profile, components> {
    void operator+=(const Profiles &other);
    bool differs_from(const Profiles &other) const;
};

} // namespace upres::grain
