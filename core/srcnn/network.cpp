#include "core/srcnn/network.h"

#include <cmath>

#include "core/half.h"
#include "core/model/parsers.h"

namespace upres::srcnn {
namespace {

std::string layer_name(size_t index)
{
    return text("layers.%zu", index);
}

void add_layer(const ModelFile &file, Network &network, int outputs, int side)
{
    const std::string name = layer_name(network.layers.size());
    const int inputs = network.layers.empty() ? 1 : network.layers.back().outputs;
    network.layers.push_back({outputs, inputs, side,
                              file.floats(name + ".weight", {outputs, inputs, side, side}, max_half),
                              file.floats(name + ".bias", {outputs}, max_half)});
}

void read_shuffle(const ModelFile &file, Network &network)
{
    const Shape &first = file.tensor("layers.0.weight").shape;
    const int channels = first.empty() ? 0 : static_cast<int>(first[0]);
    if (channels != 16 && channels != 32)
        fail(UPRES_ERROR_MODEL, "it has %d channels, but must have 16 or 32", channels);
    int layers = 0;
    while (file.tensors.count(layer_name(layers) + ".weight"))
        layers++;
    const int inner = layers - 2;
    if (inner < 1 || inner > max_inner_layers)
        fail(UPRES_ERROR_MODEL, "it has %d inner layers, but must have 1 to %d", greater(inner, 0),
             max_inner_layers);

    network.architecture = Architecture::shuffle;
    network.residual = true;
    for (int index = 0; index <= inner; index++)
        add_layer(file, network, channels, 3);
    add_layer(file, network, network.scale * network.scale, 3);
}

void read_srcnn915(const ModelFile &file, Network &network)
{
    network.architecture = Architecture::srcnn915;
    network.residual = file.integer("residual", 0, 1) != 0;
    add_layer(file, network, 64, 9);
    add_layer(file, network, 32, 1);
    add_layer(file, network, 1, 5);
}

} // namespace

int Network::reach() const
{
    int total = 0;
    for (const Layer &layer : layers)
        total += layer.side / 2;
    return total;
}

Cubic cubic_for(int scale)
{
    Cubic cubic{};
    for (int phase = 0; phase <= scale; phase++)
        for (int tap = 0; tap < cubic_taps; tap++) {
            const double d = std::abs((phase + 0.5) / scale - 0.5 - (tap - cubic_reach));
            const double weight = d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
            cubic.weights[phase][tap] = d < 2 ? static_cast<float>(weight) : 0;
        }
    return cubic;
}

Network read_network(const ModelFile &file)
{
    file.require_kind("srcnn");
    Network network{};
    network.scale = file.integer("scale", 2, 4);
    const std::string &architecture = file.field("architecture");
    if (architecture == "shuffle")
        read_shuffle(file, network);
    else if (architecture == "srcnn915")
        read_srcnn915(file, network);
    else
        fail(UPRES_ERROR_MODEL, "its architecture is '%s', but must be 'shuffle' or 'srcnn915'",
             printable(architecture).c_str());
    file.require_tensor_count(2 * network.layers.size());
    return network;
}

void check_model(const Plan &plan)
{
    load_model(plan, read_network);
}

} // namespace upres::srcnn
