#include "cpu/mfsr/align.h"

namespace upres::cpu {

using mfsr::align_radius;
using mfsr::Moments;

BandAligner::BandAligner(int width)
    : width_(width), points_(static_cast<size_t>(width) * (mfsr_band + 2 * align_radius)),
      moments_(points_.size()), row_(width + 2 * align_radius)
{
}

void BandAligner::align(const mfsr::AlignArgs &args, int begin, int end)
{
    const mfsr::State &state = args.state;
    begin_ = begin;
    end_ = end;
    top_ = greater(begin - align_radius, 0);
    bottom_ = lesser(end + align_radius, state.height);

    restart();
    place(args, 0);
    int frame = 1;
    for (const flow::Path &path : args.paths) {
        restart();
        const int reach = path.reach();
        for (int step = 0; step < reach; step++, frame++) {
            for (size_t cell = 0; cell < index(0, bottom_); cell++)
                points_[cell] = path.advance(points_[cell], step);
            measure(args, frame);
            place(args, frame);
        }
        for (int step = reach; step < path.length; step++, frame++)
            for (int cell = state.cell(0, begin); cell < state.cell(0, end); cell++)
                mfsr::drop_sample<float>(state, state.sample(frame, cell));
    }
}

void BandAligner::restart()
{
    for (int y = top_; y < bottom_; y++)
        for (int x = 0; x < width_; x++)
            points_[index(x, y)] = {static_cast<float>(x), static_cast<float>(y)};
}

void BandAligner::measure(const mfsr::AlignArgs &args, int frame)
{
    for (int y = top_; y < bottom_; y++) {
        for (int x = 0; x < width_; x++)
            row_[x + align_radius] =
                mfsr::moments_at(mfsr::picture_patch(args.state, args.state.picture_knots, x, y),
                                 args.frames[frame], points_[index(x, y)]);
        for (int x = 0; x < width_; x++) {
            Moments sum{};
            for (int i = 0; i <= 2 * align_radius; i++)
                sum += row_[x + i];
            moments_[index(x, y)] = sum;
        }
    }
}

Moments BandAligner::window_sum(int x, int y) const
{
    Moments sum{};
    for (int row = greater(y - align_radius, top_); row < lesser(y + align_radius + 1, bottom_); row++)
        sum += moments_[index(x, row)];
    return sum;
}

void BandAligner::place(const mfsr::AlignArgs &args, int frame) const
{
    const mfsr::State &state = args.state;
    for (int y = begin_; y < end_; y++) {
        for (int x = 0; x < width_; x++) {
            const flow::Vector flowed = points_[index(x, y)];
            const flow::Vector point =
                frame == 0 ? flowed : mfsr::corrected(flowed, window_sum(x, y), state.pass);
            mfsr::place_sample<float>(state, frame, x, y, mfsr::Nearest(args.frames[frame], point),

                                      mfsr::picture_patch(state, state.picture_knots, x, y));
        }
    }
}

} // namespace upres::cpu
