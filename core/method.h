// The part of a filter that is its own. The engine does the rest: the frame window, uploads, the components
// that a method leaves alone, resampling to the exact size, the blend with Lanczos, formats and colour.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/format.h"

namespace upres {

namespace grain {
class Table;
}

// A checked configuration. The automatic values of a method's own settings are left to its presets.
struct Plan {
    UpresConfig config; // its pointers are null
    UpresFormat input;
    UpresFormat output;
    std::string model_path;                    // empty for the embedded model
    std::shared_ptr<grain::Table> grain_table; // or null
    Log log;

    int past;   // frames in the window before the centre
    int future; // and after it

    int window_size() const { return past + 1 + future; }
};

// "fast", "split" and so on; null for a value that is none.
const char *preset_name(int preset);
const char *view_name(int view);

// The least of 1, 2, 3 and 4 that takes the input to the output's size both ways, or else 4.
int whole_factor(const Plan &plan);
// The same, with 1.5 among them for a method that has it.
Factor choose_factor(const Plan &plan, bool has_three_halves);

// What a method reads and writes, which may depend on its model.
struct Layout {
    Factor factor; // of the first component
    // The colour and range of its levels: the plan's input, or a converted_format() of that.
    UpresFormat format;
    // Where the samples that it reads lie, by component. The engine resamples a component that lies
    // elsewhere, and gives neutral chroma for a gray picture.
    std::vector<Grid> reads;
    // The same for those that it writes: the first component, or every colour component with U and V alike.
    // The engine takes them to the output's grids, and enlarges the others with Lanczos.
    std::vector<Grid> writes;
    bool sharpens = false; // it obeys UpresFrame.sharpness

    int components() const { return static_cast<int>(writes.size()); }
};

// Luma, or each of R, G and B, enlarged.
Layout enlarging(const UpresFormat &format, Factor factor);
// Every colour component, on its own grid.
Layout same_size(const UpresFormat &format);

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
    explicit Method(Layout layout) : layout_(std::move(layout)) {}
    Method(const Method &) = delete;
    Method &operator=(const Method &) = delete;
    virtual ~Method() = default;

    const Layout &layout() const { return layout_; }

    // Frame window.last has just arrived; the window holds it and the frames that are still kept.
    virtual void admit(const Window & /*window*/) {}

    // Writes every sample of the layout's components for window.centre.
    // `frame` has that frame's settings, and takes its statistics. Bypassed frames are admitted but not run.
    virtual void run(const Window &window, UpresFrame &frame, const Targets &targets) = 0;
    // In place of run(), for a frame that is only resized and converted.
    virtual void skip(const UpresFrame & /*frame*/) {}

    // The caller is about to wait for all queued work, so what was left on the back end can be fetched.
    virtual void settle() {}

private:
    Layout layout_;
};

} // namespace upres
