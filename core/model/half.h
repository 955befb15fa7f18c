// IEEE half precision on the host, for model weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace upres {

constexpr float max_half = 65504;

inline float from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    float magnitude = fraction ? NAN : INFINITY;
    if (exponent < 31)
        magnitude =
            std::ldexp(static_cast<float>(exponent ? 1024 + fraction : fraction), std::max(exponent, 1) - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

// Rounds to the nearest, and saturates.
inline uint16_t to_half(double value)
{
    const double magnitude = std::fmin(std::abs(value), max_half);
    const int exponent = magnitude > 0 ? std::max(std::ilogb(magnitude), -14) : -14;
    // The leading one, or a carry out of the fraction, lands in the exponent field.
    const long bits = ((exponent + 14) << 10) + std::lrint(std::ldexp(magnitude, 10 - exponent));
    return static_cast<uint16_t>(bits | (value < 0 ? 0x8000 : 0));
}

} // namespace upres
