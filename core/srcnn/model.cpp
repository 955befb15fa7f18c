#include "core/srcnn/model.h"

#include "core/model/embedded.h"
#include "core/net/read.h"

namespace upres::srcnn {
namespace {

// Of each plane, its size over the picture's, as in "2, 1, 1". Equal ratios give equal text.
class Sizes {
public:
    void add(double ratio, int planes)
    {
        for (int plane = 0; plane < planes; plane++)
            list_ += text("%s%g", list_.empty() ? "" : ", ", ratio);
    }
    void add(const net::Graph &graph, const net::Node &node)
    {
        add(double(node.density) / graph.cell, node.channels);
    }
    const std::string &list() const { return list_; }

private:
    std::string list_;
};

Sizes sizes_of(Colour colour, Factor scale, Factor chroma_scale)
{
    Sizes sizes;
    sizes.add(scale.value(), colour == Colour::rgb ? 3 : 1);
    sizes.add(chroma_scale.value() / 2, colour == Colour::yuv420 ? 2 : 0);
    return sizes;
}

void check_planes(const Model &model, const ModelFile &file)
{
    const auto require = [&](const char *side, const Sizes &found, const Sizes &wanted) {
        if (found.list() != wanted.list())
            fail(UPRES_ERROR_MODEL,
                 "its %s planes have %.60s times the picture's size, but those of %s at x%s must have %s",
                 side, found.list().c_str(), file.field("colour").c_str(), model.scale.name().c_str(),
                 wanted.list().c_str());
    };
    const net::Graph &graph = model.graph;
    Sizes inputs, outputs;
    for (const net::Node &node : graph.nodes)
        if (node.op == net::Op::input)
            inputs.add(graph, node);
    for (const int output : graph.outputs)
        outputs.add(graph, graph.nodes[output]);
    require("input", inputs, sizes_of(model.colour, 1, 1));
    require("output", outputs, sizes_of(model.colour, model.scale, model.chroma_scale()));
}

} // namespace

Model read_model(const ModelFile &file)
{
    file.require_kind("srcnn");
    Model model;
    model.graph = net::read_graph(file);
    if (file.version() == 1) {
        model.scale = file.integer("scale", 2, 4);
        model.only_enlarges = true;
        return model;
    }
    const int whole = file.choice("scale", {"1.5", "1", "2", "3", "4"});
    model.scale = whole ? Factor(whole) : three_halves;
    model.colour = static_cast<Colour>(file.choice("colour", {"luma", "rgb", "yuv420"}));
    model.samples = static_cast<Samples>(file.choice("samples", {"unit", "centred"}));
    check_planes(model, file);
    model.gauge = read_gauge(file, model.graph.frame_biases);
    return model;
}

Model clean_model(UpresPreset preset, int factor)
{
    return read_model(parse_model(embedded_model(text("srcnn-%s-x%d", preset_name(preset), factor))));
}

std::string model_family(const Plan &plan)
{
    const UpresPreset preset = plan.config.preset;
    if (plan.config.source == UPRES_SOURCE_AUTO)
        return text("srcnn-video-%s", preset_name(preset));
    return text("srcnn-%s", preset_name(preset == UPRES_PRESET_SLOW ? UPRES_PRESET_MEDIUM : preset));
}

} // namespace upres::srcnn
