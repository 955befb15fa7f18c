#include "core/srcnn/model.h"

#include "core/model/parsers.h"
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
    return read_model(parse_model(embedded_model(UPRES_SRCNN, preset, factor)));
}

void check_model(const Plan &plan)
{
    load_model(plan, read_model);
}

} // namespace upres::srcnn
