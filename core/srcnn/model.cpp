#include "core/srcnn/model.h"

#include "core/model/embedded.h"
#include "core/net/read.h"

namespace upres::srcnn {

net::Graph read_model(const ModelFile &file)
{
    file.require_kind("srcnn");
    file.integer("version", 1, 1);
    return net::read_graph(file);
}

net::Graph clean_network(UpresPreset preset, int factor)
{
    return read_model(parse_model(embedded_model(text("srcnn-%s-x%d", preset_name(preset), factor))));
}

std::string model_family(const Plan &plan)
{
    const UpresPreset preset = plan.config.preset;
    return text("srcnn-%s", preset_name(preset == UPRES_PRESET_SLOW ? UPRES_PRESET_MEDIUM : preset));
}

} // namespace upres::srcnn
