// How the picture changes from frame to frame at one place, with no regard to motion.
//
// A link joins two consecutive frames of the window. Some links only repeat a picture, and its noise: in film
// at 60 frames a second, in animation, and where an encoder skipped a block.
#pragma once

#include "core/uwtdenoise/noise.h"

namespace upres::uwtdenoise {

class Links {
public:
    UPRES_INLINE Links(const Volume &volume, const Stack &stack, Place place)
    {
        Probe centre;
        load(centre, stack.centre, place);
        int reaches[sides];
        UPRES_UNROLL
        for (int side = 0; side < sides; side++) {
            reaches[side] = volume.paths[side].reach();
            count_ += reaches[side];
            measure(changes_[side], centre, stack.neighbours[side], reaches[side], place);
        }

        float second = 0;
        bool is_outermost = false;
        UPRES_UNROLL
        for (int i = 0; i < sides * UPRES_MAX_RADIUS; i++) {
            const int side = i / UPRES_MAX_RADIUS, step = i % UPRES_MAX_RADIUS;
            const float change = changes_[side][step];
            is_outermost = change > largest_ ? step == reaches[side] - 1 : is_outermost;
            second = greater(second, lesser(change, largest_));
            largest_ = greater(largest_, change);
        }
        // A disturbed frame at the window's end is likelier than a picture that fills all the rest of it.
        constexpr int most_showings = 3;
        if (is_outermost && count_ > most_showings && second > 0)
            largest_ = second;
    }

    // The nearest frame on one side that is no repeat of the centre, from 0; or -1.
    UPRES_INLINE int first_fresh(int side) const
    {
        // A repeat that was captured or encoded again is not exact. Noise alone is hardly ever so uneven.
        constexpr float repeat = 1.0f / 8;
        int found = -1;
        UPRES_UNROLL
        for (int step = UPRES_MAX_RADIUS - 1; step >= 0; step--)
            found = (side ? changes_[1][step] : changes_[0][step]) > repeat * largest_ ? step : found;
        return found;
    }

    // 1 if all the links change alike, and 0 if only one changes. At least one must.
    UPRES_INLINE float evenness() const
    {
        float sum = 0, squares = 0;
        int changing = 0;
        UPRES_UNROLL
        for (int i = 0; i < sides * UPRES_MAX_RADIUS; i++) {
            const float change = lesser(changes_[i / UPRES_MAX_RADIUS][i % UPRES_MAX_RADIUS], largest_);
            sum += change;
            squares += change * change;
            changing += change > 0;
        }
        // An exact repeat counts half, since the merge passes over those whose motion is the same too.
        const float links = static_cast<float>(count_ + changing) / 2;
        return links > 1 ? greater(sum * sum / squares - 1, 0.0f) / (links - 1) : 1;
    }

private:
    // A repeat does not move, so two rows of a block are enough to tell: one from each field.
    static constexpr int probed = 2 * block_side;
    struct Probe {
        int levels[probed];
    };

    UPRES_INLINE static void load(Probe &probe, const Source &frame, Place place)
    {
        UPRES_UNROLL
        for (int i = 0; i < probed; i++)
            probe.levels[i] = frame.at(place.left + i % block_side, place.top + (i < block_side ? 2 : 5));
    }

    // In proportion to the variance of their difference, which a change of light leaves alone.
    UPRES_INLINE static float change_between(const Probe &before, const Probe &after)
    {
        const int offset = after.levels[0] - before.levels[0];
        float sum = 0, squares = 0;
        UPRES_UNROLL
        for (int i = 1; i < probed; i++) {
            const auto difference = static_cast<float>(after.levels[i] - before.levels[i] - offset);
            sum += difference;
            squares += difference * difference;
        }
        return squares - sum * sum * (1.0f / probed);
    }

    // A disturbed frame, whose two neighbours agree, would make all the others seem repeats. So it counts as
    // a repeat itself, and the next link starts before it.
    UPRES_INLINE static void measure(float (&changes)[UPRES_MAX_RADIUS], const Probe &centre,
                                     const Source (&frames)[UPRES_MAX_RADIUS], int reach, Place place)
    {
        Probe earlier = centre, before = centre;
        UPRES_UNROLL
        for (int step = 0; step < UPRES_MAX_RADIUS; step++) {
            changes[step] = 0;
            if (step >= reach)
                continue;
            Probe after;
            load(after, frames[step], place);
            changes[step] = change_between(before, after);
            if (step > 0) {
                const float across = change_between(earlier, after);
                if (4 * across < lesser(changes[step - 1], changes[step])) {
                    changes[step - 1] = 0;
                    changes[step] = across;
                }
            }
            earlier = before;
            before = after;
        }
    }

    float changes_[sides][UPRES_MAX_RADIUS];
    float largest_ = 0;
    int count_ = 0; // up to the nearest cuts
};

} // namespace upres::uwtdenoise
