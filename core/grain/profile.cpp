#include "core/grain/profile.h"

#include <cmath>

namespace upres::grain {
namespace {

constexpr double least_share = 0.005; // of the picture's weight, in a bin that is believed
constexpr double faint = 0.5;         // a sigma, below which differences hardly show
constexpr double visible_ratio = 0.1; // the logarithm of one between two sigmas
constexpr double visible_correlation = 0.12;

double square(double value)
{
    return value * value;
}

} // namespace

Profile::Profile(const Sums &sums, double share, double black) : black_(black)
{
    const double scale = share / square(units_per_code);
    for (int index = 0; index < most_bins; index++) {
        const Sums::Bin &bin = sums.bins[index];
        bins_[index] = {double(bin.weight), double(bin.squared_weight),
                        double(bin.brightness) / levels_per_code, double(bin.energy) * scale / patch_area,
                        double(bin.shared) * scale / patch_area};
    }
    for (int index = 0; index < lag_count; index++) {
        const Offset lag = lag_at(index);
        const int pairs = (patch_side - std::abs(lag.x)) * (patch_side - lag.y);
        covariances_[index] = double(sums.products[index]) * scale / pairs;
    }
}

void Profile::operator+=(const Profile &other)
{
    for (int index = 0; index < most_bins; index++)
        bins_[index] += other.bins_[index];
    for (int index = 0; index < lag_count; index++)
        covariances_[index] += other.covariances_[index];
    black_ = greater(black_, other.black_);
}

void Profile::Bin::operator+=(const Bin &other)
{
    weight += other.weight;
    squared_weight += other.squared_weight;
    brightness += other.brightness;
    variance += other.variance;
    shared += other.shared;
}

// A denoiser leaves some of the grain, which an encoder then loses. For a Wiener filter, what is missing from
// the variance of the removed part is that part's covariance with the result. Much more than that is detail.
double Profile::Bin::sigma() const
{
    return std::sqrt((variance + clamp(shared, 0.0, variance / 2)) / weight);
}

Profile::Bin Profile::picture() const
{
    Bin all;
    for (int index = 1; index < most_bins; index++)
        all += bins_[index];
    return all;
}

bool Profile::knows(int bin) const
{
    return bins_[bin].weight > least_share * picture().weight;
}

std::vector<Profile::Point> Profile::curve() const
{
    std::vector<Point> points;
    for (int index = 0; index < most_bins; index++)
        if (knows(index))
            points.push_back({bins_[index].brightness / bins_[index].weight, bins_[index].sigma()});
    if (points.empty() || knows(0))
        return points;
    // A bar may be thinner than a patch, and a decoder would extend the darkest point down to it.
    const Point dark{black_ + 8, points[0].sigma};
    if (dark.brightness < points[0].brightness && !knows(1))
        points.insert(points.begin(), dark);
    points.insert(points.begin(), {black_, 0});
    return points;
}

double Profile::correlation(Offset lag) const
{
    const int index = std::abs(lag.y * lag_columns + lag.x);
    return covariances_[0] > 0 ? covariances_[index] / covariances_[0] : index == 0;
}

double Profile::distance_to(const Profile &other) const
{
    const auto strength = [](const Bin &bin) { return faint + (bin.weight > 0 ? bin.sigma() : 0); };
    return std::abs(std::log(strength(picture()) / strength(other.picture())));
}

bool Profile::differs_from(const Profile &other) const
{
    // Coarse grain has fewer independent samples: one in this many.
    double area = -1;
    for (int index = 0; index < lag_count; index++)
        area += 2 * square(other.correlation(lag_at(index)));
    const auto chance = [&](const Bin &one, const Bin &two) {
        return area * (1 / one.samples() + 1 / two.samples());
    };

    double excess = 0;
    for (int index = 1; index < most_bins; index++) {
        if (!knows(index) || !other.knows(index))
            continue;
        const Bin &one = bins_[index], &two = other.bins_[index];
        const double ratio = std::log((one.sigma() + faint) / (two.sigma() + faint));
        excess += one.weight * (square(ratio) - square(visible_ratio) - chance(one, two));
    }
    if (excess > 0)
        return true;

    const Bin one = picture(), two = other.picture();
    if (one.weight == 0 || two.weight == 0 || lesser(one.sigma(), two.sigma()) < 2 * faint)
        return false;
    const auto change = [&](Offset lag) { return square(correlation(lag) - other.correlation(lag)); };
    return greater(change({1, 0}), change({0, 1})) > square(visible_correlation) + 4 * chance(one, two);
}

void Profiles::operator+=(const Profiles &other)
{
    for (int component = 0; component < components; component++)
        (*this)[component] += other[component];
}

bool Profiles::differs_from(const Profiles &other) const
{
    for (int component = 0; component < components; component++)
        if ((*this)[component].differs_from(other[component]))
            return true;
    return false;
}

} // namespace upres::grain
