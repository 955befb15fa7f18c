// The three kernels of an iteration; core/mfsr/solver.h describes the method.
#include "cuda/mfsr/patch.cuh"

namespace upres::cuda {
namespace {

using mfsr::Knots;
using mfsr::Pair;
using mfsr::State;

__device__ __forceinline__ Knots<Real> narrowed(const Knots<float> &knots)
{
    return {{{Real(knots.values[0][0]), Real(knots.values[0][1])},
             {Real(knots.values[1][0]), Real(knots.values[1][1])}}};
}

template <int Factor>
__device__ __forceinline__ void step_flux(const State &state, int x, int y)
{
    // leading + flatten * start, with the column to the right and the row below.
    float values[Factor + 1][Factor + 1];
    const int right = lesser((x + 1) * Factor, state.start.width - 1);
    const float flatten = state.pass.flatten / levels_per_code;
#pragma unroll
    for (int j = 0; j <= Factor; j++) {
        const int row = lesser(y * Factor + j, state.start.height - 1);
        const auto *levels = reinterpret_cast<const uint16_t *>(state.start.row(row));
        const auto start = reinterpret_cast<const Run<uint16_t, Factor> *>(levels)[x];
        const auto leading = run_at<Factor>(state, state.leading.as<Real>(), x, row);
#pragma unroll
        for (int i = 0; i < Factor; i++)
            values[j][i] = static_cast<float>(leading[i]) + flatten * static_cast<float>(start[i]);
        values[j][Factor] = static_cast<float>(state.leading.as<Real>()[row * state.start.width + right]) +
                            flatten * static_cast<float>(levels[right]);
    }

    Run<Pair<Real>, Factor> flux[Factor];
    Run<mfsr::Metric, Factor> metrics[Factor];
#pragma unroll
    for (int j = 0; j < Factor; j++) {
        flux[j] = run_at<Factor>(state, state.flux.as<Pair<Real>>(), x, y * Factor + j);
        metrics[j] = run_at<Factor>(state, state.metrics, x, y * Factor + j);
    }
#pragma unroll
    for (int j = 0; j < Factor; j++) {
#pragma unroll
        for (int i = 0; i < Factor; i++) {
            const flow::Vector gradient{values[j][i + 1] - values[j][i], values[j + 1][i] - values[j][i]};
            flux[j][i] =
                Pair<Real>::of(mfsr::next_flux(flux[j][i].unpacked(), gradient, metrics[j][i], state.pass));
        }
        run_at<Factor>(state, state.flux.as<Pair<Real>>(), x, y * Factor + j) = flux[j];
    }
}

template <int Factor>
__device__ __forceinline__ void project(const State &state)
{
    const Cell<mfsr_rows> cell;
    const bool inside = state.has_cell(cell.x, cell.y);
    if (inside)
        step_flux<Factor>(state, cell.x, cell.y);

    const Knots<float> knots = blur_cell<Factor>(state, cell, [&](int x, int y) {
        Run<Real, Factor> stored{};
        if (x >= 0 && x < state.width && y >= 0 && y < state.start.height)
            stored = run_at<Factor>(state, state.leading.as<Real>(), x, y);
        Run<float, Factor> run;
#pragma unroll
        for (int i = 0; i < Factor; i++)
            run[i] = static_cast<float>(stored[i]);
        return run;
    });
    if (inside)
        state.leading_knots.as<Knots<Real>>()[state.cell(cell.x, cell.y)] = narrowed(knots);
}

// The dual step of a cell's samples. It returns their force on the cell's patch, and stores the duals if
// `keep`.
__device__ __forceinline__ PairedPatch compare_cell(const State &state, int x, int y, bool keep)
{
    // The loads are all issued first, so that they are in flight together.
    mfsr::Sample samples[mfsr::max_frames];
    Real duals[mfsr::max_frames];
#pragma unroll
    for (int frame = 0; frame < mfsr::max_frames; frame++) {
        if (frame < state.frames) {
            samples[frame] = state.samples[state.sample(frame, state.cell(x, y))];
            duals[frame] = state.duals.as<Real>()[state.sample(frame, state.cell(x, y))];
        }
    }
    const PairedPatch leading = PairedPatch::load(state, state.leading_knots, x, y);

    PairedPatch force{};
#pragma unroll
    for (int frame = 0; frame < mfsr::max_frames; frame++) {
        if (frame == state.frames)
            break;
        const PairedTaps taps(samples[frame]);
        const Real dual(mfsr::next_dual(static_cast<float>(duals[frame]), samples[frame],
                                        leading.sample(taps), state.pass));
        force.add(dual, taps);
        if (keep)
            state.spare.as<Real>()[state.sample(frame, state.cell(x, y))] = dual;
    }
    return force;
}

// The knots' force on the pixels of this thread's cell, [row][column]. All the block's threads take part.
template <int Factor>
__device__ __forceinline__ void spread(const State &state, const Cell<mfsr_rows> &cell,
                                       float (&forces)[Factor][Factor])
{
    constexpr int reach = 2; // cells
    constexpr int rows = mfsr_rows + 2 * reach;
    __shared__ Run<float, Factor> across[2 * rows][mfsr_columns];

#pragma unroll
    for (int first = 0; first < rows; first += mfsr_rows) {
        const int row = first + cell.row;
        if (first + mfsr_rows > rows && row >= rows)
            break;
        Knots<Real> knots[2 * reach + 1];
#pragma unroll
        for (int i = -reach; i <= reach; i++)
            knots[i + reach] =
                state.knots_or_zero<Real>(state.force_knots, cell.x + i, cell.y + first - reach);
#pragma unroll
        for (int phase = 0; phase < 2; phase++) {
            Run<float, Factor> run;
#pragma unroll
            for (int i = 0; i < Factor; i++)
                run[i] = state.blur.spread<Factor>(i, [&](int m) {
                    return static_cast<float>(knots[(m >> 1) + reach].values[phase][m & 1]);
                });
            across[2 * row + phase][cell.column] = run;
        }
    }
    __syncthreads();

    Run<float, Factor> column[8];
#pragma unroll
    for (int m = -3; m <= 4; m++)
        column[m + 3] = across[2 * (cell.row + reach) + m][cell.column];
#pragma unroll
    for (int j = 0; j < Factor; j++) {
#pragma unroll
        for (int i = 0; i < Factor; i++)
            forces[j][i] = state.blur.spread<Factor>(j, [&](int m) { return column[m + 3][i]; });
    }
}

// No flux leaves the picture.
template <int Factor>
__device__ __forceinline__ void find_divergence(const State &state, int x, int y,
                                                float (&divergence)[Factor][Factor])
{
    Pair<Real> *flux = state.flux.as<Pair<Real>>();
    Run<Pair<Real>, Factor> above{};
    if (y > 0)
        above = run_at<Factor>(state, flux, x, y * Factor - 1);
#pragma unroll
    for (int j = 0; j < Factor; j++) {
        const int row = y * Factor + j;
        const Run<Pair<Real>, Factor> here = run_at<Factor>(state, flux, x, row);
        float left = x > 0 ? static_cast<float>(flux[row * state.start.width + x * Factor - 1].x) : 0;
#pragma unroll
        for (int i = 0; i < Factor; i++) {
            const float right = i == Factor - 1 && x == state.width - 1 ? 0 : static_cast<float>(here[i].x);
            const float down = j == Factor - 1 && y == state.height - 1 ? 0 : static_cast<float>(here[i].y);
            divergence[j][i] = right - left + down - static_cast<float>(above[i].y);
            left = right;
        }
        above = here;
    }
}

template <int Factor>
__device__ __forceinline__ void descend(const State &state)
{
    // Everything is loaded before the barrier in spread(), so that all the loads are in flight together.
    const Cell<mfsr_rows> cell;
    const int x = lesser(cell.x, state.width - 1);
    const int y = lesser(cell.y, state.height - 1);
    const bool inside = state.has_cell(cell.x, cell.y);
    const float step = state.steps[state.cell(x, y)];
    Run<Real, Factor> details[Factor]{};
#pragma unroll
    for (int j = 0; j < Factor; j++)
        if (inside)
            details[j] = run_at<Factor>(state, state.detail.as<Real>(), x, y * Factor + j);
    float divergence[Factor][Factor];
    find_divergence<Factor>(state, x, y, divergence);
    float forces[Factor][Factor];
    spread<Factor>(state, cell, forces);
    if (!inside)
        return;

#pragma unroll
    for (int j = 0; j < Factor; j++) {
        Run<Real, Factor> leading;
#pragma unroll
        for (int i = 0; i < Factor; i++)
            mfsr::descend_pixel<Real, Factor>(details[j][i], leading[i], forces[j][i], divergence[j][i], step,
                                              state.pass);
        run_at<Factor>(state, state.detail.as<Real>(), x, y * Factor + j) = details[j];
        run_at<Factor>(state, state.leading.as<Real>(), x, y * Factor + j) = leading;
    }
}

} // namespace

UPRES_MFSR_KERNELS(mfsr_project, State, 4, project)
UPRES_MFSR_KERNELS(mfsr_descend, State, 4, descend)

// A knot lies in the patches of four cells, whose forces are added across by shuffles, and down in memory.
UPRES_KERNEL(mfsr_compare, State, mfsr_tall_threads, 2)
{
    __shared__ __half2 upward[mfsr_tall_rows][mfsr_columns];
    __shared__ __half2 downward[mfsr_tall_rows][mfsr_columns];
    const Cell<mfsr_tall_rows, mfsr_compare_margin> cell;
    const bool inside = args.has_cell(cell.x, cell.y);
    const bool keep = inside && cell.is_inner();
    const PairedPatch force = inside ? compare_cell(args, cell.x, cell.y, keep) : PairedPatch{};

    __half2 rows[4];
#pragma unroll
    for (int j = 0; j < 4; j++) {
        const __half from_left = __high2half(__shfl_up_sync(whole_warp, force.outer[j], 1));
        const __half from_right = __low2half(__shfl_down_sync(whole_warp, force.outer[j], 1));
        rows[j] = __hadd2(force.inner[j], __halves2half2(from_left, from_right));
    }
    upward[cell.row][cell.column] = rows[0];
    downward[cell.row][cell.column] = rows[3];
    __syncthreads();
    if (keep)
        args.force_knots.as<Vector<__half2, 2>>()[args.cell(cell.x, cell.y)] = {
            {__hadd2(rows[1], downward[cell.row - 1][cell.column]),
             __hadd2(rows[2], upward[cell.row + 1][cell.column])}};
}

} // namespace upres::cuda
