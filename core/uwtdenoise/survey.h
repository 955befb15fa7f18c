// The first step of the noise estimate: histograms of blocks from all over the picture.
//
// Each block gives two signals whose noise is independent. One says how flat the place is, and the other is
// measured; so choosing the flattest places keeps texture out without favouring blocks whose noise happens to
// be weak. In time, the two are the sum and the difference of the block and its match in the next frame. In
// space, they are the block beside it and the block itself.
#pragma once

#include "core/uwtdenoise/noise.h"
#include "core/uwtdenoise/volume.h"

namespace upres::uwtdenoise {

constexpr int max_surveyed_blocks = 4096;
constexpr int survey_passes = sides + 1; // against the past, against the future, and in space

enum Domain { in_time, in_space, domains };

// Flatness is binned by variance, four bins to an octave from 1/32.
constexpr int texture_bins = 64;
constexpr int first_texture_code = (127 - 5) << 2; // a float's exponent and two leading bits

UPRES_INLINE int texture_bin(float variance)
{
    return clamp((wavelet::same_bits<int>(variance) >> 21) - first_texture_code, 0, texture_bins - 1);
}

UPRES_INLINE float texture_floor(int bin)
{
    return wavelet::same_bits<float>((bin + first_texture_code) << 21);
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

UPRES_INLINE void load_block(Block &block, const Source &source, int left, int top)
{
    const uint8_t *corner = source.row(top) + left * source.step;
    fill_block(block, [&](int x, int y) {
        return static_cast<float>(source.load(corner + y * source.pitch + x * source.step)) * codes_per_level;
    });
}

// Whether the block touches a bar, a graphic or a clipped area, whose noise is gone.
UPRES_INLINE bool is_noiseless(const Block &block)
{
    constexpr int clipped_samples = 10; // so many share an extreme only by clipping ...
    constexpr float clipped_range = 6;  // ... unless the block spans just a few codes
    constexpr int last_row = block_area - block_side;
    bool top = true, bottom = true, left = true, right = true;
    UPRES_UNROLL
    for (int i = 1; i < block_side; i++) {
        top &= block[i] == block[0];
        bottom &= block[last_row + i] == block[last_row];
        left &= block[block_side * i] == block[0];
        right &= block[block_side * i + block_side - 1] == block[block_side - 1];
    }
    float lowest = block[0], highest = block[0];
    UPRES_UNROLL
    for (const float value : block) {
        lowest = lesser(lowest, value);
        highest = greater(highest, value);
    }
    int at_lowest = 0, at_highest = 0;
    UPRES_UNROLL
    for (const float value : block) {
        at_lowest += value == lowest;
        at_highest += value == highest;
    }
    return top || bottom || left || right ||
           (highest - lowest > clipped_range && greater(at_lowest, at_highest) >= clipped_samples);
}

UPRES_INLINE float variance_of(const Block &block)
{
    float sum = 0, squares = 0;
    UPRES_UNROLL
    for (const float value : block) {
        sum += value - block[0];
        squares += (value - block[0]) * (value - block[0]);
    }
    return (squares - sum * sum * (1.0f / block_area)) * (1.0f / (block_area - 1));
}

// Takes from a difference what a shift by a fraction of a sample explains: its part along the sum's slope,
// across (Stride 1) or down (Stride 8).
template <int Stride>
UPRES_INLINE void remove_shift(Block &difference, const Block &sum)
{
    const auto slope = [&](int i) {
        const int place = i / Stride % block_side;
        return sum[place < block_side - 1 ? i + Stride : i] - sum[place > 0 ? i - Stride : i];
    };
    float along = 0, size = least_variance;
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++) {
        along += slope(i) * difference[i];
        size += slope(i) * slope(i);
    }
    const float shift = along / size;
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++)
        difference[i] -= shift * slope(i);
}

// Turns a block and its match into their difference and their sum, and gives the variance of the noise.
UPRES_INLINE float compare_in_time(Block &difference, Block &sum)
{
    constexpr float root_half = 0.707106781f;
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++) {
        const float block = difference[i], match = sum[i];
        difference[i] = root_half * (block - match);
        sum[i] = root_half * (block + match);
    }
    const float before = variance_of(difference);
    remove_shift<1>(difference, sum);
    remove_shift<block_side>(difference, sum);
    const float after = variance_of(difference) * (63.0f / 61); // the shifts took two degrees of freedom
    // A shift of fine texture is not linear, and leaves behind about this multiple of what was taken.
    constexpr float unexplained = 2;
    return greater(after - unexplained * (before - after), after / 4);
}

// Loads the block that goes with the one at (left, top); false if there is none. A match in time is a whole
// number of samples away, since interpolation would weaken its noise.
UPRES_INLINE bool load_partner(Block &block, const Volume &volume, const Stack &stack, int pass, int left,
                               int top)
{
    const int last_left = stack.centre.width - block_side;
    const int last_top = stack.centre.height - block_side;
    if (pass == sides) {
        left += left + block_side <= last_left ? block_side : -block_side;
    } else {
        const flow::Path &path = volume.paths[pass];
        if (path.reach() == 0)
            return false;
        const float middle = (block_side - 1) / 2.0f;
        const flow::Vector motion = stack.to_samples(path.steps[0].at(
            stack.to_picture(static_cast<float>(left) + middle, static_cast<float>(top) + middle)));
        left += static_cast<int>(rintf(motion.x));
        top += static_cast<int>(rintf(motion.y));
        if (left < 0 || left > last_left || top < 0 || top > last_top)
            return false;
    }
    load_block(block, pass == sides ? stack.centre : stack.neighbours[pass][0], left, top);
    return true;
}

// Surveys block `index` of surveyed_blocks(). False if it says nothing about the noise.
UPRES_INLINE bool survey_block(Tally &tally, const Volume &volume, int component, int pass, int index)
{
    constexpr float outlier = 4; // times the variance of the flat signal: an edge in the measured one
    const Stack &stack = volume.stacks[component];
    const int across = stack.centre.width / block_side;
    const auto all = static_cast<unsigned>(across * (stack.centre.height / block_side));
    const int place =
        static_cast<int>(index * greater<unsigned>(all, max_surveyed_blocks) / max_surveyed_blocks);
    const int left = place % across * block_side;
    const int top = place / across * block_side;

    Block measured, flat;
    load_block(measured, stack.centre, left, top);
    if (!load_partner(flat, volume, stack, pass, left, top) || is_noiseless(measured) || is_noiseless(flat))
        return false;
    const float variance =
        domain_of(pass) == in_time ? compare_in_time(measured, flat) : variance_of(measured);
    const float texture = variance_of(flat);
    if (variance <= 0 || variance > outlier * texture) // nothing differs in a repeated frame
        return false;

    const float brightness = stack.brightness(left + 2, top + 2, 3);
    tally.brightness = lesser(static_cast<int>(brightness * (1 / codes_per_bin)), brightness_bins - 1);
    tally.texture = texture_bin(texture);
    const float scale = tally_steps / texture_floor(tally.texture);
    const auto steps = [&](float value) {
        return static_cast<uint32_t>(lesser(value * scale + 0.5f, max_tally));
    };
    tally.variance = steps(variance);
    cosine_transform(measured);
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++)
        tally.spectrum[i] = steps(measured[i] * measured[i]);
    return true;
}

} // namespace upres::uwtdenoise
