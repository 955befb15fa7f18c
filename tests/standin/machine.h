// The state behind the stand-in driver: what is held, and which call is to fail. docs/stand-ins.md lists its
// settings.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "tests/standin/card.h"
#include "tests/standin/trace.h"

namespace standin {

// CUresult values; nv-codec-headers names few of them.
enum Result {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    no_device = 100,
    invalid_device = 101,
    invalid_context = 201,
    no_binary_for_gpu = 209,
    unsupported_ptx_version = 222,
    invalid_handle = 400,
    not_found = 500,
    primary_context_active = 708,
    not_supported = 801,
    unknown = 999,
};

// Never a valid host address, so that the host crashes if it touches device memory.
using Handle = uintptr_t;

struct Resource {
    const char *kind;
    int device;
    Handle context;
    // Of an allocation:
    size_t size = 0;
    uint64_t serial = 0;          // tells it from others that have had its address
    std::vector<uint8_t> bytes{}; // empty until it is first touched
};

enum class Needs { nothing, context };

class Machine {
public:
    using Body = std::function<Result()>;

    Machine() = default;
    Machine(const Machine &) = delete;
    Machine &operator=(const Machine &) = delete;
    ~Machine(); // traces a "leak" for everything still held

    // Runs and traces the body of a driver function, unless it is the one that is to fail.
    Result call(const char *function, Needs needs, const Body &body, const std::string &notes = "");
    // The same for a function that gives something back.
    Result give_back(const char *function, Needs needs, const Body &body);

    // All of these are for use inside a body.
    Result create_context(int device, Handle *context);
    Result retain_primary(int device, Handle *context);
    Result release_primary(int device);
    Result get_primary_state(int device, unsigned *flags, int *active);
    Result set_primary_flags(int device, unsigned flags);
    Result push(Handle context);
    Result pop(Handle *context);
    Handle current() const;
    int current_device() const { return resources_.at(current()).device; }

    Result create(const char *kind, Handle *handle);
    Result allocate(Handle *address, size_t bytes);
    Result destroy(Handle handle);
    // Whether a handle was made in the current context.
    bool is_current(Handle handle) const;
    // The allocation that holds a whole range of device memory, or null.
    const Resource *allocation(Handle address, size_t bytes) const;
    // The storage of an address inside an allocation.
    uint8_t *storage(Handle address);
    size_t free_bytes() const { return capacity - held_bytes_; }

    const int devices = setting("STANDIN_DEVICES", 1);
    const Card card = card_of(setting("STANDIN_CAPABILITY", 90));
    const size_t capacity = setting("STANDIN_MEMORY", 4L << 30);

private:
    struct Primary {
        Handle context = 0;
        int users = 0;
        unsigned flags = 0;
    };

    Result run(const char *function, Needs needs, const Body &body, const std::string &notes);
    Handle add(Resource resource);

    std::mutex mutex_;
    std::map<Handle, Resource> resources_;
    std::map<int, Primary> primaries_;
    Handle next_handle_ = Handle{1} << 59;
    uint64_t allocations_ = 0;
    size_t held_bytes_ = 0;
    size_t stored_bytes_ = 0; // the part of those that is on the host's heap
    int pushed_ = 0;          // over all threads
    long calls_ = 0;
    const long failing_call_ = setting("STANDIN_FAIL", 0);
};

} // namespace standin
