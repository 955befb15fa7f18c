// mfsr::Taps and mfsr::Patch in pairs of fp16, which halves the work for each sample.
#pragma once

#include "cuda/mfsr/cells.cuh"

namespace upres::cuda {

// The weights of a sample: across in each low half, and down in each high one.
struct PairedTaps {
    __half2 weights[4];

    __device__ __forceinline__ explicit PairedTaps(mfsr::Sample sample)
    {
        // An fp16 of 1024 counts in whole numbers in its lowest bits.
        constexpr uint32_t twice_1024 = 0x64006400;
        constexpr float scale = 2 / mfsr::Sample::offset_steps;
        const auto both = [](float value) { return __float2half2_rn(value); };
        const uint32_t codes = sample.offset_codes() | twice_1024;
        const __half2 counts = *reinterpret_cast<const __half2 *>(&codes);

        const __half2 twice_offset = __hfma2(counts, both(scale), both(-1024 * scale - 1));
        const __half2 before = __hmul2_sat(twice_offset, both(-1));
        const __half2 after = __hadd2(twice_offset, before);
        weights[0] = __hmul2(__hmul2(before, both(0.5f)), before);
        weights[3] = __hmul2(__hmul2(after, both(0.5f)), after);
        weights[1] = __hfma2(weights[0], both(-2), __hadd2(__hsub2(both(0.5f), twice_offset), weights[3]));
        weights[2] = __hfma2(weights[3], both(-2), __hadd2(__hadd2(both(0.5f), twice_offset), weights[0]));
    }

    __device__ __forceinline__ __half2 inner() const { return __lows2half2(weights[1], weights[2]); }
    __device__ __forceinline__ __half2 outer() const { return __lows2half2(weights[0], weights[3]); }
    __device__ __forceinline__ __half2 down(int row) const { return __high2half2(weights[row]); }
};

struct PairedPatch {
    __half2 inner[4]; // columns 1 and 2 of each row, which are the cell's own
    __half2 outer[4]; // columns 0 and 3

    __device__ __forceinline__ static PairedPatch load(const mfsr::State &state, const mfsr::Reals &knots,
                                                       int x, int y)
    {
        PairedPatch patch;
        const auto *own = knots.as<Vector<__half2, 2>>() + state.cell(x, y);
#pragma unroll
        for (int j = -1; j <= 1; j++) {
            Vector<__half2, 2> cells[3]{};
#pragma unroll
            for (int i = -1; i <= 1; i++)
                if (state.has_cell(x + i, y + j))
                    cells[i + 1] = (own + j * state.width)[i];
#pragma unroll
            for (int phase = 0; phase < 2; phase++) {
                const int row = 2 * j + phase + 1;
                if (row < 0 || row > 3)
                    continue;
                patch.inner[row] = cells[1].values[phase];
                patch.outer[row] =
                    __halves2half2(__high2half(cells[0].values[phase]), __low2half(cells[2].values[phase]));
            }
        }
        return patch;
    }

    __device__ __forceinline__ float sample(const PairedTaps &taps) const
    {
        __half2 inner_sum = __hmul2(inner[0], taps.down(0));
        __half2 outer_sum = __hmul2(outer[0], taps.down(0));
#pragma unroll
        for (int row = 1; row < 4; row++) {
            inner_sum = __hfma2(inner[row], taps.down(row), inner_sum);
            outer_sum = __hfma2(outer[row], taps.down(row), outer_sum);
        }
        const __half2 sum = __hfma2(inner_sum, taps.inner(), __hmul2(outer_sum, taps.outer()));
        return __low2float(sum) + __high2float(sum);
    }

    __device__ __forceinline__ void add(__half value, const PairedTaps &taps)
    {
        const __half2 inner_part = __hmul2(__half2half2(value), taps.inner());
        const __half2 outer_part = __hmul2(__half2half2(value), taps.outer());
#pragma unroll
        for (int row = 0; row < 4; row++) {
            inner[row] = __hfma2(inner_part, taps.down(row), inner[row]);
            outer[row] = __hfma2(outer_part, taps.down(row), outer[row]);
        }
    }
};

} // namespace upres::cuda
