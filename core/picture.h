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

// One plane of levels on a back end: what is written through target() is read back through source().
class LevelPlane {
public:
    LevelPlane() = default;
    LevelPlane(Backend &backend, Size size);
    Source source() const;
    Target target() const;

private:
    Size size_{0, 0};
    ptrdiff_t pitch_ = 0;
    Buffer memory_;
};

// Copies every plane; each side is in the caller's host memory or on the back end.
void copy_picture(Backend &backend, const UpresFormat &format, const Planes &to, bool to_host,
                  const Planes &from, bool from_host);

} // namespace upres
