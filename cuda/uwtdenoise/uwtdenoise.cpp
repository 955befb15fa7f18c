#include "cuda/uwtdenoise/uwtdenoise.h"

#include "core/uwtdenoise/denoiser.h"
#include "core/wavelet/bank.h"
#include "cuda/flow/blocks.h"
#include "cuda/flow/stages.h"
#include "cuda/fusion/compensate.h"
#include "cuda/grain/survey.h"
#include "cuda/uwtdenoise/blocks.h"
#include "cuda/wavelet/stages.h"

namespace upres::cuda {
namespace {

using namespace uwtdenoise;

Size size_of(const Plane &plane)
{
    return {plane.width, plane.height};
}

// Grids cover the first component; blocks that lie beyond a smaller one end at once.
class DenoiserStages final : public Stages {
public:
    DenoiserStages(Device &device, const wavelet::Kind &kind)
        : device_(device), taps_(wavelet::bank_of(kind.wavelet).low.taps),
          survey_(
              device.kernel(fatbin("uwtdenoise/denoise_noise"), "denoise_survey", {denoise_survey_threads})),
          estimate_(device.kernel(fatbin("uwtdenoise/denoise_noise"), "denoise_estimate",
                                  {denoise_estimate_threads}))
    {
        const std::string precision = kind.sample == UPRES_SAMPLE_FP16 ? "_fp16" : "_fp32";
        const Extent cells{flow_cell_columns, flow_cell_rows};
        const Extent points{denoise_point_columns, denoise_point_rows};
        merge_ = device.kernel(fatbin("uwtdenoise/denoise_time"), "denoise_merge" + precision, cells);
        refine_ = device.kernel(fatbin("uwtdenoise/denoise_space"), "denoise_refine" + precision,
                                {denoise_refine_columns, denoise_refine_rows});
        scale_ = device.kernel(fatbin("uwtdenoise/denoise_space"), "denoise_scale", points);
        unscale_ = device.kernel(fatbin("uwtdenoise/denoise_space"), "denoise_unscale" + precision, points);
        finish_ = device.kernel(fatbin("uwtdenoise/denoise_space"), "denoise_finish" + precision, points);
        if (kind.transform == UPRES_TRANSFORM_DWT) {
            shrink_ = device.kernel(fatbin("uwtdenoise/denoise_space"),
                                    "denoise_shrink_decimated" + precision, points);
        } else {
            const Extent warps{denoise_lanes, denoise_level_warps};
            smooth_ =
                device.kernel(fatbin("uwtdenoise/denoise_levels"), "denoise_smooth_" + kind.name(), warps);
            shrink_ =
                device.kernel(fatbin("uwtdenoise/denoise_levels"), "denoise_shrink_" + kind.name(), warps);
        }
    }

    void survey(const SurveyArgs &args) override
    {
        const Source &picture = args.volume.stacks[0].centre;
        const int blocks = divide_up(surveyed_blocks(picture.width, picture.height), denoise_survey_threads);
        if (blocks > 0)
            device_.launch(survey_, {blocks, survey_passes, args.volume.count}, args);
    }

    void estimate(const EstimateArgs &args) override { device_.launch(estimate_, {args.count}, args); }

    void merge(const MergeArgs &args) override
    {
        device_.launch(merge_, cell_grid(args.alignment, args.volume.count), args);
    }

    void smooth(const PassArgs &args) override
    {
        device_.launch(smooth_, level_grid(args, smoothed_side(taps_), smoothed_side(taps_)), args);
    }

    void shrink(const PassArgs &args) override
    {
        device_.launch(shrink_, level_grid(args, shrunk_lanes(taps_), denoise_strip), args);
    }

    void shrink_decimated(const DecimatedArgs &args) override
    {
        const Size size = size_of(args.to.pictures[0].bands[0]);
        device_.launch(shrink_, tiles(size, denoise_point_columns, denoise_point_rows, args.to.count), args);
    }

    void refine(const PassArgs &args) override
    {
        const Size size = size_of(args.components[0].picture);
        device_.launch(refine_, tiles(size, denoise_refine_width, denoise_refine_height, args.count), args);
    }

    void scale(const ScaleArgs &args) override
    {
        device_.launch(scale_, tiles({args.columns, args.rows}, denoise_point_columns, denoise_point_rows),
                       args);
    }

    void unscale(const UnscaleArgs &args) override
    {
        device_.launch(unscale_, tiles(size_of(args.picture), denoise_point_columns, denoise_point_rows),
                       args);
    }

    void finish(const FinishArgs &args) override
    {
        const Size size = size_of(args.components[0].merged);
        device_.launch(
            finish_, tiles(size, denoise_point_columns * denoise_finish_run, denoise_point_rows, args.count),
            args);
    }

private:
    static Extent level_grid(const PassArgs &args, int lanes, int rows)
    {
        const Plane &picture = args.components[0].picture;
        const int strips = wavelet::strip_count(picture.height, args.level, rows);
        return {wavelet::strip_count(picture.width, args.level, lanes),
                divide_up(strips, denoise_level_warps), args.count};
    }

    Device &device_;
    int taps_;
    Kernel survey_, estimate_, merge_, smooth_, shrink_, refine_, scale_, unscale_, finish_;
};

} // namespace

std::unique_ptr<Method> make_uwtdenoise(Device &device, const Plan &plan)
{
    const Settings settings = settings_of(plan);
    Parts parts{std::make_unique<DenoiserStages>(device, settings.kind), make_flow_stages(device), nullptr,
                nullptr};
    if (settings.kind.transform == UPRES_TRANSFORM_DWT)
        parts.lifting = make_wavelet_stages(device, settings.kind);
    if (settings.learned)
        parts.compensate = make_compensate(device);
    if (plan.grain_table)
        parts.grain = make_grain_survey(device);
    return make_denoiser(device, plan, settings, std::move(parts));
}

} // namespace upres::cuda
