// The end of a conv or pointwise node, a row at a time.
#pragma once

#include "cpu/net/features.h"

namespace upres::cpu {

class RowEpilogue {
public:
    explicit RowEpilogue(const net::Node &node);

    void begin_frame(const float *frame_biases);

    // Turns the sums in row y of `to` into the node's values. A pointwise node needs no sums: it reads its
    // input. `tensors` is by node.
    void finish_row(const Features *tensors, const Features &to, int y) const;

private:
    // Each channel's value, repeated for several positions so that a row is one flat loop, however few its
    // channels.
    std::vector<float> repeated(const std::vector<float> &by_channel) const;

    const net::Node &node_;
    int period_; // in floats
    std::vector<float> weights_, biases_, slopes_;
};

} // namespace upres::cpu
