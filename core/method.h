// The part of a filter that is its own. The engine does the rest: the frame window, uploads, the components
// that a method leaves alone, resampling to the exact size, the blend with Lanczos, and formats and colour.
#pragma once

#include <string>

#include "core/error.h"
#include "core/format.h"

namespace upres {

// A checked configuration. The automatic values of a method's own settings are left to its presets.
struct Plan {
    UpresConfig config; // its pointers are null
    UpresFormat input;
    UpresFormat output;
    std::string model_path; // empty for the embedded model
    Log log;

    int factor;  // the method enlarges each component by this: 1 to 4
    int treated; // it writes components 0 to treated - 1; with 0 it is not made at all
    int past;    // frames in the window before the centre
    int future;  // and after it

    int window_size() const { return past + 1 + future; }
};

// The frames around the one being made. Frames are numbered from 0 as they arrive, and frame n stays in slot
// n % plan.window_size(), where a method can keep its own data for it. A result must not depend on the
// numbers or the slots, nor on any frame outside first to last.
struct Window {
    int64_t first, centre, last; // fewer than planned at either end of the stream
    const Sources *slots;
    int slot_count;

    int slot(int64_t number) const { return static_cast<int>(number % slot_count); }
    const Sources &operator[](int64_t number) const { return slots[slot(number)]; }
};

// A method allocates when it is made, and never afterwards.
class Method {
public:
    Method() = default;
    Method(const Method &) = delete;
    Method &operator=(const Method &) = delete;
    virtual ~Method() = default;

    // Frame window.last has just arrived; the window holds it and the frames that are still kept.
    virtual void admit(const Window & /*window*/) {}

    // Writes every sample of the treated components for window.centre, as levels in the input's range.
    // `frame` has that frame's settings, and takes its statistics. Bypassed frames are admitted but not run.
    virtual void run(const Window &window, UpresFrame &frame, const Targets &targets) = 0;
};

} // namespace upres
