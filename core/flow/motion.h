// Optical flow for a window of frames. Each pair of neighbours is matched once, when the later one arrives.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/backend.h"
#include "core/flow/stages.h"

namespace upres::flow {

// The component that motion is best estimated from: luma, or green.
inline int guide_component(const UpresFormat &format)
{
    return format.family == UPRES_FAMILY_RGB ? 1 : 0;
}

class Motion {
public:
    // Paths will lead at most `past` frames back and `future` frames on. A direction with 0 is not computed.
    Motion(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings, Size size, int past,
           int future);

    // Takes the guide component of frame `number`. Frames are admitted in order, from 0.
    void admit(int64_t number, const Source &picture);

    // The way from frame `from` to frame `to`, on either side of it. Both are among the last
    // past + 1 + future frames admitted.
    Path path(int64_t from, int64_t to) const;

private:
    enum Direction { backward, forward };

    struct Level {
        Size size;
        std::array<Buffer, 2> images; // of the last even and the last odd frame
    };

    // A frame and the one before it.
    struct Pair {
        std::array<Buffer, 2> fields; // by Direction
        Buffer cut;
    };

    Image image(int64_t number, int level) const;
    const Pair &pair(int64_t later) const;
    void build_pyramid(int64_t number, const Source &picture);
    void match(int64_t later);

    std::unique_ptr<Stages> stages_;
    Settings settings_;
    std::vector<Direction> directions_;
    std::vector<Level> levels_; // from the finest that is solved
    int cut_level_ = 0;
    std::vector<Pair> pairs_;
    std::array<Buffer, 2> spare_fields_; // by Direction; warps alternate between this and the pair's own
};

} // namespace upres::flow
