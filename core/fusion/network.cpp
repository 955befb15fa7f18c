#include "core/fusion/network.h"

#include <algorithm>

#include "core/picture.h"

namespace upres::fusion {

// Each plane is laid out as a LevelView, with an even number of rows.
OwnedPlaneSet::OwnedPlaneSet(Backend &backend, Size size, int count) : size_(size), count_(count)
{
    const size_t row_bytes = LevelView::bytes({size.width, 1});
    const int rows = align_up(size.height, 2);
    memory_ = Buffer(backend, row_bytes * rows * count);
    set_ = {memory_.data<uint16_t>(), static_cast<int>(row_bytes / sizeof(uint16_t)), rows};
}

Source OwnedPlaneSet::source(int plane) const
{
    return LevelView(reinterpret_cast<uint8_t *>(set_.at(plane, 0, 0)), size_).source();
}

Target OwnedPlaneSet::target(int plane) const
{
    return LevelView(reinterpret_cast<uint8_t *>(set_.at(plane, 0, 0)), size_).target();
}

// A window of one frame has one neighbour, which is always missing.
Network::Network(Backend &backend, Compensate compensate, const Model &model, const flow::Aligner &aligner,
                 const Plan &plan, Size size, bool chroma)
    : compensate_(std::move(compensate)), aligner_(aligner), kind_(model.kind), past_(plan.past),
      neighbours_(greater(plan.past + plan.future, 1)), cells_(half_size(size)),
      full_(backend, size, neighbours_ * kind_.neighbour.full_planes()),
      half_(backend, cells_, neighbours_ * kind_.neighbour.half_planes()), planes_(kind_.centre_planes()),
      net_(backend.make_net(graph_for(model, neighbours_, chroma), size, net::centred))
{
    for (int neighbour = 0; neighbour < neighbours_; neighbour++) {
        for (const OwnedPlaneSet *planes : {&full_, &half_}) {
            const int each = planes->count() / neighbours_;
            for (int plane = 0; plane < each; plane++)
                planes_.push_back(planes->source(neighbour * each + plane));
        }
    }
}

void Network::run(const Inputs &inputs, const Target *outputs)
{
    const flow::Volume &volume = inputs.volume;
    CompensateArgs args{{},
                        inputs.count > 1,
                        {volume.paths[0], volume.paths[1]},
                        aligner_.alignment(),
                        aligner_.interpolator(),
                        inputs.gains,
                        kind_.neighbour,
                        past_,
                        neighbours_,
                        cells_.width,
                        cells_.height,
                        full_.set(),
                        half_.set()};
    std::copy_n(volume.stacks + inputs.first, inputs.count, args.stacks);
    compensate_(args);

    std::copy_n(inputs.centre, kind_.centre_planes(), planes_.begin());
    net_->run(planes_.data(), outputs, inputs.frame_biases);
}

} // namespace upres::fusion
