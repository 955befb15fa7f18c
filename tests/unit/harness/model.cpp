#include "tests/unit/harness/model.h"

#include <cmath>
#include <random>

#define ZLIB_CONST
#include <zlib.h>

namespace test {
namespace {

constexpr int nodes = 17;

std::vector<float> random_values(size_t count, double limit, std::mt19937 &random)
{
    std::vector<float> values(count);
    for (float &value : values) {
        const double uniform = std::ldexp(static_cast<double>(random()), -31) - 1;
        value = static_cast<float>(std::round(uniform * limit * 1024) / 1024);
    }
    return values;
}

// He's initialisation, times `gain`.
Layer random_layer(int outputs, int inputs, int kernel, double gain, std::mt19937 &random)
{
    const int fan_in = inputs * kernel * kernel;
    const size_t count = static_cast<size_t>(outputs) * fan_in;
    return {outputs, inputs, kernel, random_values(count, gain * std::sqrt(6.0 / fan_in), random),
            random_values(outputs, 0.02, random)};
}

void add_layer(Safetensors &model, const std::string &name, const Layer &layer, bool convolves = true)
{
    std::vector<int> shape{layer.outputs, layer.inputs, layer.kernel, layer.kernel};
    shape.resize(convolves ? 4 : 2);
    model.set(name + ".weight", shape, layer.weights);
    model.set(name + ".bias", {layer.outputs}, layer.biases);
}

std::string little_endian(size_t value, int bytes)
{
    std::string result;
    for (int index = 0; index < bytes; index++)
        result += static_cast<char>(value >> (8 * index));
    return result;
}

} // namespace

Safetensors::Safetensors(const char *kind, int scale)
    : metadata{{"format", "upres"}, {"version", "1"}, {"kind", kind}, {"scale", std::to_string(scale)}}
{
}

void Safetensors::set(const std::string &name, const std::vector<int> &shape,
                      const std::vector<float> &values)
{
    tensors[name] = {
        "F32", shape, {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(float)}};
}

std::string Safetensors::bytes() const
{
    std::string fields, entries, body;
    for (const auto &[key, value] : metadata)
        fields += text(R"(%s"%s":"%s")", fields.empty() ? "" : ",", key.c_str(), value.c_str());
    for (const auto &[name, tensor] : tensors) {
        std::string shape;
        for (const int extent : tensor.shape)
            shape += text("%s%d", shape.empty() ? "" : ",", extent);
        entries += text(R"(,"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%zu,%zu]})", name.c_str(),
                        tensor.type.c_str(), shape.c_str(), body.size(), body.size() + tensor.bytes.size());
        body += tensor.bytes;
    }
    return with_header(R"({"__metadata__":{)" + fields + "}" + entries + "}", body);
}

std::string with_header(const std::string &json, const std::string &body)
{
    return little_endian(json.size(), 8) + json + body;
}

std::string gzip(const std::string &bytes)
{
    z_stream stream{};
    EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef *>(bytes.data());
    stream.avail_in = bytes.size();
    stream.next_out = reinterpret_cast<Bytef *>(packed.data());
    stream.avail_out = packed.size();
    EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

std::string npy(const std::string &header, const std::string &body)
{
    return std::string("\x93NUMPY\1\0", 8) + little_endian(header.size() + 1, 2) + header + "\n" + body;
}

Tables::Tables(int table_count, int factor, int entry_shift, int low, int high)
    : count(table_count), scale(factor), shift(entry_shift),
      entries(static_cast<size_t>(count) * nodes * nodes * nodes * nodes * scale * scale, '\0')
{
    std::minstd_rand random(count + scale);
    for (char &entry : entries)
        entry = static_cast<char>(low + static_cast<int>(random() % (high - low + 1)));
}

Safetensors Tables::model() const
{
    Safetensors file("lutsr", scale);
    file.metadata["shift"] = std::to_string(shift);
    file.tensors["tables"] = {"I8", {count, nodes, nodes, nodes, nodes, scale, scale}, entries};
    return file;
}

std::string Tables::sr_lut_file() const
{
    return npy(text("{'descr': '|i1', 'fortran_order': False, 'shape': (83521, 1, %d, %d), }", scale, scale),
               entries);
}

void add_rotnet(Safetensors &model)
{
    std::mt19937 random(1);
    add_layer(model, "rot.conv1", random_layer(8, 1, 3, 1, random));
    add_layer(model, "rot.conv2", random_layer(8, 8, 3, 1, random));
    add_layer(model, "rot.conv3", random_layer(16, 8, 3, 1, random));
    add_layer(model, "rot.fc1", random_layer(16, 16, 1, 1, random), false);
    add_layer(model, "rot.fc2", random_layer(4, 16, 1, 0.7, random), false);
}

Network Network::shuffle(int scale, int channels, int inner_layers)
{
    std::mt19937 random(scale + channels + inner_layers);
    Network network{scale, true, true, {random_layer(channels, 1, 3, 1, random)}};
    for (int layer = 0; layer < inner_layers; layer++)
        network.layers.push_back(random_layer(channels, channels, 3, 1, random));
    network.layers.push_back(random_layer(scale * scale, channels, 3, 0.2, random));
    return network;
}

Network Network::srcnn915(int scale, bool residual)
{
    std::mt19937 random(scale);
    return {scale,
            false,
            residual,
            {random_layer(64, 1, 9, 1, random), random_layer(32, 64, 1, 1, random),
             random_layer(1, 32, 5, 0.3, random)}};
}

Safetensors Network::model() const
{
    Safetensors file("srcnn", scale);
    file.metadata["architecture"] = shuffles ? "shuffle" : "srcnn915";
    if (!shuffles)
        file.metadata["residual"] = residual ? "1" : "0";
    for (size_t index = 0; index < layers.size(); index++)
        add_layer(file, text("layers.%zu", index), layers[index]);
    return file;
}

} // namespace test
