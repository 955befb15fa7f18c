// One running filter: a back end, and the window, method and renderer on it.
#pragma once

#include "engine/intake.h"
#include "engine/renderer.h"
#include "engine/window.h"

namespace upres {

class Filter {
public:
    Filter(const UpresDevice &device, Plan plan);
    Filter(const Filter &) = delete;
    Filter &operator=(const Filter &) = delete;
    ~Filter();

    const Log &log() const { return plan_.log; }
    UpresInfo info() const;
    bool ready() const { return stages_->window.ready(); }

    UpresStatus push(const UpresFrame &frame);
    UpresStatus pull(UpresFrame &frame);
    void flush() { stages_->window.flush(); }
    void wait();

private:
    // Everything that holds memory on the back end, which must be entered to make or free it.
    struct Stages {
        Stages(Backend &backend, const Plan &plan, UpresBackend kind);
        void render(UpresFrame &frame, const Planes &output);

        std::unique_ptr<Method> method; // null for a plain resize
        FrameWindow window;
        std::optional<Intake> intake; // with a method
        Renderer renderer;
        // For a method that works in another colour, so that the frames which skip it are not converted and
        // back.
        std::optional<Renderer> plain_renderer;
        std::optional<Picture> download; // where the GPU writes a picture that is wanted in host memory
    };

    // Runs work on the back end. After a failure there the window can no longer be trusted, so all later
    // work fails too.
    template <typename Work>
    void on_backend(const Work &work);

    Plan plan_;
    std::unique_ptr<Backend> backend_;
    std::unique_ptr<Stages> stages_;
    bool failed_ = false;
};

} // namespace upres
