#include "core/wavelet/transform.h"

namespace upres::wavelet {
namespace {

constexpr int row_alignment = 64; // samples

// Plane `number` of a stack of planes that are as large as `fine`.
Plane layer(const Plane &stack, const Plane &fine, int number)
{
    return {stack.data + size_t{stack.pitch} * number * fine.height, stack.pitch, fine.width, fine.height};
}

// The place of a band in JPEG 2000's layout, on the level that splits `fine`.
Plane quadrant(const Plane &all, const Plane &fine, int band, int sample_bytes)
{
    const Size low{divide_up(fine.width, 2), divide_up(fine.height, 2)};
    const bool below = band % 2 == 1;
    const bool right = band / 2 == 1;
    return {all.row<uint8_t>(below ? low.height : 0) + (right ? low.width * sample_bytes : 0), all.pitch,
            right ? fine.width - low.width : low.width, below ? fine.height - low.height : low.height};
}

} // namespace

OwnedPlanes::OwnedPlanes(Backend &backend, const std::vector<Size> &sizes, int sample_bytes)
{
    for (size_t i = 0; i < sizes.size(); i++) {
        const unsigned pitch = align_up(sizes[i].width, row_alignment) * sample_bytes;
        const size_t bytes = size_t{pitch} * sizes[i].height;
        memory_[i] = Buffer(backend, bytes);
        backend.clear(memory_[i].data(), bytes); // kernels load the rows' padding too, and then drop it
        planes_[i] = {memory_[i].data(), pitch, sizes[i].width, sizes[i].height};
    }
}

Transform::Transform(Backend &backend, std::unique_ptr<Stages> stages, const Kind &kind,
                     std::vector<Size> sizes)
    : stages_(std::move(stages)), kind_(kind), count_(static_cast<int>(sizes.size()))
{
    for (int level = 0; level < kind.levels - 1; level++) {
        if (kind.transform == UPRES_TRANSFORM_DWT)
            for (Size &size : sizes)
                size = {divide_up(size.width, 2), divide_up(size.height, 2)};
        lows_.emplace_back(backend, sizes, kind.sample_bytes());
    }
}

void Transform::forward(const Batch &pictures, const Batch &bands) const
{
    for (int level = 0; level < kind_.levels; level++)
        stages_->analyse(level_args(level, pictures, bands));
}

void Transform::inverse(const Batch &bands, const Batch &pictures) const
{
    for (int level = kind_.levels - 1; level >= 0; level--)
        stages_->synthesise(level_args(level, pictures, bands));
}

LevelArgs Transform::level_args(int level, const Batch &pictures, const Batch &bands) const
{
    LevelArgs args{{}, count_, level};
    for (int index = 0; index < count_; index++) {
        Level &planes = args.pictures[index];
        planes.fine = level == 0 ? pictures[index] : lows_[level - 1][index];
        for (int band = 0; band <= details; band++)
            planes.bands[band] =
                kind_.transform == UPRES_TRANSFORM_DWT
                    ? quadrant(bands[index], planes.fine, band, kind_.sample_bytes())
                    : layer(bands[index], planes.fine, details * level + (band ? band - 1 : details));
        if (level < kind_.levels - 1)
            planes.bands[0] = lows_[level][index];
    }
    return args;
}

} // namespace upres::wavelet
