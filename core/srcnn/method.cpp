#include "core/srcnn/method.h"

namespace upres::srcnn {
namespace {

// Where a yuv420 model has the chroma that goes with a grid of luma.
Grid chroma_grid(const Grid &luma)
{
    return luma.subsampled(1, 1, UPRES_SITING_LEFT);
}

// Chroma that is finer than 4:2:0 would lose by a trip through it. It only guides the network's luma.
bool reconstructs_chroma(const Plan &plan)
{
    const UpresFormat &input = plan.input;
    return input.family == UPRES_FAMILY_YUV && input.chroma_shift_x && input.chroma_shift_y &&
           plan.output.family != UPRES_FAMILY_GRAY;
}

Layout planes_for(const Plan &plan, const Model &model)
{
    if (model.colour == Colour::luma)
        return enlarging(plan.input, model.scale);
    if (model.colour == Colour::rgb)
        return enlarging(converted_format(plan.input, UPRES_FAMILY_RGB), model.scale);
    return yuv420_layout(plan, model.scale);
}

Layout layout_for(const Plan &plan, const Model &model)
{
    Layout layout = planes_for(plan, model);
    layout.sharpens = model.gauge.has_value();
    return layout;
}

// Limited-range YUV is not stretched to 0 to 1, so that a network keeps what lies below black and above
// white.
net::Scaling scaling_for(const UpresFormat &format, Samples samples)
{
    if (samples == Samples::centred)
        return net::centred;
    const bool spans_unit = format.full_range || format.family == UPRES_FAMILY_RGB;
    const Range range = spans_unit ? range_of(format, 0) : Range{0, 255 * levels_per_code};
    return {static_cast<float>(1 / range.span), static_cast<float>(-range.zero / range.span)};
}

class SrCnn final : public Method {
public:
    SrCnn(Backend &backend, const Plan &plan, Model model) : Method(layout_for(plan, model))
    {
        net::Graph &graph = model.graph;
        if (graph.output_planes > layout().components()) {
            graph.outputs.resize(1); // luma
            complete(graph);
        }
        planes_ = graph.output_planes;
        net_ = backend.make_net(graph, layout().reads[0].size(), scaling_for(layout().format, model.samples));
        if (model.gauge)
            gauge_ = backend.make_gauge(*model.gauge);
    }

    void run(const Window &window, UpresFrame &frame, const Targets &targets) override
    {
        const Sources &sources = window[window.centre];
        // A luma model takes R, G and B in turn.
        for (int first = 0; first < layout().components(); first += planes_) {
            const float *biases = gauge_ ? gauge_->run(sources[first], frame.sharpness) : nullptr;
            net_->run(&sources[first], &targets[first], biases);
        }
    }

private:
    int planes_; // that one run of the network writes
    std::unique_ptr<net::Net> net_;
    std::unique_ptr<gauge::Gauge> gauge_;
};

} // namespace

Layout yuv420_layout(const Plan &plan, Factor scale)
{
    Layout layout = enlarging(converted_format(plan.input, UPRES_FAMILY_YUV), scale);
    const Grid luma = layout.reads[0];
    layout.reads.resize(3, chroma_grid(luma));
    if (reconstructs_chroma(plan))
        layout.writes.resize(3, chroma_grid(luma.enlarged(scale.times(1))));
    return layout;
}

std::unique_ptr<Method> make_method_with(Backend &backend, const Plan &plan, Model model)
{
    return std::make_unique<SrCnn>(backend, plan, std::move(model));
}

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan)
{
    Model model = load_model(plan, model_family(plan), read_model);
    if (model.only_enlarges && whole_factor(plan) == 1)
        return nullptr;
    return make_method_with(backend, plan, std::move(model));
}

} // namespace upres::srcnn
