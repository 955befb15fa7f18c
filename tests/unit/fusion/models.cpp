#include "tests/unit/fusion/models.h"

#include <algorithm>

namespace test {
namespace {

int neighbour_channels(UpresKind kind)
{
    return kind == UPRES_MFSR ? 22 : 10;
}

// The inputs, and the cells `own` of the centre and `other` of the neighbour.
std::string first_nodes(UpresKind kind)
{
    const bool upscales = kind == UPRES_MFSR;
    return text(
               "{'name':'y','op':'input','planes':1},{'name':'uv','op':'input','planes':2,'subsampling':2},%s"
               "{'name':'other','op':'input','planes':%d,'subsampling':2},",
               upscales ? "" : "{'name':'noise','op':'input','planes':4,'subsampling':2},",
               neighbour_channels(kind)) +
           text("{'name':'y_cells','op':'space_to_depth','inputs':['y'],'block':2},"
                "{'name':'own','op':'concat','inputs':['y_cells','uv'%s]},",
                upscales ? "" : ",'noise'");
}

// From the node `last` to the outputs, through the weights y_tail and uv_tail.
std::string last_nodes(UpresKind kind, double scale, const char *last)
{
    std::string nodes;
    for (const std::string plane : {"y", "uv"}) {
        const char *name = plane.c_str();
        const double factor = plane == "y" ? scale : std::ceil(scale);
        nodes += text("{'name':'%s_tail','op':'conv','inputs':['%s']},"
                      "{'name':'%s_detail','op':'depth_to_space','inputs':['%s_tail'],'block':%g},",
                      name, last, name, name, plane == "y" ? 2 * factor : factor);
        if (factor > 1)
            nodes += text(
                "{'name':'%s_base','op':'enlarge','inputs':['%s'],'up':%g,'down':2,'interpolation':'cubic'},",
                name, name, 2 * factor);
        const std::string add = kind == UPRES_MFSR ? ",'add':'" + plane + (factor > 1 ? "_base'" : "'") : "";
        nodes +=
            text("{'name':'%s_out','op':'pointwise','inputs':['%s_detail']%s},", name, name, add.c_str());
    }
    nodes.pop_back();
    return nodes;
}

Safetensors fusion_file(UpresKind kind, double scale, const std::string &nodes, const char *pool)
{
    Safetensors model = graph_file(scale, "yuv420", nodes, "'y_out','uv_out'");
    model.metadata["kind"] = upres_descriptor(kind)->name;
    model.metadata["samples"] = "centred";
    model.metadata["pool"] = pool;
    return model;
}

UpresFormat output_for(UpresFormat format, const Safetensors &model)
{
    const double scale = std::stod(model.metadata.at("scale"));
    format.width = static_cast<int>(std::ceil(format.width * scale));
    format.height = static_cast<int>(std::ceil(format.height * scale));
    return format;
}

} // namespace

Safetensors probe_model(UpresKind kind, Probe probe)
{
    Safetensors model = fusion_file(kind, 1, first_nodes(kind) + last_nodes(kind, 1, "other"), "other");
    const int inputs = neighbour_channels(kind);
    const auto select = [&](const char *name, int outputs, int first, float gain) {
        std::vector<float> weights(static_cast<size_t>(outputs) * inputs);
        for (int output = 0; output < outputs; output++)
            weights[output * inputs + first + output] = gain;
        model.set(name, {outputs, inputs, 1, 1}, weights);
    };
    select("y_tail.weight", 4, probe.luma, probe.luma_gain);
    select("uv_tail.weight", 2, probe.chroma, probe.chroma_gain);
    return model;
}

// A difference of one sigma is 1/256 among the planes, and 1/32 in the output.
Safetensors averaging_model(int neighbours)
{
    const float gain = -8.0F / static_cast<float>(neighbours + 1);
    return probe_model(UPRES_UWTDENOISE, {4, 8, gain, gain});
}

Safetensors random_model(UpresKind kind, double scale, int width, float strength)
{
    const auto layer = [](const char *name, const char *input) {
        return text("{'name':'%s','op':'conv','inputs':['%s'],'padding':'edge','activation':'centred_relu'},",
                    name, input);
    };
    Safetensors model = fusion_file(kind, scale,
                                    first_nodes(kind) + layer("first", "other") + layer("second", "first") +
                                        "{'name':'both','op':'concat','inputs':['own','second']}," +
                                        layer("head", "both") + last_nodes(kind, scale, "head"),
                                    "second");
    std::mt19937 random(1);
    const auto fill = [&](const std::string &name, int outputs, int inputs, float gain) {
        std::uniform_real_distribution<float> uniform(-1, 1);
        std::vector<float> weights(static_cast<size_t>(outputs) * inputs * 9);
        std::generate(weights.begin(), weights.end(),
                      [&] { return gain * uniform(random) / std::sqrt(1.5F * static_cast<float>(inputs)); });
        model.set(name + ".weight", {outputs, inputs, 3, 3}, weights);
    };
    const bool upscales = kind == UPRES_MFSR;
    const int luma = static_cast<int>(2 * scale), chroma = static_cast<int>(std::ceil(scale));
    fill("first", width, neighbour_channels(kind), 1);
    fill("second", width, width, 1);
    fill("head", 2 * width, width + (upscales ? 6 : 10), 1);
    const float gain = strength * (upscales ? 0.02F : 1);
    fill("y_tail", luma * luma, 2 * width, gain);
    fill("uv_tail", 2 * chroma * chroma, 2 * width, gain);
    return model;
}

FusionJob::FusionJob(UpresKind kind, const Safetensors &model, const UpresFormat &from, UpresPreset preset)
    : Job(kind, preset, from, output_for(from, model)), file(model.bytes())
{
    config.model_path = file.path();
}

} // namespace test
