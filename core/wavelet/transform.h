// Whole wavelet transforms: the levels in order, and the low bands between them.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/backend.h"
#include "core/wavelet/stages.h"

namespace upres::wavelet {

using Batch = std::array<Plane, max_batch>;

// Planes that the library owns, one for each size. Rows have room for a multiple of 64 samples.
class OwnedPlanes {
public:
    OwnedPlanes() = default;
    OwnedPlanes(Backend &backend, const std::vector<Size> &sizes, int sample_bytes);
    const Batch &planes() const { return planes_; }
    const Plane &operator[](int index) const { return planes_[index]; }

private:
    std::array<Buffer, max_batch> memory_;
    Batch planes_{};
};

class Transform {
public:
    // For up to max_batch pictures at once, of these sizes.
    Transform(Backend &backend, std::unique_ptr<Stages> stages, const Kind &kind, std::vector<Size> sizes);

    // `bands` are laid out as upres.h says. Neither direction writes to its input.
    void forward(const Batch &pictures, const Batch &bands) const;
    void inverse(const Batch &bands, const Batch &pictures) const;

    // The planes that one level of either direction works on.
    LevelArgs level_args(int level, const Batch &pictures, const Batch &bands) const;

private:
    std::unique_ptr<Stages> stages_;
    Kind kind_;
    int count_;
    std::vector<OwnedPlanes> lows_; // of every level but the last
};

} // namespace upres::wavelet
