// Vectors in the plane, and the quick reciprocals that the solvers scale them by.
#pragma once

#include <cmath>

#include "core/portable.h"

namespace upres::flow {

// On the GPU these are one instruction, good to 2 units in the last place.
UPRES_INLINE float inverse_root(float value)
{
#ifdef __CUDA_ARCH__
    return rsqrtf(value);
#else
    return 1 / sqrtf(value);
#endif
}

UPRES_INLINE float inverse(float value)
{
#ifdef __CUDA_ARCH__
    return __fdividef(1.0f, value);
#else
    return 1 / value;
#endif
}

struct alignas(8) Vector {
    float x, y;
};

UPRES_INLINE Vector operator+(Vector a, Vector b)
{
    return {a.x + b.x, a.y + b.y};
}

UPRES_INLINE Vector operator-(Vector a, Vector b)
{
    return {a.x - b.x, a.y - b.y};
}

UPRES_INLINE Vector operator*(float scale, Vector a)
{
    return {scale * a.x, scale * a.y};
}

UPRES_INLINE float dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y;
}

} // namespace upres::flow
