// The inner loops of a convolution, once for each instruction set.
#pragma once

#include "core/portable.h"
#include "core/upres_types.h"

namespace upres::cpu {

// A matrix product: for each position, to[output] = sum over inputs of from[input] * weight. A position's
// inputs are `runs` runs of `run_length` floats. Distances are in floats.
struct Product {
    const float *from;
    ptrdiff_t from_step; // between positions
    int runs, run_length;
    ptrdiff_t run_step;
    const float *weights; // [panel][input][lane]; a panel is two vectors of outputs, and the last may be one
    float *to;            // whole vectors are stored, so the last position needs room for that
    ptrdiff_t to_step;
    int positions, outputs;
};

// Winograd's F(4x4, 3x3) makes a block of 4x4 results from a patch of 6x6 inputs, with 36 products in place
// of 144. It evaluates polynomials at 0, ±near, ±far and infinity; these points round least.
namespace winograd {
constexpr int block = 4, patch = 6, terms = patch * patch;
constexpr double near = 0.7071067811865476, far = 2 * near;
} // namespace winograd

// The positions of a patch or a block are rows[y] + columns[x].
struct Patch {
    float *rows[winograd::patch];
    int columns[winograd::patch];
    int width, height; // of a block that the edge cuts short
    int channels;
};

struct Kernels {
    int lanes; // floats in a vector
    void (*multiply)(const Product &product);
    // The terms of a patch are `term_step` floats apart, and each has whole vectors of channels.
    void (*to_terms)(const Patch &patch, float *terms, ptrdiff_t term_step);
    // Whole vectors are stored, so blocks must be made from left to right.
    void (*from_terms)(const Patch &block, const float *terms, ptrdiff_t term_step);
};

// Whether this processor can run it.
bool offers(UpresCpuPath path);

// For any path but the reference. Fails if it is not offered.
const Kernels &kernels_for(UpresCpuPath path);

} // namespace upres::cpu
