// Removes noise by a temporal merge and two phases of shrinkage: the order of those stages, and their planes.
#include <optional>

#include "core/uwtdenoise/remover.h"

namespace upres::uwtdenoise {
namespace {

using wavelet::OwnedPlanes;

class WaveletRemover final : public Remover {
public:
    WaveletRemover(const Surroundings &around, std::unique_ptr<wavelet::Stages> lifting)
        : settings_(around.settings), count_(colour_components(around.plan.input)), stages_(around.stages),
          aligner_(around.aligner), noise_(around.noise)
    {
        Backend &backend = around.backend;
        std::vector<Size> sizes, cells;
        for (int component = 0; component < count_; component++) {
            const Size size = grid_of(around.plan.input, component).size();
            sizes.push_back(size);
            cells.push_back({divide_up(size.width, cell_side), divide_up(size.height, cell_side)});
        }
        variances_ = OwnedPlanes(backend, cells, sizeof(float));
        const wavelet::Kind &kind = settings_.kind;
        if (kind.transform == UPRES_TRANSFORM_DWT)
            lifting_.emplace(backend, std::move(lifting), kind, sizes);
        for (int level = 0; level < (lifting_ ? 1 : kind.levels); level++)
            pictures_.emplace_back(backend, sizes, kind.sample_bytes());
        for (OwnedPlanes &planes : removed_)
            planes = OwnedPlanes(backend, sizes, kind.sample_bytes());
    }

    Denoised run(const Volume &volume) override
    {
        merge(volume);
        if (lifting_)
            shrink_decimated();
        else
            shrink_undecimated();
        if (settings_.second_phase)
            stages_.refine(pass(0, removed_[0].planes(), removed_[1]));
        return {pictures_[0].planes(), removed_[settings_.second_phase ? 1 : 0].planes()};
    }

private:
    void merge(const Volume &volume)
    {
        MergeArgs args{volume, aligner_.alignment(), noise_, aligner_.interpolator(), {}, {}};
        for (int component = 0; component < count_; component++) {
            args.merged[component] = pictures_[0][component];
            args.variances[component] = {variances_[component]};
        }
        stages_.merge(args);
    }

    PassArgs pass(int level, const wavelet::Batch &removed, const OwnedPlanes &result) const
    {
        PassArgs args{{}, count_, noise_, level};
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
            stages_.smooth(pass(level, {}, pictures_[level + 1]));
        for (int level = last; level >= 0; level--)
            stages_.shrink(pass(level, level == last ? wavelet::Batch{} : removed_[(level + 1) % 2].planes(),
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
                               noise_};
            for (int component = 0; component < count_; component++)
                args.variances[component] = {variances_[component]};
            stages_.shrink_decimated(args);
        }
        lifting_->inverse(noise_bands, removed_[0].planes());
    }

    const Settings &settings_;
    int count_; // colour components
    Stages &stages_;
    const flow::Aligner &aligner_;
    const Noise *noise_;
    std::optional<wavelet::Transform> lifting_;

    OwnedPlanes variances_;
    std::vector<OwnedPlanes> pictures_;  // the merged one, then its undecimated low bands
    std::array<OwnedPlanes, 2> removed_; // passes alternate between them; the first phase ends in [0]
};

} // namespace

std::unique_ptr<Remover> make_wavelet_remover(const Surroundings &around,
                                              std::unique_ptr<wavelet::Stages> lifting)
{
    return std::make_unique<WaveletRemover>(around, std::move(lifting));
}

} // namespace upres::uwtdenoise
