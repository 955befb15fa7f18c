#include "core/fusion/network.h"

#include <algorithm>

namespace upres::fusion {

Network::Network(Backend &backend, Compensate compensate, const Model &model, const flow::Aligner &aligner,
                 const Plan &plan, Size size, bool chroma)
    : compensate_(std::move(compensate)), kind_(model.kind), planes_(kind_.centre_planes())
{
    args_.alignment = aligner.alignment();
    args_.interpolator = aligner.interpolator();
    args_.description = kind_.neighbour;
    args_.past = plan.past;
    args_.neighbours = greater(plan.past + plan.future, 1); // a lone frame has one that is always missing
    const auto shape = net::PackedPlanes::shaped(half_size(size), kind_.neighbour.planes());
    const size_t stride = align_up(shape.bytes(), Backend::alignment);
    cells_ = Buffer(backend, stride * args_.neighbours);
    for (int neighbour = 0; neighbour < args_.neighbours; neighbour++) {
        net::PackedPlanes &cells = args_.cells[neighbour];
        cells = shape;
        cells.data = reinterpret_cast<net::Group *>(cells_.data() + neighbour * stride);
        for (int plane = 0; plane < kind_.neighbour.planes(); plane++)
            planes_.push_back(cells.source(plane));
    }
    net_ = backend.make_net(graph_for(model, args_.neighbours, chroma), size, net::centred);
}

void Network::run(const Inputs &inputs, const Target *outputs)
{
    std::copy_n(inputs.volume.stacks + inputs.first, inputs.count, args_.stacks);
    std::copy_n(inputs.volume.paths, flow::sides, args_.paths);
    args_.has_chroma = inputs.count > 1;
    args_.gains = inputs.gains;
    compensate_(args_);

    std::copy_n(inputs.centre, kind_.centre_planes(), planes_.begin());
    net_->run(planes_.data(), outputs, inputs.frame_biases);
}

} // namespace upres::fusion
