// The order of the stages that reconstruct one component, and the memory that they work in.
#pragma once

#include <memory>

#include "core/backend.h"
#include "core/mfsr/polisher.h"

namespace upres::mfsr {

// One component of the frames in a window.
struct Frames {
    std::array<Source, max_frames> sources; // the centre, those before it from the nearest, those after it
    flow::Path before, after;               // their lengths count those frames

    static Frames of(const Window &window, int component, const flow::Path &before, const flow::Path &after);
};

class Reconstruction {
public:
    // `size` is the input's, and `frames` the most that a window will hold. `polisher` may be null.
    // solve() works in as much of `lent` as it can use. finish() does so only with a polisher.
    Reconstruction(Backend &backend, std::unique_ptr<Stages> stages, Size size, int factor, int frames,
                   const Settings &settings, std::unique_ptr<Polisher> polisher,
                   std::vector<net::Scratch> lent = {});

    // Finds the detail that the frames add to `start`, which is the enlarged centre frame, in a LevelPlane.
    void solve(const Frames &frames, const Source &start);
    // Adds that detail to what the start's plane holds now.
    void finish(const Target &target, Share share = {});

private:
    template <typename T>
    T *allocate(size_t count);
    // For what only solve() needs: from the lent memory, if there is room.
    template <typename T>
    T *borrow(size_t count);
    void prepare(const Frames &frames, bool first_pass);

    Backend &backend_;
    std::unique_ptr<Stages> stages_;
    int iterations_;
    std::vector<Pass> passes_;
    std::unique_ptr<Polisher> polisher_;
    std::vector<Buffer> memory_;
    std::vector<net::Scratch> lent_; // what is still free of it
    State state_{};
    Knots<float> *later_knots_ = nullptr; // picture_knots after the first pass
    // One block holds everything that starts from 0.
    uint8_t *cleared_ = nullptr;
    size_t cleared_bytes_ = 0;
    Reals first_duals_{}, first_spare_{};
};

} // namespace upres::mfsr
