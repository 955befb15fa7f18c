#include "tests/unit/srcnn/files.h"

#include <algorithm>
#include <cmath>

namespace test {
namespace {

// The nodes from `uv` to `uv_out`, for chroma that is sited left.
std::string add_chroma(Safetensors &model, int factor, float bias)
{
    const auto tent = [](double distance) { return std::max(1 - std::abs(distance), 0.0); };
    std::vector<float> weights;
    for (int output = 0; output < 2 * factor * factor; output++) {
        const double x = ((2 * (output % factor) + 0.5) / factor - 0.5) / 2;
        const int row = output / factor % factor;
        const double y = (row + 0.5) / factor - 0.5;
        for (int input = 0; input < 2; input++)
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    weights.push_back(input == output / (factor * factor) ? float(tent(x - dx) * tent(y - dy))
                                                                          : 0);
    }
    model.set("blocks.weight", {2 * factor * factor, 2, 3, 3}, weights);
    model.set("blocks.bias", {2 * factor * factor}, std::vector(2 * factor * factor, bias));
    return text(",{'name':'uv','op':'input','planes':2,'subsampling':2},"
                "{'name':'blocks','op':'conv','inputs':['uv'],'padding':'edge'},"
                "{'name':'uv_out','op':'depth_to_space','inputs':['blocks'],'block':%d}",
                factor);
}

} // namespace

Safetensors graph_file(double scale, const char *colour, const std::string &nodes, const std::string &outputs)
{
    Safetensors model("srcnn", 1);
    model.metadata["version"] = "2";
    model.metadata["scale"] = text("%g", scale);
    model.metadata["colour"] = colour;
    model.metadata["samples"] = "unit";
    std::string &graph = model.metadata["graph"];
    const std::string json = "{'nodes':[" + nodes + "],'outputs':[" + outputs + "]}";
    for (const char character : json)
        graph += character == '\'' ? std::string("\\\"") : std::string(1, character);
    return model;
}

Safetensors interpolator(double scale, const std::string &colour, float mark)
{
    const int planes = colour == "rgb" ? 3 : 1;
    std::string nodes = text("{'name':'in','op':'input','planes':%d},", planes);
    if (scale > 1)
        nodes +=
            text("{'name':'large','op':'enlarge','inputs':['in'],'up':%g,'down':2,'interpolation':'linear'},",
                 2 * scale);
    nodes += text("{'name':'out','op':'pointwise','inputs':['%s']}", scale > 1 ? "large" : "in");

    Safetensors weights("srcnn", 1);
    weights.set("out.bias", {planes}, std::vector(planes, mark / 255));
    if (colour == "yuv420")
        nodes += add_chroma(weights, static_cast<int>(std::ceil(scale)), mark / 255);
    Safetensors model =
        graph_file(scale, colour.c_str(), nodes, colour == "yuv420" ? "'out','uv_out'" : "'out'");
    model.tensors = weights.tensors;
    return model;
}

Image run(const UpresDevice &device, Job job, const Safetensors &model, const Image &image)
{
    const TemporaryFile file(model.bytes());
    job.config.model_path = file.path();
    return run(device, job, image);
}

} // namespace test
