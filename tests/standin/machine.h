// The state behind the stand-in driver: what is held, and which call is to fail. Settings, all numbers:
//
//   STANDIN_DEVICES       GPUs (default 1)
//   STANDIN_CAPABILITY    their compute capability (default 90)
//   STANDIN_VERSION       the driver's CUDA version (default 13000)
//   STANDIN_MEMORY        bytes that can be allocated (default 4 GiB)
//   STANDIN_MODULE_ERROR  what loading kernels returns (default 0)
//   STANDIN_FAIL          the call that fails, counted from 1. Calls that only give something back never do.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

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
    not_supported = 801,
    unknown = 999,
};

// Never a valid host address, so that the host crashes if it touches device memory.
using Handle = uintptr_t;

struct Resource {
    const char *kind;
    int device;
    Handle context;
    std::vector<uint8_t> bytes; // of an allocation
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
    bool primary_is_active(int device) { return primaries_[device].users > 0; }
    Result push(Handle context);
    Result pop(Handle *context);
    Handle current() const;
    int current_device() const { return resources_.at(current()).device; }

    Result create(const char *kind, Handle *handle, size_t bytes = 0);
    Result destroy(Handle handle);
    // Whether a handle was made in the current context.
    bool is_current(Handle handle) const;
    // The storage of a range of device memory, or null unless it lies inside one allocation.
    uint8_t *storage(Handle address, size_t bytes);
    size_t free_bytes() const { return capacity - held_bytes_; }

    const int devices = setting("STANDIN_DEVICES", 1);
    const int capability = setting("STANDIN_CAPABILITY", 90);
    const size_t capacity = setting("STANDIN_MEMORY", 4L << 30);

private:
    struct Primary {
        Handle context = 0;
        int users = 0;
    };

    Result run(const char *function, Needs needs, const Body &body, const std::string &notes);
    Handle add(Resource resource);

    std::mutex mutex_;
    std::map<Handle, Resource> resources_;
    std::map<int, Primary> primaries_;
    Handle next_handle_ = Handle{1} << 60;
    size_t held_bytes_ = 0;
    int pushed_ = 0; // over all threads
    long calls_ = 0;
    const long failing_call_ = setting("STANDIN_FAIL", 0);
};

} // namespace standin
