// The frame window: the last few inputs, each with its own settings, and which of them is made next.
#pragma once

#include "core/method.h"
#include "core/picture.h"

namespace upres {

class FrameWindow {
public:
    // `uploads`: the input is host memory that the back end cannot read in place.
    FrameWindow(Backend &backend, const Plan &plan, bool uploads);

    // Takes the next frame; nothing may be ready. Returns the frames that are now held.
    Window push(const UpresFrame &frame, const Planes &planes);
    void flush() { flushed_ = true; }

    bool flushed() const { return flushed_; }
    bool ready() const { return pushed_ - made_ > (flushed_ ? 0 : plan_.future); }

    // The window of the frame that is ready, and what that frame was pushed with.
    Window next() const;
    const UpresFrame &next_frame() const { return frames_[made_ % plan_.window_size()]; }
    void advance() { made_++; }

private:
    Backend &backend_;
    const Plan &plan_;
    bool uploads_;
    // By slot. A single frame that the back end can read is used where it lies, and has no copy.
    std::vector<Picture> copies_;
    std::vector<Sources> sources_;
    std::vector<UpresFrame> frames_;
    int64_t pushed_ = 0;
    int64_t made_ = 0;
    bool flushed_ = false;
};

} // namespace upres
