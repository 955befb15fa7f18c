#include "core/backend.h"

namespace upres {

Buffer::Buffer(Backend &backend, size_t bytes)
    : memory_(backend.allocate(greater<size_t>(bytes, 1)), Release{&backend, bytes})
{
    backend.allocated_bytes_ += bytes;
}

void Buffer::Release::operator()(void *memory) const noexcept
{
    backend->release(memory);
    backend->allocated_bytes_ -= bytes;
}

Buffer Backend::upload(const void *values, size_t bytes)
{
    Buffer buffer(*this, bytes);
    const auto pitch = static_cast<ptrdiff_t>(bytes);
    if (bytes)
        copy({buffer.data(), pitch, false}, {const_cast<void *>(values), pitch, true},
             {static_cast<int>(bytes), 1});
    return buffer;
}

void Backend::download(void *to, const void *from, size_t bytes)
{
    const auto pitch = static_cast<ptrdiff_t>(bytes);
    copy({to, pitch, true}, {const_cast<void *>(from), pitch, false}, {static_cast<int>(bytes), 1});
    wait();
}

} // namespace upres
