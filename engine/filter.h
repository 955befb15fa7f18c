// One running filter: a back end, and the window, method and renderer on it.
#pragma once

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

        std::unique_ptr<Method> method;
        FrameWindow window;
        Renderer renderer;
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
