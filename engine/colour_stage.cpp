#include "engine/colour_stage.h"

namespace upres {

ColourStage::ColourStage(Backend &backend, const UpresFormat &from, const UpresFormat &to)
    : backend_(backend), output_(to)
{
    args_.matrix = colour_matrix(from, to);
    for (LevelPlane &plane : planes_)
        plane = LevelPlane(backend, {to.width, to.height});
    for (int component = 0; component < 3; component++) {
        args_.from[component] = planes_[is_stored(from, component) ? component : 0].source();
        args_.to[component] = planes_[component].target();
    }
    if (!(grid_of(to, 1) == grid_of(to, 0)))
        to_chroma_.emplace(backend, grid_of(to, 0), grid_of(to, 1));
}

void ColourStage::convert(const Targets &output)
{
    // Full-size components go straight to the output. Chroma that must shrink is converted in place first.
    ColourArgs args = args_;
    for (int component = 0; component < (to_chroma_ ? 1 : colour_components(output_)); component++)
        args.to[component] = output[component];
    backend_.convert_colour(args);
    if (to_chroma_) {
        const Source chroma[] = {planes_[1].source(), planes_[2].source()};
        backend_.resample(to_chroma_->args(chroma, &output[1], 2));
    }
}

} // namespace upres
