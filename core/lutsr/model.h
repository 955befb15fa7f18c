// A lutsr model: its tables, and perhaps ROT-Net. docs/models.md gives the file format.
#pragma once

#include <optional>

#include "core/lutsr/rotnet.h"
#include "core/model/file.h"

namespace upres::lutsr {

struct Model {
    Factor scale = 1; // three_halves works by cells, as in cell.h
    int tables;
    Convention convention;
    std::vector<int8_t> entries; // [tables][17][17][17][17][scale][scale], or [cell_entries] last
    std::optional<RotNet> rotnet;
};

Model read_model(const ModelFile &file);

// The name of the plan's embedded models, without the factor.
std::string model_family(const Plan &plan);

// The shape of the weight map for an input of the plan's size, with no memory yet.
WeightMap weight_map_for(const Plan &plan);

} // namespace upres::lutsr
