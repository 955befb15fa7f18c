#include "core/uwtdenoise/denoiser.h"

#include <optional>

#include "core/flow/motion.h"
#include "core/uwtdenoise/tables.h"
#include "core/wavelet/transform.h"

namespace upres::uwtdenoise {
namespace {

using wavelet::OwnedPlanes;

template <typename Table>
Buffer upload_table(Backend &backend, const Table &table)
{
    return backend.upload(&table, sizeof(table));
}

class Denoiser final : public Method {
public:
    Denoiser(Backend &backend, const Plan &plan, const Settings &settings, Parts parts)
        : Method(same_size(plan.input)), backend_(backend), plan_(plan), settings_(settings),
          count_(layout().components()), stages_(std::move(parts.stages)),
          motion_(backend, std::move(parts.flow), settings.flow, {plan.input.width, plan.input.height},
                  plan.past, plan.future),
          interpolator_(upload_table(backend, make_interpolator())),
          responses_(upload_table(backend, make_responses(settings.kind))),
          histograms_(backend.upload(std::vector<Histograms>(count_))),
          noise_(backend, count_ * sizeof(Noise))
    {
        std::vector<Size> sizes, cells;
        for (int component = 0; component < count_; component++) {
            const Size size = grid_of(plan.input, component).size();
            sizes.push_back(size);
            cells.push_back({divide_up(size.width, cell_side), divide_up(size.height, cell_side)});
        }
        variances_ = OwnedPlanes(backend, cells, sizeof(float));
        alignment_ = {{}, cells[0].width, cells[0].height};
        for (int side = 0; side < sides; side++) {
            for (int step = 0; step < (side ? plan.future : plan.past); step++) {
                vectors_.emplace_back(backend,
                                      sizeof(flow::PackedVector) * alignment_.columns * alignment_.rows);
                alignment_.vectors[side][step] = vectors_.back().data<flow::PackedVector>();
            }
        }
        const wavelet::Kind &kind = settings.kind;
        if (kind.transform == UPRES_TRANSFORM_DWT)
            lifting_.emplace(backend, std::move(parts.lifting), kind, sizes);
        for (int level = 0; level < (lifting_ ? 1 : kind.levels); level++)
            pictures_.emplace_back(backend, sizes, kind.sample_bytes());
        for (OwnedPlanes &planes : removed_)
            planes = OwnedPlanes(backend, sizes, kind.sample_bytes());
    }

    void admit(const Window &window) override
    {
        motion_.admit(window.last, window[window.last][flow::guide_component(plan_.input)]);
    }

    void run(const Window &window, UpresFrame &frame, const Targets &targets) override
    {
        const Volume volume = volume_of(window);
        estimate_noise(volume, frame);
        align(volume);
        merge(volume);
        if (lifting_)
            shrink_decimated();
        else
            shrink_undecimated();
        if (settings_.second_phase)
            stages_->refine(pass(0, removed_[0].planes(), removed_[1]));
        finish(volume, removed_[settings_.second_phase ? 1 : 0], frame.strength, targets);

        if (plan_.config.stats) {
            Noise noise[max_colours];
            backend_.download(noise, noise_.data(), count_ * sizeof(Noise));
            for (int component = 0; component < max_colours; component++)
                frame.noise[component] = component < count_ ? noise[component].measured_sigma : 0;
        }
    }

private:
    Volume volume_of(const Window &window) const
    {
        Volume volume{{},
                      count_,
                      {motion_.path(window.centre, window.first), motion_.path(window.centre, window.last)}};
        for (int component = 0; component < count_; component++) {
            Stack &stack = volume.stacks[component];
            const bool chroma = is_chroma(plan_.input, component);
            stack.centre = window[window.centre][component];
            stack.lit_by = window[window.centre][chroma ? 0 : component];
            stack.shift_x = chroma ? plan_.input.chroma_shift_x : 0;
            stack.shift_y = chroma ? plan_.input.chroma_shift_y : 0;
            for (int side = 0; side < sides; side++)
                for (int step = 0; step < volume.paths[side].length; step++)
                    stack.neighbours[side][step] =
                        window[window.centre + (side ? 1 + step : -1 - step)][component];
        }
        return volume;
    }

