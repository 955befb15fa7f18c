#include "cpu/net/convolution.h"

#include <algorithm>

namespace upres::cpu {
namespace {

using namespace winograd;

constexpr int batch = 24;                 // blocks whose terms stay in the cache together
constexpr int fewest_winograd_inputs = 8; // with fewer, the transforms cost more than they save

// Between the terms of a batch, in floats. The odd cache line keeps them out of each other's cache sets.
ptrdiff_t term_step(int lanes)
{
    return batch * lanes + Features::slack;
}

// Winograd's filter transform of three weights, `step` apart, along one axis.
void spread_filter(const double *g, int step, double *to, int to_step)
{
    to[0] = g[0];
    int term = 1;
    for (const double p : {near, -near, far, -far}) {
        const double other = 1 / p; // the size of the other pair of points
        to[term++ * to_step] =
            (g[0] + p * (g[step] + p * g[2 * step])) * (1 / (2 * p * p * (p * p - other * other)));
    }
    to[term * to_step] = g[2 * step];
}

// The part of a tensor from (left, top) on. Beyond the tensor its last positions repeat: they feed only
// results that are dropped, but take part in the rounding of the others.
Patch patch_at(const Features &tensor, int left, int top)
{
    const net::Area &area = tensor.area;
    Patch found{{}, {}, lesser(block, area.x.end - left), lesser(block, area.y.end - top), tensor.channels};
    for (int i = 0; i < patch; i++) {
        found.rows[i] = tensor.row(lesser(top + i, area.y.end - 1));
        found.columns[i] = (lesser(left + i, area.x.end - 1) - area.x.begin) * tensor.channels;
    }
    return found;
}

} // namespace

Convolution::Convolution(Device &device, const Kernels &kernels, const net::Node &node, int inputs)
    : kernels_(kernels), side_(node.side), inputs_(inputs), outputs_(node.channels),
      input_lanes_(align_up(inputs, kernels.lanes)), output_lanes_(align_up(outputs_, kernels.lanes)),
      winograd_(side_ == 3 && inputs >= fewest_winograd_inputs),
      weights_(device.upload(winograd_ ? winograd_weights(node) : direct_weights(node)))
{
}

size_t Convolution::place(int rows, int input, int output) const
{
    const int panel = output & -(2 * kernels_.lanes);
    return panel * rows + input * lesser(2 * kernels_.lanes, output_lanes_ - panel) + output - panel;
}

// The inputs are in the order [dy][dx][channel], as they lie in memory.
std::vector<float> Convolution::direct_weights(const net::Node &node) const
{
    const int taps = side_ * side_;
    std::vector<float> matrix(taps * inputs_ * output_lanes_);
    const float *weight = node.weights.data();
    for (int output = 0; output < outputs_; output++)
        for (int input = 0; input < inputs_; input++)
            for (int tap = 0; tap < taps; tap++)
                matrix[place(taps * inputs_, tap * inputs_ + input, output)] = *weight++;
    return matrix;
}

// A matrix for each term.
std::vector<float> Convolution::winograd_weights(const net::Node &node) const
{
    const int matrix_size = inputs_ * output_lanes_;
    std::vector<float> matrices(terms * matrix_size);
    // The matrices share cache sets, so each gets a whole row at a time.
    std::vector<std::array<double, terms>> row(outputs_);
    for (int input = 0; input < inputs_; input++) {
        for (int output = 0; output < outputs_; output++) {
            double filter[3 * 3], across[3 * patch];
            std::copy_n(&node.weights[(output * inputs_ + input) * 9], 9, filter);
            for (int y = 0; y < 3; y++)
                spread_filter(filter + 3 * y, 1, across + patch * y, 1);
            for (int x = 0; x < patch; x++)
                spread_filter(across + x, patch, &row[output][x], patch);
        }
        for (int panel = 0; panel < outputs_; panel += 2 * kernels_.lanes)
            for (int term = 0; term < terms; term++) {
                float *to = &matrices[term * matrix_size + place(inputs_, input, panel)];
                for (int output = panel; output < lesser(panel + 2 * kernels_.lanes, outputs_); output++)
                    *to++ = static_cast<float>(row[output][term]);
            }
    }
    return matrices;
}

size_t Convolution::scratch_floats() const
{
    return winograd_ ? terms * (term_step(input_lanes_) + term_step(output_lanes_)) : 0;
}

void Convolution::convolve_row(const Features &from, const Features &to, int y) const
{
    const int reach = side_ / 2;
    kernels_.multiply({from.at(to.area.x.begin - reach, y - reach), inputs_, side_, side_ * inputs_,
                       from.pitch(), weights_.data<float>(), to.row(y), outputs_, to.area.x.count(),
                       outputs_});
}

void Convolution::convolve_blocks(const Features &from, const Features &to, int first, int count,
                                  float *scratch) const
{
    const int columns = divide_up(to.area.x.count(), block);
    const auto at = [&](const Features &tensor, int index, int reach) {
        return patch_at(tensor, to.area.x.begin + (first + index) % columns * block - reach,
                        to.area.y.begin + (first + index) / columns * block - reach);
    };
    const ptrdiff_t input_step = term_step(input_lanes_), output_step = term_step(output_lanes_);
    float *inputs = scratch, *sums = scratch + terms * input_step;

    for (int index = 0; index < count; index++)
        kernels_.to_terms(at(from, index, 1), inputs + index * input_lanes_, input_step);
    for (int term = 0; term < terms; term++)
        kernels_.multiply({inputs + term * input_step, input_lanes_, 1, inputs_, 0,
                           weights_.data<float>() + term * inputs_ * output_lanes_, sums + term * output_step,
                           output_lanes_, count, outputs_});
    for (int index = 0; index < count; index++)
        kernels_.from_terms(at(to, index, 0), sums + index * output_lanes_, output_step);
}

void Convolution::run(const Features &from, const Features &to, float *scratch, const RowEpilogue &epilogue,
                      const Features *tensors) const
{
    const int columns = divide_up(to.area.x.count(), block);
    const int blocks = columns * divide_up(to.area.y.count(), block);
    int done = 0; // blocks
    for (int y = to.area.y.begin; y < to.area.y.end; y++) {
        if (winograd_)
            for (; done < ((y - to.area.y.begin) / block + 1) * columns; done += batch)
                convolve_blocks(from, to, done, lesser(batch, blocks - done), scratch);
        else
            convolve_row(from, to, y);
        epilogue.finish_row(tensors, to, y);
    }
}

} // namespace upres::cpu
