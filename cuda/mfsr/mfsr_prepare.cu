// The kernels that run once for a pass or a frame; core/mfsr/stages.h says what each writes.
#include "core/mfsr/result.h"
#include "cuda/mfsr/cells.cuh"

namespace upres::cuda {
namespace {

using mfsr::Moments;
using mfsr::State;

template <int Factor>
__device__ __forceinline__ void blur_picture(const State &state)
{
    const Cell<mfsr_rows> cell;
    const mfsr::Knots<float> knots = blur_cell<Factor>(state, cell, [&](int x, int y) {
        Run<float, Factor> run;
#pragma unroll
        for (int i = 0; i < Factor; i++)
            run[i] = state.picture_at<Real>(x * Factor + i, y);
        return run;
    });
    if (state.has_cell(cell.x, cell.y))
        state.picture_knots[state.cell(cell.x, cell.y)] = knots;
}

using AlignCell = Cell<mfsr_tall_rows, mfsr_align_margin>;
using MomentRows = float[Moments::count][mfsr_tall_rows][mfsr_columns];

// The sum over the window of an inner cell. All the block's threads take part.
__device__ __forceinline__ Moments window_sum(const Moments &own, const AlignCell &cell, MomentRows &rows)
{
    static_assert(mfsr::align_radius == 2);
#pragma unroll
    for (int k = 0; k < Moments::count; k++) {
        const float value = own.values[k];
        const float with_right = value + __shfl_down_sync(whole_warp, value, 1);
        rows[k][cell.row][cell.column] =
            __shfl_up_sync(whole_warp, with_right, 2) + value + __shfl_down_sync(whole_warp, with_right, 1);
    }
    __syncthreads();
    Moments sum{};
    if (cell.is_inner())
        for (int k = 0; k < Moments::count; k++)
            for (int j = -mfsr::align_radius; j <= mfsr::align_radius; j++)
                sum.values[k] += rows[k][cell.row + j][cell.column];
    return sum;
}

template <int Factor>
__device__ __forceinline__ void shape(const State &state)
{
    const Cell<mfsr_rows> cell;
    if (state.has_cell(cell.x, cell.y))
        mfsr::shape_cell<Real, Factor>(state, cell.x, cell.y);
}

template <int Factor>
__device__ __forceinline__ void finish(const mfsr::FinishArgs &args)
{
    const Cell<mfsr_rows> cell;
    if (!args.state.has_cell(cell.x, cell.y))
        return;
    const float trust = args.share.value() * mfsr::trust_at(args.state, cell.x, cell.y);
    int levels[Factor][Factor];
    for (int j = 0; j < Factor; j++)
        for (int i = 0; i < Factor; i++)
            levels[j][i] = mfsr::result_at<Real>(args, cell.x * Factor + i, cell.y * Factor + j, trust);
#pragma unroll
    for (int j = 0; j < Factor; j++)
        store_run(args.target, cell.x * Factor, cell.y * Factor + j, levels[j]);
}

__device__ __forceinline__ void add_over_warp(int64_t *total, long long value)
{
    for (int distance = mfsr_columns / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(whole_warp, value, distance);
    if (threadIdx.x == 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(total), static_cast<unsigned long long>(value));
}

} // namespace

UPRES_MFSR_KERNELS(mfsr_blur_picture, State, 4, blur_picture)
UPRES_MFSR_KERNELS(mfsr_shape, State, 4, shape)
UPRES_MFSR_KERNELS(mfsr_finish, mfsr::FinishArgs, 4, finish)

// A block follows its cells along one path (z); that of the first also places the centre frame.
UPRES_KERNEL(mfsr_align, mfsr::AlignArgs, mfsr_tall_threads, 2)
{
    __shared__ MomentRows rows[2]; // used in turn, which saves a barrier
    const State &state = args.state;
    const AlignCell cell;
    const bool inside = state.has_cell(cell.x, cell.y);
    const bool keep = inside && cell.is_inner();
    const mfsr::Patch picture = mfsr::picture_patch(state, state.picture_knots, cell.x, cell.y);
    flow::Vector point{static_cast<float>(cell.x), static_cast<float>(cell.y)};
    if (keep && blockIdx.z == 0)
        mfsr::place_sample<Real>(state, 0, cell.x, cell.y, mfsr::Nearest(args.frames[0], point), picture);

    const flow::Path &path = args.paths[blockIdx.z];
    const int first_frame = blockIdx.z == 0 ? 1 : 1 + state.past;
    const int reach = path.reach();
    for (int step = 0; step < reach; step++) {
        const Source &frame = args.frames[first_frame + step];
        point = path.advance(point, step);
        const Moments sum =
            window_sum(inside ? mfsr::moments_at(picture, frame, point) : Moments{}, cell, rows[step % 2]);
        if (keep)
            mfsr::place_sample<Real>(state, first_frame + step, cell.x, cell.y,
                                     mfsr::Nearest(frame, mfsr::corrected(point, sum, state.pass)), picture);
    }
    for (int step = reach; keep && step < path.length; step++)
        mfsr::drop_sample<Real>(state, state.sample(first_frame + step, state.cell(cell.x, cell.y)));
}

UPRES_KERNEL(mfsr_weigh, State, mfsr_threads, 3)
{
    const Cell<mfsr_rows> cell;
    if (args.has_cell(cell.x, cell.y))
        mfsr::weigh_cell<Real>(args, cell.x, cell.y);
}

// A thread for each sample of the target.
UPRES_KERNEL(mfsr_halve, mfsr::HalveArgs, mfsr_threads, 4)
{
    const Cell<mfsr_rows> place;
    if (place.x < args.target.width && place.y < args.target.height)
        mfsr::halve_at<Real>(args, place.x, place.y);
}

// A thread for each examined cell (x, y) and each frame but the centre (z).
UPRES_KERNEL(mfsr_find_evidence, mfsr::EvidenceArgs, mfsr_threads, 2)
{
    const Cell<mfsr_rows> place;
    mfsr::Evidence evidence{};
    if (place.x < args.columns() && place.y < args.rows())
        evidence = mfsr::evidence_at(args, 1 + static_cast<int>(blockIdx.z), place.x, place.y);
    add_over_warp(&args.state.evidence->product, evidence.product);
    add_over_warp(&args.state.evidence->found_squared, evidence.found_squared);
    add_over_warp(&args.state.evidence->expected_squared, evidence.expected_squared);
}

} // namespace upres::cuda