    void estimate_noise(const Volume &volume, const UpresFrame &frame)
    {
        EstimateArgs args{
            histograms_.data<Histograms>(), responses_.data<Responses>(), {}, count_, noise_.data<Noise>()};
        // Up to 1, strength is the share of the noise that is taken away. Beyond, it raises the noise level.
        const float boost = greater(frame.strength, 1.0f);
        bool needs_survey = plan_.config.stats != 0;
        for (int component = 0; component < count_; component++) {
            const Source &picture = volume.stacks[component].centre;
            const float sigma = is_chroma(plan_.input, component) ? frame.chroma_sigma : frame.sigma;
            args.requests[component] = {surveyed_blocks(picture.width, picture.height), sigma, boost * boost};
            needs_survey |= sigma == UPRES_AUTO;
        }
        if (needs_survey)
            stages_->survey({volume, interpolator_.data<Interpolator>(), args.histograms});
        stages_->estimate(args);
    }

    void align(const Volume &volume)
    {
        const int guide = flow::guide_component(plan_.input);
        AlignArgs args{volume.stacks[guide],
                       {volume.paths[0], volume.paths[1]},
                       noise_.data<Noise>() + guide,
                       interpolator_.data<Interpolator>(),
                       alignment_,
                       0};
        for (; args.step < greater(volume.paths[0].length, volume.paths[1].length); args.step++)
            stages_->align(args);
    }

    void merge(const Volume &volume)
    {
        MergeArgs args{volume, alignment_, noise_.data<Noise>(), interpolator_.data<Interpolator>(), {}, {}};
        for (int component = 0; component < count_; component++) {
            args.merged[component] = pictures_[0][component];
            args.variances[component] = {variances_[component]};
        }
        stages_->merge(args);
    }

    PassArgs pass(int level, const wavelet::Batch &removed, const OwnedPlanes &result) const
    {
        PassArgs args{{}, count_, noise_.data<Noise>(), level};
        for (int component = 0; component < count_; component++)
            args.components[component] = {
                pictures_[level][component], removed[component], result[component], {variances_[component]}};
        return args;
    }

    // Only low bands are stored on the way down. On the way up each level makes its details again, on chip.
    void shrink_undecimated()
    {
        const int last = settings_.kind.levels - 1;
        for (int level = 0; level < last; level++)
            stages_->smooth(pass(level, {}, pictures_[level + 1]));
        for (int level = last; level >= 0; level--)
            stages_->shrink(pass(level, level == last ? wavelet::Batch{} : removed_[(level + 1) % 2].planes(),
                                 removed_[level % 2]));
    }

    void shrink_decimated()
    {
        const wavelet::Batch &bands = removed_[0].planes();
        const wavelet::Batch &noise_bands = removed_[1].planes();
        lifting_->forward(pictures_[0].planes(), bands);
        for (int level = 0; level < settings_.kind.levels; level++) {
            DecimatedArgs args{lifting_->level_args(level, bands, bands),
                               lifting_->level_args(level, noise_bands, noise_bands),
                               level == settings_.kind.levels - 1,
                               {},
                               noise_.data<Noise>()};
            for (int component = 0; component < count_; component++)
                args.variances[component] = {variances_[component]};
            stages_->shrink_decimated(args);
        }
        lifting_->inverse(noise_bands, removed_[0].planes());
    }

    void finish(const Volume &volume, const OwnedPlanes &removed, float strength, const Targets &targets)
    {
        FinishArgs args{{}, count_, {lesser(strength, 1.0f), plan_.config.view == UPRES_VIEW_NOISE}};
        for (int component = 0; component < count_; component++)
            args.components[component] = {volume.stacks[component].centre, pictures_[0][component],
                                          removed[component], targets[component]};
        stages_->finish(args);
    }

    Backend &backend_;
    Plan plan_;
    Settings settings_;
    int count_; // colour components
    std::unique_ptr<Stages> stages_;
    flow::Motion motion_;
    std::optional<wavelet::Transform> lifting_;

    Buffer interpolator_, responses_, histograms_, noise_;
    std::vector<Buffer> vectors_;
    Alignment alignment_{}; // points into them
    OwnedPlanes variances_;
    std::vector<OwnedPlanes> pictures_;  // the merged one, then its undecimated low bands
    std::array<OwnedPlanes, 2> removed_; // passes alternate between them; the first phase ends in [0]
};

} // namespace

std::unique_ptr<Method> make_denoiser(Backend &backend, const Plan &plan, const Settings &settings,
                                      Parts parts)
{
    return std::make_unique<Denoiser>(backend, plan, settings, std::move(parts));
}

} // namespace upres::uwtdenoise
