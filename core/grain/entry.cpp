#include "core/grain/entry.h"

#include <cinttypes>
#include <cmath>

#include "core/error.h"
#include "core/grain/filter.h"

// A decoder adds  scaling(luma) * filter(white >> grain_shift) >> scaling_shift  to each 8-bit code value.
namespace upres::grain {
namespace {

using Curve = std::vector<Profile::Point>;

constexpr double white_sigma = 32;
constexpr double most_filtered_sigma = 44; // it is clipped at 128
constexpr int most_grain_shift = 3;
constexpr int least_scaling_shift = 8, most_scaling_shift = 11;
constexpr int most_byte = 255;
constexpr double least_sigma = 0.2; // of grain that is worth its bits
constexpr int seed = 7391;          // encoders step it from frame to frame
// The multipliers of chroma and of luma, and the offset, that make a chroma curve a function of luma alone.
constexpr const char *by_luma = "128 192 256";

double peak_of(const Curve &curve)
{
    double peak = 0;
    for (const Profile::Point &point : curve)
        peak = greater(peak, point.sigma);
    return peak;
}

// AV1 wants brightness to rise strictly.
std::string points_text(const Curve &curve, double scaling_per_sigma)
{
    std::string points;
    int count = 0, last = -1;
    for (const Profile::Point &point : curve) {
        const int brightness = lesser(static_cast<int>(std::lround(point.brightness)), most_byte);
        if (brightness <= last)
            continue;
        points += text(" %d %ld", brightness,
                       lesser<long>(std::lround(point.sigma * scaling_per_sigma), most_byte));
        last = brightness;
        count++;
    }
    return std::to_string(count) + points;
}

} // namespace

std::string entry_text(const Profiles &profiles, int64_t start, int64_t end)
{
    std::array<Curve, components> curves;
    std::array<bool, components> shows{};
    int filter_shift = most_filter_shift;
    for (int component = 0; component < components; component++) {
        curves[component] = profiles[component].curve();
        shows[component] = peak_of(curves[component]) >= least_sigma;
        if (shows[component])
            filter_shift =
                lesser(filter_shift, design_filter(profiles[component], least_filter_shift).finest_shift());
    }
    const bool has_chroma = shows[1] || shows[2];

    std::array<Filter, components> filters;
    int grain_shift = 0;
    for (int component = 0; component < components; component++) {
        if (shows[component])
            filters[component] = design_filter(profiles[component], filter_shift);
        else // in 4:2:0, either kind of chroma has points only if all components have
            curves[component] = has_chroma ? Curve{{0, 0}} : Curve{};
        while (grain_shift < most_grain_shift &&
               std::ldexp(white_sigma * filters[component].gain, -grain_shift) > most_filtered_sigma)
            grain_shift++;
    }
    const auto scaling_per_sigma = [&](int component, int scaling_shift) {
        return std::ldexp(1 / (white_sigma * filters[component].gain), scaling_shift + grain_shift);
    };
    int scaling_shift = most_scaling_shift;
    for (int component = 0; component < components; component++)
        while (scaling_shift > least_scaling_shift &&
               peak_of(curves[component]) * scaling_per_sigma(component, scaling_shift) > most_byte)
            scaling_shift--;

    // After the shifts: chroma has curves of its own, and blocks of grain overlap.
    std::string entry =
        text("E %" PRId64 " %" PRId64 " %d %d 1\n\tp %d %d %d %d 0 1 %s %s\n", start, end,
             shows[0] || has_chroma, seed, reach, filter_shift, grain_shift, scaling_shift, by_luma, by_luma);
    const char *names[] = {"Y", "Cb", "Cr"};
    for (int component = 0; component < components; component++)
        entry += text("\ts%s ", names[component]) +
                 points_text(curves[component], scaling_per_sigma(component, scaling_shift)) + "\n";
    for (int component = 0; component < components; component++) {
        entry += text("\tc%s", names[component]);
        for (const int coefficient : filters[component].coefficients)
            entry += text(" %d", coefficient);
        entry += component ? " 0\n" : "\n"; // the share of luma's grain in chroma's
    }
    return entry;
}

} // namespace upres::grain
