// Measures what the denoiser removes, on patches spread over the picture: its strength by brightness, and its
// autocorrelation. Patches are of the output, so a change of size, chroma, matrix or range is accounted for.
#pragma once

#include "core/format.h"
#include "core/resample/args.h"
#include "core/resample/colour.h"
#include "core/uwtdenoise/stages.h"

namespace upres::grain {

constexpr int components = 3;
constexpr int patch_side = 16;
constexpr int patch_area = patch_side * patch_side;
constexpr int most_patches = 512;  // of a component, in a frame
constexpr int units_per_code = 16; // samples are summed in this fraction of an 8-bit code value

// AV1 predicts a sample of grain from those up to `reach` to its left, and above it to either side.
constexpr int reach = 3;

struct Offset {
    int x, y;
};

// The lags between any two of those samples, in raster order from (0, 0). Their opposites are the same lags.
constexpr int lag_columns = 4 * reach + 1;
constexpr int lag_count = reach * lag_columns + 2 * reach + 1;

UPRES_INLINE constexpr Offset lag_at(int index)
{
    return {(index + 2 * reach) % lag_columns - 2 * reach, (index + 2 * reach) / lag_columns};
}

// Bin 0 is black itself, which has no grain if it is a bar. The others share the range evenly. Each gives a
// point of AV1's scaling function, which has at most 14 for luma and 10 for chroma.
constexpr int most_bins = 14;

UPRES_INLINE constexpr int bin_count(int component)
{
    return component ? 10 : most_bins;
}

// Of one component of one frame. Each patch counts by its weight.
struct Sums {
    struct Bin {
        int64_t weight, squared_weight;
        int64_t brightness; // of luma, in levels
        int64_t energy;     // over a patch, in squared units
        int64_t shared;     // likewise, the covariance of the noise with the denoised picture
    } bins[most_bins];
    int64_t products[lag_count]; // over the pairs within a patch
};

struct SurveyArgs {
    struct Resampling {
        Taps across, down;
    };

    uwtdenoise::FinishArgs::Component planes[components];
    bool halves;                  // the working planes hold fp16, not fp32
    Resampling resamplings[2][2]; // [to chroma][from a component other than the first]
    ColourMatrix matrix;          // from the planes' levels to the output's
    Size sizes[2];                // of the output's luma and chroma; zero for none
    int shift_x, shift_y;         // of that chroma
    int black;                    // a level of that luma
    Sums *sums;                   // one for each component

    UPRES_INLINE int columns(int component) const { return sizes[component > 0].width / patch_side; }
    UPRES_INLINE int places(int component) const
    {
        return columns(component) * (sizes[component > 0].height / patch_side);
    }
    UPRES_INLINE int patches(int component) const { return lesser(places(component), most_patches); }

