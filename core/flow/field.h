// Motion as kernels and twins read it: the field between two frames, and a path through several.
#pragma once

#include <cmath>

#include "core/flow/vector.h"
#include "core/upres_types.h"

namespace upres::flow {

// A vector in memory: fixed point, within 512 of its field's pixels each way.
struct alignas(4) PackedVector {
    static constexpr float steps_per_pixel = 64;
    int16_t x, y;

    UPRES_INLINE static PackedVector of(Vector vector) { return {steps(vector.x), steps(vector.y)}; }
    UPRES_INLINE static int16_t steps(float pixels)
    {
        return static_cast<int16_t>(rintf(clamp(pixels * steps_per_pixel, -32767.0f, 32767.0f)));
    }
    UPRES_INLINE Vector in_steps() const { return {static_cast<float>(x), static_cast<float>(y)}; }
    UPRES_INLINE Vector unpacked() const { return (1 / steps_per_pixel) * in_steps(); }
};

// For each point of one frame, how far it has moved in another.
struct Field {
    const PackedVector *data; // [height][width], in the field's own pixels
    int width, height;
    float spacing; // picture pixels to one of the field's: a power of two

    // In the field's own pixels.
    UPRES_INLINE Vector node(int x, int y) const { return data[y * width + x].unpacked(); }

    // The motion at any point, in or outside the picture. Both are in picture pixels, with the centre of the
    // first at (0, 0).
    UPRES_INLINE Vector at(Vector point) const
    {
        const float density = inverse(spacing);
        const float x = clamp((point.x + 0.5f) * density - 0.5f, 0.0f, static_cast<float>(width - 1));
        const float y = clamp((point.y + 0.5f) * density - 0.5f, 0.0f, static_cast<float>(height - 1));
        const int left = static_cast<int>(x);
        const int top = static_cast<int>(y);
        const int right = lesser(left + 1, width - 1);
        const int bottom = lesser(top + 1, height - 1);
        const float across = x - static_cast<float>(left);
        const auto steps = [&](int column, int row) { return data[row * width + column].in_steps(); };
        const Vector upper = steps(left, top) + across * (steps(right, top) - steps(left, top));
        const Vector lower = steps(left, bottom) + across * (steps(right, bottom) - steps(left, bottom));
        return spacing * (1 / PackedVector::steps_per_pixel) *
               (upper + (y - static_cast<float>(top)) * (lower - upper));
    }
};

// The way from one frame to those on one side of it. Its pointers are to the back end's memory.
struct Path {
    int length;                       // frames on that side: 0 to UPRES_MAX_RADIUS
    Field steps[UPRES_MAX_RADIUS];    // steps[i] leads from the frame at distance i to the next
    const int *cut[UPRES_MAX_RADIUS]; // *cut[i] is 1 if that step crosses a scene cut or a flash, else 0

    // How many of the frames come before the first cut.
    UPRES_INLINE int reach() const
    {
        int frames = 0;
        while (frames < length && *cut[frames] == 0)
            frames++;
        return frames;
    }

    // Where a point of the frame at distance `step` lies in the next; it may leave the picture.
    UPRES_INLINE Vector advance(Vector point, int step) const { return point + steps[step].at(point); }
};

} // namespace upres::flow
