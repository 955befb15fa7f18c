#include "cpu/srcnn/convolve.h"

#include <cstring>

#include "cpu/runtime/device.h"

namespace upres::cpu {
namespace {

constexpr int lanes = 8;
constexpr int vectors = Features::group / lanes;
using Floats = float __attribute__((vector_size(lanes * sizeof(float))));

// One group of columns of `Outputs` channels, whose sums stay in registers.
template <int Outputs>
UPRES_INLINE void convolve_group(const srcnn::Layer &layer, bool relu, const Features &in,
                                 const Features &out, int first_output, int x, int y)
{
    Floats sums[Outputs][vectors];
    for (int output = 0; output < Outputs; output++)
        for (Floats &sum : sums[output])
            sum = Floats{} + layer.biases[first_output + output];

    const ptrdiff_t filter_size = layer.filter_size();
    const float *weights = &layer.weights[first_output * filter_size];
    for (int input = 0; input < layer.inputs; input++)
        for (int dy = 0; dy < layer.side; dy++) {
            const float *row = in.row(input, y + dy) + x;
            for (int dx = 0; dx < layer.side; dx++, weights++)
                for (ptrdiff_t part = 0; part < vectors; part++) {
                    Floats samples;
                    std::memcpy(&samples, row + dx + part * lanes, sizeof(samples));
                    for (int output = 0; output < Outputs; output++)
                        sums[output][part] += samples * weights[output * filter_size];
                }
        }

    for (int output = 0; output < Outputs; output++)
        for (ptrdiff_t part = 0; part < vectors; part++) {
            const Floats sum = sums[output][part];
            const Floats result = !relu ? sum : sum > Floats{} ? sum : Floats{};
            std::memcpy(out.row(first_output + output, y) + x + part * lanes, &result, sizeof(result));
        }
}

UPRES_VECTORISED void convolve_row(const srcnn::Layer &layer, bool relu, const Features &in,
                                   const Features &out, int y)
{
    constexpr int together = 4;
    for (int x = 0; x < out.size.width; x += Features::group) {
        int output = 0;
        for (; output + together <= layer.outputs; output += together)
            convolve_group<together>(layer, relu, in, out, output, x, y);
        for (; output < layer.outputs; output++)
            convolve_group<1>(layer, relu, in, out, output, x, y);
    }
}

} // namespace

Features convolve(const srcnn::Layer &layer, bool relu, const Features &in, Features into)
{
    into.size = {in.size.width - layer.side + 1, in.size.height - layer.side + 1};
    for (int y = 0; y < into.size.height; y++)
        convolve_row(layer, relu, in, into, y);
    return into;
}

} // namespace upres::cpu