    // One place from each equal share of them. It varies within the share, or patches could form columns.
    UPRES_INLINE Offset corner(int component, int patch) const
    {
        const int first = patch * places(component) / patches(component);
        const int end = (patch + 1) * places(component) / patches(component);
        const int place = first + static_cast<int>(patch * 0x9e3779b1u >> 16) % (end - first);
        return {place % columns(component) * patch_side, place / columns(component) * patch_side};
    }
};

// In levels.
struct Parted {
    int picture, noise;
};

UPRES_INLINE Parted parted_input(const SurveyArgs &args, int component, int x, int y)
{
    const auto load = [&](const wavelet::Plane &plane) {
        return args.halves ? static_cast<float>(plane.at<Half>(x, y)) : plane.at<float>(x, y);
    };
    const uwtdenoise::FinishArgs::Component &planes = args.planes[component];
    const int input = planes.input.at(x, y);
    const int picture = uwtdenoise::Finish{1, false}.level(input, load(planes.merged), load(planes.removed));
    return {picture, input - picture};
}

UPRES_INLINE Parted parted_output(const SurveyArgs &args, int component, int x, int y)
{
    int64_t picture = args.matrix.offset[component], noise = int64_t{1} << (ColourMatrix::bits - 1);
    for (int from = 0; from < components; from++) {
        const int gain = args.matrix.gain[component][from];
        if (gain == 0)
            continue;
        const Taps &across = args.resamplings[component > 0][from > 0].across;
        const Taps &down = args.resamplings[component > 0][from > 0].down;
        int64_t picture_sum = 0, noise_sum = 0;
        for (int row = 0; row < down.taps; row++) {
            for (int column = 0; column < across.taps; column++) {
                const int weight =
                    down.weights[y * down.taps + row] * across.weights[x * across.taps + column];
                const Parted sample = parted_input(args, from, across.first[x] + column, down.first[y] + row);
                picture_sum += int64_t{weight} * sample.picture;
                noise_sum += int64_t{weight} * sample.noise;
            }
        }
        picture += gain * (picture_sum >> 2 * tap_bits);
        noise += gain * (noise_sum >> 2 * tap_bits);
    }
    return {static_cast<int>(picture >> ColourMatrix::bits), static_cast<int>(noise >> ColourMatrix::bits)};
}

struct Patch {
    int16_t noise[patch_area], picture[patch_area]; // in units
    struct Row {
        int roughness, brightness;
        int noise, picture, product; // sums
    } rows[patch_side];
};

// team.each(count, body) calls body(i) for every i below a count of at most patch_area, and returns when all
// have. team.add(sum, value) adds to a sum that other patches share.
template <typename Team>
UPRES_INLINE void survey_patch(const Team &team, const SurveyArgs &args, int component, int index,
                               Patch &patch)
{
    constexpr int unit_bits = 4;
    static_assert(units_per_code << unit_bits == levels_per_code);
    constexpr int most = 2047; // so that the products of a patch sum in an int
    const Offset corner = args.corner(component, index);

    team.each(patch_area, [&](int i) {
        const Parted sample =
            parted_output(args, component, corner.x + i % patch_side, corner.y + i / patch_side);
        patch.noise[i] = static_cast<int16_t>(clamp(shift_rounded(sample.noise, unit_bits), -most, most));
        patch.picture[i] = static_cast<int16_t>(clamp(sample.picture, 0, max_level) >> unit_bits);
    });

    team.each(patch_side, [&](int y) {
        const int16_t *noise = patch.noise + y * patch_side, *picture = patch.picture + y * patch_side;
        Patch::Row row{};
        for (int x = 0; x < patch_side; x++) {
            const int across = picture[x] - picture[x ? x - 1 : x];
            const int down = picture[x] - picture[y ? x - patch_side : x];
            row.roughness += lesser(across * across + down * down, most * most);
            row.noise += noise[x];
            row.picture += picture[x];
            row.product += noise[x] * picture[x];
        }
        // One sample of luma from each row, and from each column.
        const int luma_x = (corner.x + 5 * y % patch_side) << (component ? args.shift_x : 0);
        const int luma_y = (corner.y + y) << (component ? args.shift_y : 0);
        row.brightness = clamp(parted_output(args, 0, luma_x, luma_y).picture, 0, max_level);
        patch.rows[y] = row;
    });

    team.each(lag_count, [&](int lag) {
        int roughness = 0, brightness = 0;
        int64_t noise = 0, picture = 0, product = 0;
        for (const Patch::Row &row : patch.rows) {
            roughness += row.roughness;
            brightness += row.brightness;
            noise += row.noise;
            picture += row.picture;
            product += row.product;
        }
        // Flat places count most: grain shows there, and the denoiser tells it from the picture best.
        constexpr int full_weight = 1 << 14;
        constexpr int64_t smooth = patch_area * units_per_code * units_per_code / 2; // halves the weight
        const int64_t weight = 1 + full_weight * smooth / (smooth + roughness);

        const Offset step = lag_at(lag);
        int products = 0;
        for (int y = 0; y + step.y < patch_side; y++)
            for (int x = greater(-step.x, 0); x < patch_side - greater(step.x, 0); x++)
                products +=
                    patch.noise[y * patch_side + x] * patch.noise[(y + step.y) * patch_side + x + step.x];
        Sums &sums = args.sums[component];
        team.add(sums.products[lag], weight * products);
        if (lag > 0)
            return;

        brightness /= patch_side;
        const bool is_black = brightness <= args.black + levels_per_code;
        Sums::Bin &bin =
            sums.bins[is_black ? 0 : 1 + (brightness * (bin_count(component) - 1) >> level_bits)];
        team.add(bin.weight, weight);
        team.add(bin.squared_weight, weight * weight);
        team.add(bin.brightness, weight * brightness);
        team.add(bin.energy, weight * products);
        team.add(bin.shared, weight * (product - noise * picture / patch_area));
    });
}

// Adds every patch of a frame to args.sums.
class Survey {
public:
    Survey() = default;
    Survey(const Survey &) = delete;
    Survey &operator=(const Survey &) = delete;
    virtual ~Survey() = default;

    virtual void run(const SurveyArgs &args) = 0;
};

} // namespace upres::grain
