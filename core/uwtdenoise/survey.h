// The first step of the noise estimate: histograms of blocks from all over the picture.
//
// Each block gives two signals whose noise is independent. One says how flat the place is, and the other is
// measured; so choosing the flattest places keeps texture out without favouring blocks whose noise happens to
// be weak. In time, the two are the sum and the difference of the block and its match in the next frame. In
// space, they are the block beside it and the block itself.
#pragma once

#include <cmath>

#include "core/uwtdenoise/block_measures.h"
#include "core/uwtdenoise/links.h"

namespace upres::uwtdenoise {

constexpr int max_surveyed_blocks = 3584;
constexpr int survey_passes = sides + 1; // against the past, against the future, and in space

enum Domain { in_time, in_space, domains };

// Flatness is binned by variance, four bins to an octave from 1/32.
constexpr int texture_bins = 64;
constexpr int first_texture_code = (127 - 5) << 2; // a float's exponent and two leading bits

UPRES_INLINE int texture_bin(float variance)
{
    return clamp((same_bits<int>(variance) >> 21) - first_texture_code, 0, texture_bins - 1);
}

UPRES_INLINE float texture_floor(int bin)
{
    return same_bits<float>((bin + first_texture_code) << 21);
}

// Sums are integers, so that their order does not matter. They count in 1/256 of their texture bin's floor.
constexpr float tally_steps = 256;
constexpr float max_tally = 1 << 18; // both passes in time fit 32 bits

struct alignas(16) Histograms {
    uint32_t blocks[domains][brightness_bins][texture_bins];
    uint32_t variance[domains][brightness_bins][texture_bins];
    uint32_t spectrum[domains][texture_bins][block_area];
    uint32_t magnitude[texture_bins], evenness[texture_bins]; // only in time
};

// What one block adds to them.
struct Tally {
    int brightness, texture; // bins
    uint32_t variance;
    uint32_t spectrum[block_area];
    uint32_t magnitude; // only in time: the sum of the spectrum's roots
    uint32_t evenness;  // only in time: that of its Links, in 1/256
};

// On the GPU this is approximate, like quotient().
UPRES_INLINE float root(float value)
{
#ifdef __CUDA_ARCH__
    return value * rsqrtf(greater(value, least_variance));
#else
    return sqrtf(value);
#endif
}

UPRES_INLINE Domain domain_of(int pass)
{
    return pass < sides ? in_time : in_space;
}

// Blocks need another one beside them.
UPRES_INLINE int surveyed_blocks(int width, int height)
{
    return width < 2 * block_side ? 0
                                  : lesser(width / block_side * (height / block_side), max_surveyed_blocks);
}

// Adds to histograms that start at zero.
struct SurveyArgs {
    Volume volume;
    const Interpolator *interpolator;
    Histograms *histograms; // one for each component
};

// What the comparison in time finds besides its two signals.
struct Match {
    flow::Vector motion{0, 0};
    float misfit = 0; // the variance that an error of the motion explained
    float evenness = 0;
};

// `difference` holds the block at `place`. Finds its match in the nearest frame on one side that is no
// repeat, and leaves their difference and their sum, scaled to have the noise of one frame. False if there is
// no match.
UPRES_INLINE bool compare_in_time(Block &difference, Block &sum, Match &match, const SurveyArgs &args,
                                  const Stack &stack, int side, Place place)
{
    constexpr float middle = (block_side - 1) / 2.0f;
    constexpr float root_half = 0.707106781f;
    const Links links(args.volume, stack, place);
    const int step = links.first_fresh(side);
    if (step < 0)
        return false;
    match.evenness = links.evenness();
    const flow::Vector start =
        stack.to_picture(static_cast<float>(place.left) + middle, static_cast<float>(place.top) + middle);
    flow::Vector end = start;
    for (int i = 0; i <= step; i++)
        end = args.volume.paths[side].advance(end, i);
    match.motion = stack.to_samples(end - start);
    Patch matches[4];
    for (int i = 0; i < 4; i++) {
        const Place cell{place.left + i % 2 * cell_side, place.top + i / 2 * cell_side};
        if (!cell.load(matches[i], stack.neighbours[side][step], *args.interpolator, match.motion))
            return false;
    }
    fill_block(sum, [&](int x, int y) {
        return matches[y / cell_side * 2 + x / cell_side][y % cell_side * cell_side + x % cell_side];
    });
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++) {
        const float block = difference[i], found = sum[i];
        difference[i] = root_half * (block - found);
        sum[i] = root_half * (block + found);
    }
    match.misfit = remove_shift<1>(difference, sum);
    match.misfit += remove_shift<block_side>(difference, sum);
    return true;
}

