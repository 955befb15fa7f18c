#include "cuda/fused_net/weights.h"

#include <algorithm>
#include <cmath>

#include "core/half.h"
#include "cuda/fused_net/args.h"

namespace upres::fused_net {
namespace {

// Saturates, since a folded weight may be larger than any in the file.
uint16_t to_half(double value)
{
    return same_bits<uint16_t>(Half(std::clamp(static_cast<float>(value), -max_half, max_half)));
}

double rounded(double value)
{
    return from_half(to_half(value));
}

class Matrix {
public:
    Matrix(int outputs, int inputs)
        : outputs_(outputs), inputs_(inputs), values_(static_cast<size_t>(outputs) * inputs)
    {
    }

    double &at(int output, int input) { return values_[output * inputs_ + input]; }

    // Rounds each output's weights from input `first` on so that they keep their sum: a filter that ignores
    // the picture's brightness still does. They share the fp16 spacing of the largest.
    void round_keeping_sums(int first)
    {
        for (int output = 0; output < outputs_; output++) {
            double largest = 0x1p-14; // below this, fp16 has one spacing
            for (int input = first; input < inputs_; input++)
                largest = std::max(largest, std::abs(at(output, input)));
            const double spacing = std::ldexp(1, std::ilogb(largest * 1.001) - 10);
            double error = 0;
            for (int input = first; input < inputs_; input++) {
                double &weight = at(output, input);
                const double exact = weight + error;
                weight = std::nearbyint(exact / spacing) * spacing;
                error = exact - weight;
            }
        }
    }

    // Each lane's words come `run` at a time.
    void append_to(std::vector<uint32_t> &words, int run = 4)
    {
        const size_t start = words.size();
        words.resize(start + packed_words(outputs_, inputs_));
        for (int output = 0; output < outputs_; output++)
            for (int input = 0; input < inputs_; input++) {
                const int word = output / 8 * (inputs_ / 8) + input / 8;
                const int lane = output % 8 * 4 + input % 8 / 2;
                const int index = (word / run * 32 + lane) * run + word % run;
                words[start + index] |= uint32_t{to_half(at(output, input))} << (input % 2 * 16);
            }
    }

private:
    int outputs_, inputs_;
    std::vector<double> values_;
};

// Calls visit(output, input, y, x, weight) for every weight.
template <typename Visit>
void each_weight(const Layer &layer, const Visit &visit)
{
    for (int output = 0; output < layer.outputs; output++)
        for (int input = 0; input < layer.inputs; input++)
            for (int y = 0; y < layer.side; y++)
                for (int x = 0; x < layer.side; x++)
                    visit(output, input, y, x, layer.weight(output, input, y, x));
}

// Follows a mid-grey picture through the layers, and moves each bias so that the fp16 network gives the same
// features, rounded to fp16, and exactly the same output.
std::vector<float> biases_for_halves(const Network &network)
{
    std::vector<float> biases;
    std::vector<double> features = {0};
    std::vector<double> half_features = {0};
    for (const Layer &layer : network.layers) {
        std::vector<double> sums(layer.biases.begin(), layer.biases.end());
        std::vector<double> half_sums(layer.outputs);
        each_weight(layer, [&](int output, int input, int, int, float weight) {
            sums[output] += weight * features[input];
            half_sums[output] += rounded(weight) * half_features[input];
        });
        const bool last = &layer == &network.layers.back();
        features.clear();
        half_features.clear();
        for (int output = 0; output < layer.outputs; output++) {
            const double wanted = last ? sums[output] : rounded(sums[output]);
            biases.push_back(static_cast<float>(wanted - half_sums[output]));
            features.push_back(std::max(sums[output], 0.0));
            half_features.push_back(std::max(wanted, 0.0));
        }
    }
    return biases;
}

// Inputs in the order [dy][dx][channel].
Matrix matrix_of(const Layer &layer)
{
    Matrix matrix(align_up(layer.outputs, 8), layer.filter_size());
    each_weight(layer, [&](int output, int input, int y, int x, float weight) {
        matrix.at(output, (y * layer.side + x) * layer.inputs + input) = weight;
    });
    return matrix;
}

Matrix hopper_matrix_of(const Layer &layer)
{
    const int outputs = align_up(layer.outputs, 8);
    Matrix matrix(3 * outputs, 3 * layer.inputs);
    each_weight(layer, [&](int output, int input, int y, int x, float weight) {
        matrix.at((2 - y) * outputs + output, x * layer.inputs + input) = weight;
    });
    return matrix;
}

void pack_shuffle(const Network &network, bool for_hopper, PackedNetwork &packed)
{
    const Layer &first = network.layers[0];
    Matrix head(first.outputs, shuffle::head_inputs);
    each_weight(first,
                [&](int output, int, int y, int x, float weight) { head.at(output, 4 * y + x) = weight; });
    head.round_keeping_sums(0);
    head.append_to(packed.weights);
    for (size_t index = 1; index < network.layers.size(); index++) {
        if (for_hopper)
            hopper_matrix_of(network.layers[index]).append_to(packed.weights, 1);
        else
            matrix_of(network.layers[index]).append_to(packed.weights);
    }
    packed.biases.resize(network.layers.size() * first.outputs);
}

void pack_srcnn915(const Network &network, PackedNetwork &packed)
{
    using namespace srcnn915;
    matrix_of(network.layers[1]).append_to(packed.weights);

    Matrix last(8, last_inputs);
    each_weight(network.layers[2], [&](int, int input, int y, int x, float weight) {
        last.at(x, y * second_outputs + input) = weight;
    });
    last.append_to(packed.weights);

    const int scale = network.scale;
    const Cubic cubic = cubic_for(scale);
    constexpr int middle_row = first_inputs - window_width;
    for (int phase = 0; phase < scale; phase++) {
        Matrix first(first_outputs, first_inputs);
        each_weight(network.layers[0], [&](int output, int, int y, int x, float weight) {
            const int enlarged = phase + x - 4;
            const int column = input_position(enlarged, scale);
            for (int tap = 0; tap < cubic_taps; tap++) {
                const double share = cubic.weights[enlarged - column * scale][tap];
                const int place = column + tap - cubic_reach - window_start(scale, phase);
                if (share == 0)
                    continue;
                // Row y is the middle row, plus or minus the changes between the two.
                first.at(output, middle_row + place) += share * weight;
                for (int change = std::min(y, 4); change < std::max(y, 4); change++)
                    first.at(output, change * window_width + place) += (y > 4 ? share : -share) * weight;
            }
        });
        first.round_keeping_sums(middle_row);
        first.append_to(packed.weights);
    }
}

} // namespace

PackedNetwork pack_network(const Network &network, bool for_hopper)
{
    PackedNetwork packed{{}, biases_for_halves(network)};
    if (network.architecture == Architecture::shuffle)
        pack_shuffle(network, for_hopper, packed);
    else
        pack_srcnn915(network, packed);
    return packed;
}

} // namespace upres::fused_net
