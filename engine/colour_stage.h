// Converts colour at the output's size, between three full-size planes of levels and the output picture.
#pragma once

#include <optional>

#include "core/picture.h"
#include "core/resample/colour.h"
#include "core/resample/lanczos.h"

namespace upres {

class ColourStage {
public:
    ColourStage(Backend &backend, const UpresFormat &from, const UpresFormat &to);

    // Where a colour component is to be written, as levels in the input's colour and range.
    Target input(int component) const { return planes_[component].target(); }

    // Writes the colour components of the output.
    void convert(const Targets &output);

private:
    Backend &backend_;
    UpresFormat output_;
    ColourArgs args_{};
    std::array<LevelPlane, 3> planes_;
    std::optional<Lanczos> to_chroma_; // for subsampled output
};

} // namespace upres
