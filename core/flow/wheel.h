// Motion as colour, in the wheel of the Middlebury benchmark: hue is direction, and white is rest.
#pragma once

#include "core/flow/field.h"
#include "core/resample/colour.h"

namespace upres::flow {

struct Colour {
    float red, green, blue; // 0 to 1
};

// `motion` has length 1 at full saturation. Rightwards is red, then clockwise yellow, green, cyan and blue.
UPRES_INLINE Colour wheel_colour(Vector motion)
{
    // Where the wheel passes each colour: its steps are spread by how well the eye tells them apart.
    constexpr float yellow = 15, green = 21, cyan = 25, blue = 36, magenta = 49, red = 55;
    constexpr float full_turn = 6.28318531f;
    const float turns = atan2f(motion.y, motion.x) / full_turn;
    const float hue = (turns < 0 ? turns + 1 : turns) * red;
    const auto ramp = [&](float from, float to) { return clamp((hue - from) / (to - from), 0.0f, 1.0f); };
    const float saturation = lesser(sqrtf(dot(motion, motion)), 1.0f);
    const auto paled = [&](float pure) { return 1 - saturation * (1 - pure); };
    return {paled(1 - ramp(yellow, green) + ramp(blue, magenta)), paled(ramp(0, yellow) - ramp(cyan, blue)),
            paled(ramp(green, cyan) - ramp(magenta, red))};
}

// Paints one component.
struct PaintArgs {
    Path path;           // of one step, or of none
    float scale;         // from that step to the wheel's motion; negative if it leads back in time
    Vector first;        // where the component's first sample lies, in picture pixels
    Vector spacing;      // and how far apart its samples are
    ColourMatrix matrix; // from RGB at 16 bits
    int component;
    Target target;

    UPRES_INLINE void paint(int x, int y) const
    {
        const Vector point{first.x + static_cast<float>(x) * spacing.x,
                           first.y + static_cast<float>(y) * spacing.y};
        const Colour colour = wheel_colour(path.reach() > 0 ? scale * path.steps[0].at(point) : Vector{0, 0});
        const auto level = [](float value) { return static_cast<int64_t>(value * max_level); };
        const int32_t *gain = matrix.gain[component];
        const int64_t sum = gain[0] * level(colour.red) + gain[1] * level(colour.green) +
                            gain[2] * level(colour.blue) + matrix.offset[component];
        target.store(x, y, static_cast<int>(sum >> ColourMatrix::bits));
    }
};

} // namespace upres::flow
