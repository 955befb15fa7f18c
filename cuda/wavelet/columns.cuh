// What the kernels that walk down columns share.
#pragma once

#include "core/wavelet/bank.h"
#include "core/wavelet/plane.h"
#include "cuda/runtime/kernel.cuh"

// Calls KERNELS(name, wavelet, Sample) for each variant of the undecimated transform.
#define UPRES_UNDECIMATED_WAVELET(KERNELS, name, WAVELET)                                                    \
    KERNELS(uwt_##name##_fp16, UPRES_WAVELET_##WAVELET, Half)                                                \
    KERNELS(uwt_##name##_fp32, UPRES_WAVELET_##WAVELET, float)
#define UPRES_UNDECIMATED_KINDS(KERNELS)                                                                     \
    UPRES_UNDECIMATED_WAVELET(KERNELS, haar, HAAR)                                                           \
    UPRES_UNDECIMATED_WAVELET(KERNELS, db2, DB2)                                                             \
    UPRES_UNDECIMATED_WAVELET(KERNELS, db4, DB4)                                                             \
    UPRES_UNDECIMATED_WAVELET(KERNELS, sym4, SYM4)                                                           \
    UPRES_UNDECIMATED_WAVELET(KERNELS, cdf53, CDF53)                                                         \
    UPRES_UNDECIMATED_WAVELET(KERNELS, cdf97, CDF97)

namespace upres::cuda {

// The last Count values of a column, oldest first, in registers.
template <int Count>
struct History {
    float values[Count] = {};

    __device__ __forceinline__ void push(float value)
    {
#pragma unroll
        for (int i = 1; i < Count; i++)
            values[i - 1] = values[i];
        values[Count - 1] = value;
    }
};

template <typename Sample, int Taps>
__device__ __forceinline__ void gather(float (&samples)[Taps], const wavelet::Plane &plane,
                                       const int (&columns)[Taps], int row)
{
#pragma unroll
    for (int k = 0; k < Taps; k++)
        samples[k] = static_cast<float>(plane.at<Sample>(columns[k], row));
}

} // namespace upres::cuda
