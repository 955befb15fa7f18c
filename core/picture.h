// Pictures that the library owns.
#pragma once

#include "core/backend.h"

namespace upres {

// A picture of any format on a back end, with aligned rows.
class Picture {
public:
    Picture() = default;
    Picture(Backend &backend, const UpresFormat &format);
    const Planes &planes() const { return planes_; }

private:
    Buffer memory_;
    Planes planes_;
};

// One plane of levels in borrowed memory: what is written through target() is read back through source().
class LevelView {
public:
    static size_t bytes(Size size);

    LevelView() = default;
    LevelView(uint8_t *data, Size size) : data_(data), size_(size) {}
    Source source() const;
    Target target() const;

private:
    uint8_t *data_ = nullptr;
    Size size_{0, 0};
};

// The same in memory of its own.
class LevelPlane {
public:
    LevelPlane() = default;
    LevelPlane(Backend &backend, Size size)
        : memory_(backend, LevelView::bytes(size)), view_(memory_.data(), size)
    {
    }
    Source source() const { return view_.source(); }
    Target target() const { return view_.target(); }

private:
    Buffer memory_;
    LevelView view_;
};

// Copies every plane; each side is in the caller's host memory or on the back end.
void copy_picture(Backend &backend, const UpresFormat &format, const Planes &to, bool to_host,
                  const Planes &from, bool from_host);

} // namespace upres
