#include "engine/filter.h"

#include <algorithm>

#include "engine/methods.h"
#include "engine/plan.h"

namespace upres {

Filter::Stages::Stages(Backend &backend, const Plan &plan, UpresBackend kind)
    : method(make_method(backend, kind, plan)),
      window(backend, plan, kind == UPRES_BACKEND_CUDA && plan.input.memory == UPRES_MEMORY_HOST),
      renderer(backend, plan, method.get())
{
    if (method) {
        intake.emplace(backend, plan, method->layout());
        if (needs_colour_matrix(plan.input, method->layout().format))
            plain_renderer.emplace(backend, plan, nullptr);
    }
    if (kind == UPRES_BACKEND_CUDA && plan.output.memory == UPRES_MEMORY_HOST)
        download.emplace(backend, plan.output);
}

void Filter::Stages::render(UpresFrame &frame, const Planes &output)
{
    const Window frames = window.next();
    if (renderer.runs_method(frame))
        return renderer.render(intake->for_method(frames), intake->in_layout_colour(frames), frame, output);
    (plain_renderer ? *plain_renderer : renderer).render(frames, frames[frames.centre], frame, output);
    if (method)
        method->skip(frame);
}

Filter::Filter(const UpresDevice &device, Plan plan) : plan_(std::move(plan)), backend_(make_backend(device))
{
    const Entered entered(*backend_);
    auto stages = std::make_unique<Stages>(*backend_, plan_, device.backend);
    const double mebibytes = static_cast<double>(backend_->allocated_bytes()) / (1 << 20);
    const char *memory = device.backend == UPRES_BACKEND_CUDA ? "GPU" : "working";
    log()(UPRES_LOG_INFO, text("%s, in %.1f MiB of %s memory", describe(plan_, stages->method.get()).c_str(),
                               mebibytes, memory)
                              .c_str());
    if (method_info(plan_.config.kind).has(UPRES_TRAIT_TEMPORAL))
        log()(UPRES_LOG_INFO,
              text("chunk overlap: %d frames before, %d after", plan_.past, plan_.future).c_str());
    stages_ = std::move(stages);
}

Filter::~Filter()
{
    try {
        const Entered entered(*backend_);
        stages_.reset();
    } catch (const std::exception &) {
        stages_.reset(); // the context is lost; give back what the driver will still take
    }
}

UpresInfo Filter::info() const
{
    const Method *method = stages_->method.get();
    const Factor factor = method ? method->layout().factor : 1;
    return {sizeof(UpresInfo),
            factor.times(1),
            plan_.past,
            plan_.future,
            backend_->allocated_bytes(),
            static_cast<float>(factor.value()),
            has_sharpness(plan_, method)};
}

template <typename Work>
void Filter::on_backend(const Work &work)
{
    if (failed_)
        fail(UPRES_ERROR_DEVICE, "the filter has already failed, and can only be destroyed");
    failed_ = true;
    const Entered entered(*backend_);
    work();
    failed_ = false;
}

UpresStatus Filter::push(const UpresFrame &frame)
{
    if (stages_->window.flushed())
        fail(UPRES_ERROR_ARGUMENT, "a frame was pushed after the flush; make a new filter for a new stream");
    if (ready())
        return UPRES_AGAIN;
    const Planes planes = checked_planes(frame, plan_.input, "input");
    validate_settings(frame, plan_, stages_->method.get());
    on_backend([&] {
        const Window window = stages_->window.push(frame, planes);
        if (stages_->method) {
            stages_->intake->admit(window);
            stages_->method->admit(stages_->intake->for_method(window));
        }
    });
    return UPRES_OK;
}

UpresStatus Filter::pull(UpresFrame &frame)
{
    FrameWindow &window = stages_->window;
    if (!ready())
        return window.flushed() ? UPRES_END : UPRES_AGAIN;
    const Planes planes = checked_planes(frame, plan_.output, "output");

    UpresFrame result = window.next_frame();
    std::copy_n(frame.data, max_planes, result.data);
    std::copy_n(frame.pitch, max_planes, result.pitch);
    std::fill(std::begin(result.noise), std::end(result.noise), 0.0F);
    on_backend([&] {
        const std::optional<Picture> &download = stages_->download;
        stages_->render(result, download ? download->planes() : planes);
        if (download) {
            copy_picture(*backend_, plan_.output, planes, true, download->planes(), false);
            backend_->wait();
        }
    });
    window.advance();
    frame = result;
    return UPRES_OK;
}

void Filter::wait()
{
    on_backend([&] {
        if (stages_->method)
            stages_->method->settle();
        backend_->wait();
    });
}

} // namespace upres
