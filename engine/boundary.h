// The edge between C callers and the C++ inside: exceptions become codes, and structs of any age are read.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>

#include "core/error.h"
#include "engine/upres.h"

namespace upres {

// Calls `body`, which returns an UpresStatus, and logs and returns any failure of it.
template <typename Body>
UpresStatus guarded(const Log &log, const Body &body) noexcept
{
    try {
        return body();
    } catch (const Error &error) {
        log(UPRES_LOG_ERROR, error.what());
        return error.status();
    } catch (const std::bad_alloc &) {
        log(UPRES_LOG_ERROR, "out of memory; use a smaller size or fewer streams");
        return UPRES_ERROR_MEMORY;
    } catch (const std::exception &error) {
        log(UPRES_LOG_ERROR, error.what());
        return UPRES_ERROR_INTERNAL;
    }
}

// A copy of a caller's struct, with the defaults of `init` in the fields that its header did not have.
template <typename Struct>
Struct read_struct(const Struct *given, void (*init)(Struct *, size_t), const char *name)
{
    if (!given || given->size <= sizeof(given->size))
        fail(UPRES_ERROR_ARGUMENT, "the %s is missing or has no size; fill it with its init function", name);
    Struct result;
    init(&result, sizeof(result));
    std::memcpy(&result, given, std::min(given->size, sizeof(result)));
    result.size = sizeof(result);
    return result;
}

// Writes the part of `value` that fits a caller's struct of `size` bytes.
template <typename Struct>
void write_struct(Struct *to, size_t size, Struct value)
{
    value.size = size;
    std::memcpy(to, &value, std::min(size, sizeof(value)));
}

// The body of an init function.
template <typename Struct>
void initialise(Struct *to, size_t size, const Struct &defaults)
{
    if (!to)
        return;
    std::memset(to, 0, size);
    write_struct(to, size, defaults);
}

// The log of a device that may not have been checked yet.
inline Log log_of(const UpresDevice *device)
{
    const bool has_log = device && device->size >= offsetof(UpresDevice, log_opaque) + sizeof(void *);
    return has_log ? Log{device->log, device->log_opaque} : Log{};
}

} // namespace upres
