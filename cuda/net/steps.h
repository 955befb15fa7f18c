// Divides a graph into kernel launches, and chooses which layers to fuse.
#pragma once

#include "cuda/net/lower.h"

namespace upres::net {

// What the choice depends on.
struct Card {
    int multiprocessors;
    size_t block_shared_bytes;          // the most that one block may have
    size_t multiprocessor_shared_bytes; // for all its blocks
    bool hopper;
};

struct Step {
    enum class Kind { gather, move, general, chain, wide, head, pipeline, tail, whole };

    Kind kind;
    std::vector<int> nodes;  // that it makes; several in a chain, a pipeline or a whole network
    std::vector<int> inputs; // of the first; a convolution reads the parts of a concatenation where they are
    int width = general_width; // see StepShape; a wide layer's inputs
    int threads = conv_threads;
    size_t shared_bytes = 0;
    int blocks_at_once = 0; // on the whole card
    int spoilt = 0;         // columns on each side of a chain's strip, and rows at each end of a part of it
    bool warpgroup = false; // it uses Hopper's wgmma
    bool gathers = false;   // it reads the input planes itself

    // Whether `operand` of a node's epilogue is read from shared memory.
    bool reads_in_place(const Graph &graph, int node, int operand) const;
    // The nodes that it reads from global memory.
    std::vector<int> reads(const Graph &graph) const;
};

std::vector<Step> choose_steps(const Lowered &lowered, Size cells, const Card &card);

// How a chain or a wide layer divides an area among blocks.
struct Division {
    int strips;
    int parts;  // of each strip
    int share;  // rows in a part
    int rounds; // steps that a multiprocessor runs in turn
};

Division divide(const Step &step, Size area);

// The same for the pipelined kernels.
Course course_of(const Step &step, const Area &area);

} // namespace upres::net
