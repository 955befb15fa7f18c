// Lets clang-tidy parse the kernels. clang's CUDA prelude includes a header of this name, which CUDA 12
// removed; this one declares the cache-hinted loads and stores that the prelude lacks.
#pragma once

template <typename T>
__device__ T __ldcg(const T *address);
template <typename T>
__device__ T __ldcs(const T *address);
template <typename T>
__device__ void __stcg(T *address, T value);
template <typename T>
__device__ void __stcs(T *address, T value);
