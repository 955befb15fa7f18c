// The first step of the noise estimate: histograms of blocks from all over the picture.
//
// Each block gives two signals whose noise is independent. One says how flat the place is, and the other is
// measured; so choosing the flattest places keeps texture out without favouring blocks whose noise happens to
// be weak. In time, the two are the sum and the difference of the block and its match in the next frame. In
// space, they are the block beside it and the block itself.
#pragma once

#include "core/uwtdenoise/block_measures.h"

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
};

// What one block adds to them.
struct Tally {
    int brightness, texture; // bins
    uint32_t variance;
    uint32_t spectrum[block_area];
};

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

// The nearest of `reach` frames on one side that does not repeat the block at `place`, or 0 if all do. Film
// at 60 frames a second and animation show a picture three times, and its repeats say nothing about the
// noise.
UPRES_INLINE int first_fresh_step(const Stack &stack, int side, int reach, Place place)
{
    for (int step = 0; step < reach; step++) {
        const auto changed = [&](int x, int y) {
            return stack.neighbours[side][step].at(place.left + x, place.top + y) !=
                   stack.centre.at(place.left + x, place.top + y);
        };
        int changes = 0; // the two diagonals are enough to tell
        UPRES_UNROLL
        for (int i = 0; i < block_side; i++)
            changes += changed(i, i) + changed(block_side - 1 - i, i);
        if (changes > 0)
            return step;
    }
    return 0;
}

// `difference` holds the block at `place`. Finds its match on one side, `motion` away, and leaves their
// difference and their sum, scaled to have the noise of one frame. False if there is no match.
UPRES_INLINE bool compare_in_time(Block &difference, Block &sum, flow::Vector &motion, const SurveyArgs &args,
                                  const Stack &stack, int side, Place place)
{
    constexpr float middle = (block_side - 1) / 2.0f;
    constexpr float root_half = 0.707106781f;
    const flow::Path &path = args.volume.paths[side];
    const int reach = path.reach();
    if (reach == 0)
        return false;
    const int step = first_fresh_step(stack, side, reach, place);
    motion = stack.to_samples(path.steps[step].at(
        stack.to_picture(static_cast<float>(place.left) + middle, static_cast<float>(place.top) + middle)));
    Patch matches[4];
    for (int i = 0; i < 4; i++) {
        const Place cell{place.left + i % 2 * cell_side, place.top + i / 2 * cell_side};
        if (!cell.load(matches[i], stack.neighbours[side][step], *args.interpolator, motion))
            return false;
    }
    fill_block(sum, [&](int x, int y) {
        return matches[y / cell_side * 2 + x / cell_side][y % cell_side * cell_side + x % cell_side];
    });
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++) {
        const float block = difference[i], match = sum[i];
        difference[i] = root_half * (block - match);
        sum[i] = root_half * (block + match);
    }
    remove_shift<1>(difference, sum);
    remove_shift<block_side>(difference, sum);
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
    flow::Vector motion{0, 0};
    load_block(measured, stack.centre, place.left, place.top);
    if (is_noiseless(measured))
        return false;
    const bool timed = domain_of(pass) == in_time;
    if (!timed)
        load_block(flat, stack.centre, place.left + (number % across + 1 < across ? block_side : -block_side),
                   place.top);
    if (timed ? !compare_in_time(measured, flat, motion, args, stack, pass, place) : is_noiseless(flat))
        return false;
    const float texture = variance_of(flat);

    // Interpolation has weakened the match's half of the noise, and the shifts took 2 of 63 degrees of
    // freedom.
    const auto &kept_across = args.interpolator->kept[Interpolator::phase(motion.x)];
    const auto &kept_down = args.interpolator->kept[Interpolator::phase(motion.y)];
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
    tally.texture = texture_bin(texture);
    const float scale = tally_steps / texture_floor(tally.texture);
    const auto steps = [&](float value) {
        return static_cast<uint32_t>(lesser(value * scale + 0.5f, max_tally));
    };
    tally.variance = steps(variance);
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++)
        tally.spectrum[i] = steps(measured[i]);
    return true;
}

} // namespace upres::uwtdenoise