// Surveys block `index` of surveyed_blocks(). False if it says nothing about the noise.
UPRES_INLINE bool survey_block(Tally &tally, const SurveyArgs &args, int component, int pass, int index)
{
    constexpr float outlier = 4; // times the variance of the flat signal: an edge in the measured one
    const Stack &stack = args.volume.stacks[component];
    const int across = stack.centre.width / block_side;
    const auto all = static_cast<unsigned>(across * (stack.centre.height / block_side));
    // Runs of adjacent blocks, which share cache lines, are spread evenly.
    constexpr int run = 8;
    const int within = index % run;
    const int number = static_cast<int>((index - within) * greater<unsigned>(all, max_surveyed_blocks) /
                                        max_surveyed_blocks) +
                       within;
    const Place place{number % across * block_side, number / across * block_side};

    Block measured, flat;
    Match match;
    load_block(measured, stack.centre, place.left, place.top);
    if (is_noiseless(measured))
        return false;
    const bool timed = domain_of(pass) == in_time;
    if (!timed)
        load_block(flat, stack.centre, place.left + (number % across + 1 < across ? block_side : -block_side),
                   place.top);
    if (timed ? !compare_in_time(measured, flat, match, args, stack, pass, place) : is_noiseless(flat))
        return false;
    const float texture = variance_of(flat);

    // Interpolation has weakened the match's half of the noise, and the shifts took 2 of 63 degrees of
    // freedom.
    const auto &kept_across = args.interpolator->kept[Interpolator::phase(match.motion.x)];
    const auto &kept_down = args.interpolator->kept[Interpolator::phase(match.motion.y)];
    const float restored = timed ? 2 * 63.0f / 61 : 2;
    cosine_transform(measured);
    float variance = 0;
    UPRES_UNROLL
    for (int i = 1; i < block_area; i++) {
        measured[i] *=
            measured[i] * quotient(restored, 1 + kept_across[i % block_side] * kept_down[i / block_side]);
        variance += measured[i] * (1.0f / (block_area - 1));
    }
    measured[0] = 0;
    if (variance < least_variance || variance > outlier * texture) // nothing differs in a repeated frame
        return false;

    const float brightness = stack.brightness(place.left + 2, place.top + 2, 3);
    tally.brightness = lesser(static_cast<int>(brightness * (1 / codes_per_bin)), brightness_bins - 1);
    // Where the motion is off, texture stays in the difference even after the shift. The misfit tells where,
    // and it too is independent of the noise that is measured.
    constexpr float misfit_weight = 40;
    tally.texture = texture_bin(texture + misfit_weight * match.misfit);
    const float scale = tally_steps / texture_floor(tally.texture);
    const auto steps = [&](float value) {
        return static_cast<uint32_t>(lesser(value * scale + 0.5f, max_tally));
    };
    constexpr float unexplained = 0.5f; // texture that the shift leaves, for each unit that it explains
    const float leak = unexplained * (match.misfit - (timed ? 2.0f / 63 : 0) * variance);
    tally.variance = steps(greater(variance - leak, variance / 3));
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++)
        tally.spectrum[i] = steps(measured[i]);
    if (!timed)
        return true;
    float magnitude = 0.5f;
    UPRES_UNROLL
    for (const uint32_t power : tally.spectrum)
        magnitude += root(static_cast<float>(power));
    tally.magnitude = static_cast<uint32_t>(magnitude);
    tally.evenness = static_cast<uint32_t>(match.evenness * tally_steps + 0.5f);
    return true;
}

} // namespace upres::uwtdenoise
