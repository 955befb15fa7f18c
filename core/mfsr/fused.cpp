// mfsr with a fusion network. In preset=slow, the solver then adds what aliasing still holds.
#include <optional>

#include "core/mfsr/method.h"
#include "core/mfsr/reconstruction.h"
#include "core/picture.h"
#include "core/srcnn/method.h"

namespace upres::mfsr {
namespace {

// Of the solver's detail. The network and the solver err differently, so a blend beats either. In encoded
// video the solver would mostly put back the artefacts that the network has removed.
constexpr float clean_share = 0.65f, encoded_share = 0.15f;

Layout layout_for(const Plan &plan, const fusion::Model &model)
{
    Layout layout = srcnn::yuv420_layout(plan, model.scale);
    layout.sharpens = model.gauge.has_value();
    return layout;
}

// The windows that such a layout reads.
UpresFormat as_yuv420(UpresFormat format)
{
    format.family = UPRES_FAMILY_YUV;
    format.chroma_shift_x = format.chroma_shift_y = 1;
    return format;
}

class Fused final : public Method {
public:
    Fused(Backend &backend, const Plan &plan, const fusion::Model &model, const Parts &parts)
        : Method(layout_for(plan, model)), size_(layout().reads[0].size()),
          aligner_(backend, parts.flow(), fusion_flow(plan.config.preset), as_yuv420(plan.input), plan.past,
                   plan.future),
          noise_(backend, assumed_noise), gains_(backend.upload(std::vector<float>(flow::max_colours, 1))),
          network_(backend, parts.compensate(), model, aligner_, plan, size_, layout().components() > 1)
    {
        if (model.gauge)
            gauge_ = backend.make_gauge(*model.gauge);
        const int factor = model.scale.up;
        const bool can_solve = model.scale.down == 1 && factor > 1;
        if (solver_option(plan.config) && !can_solve)
            fail(UPRES_ERROR_ARGUMENT, "iterations, lambda and blur are the solver's, which follows only a "
                                       "model for x2, x3 or x4; leave them out");
        if (plan.config.preset == UPRES_PRESET_SLOW && can_solve && plan.window_size() > 1) {
            start_ = LevelPlane(backend, layout().writes[0].size());
            solver_.emplace(backend, parts.solver(size_, factor), size_, factor, plan.window_size(),
                            settings_of(plan, factor), nullptr, network_.scratch());
        }
    }

    void admit(const Window &window) override { aligner_.admit(window); }

    void run(const Window &window, UpresFrame &frame, const Targets &targets) override
    {
        const flow::Volume volume = aligner_.volume_of(window);
        aligner_.align(volume, noise_.guide());

        const Sources &centre = window[window.centre];
        const bool solves = solver_ && window.first != window.last;
        const Target outputs[] = {solves ? start_.target() : targets[0], targets[1], targets[2]};
        const auto fuse = [&](float sharpness) {
            const float *biases = gauge_ ? gauge_->run(centre[0], sharpness) : nullptr;
            network_.run({volume, 0, volume.count, centre.data(), gains_.data<float>(), biases}, outputs);
        };
        if (!solves)
            return fuse(frame.sharpness);

        // The solver would take sharpening for an error, and undo it. So it finds what the faithful picture
        // lacks, and that is added to the sharp one.
        fuse(0);
        solver_->solve(Frames::of(window, 0, volume.paths[0], volume.paths[1]), start_.source());
        if (frame.sharpness > 0)
            fuse(frame.sharpness);
        solver_->finish(targets[0],
                        {clean_share, encoded_share, gauge_ ? gauge_->latest_readings() : nullptr});
    }

private:
    Size size_;
    flow::Aligner aligner_;
    flow::WhiteNoise noise_;
    Buffer gains_;
    fusion::Network network_;
    std::unique_ptr<gauge::Gauge> gauge_;
    LevelPlane start_; // the network's luma, if the solver follows
    std::optional<Reconstruction> solver_;
};

} // namespace

std::unique_ptr<Method> make_fused(Backend &backend, const Plan &plan, const Parts &parts)
{
    const auto read = [](const ModelFile &file) { return fusion::read_model(file, fusion::upscaling); };
    return std::make_unique<Fused>(backend, plan, load_model(plan, "mfsr-video", read), parts);
}

} // namespace upres::mfsr
