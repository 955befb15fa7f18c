#include "core/gauge/gauge.h"

#include <algorithm>
#include <numeric>

#include "core/half.h"
#include "core/model/file.h"

namespace upres::gauge {
namespace {

constexpr int version = 1;
constexpr int tensor_count = 10;

template <int Inputs, int Outputs>
void read_layer(const ModelFile &file, const std::string &name, Dense<Inputs, Outputs> &layer)
{
    const std::vector<float> weights = file.floats(name + ".weight", {Outputs, Inputs}, max_half);
    const std::vector<float> biases = file.floats(name + ".bias", {Outputs}, max_half);
    for (int output = 0; output < Outputs; output++) {
        layer.biases[output] = biases[output];
        for (int input = 0; input < Inputs; input++)
            layer.weights[input][output] = weights[output * Inputs + input];
    }
}

// Taking the mean off each filter equals taking it off each patch.
void read_filters(const ModelFile &file, Dense<taps, filters> &layer)
{
    const std::vector<float> weights = file.floats("gauge.filters.weight", {filters, taps}, max_half);
    for (int filter = 0; filter < filters; filter++) {
        const float *row = &weights[static_cast<size_t>(filter) * taps];
        const double mean = std::accumulate(row, row + taps, 0.0) / taps;
        for (int tap = 0; tap < taps; tap++)
            layer.weights[tap][filter] = static_cast<float>(row[tap] - mean);
    }
}

} // namespace

std::optional<Model> read_model(const ModelFile &file, int frame_biases)
{
    const auto tensors = std::count_if(file.tensors.begin(), file.tensors.end(),
                                       [](const auto &entry) { return entry.first.rfind("gauge.", 0) == 0; });
    if (tensors == 0 && !file.metadata.count("gauge")) {
        if (frame_biases)
            fail(UPRES_ERROR_MODEL, "it takes frame biases, but has no gauge to give them");
        return std::nullopt;
    }
    if (!frame_biases)
        fail(UPRES_ERROR_MODEL, "it has a gauge, but no node with a frame_bias");
    file.integer("gauge", version, version);

    Model model{};
    read_filters(file, model.pool.filter);
    read_layer(file, "gauge.features", model.pool.feature);
    read_layer(file, "gauge.hidden", model.judge.hidden);
    read_layer(file, "gauge.readings", model.judge.reading);
    read_layer(file, "gauge.mix", model.judge.mix);
    const std::vector<float> weights =
        file.floats("gauge.biases.weight", {frame_biases, mixed_knobs}, max_half);
    model.biases.resize(frame_biases);
    for (size_t i = 0; i < weights.size(); i++)
        model.biases[i / mixed_knobs].values[i % mixed_knobs] = weights[i];
    if (tensors != tensor_count)
        fail(UPRES_ERROR_MODEL, "it has %td tensors named gauge.*, but a gauge has %d", tensors,
             tensor_count);
    return model;
}

} // namespace upres::gauge
