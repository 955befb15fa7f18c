#include "core/flow/aligner.h"

namespace upres::flow {

WhiteNoise::WhiteNoise(Backend &backend, float sigma)
    : level_(backend.upload(std::vector<float>(brightness_bins, sigma * sigma))),
      in_quads_(backend.upload(std::vector{0.25f}))
{
}

Aligner::Aligner(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings,
                 const UpresFormat &format, int past, int future)
    : stages_(*stages),
      motion_(backend, std::move(stages), settings, {format.width, format.height}, past, future),
      format_(format)
{
    const Interpolator interpolator = make_interpolator();
    interpolator_ = backend.upload(&interpolator, sizeof(interpolator));

    alignment_ = {{}, divide_up(format.width, cell_side), divide_up(format.height, cell_side)};
    for (int side = 0; side < sides; side++) {
        for (int step = 0; step < (side ? future : past); step++) {
            vectors_.emplace_back(backend, sizeof(PackedVector) * alignment_.columns * alignment_.rows);
            alignment_.vectors[side][step] = vectors_.back().data<PackedVector>();
        }
    }
}

Volume Aligner::volume_of(const Window &window) const
{
    Volume volume{{},
                  colour_components(format_),
                  {motion_.path(window.centre, window.first), motion_.path(window.centre, window.last)}};
    for (int component = 0; component < volume.count; component++) {
        Stack &stack = volume.stacks[component];
        const bool chroma = is_chroma(format_, component);
        stack.centre = window[window.centre][component];
        stack.lit_by = window[window.centre][chroma ? 0 : component];
        stack.shift_x = chroma ? format_.chroma_shift_x : 0;
        stack.shift_y = chroma ? format_.chroma_shift_y : 0;
        for (int side = 0; side < sides; side++)
            for (int step = 0; step < volume.paths[side].length; step++)
                stack.neighbours[side][step] =
                    window[window.centre + (side ? 1 + step : -1 - step)][component];
    }
    return volume;
}

void Aligner::align(const Volume &volume, GuideNoise noise)
{
    AlignArgs args{
        volume.stacks[guide()], {volume.paths[0], volume.paths[1]}, noise, interpolator(), alignment_, 0};
    for (; args.step < greater(volume.paths[0].length, volume.paths[1].length); args.step++)
        stages_.align(args);
}

} // namespace upres::flow
