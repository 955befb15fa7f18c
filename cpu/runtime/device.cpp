#include "cpu/runtime/device.h"

#include <cstdlib>
#include <cstring>

#include "core/error.h"

namespace upres::cpu {

void Device::copy(Rows to, Rows from, Size extent)
{
    for (int y = 0; y < extent.height; y++)
        std::memcpy(static_cast<uint8_t *>(to.data) + y * to.pitch,
                    static_cast<const uint8_t *>(from.data) + y * from.pitch, extent.width);
}

void Device::clear(void *memory, size_t bytes)
{
    std::memset(memory, 0, bytes);
}

void *Device::allocate(size_t bytes)
{
    void *memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0)
        fail(UPRES_ERROR_MEMORY,
             "out of memory: could not get %zu bytes; use a smaller size or fewer streams", bytes);
    return memory;
}

void Device::release(void *memory) noexcept
{
    std::free(memory);
}

} // namespace upres::cpu
