#include "cpu/uwtdenoise/uwtdenoise.h"

#include "core/uwtdenoise/denoiser.h"
#include "cpu/flow/stages.h"
#include "cpu/fusion/compensate.h"
#include "cpu/grain/survey.h"
#include "cpu/runtime/pixels.h"
#include "cpu/uwtdenoise/passes.h"
#include "cpu/wavelet/stages.h"

namespace upres::cpu {
namespace {

using namespace uwtdenoise;

UPRES_VECTORISED void survey_pass(const SurveyArgs &args, int component, int pass)
{
    Histograms &histograms = args.histograms[component];
    const Source &picture = args.volume.stacks[component].centre;
    const Domain domain = domain_of(pass);
    for (int index = 0; index < surveyed_blocks(picture.width, picture.height); index++) {
        Tally tally;
        if (!survey_block(tally, args, component, pass, index))
            continue;
        histograms.blocks[domain][tally.brightness][tally.texture]++;
        histograms.variance[domain][tally.brightness][tally.texture] += tally.variance;
        if (domain == in_time) {
            histograms.magnitude[tally.texture] += tally.magnitude;
            histograms.evenness[tally.texture] += tally.evenness;
        }
        for (int i = 0; i < block_area; i++)
            histograms.spectrum[domain][tally.texture][i] += tally.spectrum[i];
    }
}

template <typename Sample>
void shrink_band(const DecimatedArgs &args, int component, int band, int begin, int end)
{
    const Plane &to = args.to.pictures[component].bands[band];
    for (int y = begin; y < end; y++)
        for (int x = 0; x < to.width; x++)
            to.row<Sample>(y)[x] = Sample(removed_from_band<Sample>(args, component, band, x, y));
}

class DenoiserStages final : public Stages {
public:
    DenoiserStages(Device &device, const wavelet::Kind &kind, int width)
        : device_(device), sample_(kind.sample), merger_(device, sample_, width),
          shrinker_(device, kind, width), refiner_(device, sample_, width), lines_(device.workers(), 2, width)
    {
    }

    // A task has one domain of one component's histograms to itself.
    void survey(const SurveyArgs &args) override
    {
        device_.parallel_for(args.volume.count * domains, [&](int index, int) {
            for (int pass = 0; pass < survey_passes; pass++)
                if (domain_of(pass) == index % domains)
                    survey_pass(args, index / domains, pass);
        });
    }

    void estimate(const EstimateArgs &args) override
    {
        for (int component = 0; component < args.count; component++) {
            Estimator{}.run(args.noise[component], args.histograms[component], *args.responses,
                            args.requests[component]);
            args.histograms[component] = {};
        }
    }

    void merge(const MergeArgs &args) override
    {
        for (int component = 0; component < args.volume.count; component++)
            merger_.run(args, component);
    }

    void smooth(const PassArgs &args) override
    {
        for (int component = 0; component < args.count; component++)
            shrinker_.smooth(args, component);
    }

    void shrink(const PassArgs &args) override
    {
        for (int component = 0; component < args.count; component++)
            shrinker_.shrink(args, component);
    }

    void shrink_decimated(const DecimatedArgs &args) override
    {
        const auto shrink_rows = sample_ == UPRES_SAMPLE_FP16 ? shrink_band<Half> : shrink_band<float>;
        for (int component = 0; component < args.to.count; component++)
            for (int band = args.is_last ? 0 : 1; band <= wavelet::details; band++)
                device_.parallel_rows(
                    args.to.pictures[component].bands[band].height, 16,
                    [&](int begin, int end, int) { shrink_rows(args, component, band, begin, end); });
    }

    void refine(const PassArgs &args) override
    {
        for (int component = 0; component < args.count; component++)
            refiner_.run(args.components[component], args.noise[component]);
    }

    void scale(const ScaleArgs &args) override
    {
        each_pixel(device_, {args.columns, args.rows},
                   [&](int column, int row) { scale_cell(args, column, row); });
    }

    void unscale(const UnscaleArgs &args) override
    {
        each_pixel(device_, {args.input.width, args.input.height}, [&](int x, int y) {
            sample_ == UPRES_SAMPLE_FP16 ? unscale_at<Half>(args, x, y) : unscale_at<float>(args, x, y);
        });
    }

    void finish(const FinishArgs &args) override
    {
        for (int component = 0; component < args.count; component++) {
            const FinishArgs::Component &planes = args.components[component];
            device_.parallel_rows(planes.input.height, 16, [&](int begin, int end, int worker) {
                for (int y = begin; y < end; y++)
                    finish_row(planes, args.finish, y, worker);
            });
        }
    }

private:
    void finish_row(FinishArgs::Component planes, Finish finish, int y, int worker)
    {
        float *merged = lines_.row(worker, 0);
        float *removed = lines_.row(worker, 1);
        load_row(merged, planes.merged, y, sample_);
        load_row(removed, planes.removed, y, sample_);
        for (int x = 0; x < planes.input.width; x++)
            planes.output.store(x, y, finish.level(planes.input.at(x, y), merged[x], removed[x]));
    }

    Device &device_;
    UpresSample sample_;
    Merger merger_;
    WaveletShrinker shrinker_;
    Refiner refiner_;
    ScratchRows<float> lines_;
};

} // namespace

std::unique_ptr<Stages> make_denoiser_stages(Device &device, const wavelet::Kind &kind, int width)
{
    return std::make_unique<DenoiserStages>(device, kind, width);
}

std::unique_ptr<Method> make_uwtdenoise(Device &device, const Plan &plan)
{
    const Settings settings = settings_of(plan);
    const int width = plan.input.width;
    Parts parts{make_denoiser_stages(device, settings.kind, width), make_flow_stages(device), nullptr,
                nullptr};
    if (settings.kind.transform == UPRES_TRANSFORM_DWT)
        parts.lifting = make_wavelet_stages(device, settings.kind, width);
    if (settings.learned)
        parts.compensate = make_compensate(device);
    if (plan.grain_table)
        parts.grain = make_grain_survey(device);
    return make_denoiser(device, plan, settings, std::move(parts));
}

} // namespace upres::cpu
