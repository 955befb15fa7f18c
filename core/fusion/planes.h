// The arithmetic of motion compensation: what a fusion network is told of each neighbouring frame.
// docs/fusion.md defines the planes. A cell is 2x2 luma samples with their U and V, and moves as one.
#pragma once

#include "core/flow/align.h"

namespace upres::fusion {

constexpr int zero_level = 32768; // a network reads it as 0
constexpr int max_neighbours = flow::sides * UPRES_MAX_RADIUS;

// What a kind of network reads of a neighbour.
struct Description {
    bool phases; // where its samples fall between the centre's, which is what enlarging gains by
    float knee;  // a difference is squeezed to less than this, so that a wrong match cannot shout

    // The neighbour and its difference from the centre; then that times the sine of each axis's phase.
    UPRES_INLINE constexpr int full_planes() const { return phases ? 4 : 2; }
    // The differences of U and V; then the sine, and 1 less the cosine, of each axis's phase.
    UPRES_INLINE constexpr int half_planes() const { return phases ? 6 : 2; }
};

// Planes of levels, one after another, each of which covers whole cells.
struct PlaneSet {
    uint16_t *data;
    int pitch; // in samples, and even
    int rows;  // of one plane

    UPRES_INLINE uint16_t *at(int plane, int x, int y) const
    {
        return data + (static_cast<ptrdiff_t>(plane * rows + y) * pitch + x);
    }
};

struct CompensateArgs {
    flow::Stack stacks[flow::max_colours]; // Y, U and V
    bool has_chroma;                       // else only the first is there, and U and V do not change
    flow::Path paths[flow::sides];
    flow::Alignment alignment;
    const flow::Interpolator *interpolator;
    const float *gains; // for each of the stacks: its code values are multiplied by this
    Description description;
    int past; // neighbours below this number lie before the centre. Each side starts with the nearest
    int neighbours;
    int columns, rows;   // of cells
    PlaneSet full, half; // neighbour by neighbour
};

// As a network reads them: -0.5 to 0.5. All zero for a neighbour that is missing.
struct Compensated {
    float picture[4], change[4]; // the cell's luma, row by row
    float chroma_change[2];
    flow::Vector sine, versine;
};

UPRES_INLINE uint16_t level_of(float value)
{
    return static_cast<uint16_t>(
        clamp(static_cast<int>(rintf(value * (max_level + 1))) + zero_level, 0, max_level));
}

// From a code value, to the centred sample of a network.
UPRES_INLINE float scaled_sample(float code, float gain)
{
    return (code - 128) * gain * (1.0f / 256);
}

UPRES_INLINE float squeezed(float difference, float knee)
{
    return flow::quotient(difference * (1.0f / 128), 1 + flow::quotient(fabsf(difference), knee));
}

// The sine and 1 less the cosine of a whole turn for each sample of `motion`.
UPRES_INLINE void find_phase(float motion, float &sine, float &versine)
{
    const float angle = 6.2831853f * (motion - rintf(motion));
#ifdef __CUDA_ARCH__
    sine = __sinf(angle);
    versine = 1 - __cosf(angle);
#else
    sine = sinf(angle);
    versine = 1 - cosf(angle);
#endif
}

UPRES_INLINE Compensated compensated(const CompensateArgs &args, int side, int step, int column, int row)
{
    const flow::Stack &luma = args.stacks[0];
    const auto x = static_cast<float>(2 * column), y = static_cast<float>(2 * row);
    const flow::Vector middle{x + 0.5f, y + 0.5f};
    const flow::Vector motion =
        luma.to_samples(args.alignment.field(side, step).at(luma.to_picture(middle.x, middle.y)));
    const flow::Vector to = middle + motion;
    // What has left the picture is taken to repeat the centre, which adds nothing.
    const bool inside = to.x >= -0.5f && to.x <= static_cast<float>(luma.centre.width) - 0.5f &&
                        to.y >= -0.5f && to.y <= static_cast<float>(luma.centre.height) - 0.5f;
    const float knee = args.description.knee;

    Compensated cell{};
    float moved[4];
    flow::interpolate<2>(moved, luma.neighbours[side][step], *args.interpolator, x + motion.x, y + motion.y);
    UPRES_UNROLL
    for (int i = 0; i < 4; i++) {
        const float centre = static_cast<float>(luma.centre.clamped(2 * column + i % 2, 2 * row + i / 2)) *
                             flow::codes_per_level;
        const float code = inside ? moved[i] : centre;
        cell.picture[i] = scaled_sample(code, args.gains[0]);
        cell.change[i] = squeezed((code - centre) * args.gains[0], knee);
    }
    if (!inside)
        return cell;

    UPRES_UNROLL
    for (int i = 0; i < 2; i++) {
        if (!args.has_chroma)
            break;
        const flow::Stack &chroma = args.stacks[1 + i];
        float sample[1];
        flow::interpolate<1>(sample, chroma.neighbours[side][step], *args.interpolator, (x + motion.x) / 2,
                             (y + motion.y) / 2);
        const float centre = static_cast<float>(chroma.centre.at(column, row)) * flow::codes_per_level;
        cell.chroma_change[i] = squeezed((sample[0] - centre) * args.gains[1 + i], knee);
    }
    if (args.description.phases) {
        find_phase(motion.x, cell.sine.x, cell.versine.x);
        find_phase(motion.y, cell.sine.y, cell.versine.y);
    }
    return cell;
}

// Writes a cell of a full-size plane, a row at a time.
UPRES_INLINE void store_cell(const PlaneSet &planes, int plane, int column, int row, const float (&values)[4],
                             float factor)
{
    struct alignas(4) Pair {
        uint16_t left, right;
    };
    UPRES_UNROLL
    for (int line = 0; line < 2; line++)
        *reinterpret_cast<Pair *>(planes.at(plane, 2 * column, 2 * row + line)) = {
            level_of(factor * values[2 * line]), level_of(factor * values[2 * line + 1])};
}

// Writes one cell of every plane of one neighbour.
UPRES_INLINE void compensate_cell(const CompensateArgs &args, int neighbour, int column, int row)
{
    const int side = neighbour < args.past ? 0 : 1;
    const int step = neighbour - side * args.past;
    const Compensated cell =
        step < args.paths[side].reach() ? compensated(args, side, step, column, row) : Compensated{};

    const int full = neighbour * args.description.full_planes();
    const auto store_half = [&](int plane, float value) {
        *args.half.at(neighbour * args.description.half_planes() + plane, column, row) = level_of(value);
    };
    store_cell(args.full, full, column, row, cell.picture, 1);
    store_cell(args.full, full + 1, column, row, cell.change, 1);
    store_half(0, cell.chroma_change[0]);
    store_half(1, cell.chroma_change[1]);
    if (!args.description.phases)
        return;
    store_cell(args.full, full + 2, column, row, cell.change, cell.sine.x);
    store_cell(args.full, full + 3, column, row, cell.change, cell.sine.y);
    store_half(2, cell.sine.x / 8);
    store_half(3, cell.sine.y / 8);
    store_half(4, cell.versine.x / 8);
    store_half(5, cell.versine.y / 8);
}

} // namespace upres::fusion
