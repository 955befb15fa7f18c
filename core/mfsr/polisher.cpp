#include "core/mfsr/polisher.h"

#include "core/picture.h"

namespace upres::mfsr {
namespace {

// The network's input, for a picture of `size`: one phase reaches a pixel beyond each edge.
Size half_size(Size size)
{
    return {size.width / 2 + 1, size.height / 2 + 1};
}

Size doubled(Size size)
{
    return {2 * size.width, 2 * size.height};
}

} // namespace

Polisher::Polisher(Backend &backend, const net::Graph &network, Size size)
    : half_(half_size(size)), network_(backend.make_net(network, half_, net::centred))
{
}

size_t Polisher::scratch_bytes(Size size)
{
    return LevelView::bytes(half_size(size)) + LevelView::bytes(doubled(half_size(size)));
}

Source Polisher::run(Stages &stages, const State &state, uint8_t *scratch)
{
    const LevelView half(scratch, half_);
    const LevelView whole(scratch + LevelView::bytes(half_), doubled(half_));
    const Source source = half.source();
    const Target target = whole.target();
    Source polished{};
    // The first turn moves the picture by a pixel, and the second moves it back.
    for (const int shift : {-1, 1}) {
        stages.halve({state, polished, shift, half.target()});
        network_->run(&source, &target, nullptr);
        polished = whole.source();
    }
    return polished;
}

} // namespace upres::mfsr
