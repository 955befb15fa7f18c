#include "core/srcnn/model.h"

#include "core/model/embedded.h"
#include "core/net/plane_sizes.h"
#include "core/net/read.h"

namespace upres::srcnn {
namespace {

net::PlaneSizes sizes_of(Colour colour, Factor scale, Factor chroma_scale)
{
    net::PlaneSizes sizes;
    sizes.add(scale.value(), colour == Colour::rgb ? 3 : 1);
    sizes.add(chroma_scale.value() / 2, colour == Colour::yuv420 ? 2 : 0);
    return sizes;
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
    model.scale = file.network_scale();
    model.colour = static_cast<Colour>(file.choice("colour", {"luma", "rgb", "yuv420"}));
    model.samples = static_cast<Samples>(file.choice("samples", {"unit", "centred"}));
    require_planes(model.graph, sizes_of(model.colour, 1, 1),
                   sizes_of(model.colour, model.scale, model.chroma_scale()),
                   file.field("colour") + " at x" + model.scale.name());
    model.gauge = gauge::read_model(file, model.graph.frame_biases);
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
