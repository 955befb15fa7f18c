#include "cuda/wavelet/stages.h"

#include "cuda/wavelet/blocks.h"

namespace upres::cuda {
namespace {

class WaveletStages final : public wavelet::Stages {
public:
    WaveletStages(Device &device, const wavelet::Kind &kind)
        : device_(device), decimated_(kind.transform == UPRES_TRANSFORM_DWT),
          analyse_(find("analyse_" + kind.name())), synthesise_(find("synthesise_" + kind.name()))
    {
    }

    void analyse(const wavelet::LevelArgs &args) override { device_.launch(analyse_, grid(args), args); }
    void synthesise(const wavelet::LevelArgs &args) override
    {
        device_.launch(synthesise_, grid(args), args);
    }

private:
    Kernel find(const std::string &name)
    {
        return decimated_ ? device_.kernel(fatbin("wavelet/lifting"), name, {lifting_columns, lifting_strips})
                          : device_.kernel(fatbin("wavelet/undecimated"), name, {uwt_threads});
    }

    Extent grid(const wavelet::LevelArgs &args) const
    {
        const wavelet::Plane &fine = args.pictures[0].fine;
        if (decimated_)
            return tiles({fine.width, fine.height}, lifting_tile_width, lifting_tile_height, args.count);
        return {divide_up(fine.width, uwt_threads), wavelet::strip_count(fine.height, args.level, uwt_strip),
                args.count};
    }

    Device &device_;
    bool decimated_;
    Kernel analyse_, synthesise_;
};

} // namespace

std::unique_ptr<wavelet::Stages> make_wavelet_stages(Device &device, const wavelet::Kind &kind)
{
    return std::make_unique<WaveletStages>(device, kind);
}

} // namespace upres::cuda
