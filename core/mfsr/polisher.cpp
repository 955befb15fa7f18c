#include "core/mfsr/polisher.h"

#include "core/picture.h"

namespace upres::mfsr {
namespace {

Size doubled(Size size)
{
    return {2 * size.width, 2 * size.height};
}

} // namespace

size_t Polisher::scratch_bytes(Size size)
{
    return LevelView::bytes(half_size(size)) + LevelView::bytes(doubled(half_size(size)));
}

Source Polisher::run(Stages &stages, const State &state, uint8_t *scratch)
{
    const LevelView half(scratch, half_);
    const LevelView whole(scratch + LevelView::bytes(half_), doubled(half_));
    const Sources sources{half.source()};
    UpresFrame frame{};
    Source polished{};
    // The first turn moves the picture by a pixel, and the second moves it back.
    for (const int shift : {-1, 1}) {
        stages.halve({state, polished, shift, half.target()});
        network_->run({0, 0, 0, &sources, 1}, frame, {whole.target()});
        polished = whole.source();
    }
    return polished;
}

} // namespace upres::mfsr
