#include "core/lutsr/model.h"

#include <cmath>

#include "core/lutsr/cell.h"

namespace upres::lutsr {
namespace {

constexpr size_t rotnet_tensors = 10;
constexpr float max_rot_weight = 4;
constexpr int max_rot_filter_sum = 120; // of magnitudes: keeps every sum of products within 32 bits

template <int Outputs, int Inputs>
void read_layer(const ModelFile &file, const std::string &name, const Shape &shape,
                RotLayer<Outputs, Inputs> &layer)
{
    const std::vector<float> weights = file.floats(name + ".weight", shape, max_rot_weight);
    const std::vector<float> biases = file.floats(name + ".bias", {Outputs}, max_rot_weight);
    for (int output = 0; output < Outputs; output++) {
        float magnitude = 0;
        for (int input = 0; input < Inputs; input++) {
            const float weight = weights[output * Inputs + input];
            layer.weights[output][input] = static_cast<int32_t>(std::lround(std::ldexp(weight, rot_bits)));
            magnitude += std::abs(weight);
        }
        if (magnitude > max_rot_filter_sum)
            fail(UPRES_ERROR_MODEL, "the magnitudes in filter %d of '%s' sum to %g, but the limit is %d",
                 output, name.c_str(), magnitude, max_rot_filter_sum);
        layer.biases[output] = static_cast<int32_t>(std::lround(std::ldexp(biases[output], 2 * rot_bits)));
    }
}

RotNet read_rotnet(const ModelFile &file)
{
    RotNet net{};
    read_layer(file, "rot.conv1", {8, 1, 3, 3}, net.conv1);
    read_layer(file, "rot.conv2", {8, 8, 3, 3}, net.conv2);
    read_layer(file, "rot.conv3", {16, 8, 3, 3}, net.conv3);
    read_layer(file, "rot.fc1", {16, 16}, net.fc1);
    read_layer(file, "rot.fc2", {rotations, 16}, net.fc2);
    return net;
}

// The file chooses only the number of tables, among those that the scale has.
Shape tables_shape(const ModelFile &file, Factor scale)
{
    const Shape &given = file.tensor("tables").shape;
    const auto count = [&](int few, int many) { return !given.empty() && given[0] == many ? many : few; };
    if (scale == three_halves)
        return {count(near_cell_tables, max_cell_tables), nodes, nodes, nodes, nodes, cell_entries};
    return {count(1, max_tables), nodes, nodes, nodes, nodes, scale.up, scale.up};
}

} // namespace

Model read_model(const ModelFile &file)
{
    file.require_kind("lutsr");
    Model model{};
    model.scale = file.scale();
    model.convention = {file.integer("shift", 0, 3), file.from_npy};

    const Tensor &tables = file.tensor("tables", tables_shape(file, model.scale));
    model.tables = static_cast<int>(tables.shape[0]);
    if (tables.type != "I8")
        fail(UPRES_ERROR_MODEL, "its tensor 'tables' is %s, but must be I8", tables.type.c_str());
    const auto *entries = reinterpret_cast<const int8_t *>(tables.bytes.data);
    model.entries.assign(entries, entries + tables.bytes.size);

    if (model.scale == three_halves) {
        file.require_tensor_count(1);
    } else if (file.tensors.size() > 1) {
        model.rotnet = read_rotnet(file);
        file.require_tensor_count(1 + rotnet_tensors);
    }
    return model;
}

std::string model_family(const Plan &plan)
{
    const char *kind = plan.config.source == UPRES_SOURCE_AUTO ? "lutsr-video" : "lutsr";
    return text("%s-%s", kind, preset_name(plan.config.preset));
}

WeightMap weight_map_for(const Plan &plan)
{
    return {nullptr, divide_up(plan.input.width, rot_tile), divide_up(plan.input.height, rot_tile)};
}

} // namespace upres::lutsr
