// Each frame gives every cell one sample: its pixel that the motion brings nearest to the cell's centre.
#pragma once

#include "core/mfsr/camera.h"

namespace upres::mfsr {

// One word, since every iteration reads them all. nvcc would take bit-fields apart byte by byte.
class Sample {
public:
    static constexpr float offset_steps = 128; // an offset is code / offset_steps - 0.5

    Sample() = default;

    // The values are rounded, and the residual is clipped.
    UPRES_INLINE Sample(Vector offset, float residual, bool usable)
        : bits_(offset_code(offset.x) | offset_code(offset.y) << offset_bits |
                (usable ? root_mask << root_shift : 0) | residual_code(residual) << residual_shift)
    {
    }

    // From the cell's centre: -0.5 to 0.5 cells each way.
    UPRES_INLINE Vector offset() const
    {
        return {real(bits_ & offset_mask) * (1 / offset_steps) - 0.5f,
                real(bits_ >> offset_bits & offset_mask) * (1 / offset_steps) - 0.5f};
    }

    // The same as two codes of 16 bits, x in the low half.
    UPRES_INLINE uint32_t offset_codes() const
    {
        constexpr int half_bits = 16;
        return (bits_ & offset_mask) | (bits_ << (half_bits - offset_bits) & offset_mask << half_bits);
    }

    // The pixel, less what the start would give for it, in 8-bit code values.
    UPRES_INLINE float residual() const
    {
        return static_cast<float>(static_cast<int32_t>(bits_) >> residual_shift) * (1 / residual_steps);
    }

    // 0 to 1. It is 1 in a new sample that is usable, else 0.
    UPRES_INLINE float confidence() const { return root() * root() * (1.0f / (root_mask * root_mask)); }

    // Multiplies the confidence by the square of `scale`.
    UPRES_INLINE void scale_root(float scale)
    {
        bits_ = (bits_ & ~(root_mask << root_shift)) | static_cast<uint32_t>(rintf(root() * scale))
                                                           << root_shift;
    }

private:
    // From the lowest bit: the offset's x and y, the confidence's square root, and the signed residual.
    static constexpr int offset_bits = 7, root_bits = 6;
    static constexpr int root_shift = 2 * offset_bits;
    static constexpr int residual_shift = root_shift + root_bits;
    static constexpr uint32_t offset_mask = (1 << offset_bits) - 1;
    static constexpr uint32_t root_mask = (1 << root_bits) - 1;
    static constexpr float residual_steps = 32;

    UPRES_INLINE static uint32_t offset_code(float offset)
    {
        return static_cast<uint32_t>(rintf(lesser((offset + 0.5f) * offset_steps, offset_steps - 1)));
    }

    UPRES_INLINE static uint32_t residual_code(float residual)
    {
        constexpr float largest = (1 << (31 - residual_shift)) - 1;
        return static_cast<uint32_t>(
            static_cast<int32_t>(rintf(clamp(residual * residual_steps, -largest, largest))));
    }

    // Through a signed type, which vector units convert directly.
    UPRES_INLINE static float real(uint32_t code) { return static_cast<float>(static_cast<int32_t>(code)); }
    UPRES_INLINE float root() const { return real(bits_ >> root_shift & root_mask); }

    uint32_t bits_ = 0;
};

} // namespace upres::mfsr
