// The arithmetic of motion compensation: what a fusion network is told of each neighbouring frame.
// docs/fusion.md defines the planes. A cell is 2x2 luma samples with their U and V, and moves as one.
#pragma once

#include "core/flow/align.h"
#include "core/net/groups.h"

namespace upres::fusion {

constexpr int max_neighbours = flow::sides * UPRES_MAX_RADIUS;

// What a kind of network reads of a neighbour.
struct Description {
    bool phases; // where its samples fall between the centre's, which is what enlarging gains by
    float knee;  // a difference is squeezed to less than this, so that a wrong match cannot shout

    UPRES_INLINE constexpr int planes() const { return phases ? 22 : 10; }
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
    net::PackedPlanes cells[max_neighbours];
};

// As a network reads them: -0.5 to 0.5. All zero for a neighbour that is missing.
struct Compensated {
    float picture[4], change[4]; // the cell's luma, row by row
    float chroma_change[2];
    flow::Vector sine, versine;
};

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

// Writes one cell of every plane of one neighbour.
UPRES_INLINE void compensate_cell(const CompensateArgs &args, int neighbour, int column, int row)
{
    const int side = neighbour < args.past ? 0 : 1;
    const int step = neighbour - side * args.past;
    const Compensated cell =
        step < args.paths[side].reach() ? compensated(args, side, step, column, row) : Compensated{};

    const auto store = [&](int group, const float(&values)[net::group_channels]) {
        net::Group halves;
        UPRES_UNROLL
        for (int i = 0; i < net::group_channels; i++)
            halves.channels[i] = Half(clamp(values[i], -0.5f, 0.5f));
        *args.cells[neighbour].at(column, row, group) = halves;
    };
    const auto &[picture, change, chroma, sine, versine] = cell;
    store(0, {picture[0], picture[1], picture[2], picture[3], change[0], change[1], change[2], change[3]});
    if (args.description.phases)
        store(1, {change[0] * sine.x, change[1] * sine.x, change[2] * sine.x, change[3] * sine.x,
                  change[0] * sine.y, change[1] * sine.y, change[2] * sine.y, change[3] * sine.y});
    store(args.description.phases ? 2 : 1,
          {chroma[0], chroma[1], sine.x / 8, sine.y / 8, versine.x / 8, versine.y / 8, 0, 0});
}

} // namespace upres::fusion
