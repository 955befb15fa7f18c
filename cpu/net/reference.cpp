#include "cpu/net/reference.h"

#include <algorithm>
#include <cmath>

#include "core/half.h"
#include "core/net/positions.h"
#include "cpu/net/features.h"

namespace upres::cpu {
namespace {

using namespace net;

float activate(const Epilogue &epilogue, int channel, float bias, float x)
{
    switch (epilogue.activation) {
    case Activation::relu:
        return greater(x, 0.0F);
    case Activation::centred_relu:
        return greater(x, 0.0F) - greater(bias, 0.0F);
    case Activation::prelu:
        return x > 0 ? x : x * epilogue.slopes[channel];
    case Activation::silu:
        return x / (1 + std::exp(-x));
    case Activation::sigmoid:
        return 1 / (1 + std::exp(-x));
    case Activation::tanh:
        return std::tanh(x);
    case Activation::clip:
        return clamp(x, epilogue.low, epilogue.high);
    default:
        return x;
    }
}

// Each node is computed over the whole picture, and as far beyond it as other nodes read.
class Reference final : public Net {
public:
    Reference(Device &device, const Graph &graph, Size picture, Scaling scaling)
        : device_(device), graph_(graph), cells_(cells_of(graph, picture)), scaling_(scaling)
    {
        const std::vector<Span> across = needed_spans(graph, {0, cells_.width}, cells_.width);
        const std::vector<Span> down = needed_spans(graph, {0, cells_.height}, cells_.height);
        for (size_t index = 0; index < graph.nodes.size(); index++) {
            Features tensor{nullptr, {across[index], down[index]}, graph.nodes[index].channels};
            const size_t floats = tensor.pitch() * down[index].count() + 1;
            tensor.values = memory_.emplace_back(device, floats * sizeof(float)).data<float>();
            tensors_.push_back(tensor);
        }
    }

    void run(const Source *inputs, const Target *outputs, const float *frame_biases) override
    {
        frame_biases_ = frame_biases;
        for (size_t index = 0; index < tensors_.size(); index++) {
            const Node &node = graph_.nodes[index];
            const Features &tensor = tensors_[index];
            device_.parallel_for(tensor.area.y.count(), [&](int row, int /*worker*/) {
                const int y = tensor.area.y.begin + row;
                for (int x = tensor.area.x.begin; x < tensor.area.x.end; x++)
                    compute(node, inputs, x, y, tensor.at(x, y));
            });
            if (node.op == Op::input)
                inputs += node.channels;
        }
        for (const int output : graph_.outputs)
            for (int channel = 0; channel < tensors_[output].channels; channel++, outputs++)
                for (int y = 0; y < outputs->height; y++)
                    for (int x = 0; x < outputs->width; x++)
                        outputs->store(x, y, scaling_.level(tensors_[output].at(x, y)[channel]));
    }

private:
    // The channels of a node at one position; null where they are zero.
    const float *read(int node, int x, int y, Padding padding = Padding::none) const
    {
        const int density = graph_.nodes[node].density;
        x = padded(padding, x, cells_.width * density);
        y = padded(padding, y, cells_.height * density);
        return padding == Padding::zero && (x == absent || y == absent) ? nullptr : tensors_[node].at(x, y);
    }

    void compute(const Node &node, const Source *planes, int x, int y, float *values) const
    {
        if (node.op == Op::conv)
            convolve(node, x, y, values);
        for (int channel = 0; channel < node.channels; channel++) {
            float &value = values[channel];
            if (node.op == Op::input)
                value = input(node, planes[channel], x, y);
            else if (node.op == Op::conv)
                value = finish(node.epilogue, x, y, channel, value);
            else
                value = derive(node, x, y, channel);
        }
    }

    float input(const Node &node, const Source &plane, int x, int y) const
    {
        x = sample_at(graph_.fill, x, cells_.width * node.density, plane.width);
        y = sample_at(graph_.fill, y, cells_.height * node.density, plane.height);
        if (x == absent || y == absent)
            return 0;
        return node.packed ? from_half(plane.at(x, y)) : scaling_.value(plane.at(x, y));
    }

    void convolve(const Node &node, int x, int y, float *sums) const
    {
        const int inputs = graph_.nodes[node.inputs[0]].channels;
        const int taps = node.side * node.side, reach = node.side / 2;
        std::fill_n(sums, node.channels, 0.0F);
        for (int tap = 0; tap < taps; tap++) {
            const float *from =
                read(node.inputs[0], x + tap % node.side - reach, y + tap / node.side - reach, node.padding);
            for (int input = 0; from && input < inputs; input++)
                for (int output = 0; output < node.channels; output++)
                    sums[output] += from[input] * node.weights[(output * inputs + input) * taps + tap];
        }
    }

    float finish(const Epilogue &epilogue, int x, int y, int channel, float sum) const
    {
        float bias = epilogue.biases[channel];
        if (epilogue.frame_bias != absent)
            bias += frame_biases_[epilogue.frame_bias + channel];
        const float added = epilogue.add == absent ? 0 : read(epilogue.add, x, y)[channel];
        const float factor = epilogue.multiply == absent ? 1 : read(epilogue.multiply, x, y)[channel];
        return activate(epilogue, channel, bias, sum + bias + added) * factor;
    }

    // One channel of any node but an input or a convolution.
    float derive(const Node &node, int x, int y, int channel) const
    {
        const int first = node.inputs[0];
        float sum = 0;
        switch (node.op) {
        case Op::pointwise:
            return finish(node.epilogue, x, y, channel, read(first, x, y)[channel] * node.weights[channel]);
        case Op::concat: {
            const int *input = node.inputs.data();
            while (channel >= tensors_[*input].channels)
                channel -= tensors_[*input++].channels;
            return read(*input, x, y)[channel];
        }
        case Op::mean:
            for (const int input : node.inputs)
                sum += read(input, x, y)[channel];
            return sum / static_cast<float>(node.inputs.size());
        case Op::space_to_depth: {
            const int b = node.down;
            return read(first, x * b + channel % b, y * b + channel / b % b)[channel / (b * b)];
        }
        case Op::depth_to_space: {
            const int b = node.up, column = divide_down(x, b), row = divide_down(y, b);
            return read(first, column, row)[(channel * b + y - row * b) * b + x - column * b];
        }
        default: {
            const EnlargementTaps across = Resizing::of(node).taps(x), down = Resizing::of(node).taps(y);
            for (int j = 0; j < down.count; j++)
                for (int i = 0; i < across.count; i++)
                    sum += down.weights[j] * across.weights[i] *
                           read(first, across.first + i, down.first + j, Padding::edge)[channel];
            return sum;
        }
        }
    }

    Device &device_;
    Graph graph_;
    Size cells_;
    Scaling scaling_;
    std::vector<Buffer> memory_;
    std::vector<Features> tensors_; // by node
    const float *frame_biases_ = nullptr;
};

} // namespace

std::unique_ptr<Net> make_reference_net(Device &device, const Graph &graph, Size picture, Scaling scaling)
{
    return std::make_unique<Reference>(device, graph, picture, scaling);
}

} // namespace upres::cpu
