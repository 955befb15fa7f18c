#include "cpu/net/epilogue.h"

#include "core/half.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {
namespace {

using namespace net;

constexpr int shortest_period = 512;

// 1 / (1 + e^-x) to within 2e-7, in arithmetic that vectorises.
UPRES_INLINE float sigmoid(float x)
{
    constexpr float log2_e = 1.44269504F, ln_2 = 0.693147181F;
    constexpr float rounder = 0x1.8p23F; // a sum with this has the nearest integer in its low bits
    const float power = clamp(-x, -60.0F, 60.0F) * log2_e;
    const float whole = power + rounder;
    const float r = (power - (whole - rounder)) * ln_2;
    const float series =
        1 + r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
    return 1 / (1 + series * same_bits<float>((same_bits<uint32_t>(whole) + 127) << 23));
}

// A run of floats that starts at a position's first channel. Null operands are left out.
struct Run {
    float *values;
    int count;
    const float *input, *weights, *add, *multiply, *biases, *slopes;
};

template <typename Function>
UPRES_INLINE void update(const Run &run, const Function &function)
{
    UPRES_INDEPENDENT
    for (int i = 0; i < run.count; i++)
        run.values[i] = function(run.values[i], i);
}

UPRES_VECTORISED void finish(const Epilogue &epilogue, const Run run)
{
    if (run.input)
        update(run, [&](float, int i) { return run.input[i] * run.weights[i]; });
    if (run.add)
        update(run, [&](float x, int i) { return x + run.add[i]; });

    const float *bias = run.biases;
    const float low = epilogue.low, high = epilogue.high;
    switch (epilogue.activation) {
    case Activation::none:
        update(run, [&](float x, int i) { return x + bias[i]; });
        break;
    case Activation::relu:
        update(run, [&](float x, int i) { return greater(x + bias[i], 0.0F); });
        break;
    case Activation::centred_relu:
        update(run, [&](float x, int i) { return greater(x + bias[i], 0.0F) - greater(bias[i], 0.0F); });
        break;
    case Activation::prelu:
        update(run, [&](float x, int i) {
            return greater(x + bias[i], 0.0F) + lesser(x + bias[i], 0.0F) * run.slopes[i];
        });
        break;
    case Activation::silu:
        update(run, [&](float x, int i) { return (x + bias[i]) * sigmoid(x + bias[i]); });
        break;
    case Activation::sigmoid:
        update(run, [&](float x, int i) { return sigmoid(x + bias[i]); });
        break;
    case Activation::tanh:
        update(run, [&](float x, int i) { return 2 * sigmoid(2 * (x + bias[i])) - 1; });
        break;
    case Activation::clip:
        update(run, [&](float x, int i) { return clamp(x + bias[i], low, high); });
        break;
    }

    if (run.multiply)
        update(run, [&](float x, int i) { return x * run.multiply[i]; });
}

} // namespace

RowEpilogue::RowEpilogue(const Node &node)
    : node_(node), period_(align_up(shortest_period, node.channels)), biases_(repeated(node.epilogue.biases))
{
    if (node.op == Op::pointwise)
        weights_ = repeated(node.weights);
    if (node.epilogue.activation == Activation::prelu)
        slopes_ = repeated(node.epilogue.slopes);
}

std::vector<float> RowEpilogue::repeated(const std::vector<float> &by_channel) const
{
    std::vector<float> values(period_);
    for (int i = 0; i < period_; i++)
        values[i] = by_channel[i % node_.channels];
    return values;
}

void RowEpilogue::begin_frame(const float *frame_biases)
{
    const Epilogue &epilogue = node_.epilogue;
    if (epilogue.frame_bias == absent)
        return;
    for (int i = 0; i < period_; i++) {
        const int channel = i % node_.channels;
        biases_[i] = epilogue.biases[channel] + frame_biases[epilogue.frame_bias + channel];
    }
}

void RowEpilogue::finish_row(const Features *tensors, const Features &to, int y) const
{
    const Epilogue &epilogue = node_.epilogue;
    const int input = node_.op == Op::pointwise ? node_.inputs[0] : absent;
    for (int start = 0; start < to.row_length(); start += period_) {
        const auto of = [&](int node) {
            return node == absent ? nullptr : tensors[node].at(to.area.x.begin, y) + start;
        };
        finish(epilogue,
               {to.row(y) + start, lesser(period_, to.row_length() - start), of(input), weights_.data(),
                of(epilogue.add), of(epilogue.multiply), biases_.data(), slopes_.data()});
    }
}

} // namespace upres::cpu
