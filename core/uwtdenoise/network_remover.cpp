// Removes noise with a fusion network. It takes Y, U and V of 4:2:0 together, and other components one by
// one.
#include "core/fusion/network.h"
#include "core/picture.h"
#include "core/uwtdenoise/remover.h"

namespace upres::uwtdenoise {
namespace {

using fusion::half_size;

// Planes of one size, in memory of their own. Each is laid out as a LevelView, with an even number of rows.
class OwnedPlaneSet {
public:
    OwnedPlaneSet(Backend &backend, Size size, int count) : size_(size), count_(count)
    {
        const size_t row_bytes = LevelView::bytes({size.width, 1});
        const int rows = align_up(size.height, 2);
        memory_ = Buffer(backend, row_bytes * rows * count);
        set_ = {memory_.data<uint16_t>(), static_cast<int>(row_bytes / sizeof(uint16_t)), rows};
    }

    const PlaneSet &set() const { return set_; }
    int count() const { return count_; }
    Source source(int plane) const { return view(plane).source(); }
    Target target(int plane) const { return view(plane).target(); }

private:
    LevelView view(int plane) const { return {reinterpret_cast<uint8_t *>(set_.at(plane, 0, 0)), size_}; }

    Size size_;
    int count_;
    Buffer memory_;
    PlaneSet set_;
};

// The network for components of one size, and the planes on either side of it.
struct Runner {
    Runner(const Surroundings &around, const fusion::Compensate &compensate, const fusion::Model &model,
           Size picture, bool chroma)
        : size(picture), full(around.backend, size, 1),
          half(around.backend, half_size(size), model.kind.centre_planes() - 1),
          found_full(around.backend, size, 1), found_half(around.backend, half_size(size), chroma ? 2 : 0),
          network(around.backend, compensate, model, around.aligner, around.plan, size, chroma)
    {
    }

    Size size;
    OwnedPlaneSet full, half, found_full, found_half;
    fusion::Network network;
};

class NetworkRemover final : public Remover {
public:
    NetworkRemover(const Surroundings &around, const fusion::Compensate &compensate,
                   const fusion::Model &model)
        : stages_(around.stages), noise_(around.noise), gains_(around.backend, max_colours * sizeof(float))
    {
        const UpresFormat &format = around.plan.input;
        const bool is_420 = is_chroma(format, 1) && format.chroma_shift_x == 1 && format.chroma_shift_y == 1;
        together_ = is_420 ? 3 : 1;
        std::vector<Size> sizes(colour_components(format));
        for (int component = 0; component < colour_components(format); component++)
            sizes[component] = grid_of(format, component).size();
        for (size_t first = 0; first < sizes.size(); first += together_)
            if (runners_.empty() || !(runners_.back().size == sizes[first]))
                runners_.emplace_back(around, compensate, model, sizes[first], is_420);
        pictures_ = wavelet::OwnedPlanes(around.backend, sizes, around.settings.kind.sample_bytes());
        removed_ = wavelet::OwnedPlanes(around.backend, sizes, around.settings.kind.sample_bytes());
    }

    Denoised run(const Volume &volume) override
    {
        for (int first = 0; first < volume.count; first += together_)
            run(volume, first, first == 0 ? runners_.front() : runners_.back());
        return {pictures_.planes(), removed_.planes()};
    }

private:
    void run(const Volume &volume, int first, Runner &runner)
    {
        const Size cells = half_size(runner.size);
        ScaleArgs scale{volume.stacks[first], {},           noise_ + first,    gains_.data<float>(),
                        cells.width,          cells.height, runner.full.set(), runner.half.set()};
        Target outputs[max_colours] = {runner.found_full.target(0)};
        Source found[max_colours] = {runner.found_full.source(0)};
        for (int chroma = 0; chroma < together_ - 1; chroma++) {
            scale.chroma[chroma] = volume.stacks[1 + chroma].centre;
            outputs[1 + chroma] = runner.found_half.target(chroma);
            found[1 + chroma] = runner.found_half.source(chroma);
        }
        stages_.scale(scale);

        Source centre[fusion::denoising.centre_planes()] = {runner.full.source(0)};
        for (int plane = 0; plane < runner.half.count(); plane++)
            centre[1 + plane] = runner.half.source(plane);
        runner.network.run({volume, first, together_, centre, gains_.data<float>(), nullptr}, outputs);

        for (int component = first; component < first + together_; component++)
            stages_.unscale({volume.stacks[component].centre, found[component - first], noise_ + component,
                             pictures_[component], removed_[component]});
    }

    Stages &stages_;
    const Noise *noise_;
    Buffer gains_;
    int together_;                // components in one run
    std::vector<Runner> runners_; // for the first component, and for the others if their size differs
    wavelet::OwnedPlanes pictures_, removed_;
};

} // namespace

std::unique_ptr<Remover> make_network_remover(const Surroundings &around,
                                              const fusion::Compensate &compensate)
{
    const auto read = [](const ModelFile &file) { return fusion::read_model(file, fusion::denoising); };
    Plan unscaled = around.plan; // the engine resamples the result to any other size
    unscaled.output = unscaled.input;
    return std::make_unique<NetworkRemover>(around, compensate,
                                            load_model(unscaled, "uwtdenoise-video", read));
}

} // namespace upres::uwtdenoise
