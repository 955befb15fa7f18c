// What the timing programs need from the driver: a context, a stream, memory and a clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/upres.h"

struct CudaFunctions;

namespace bench {

// Microseconds for one step.
struct Timing {
    double gpu = 0;  // between CUDA events
    double host = 0; // spent queueing the work; near `gpu`, it means that launches are the limit
};

// GPU 0, whose primary context stays current. Failures throw std::runtime_error.
class Gpu {
public:
    using Memory = std::shared_ptr<uint8_t>;

    Gpu();
    Gpu(const Gpu &) = delete;
    Gpu &operator=(const Gpu &) = delete;
    ~Gpu();

    const std::string &name() const { return name_; }
    // For upres_create(), with errors going to stderr.
    UpresDevice device(int cuda_path = 0) const;

    Memory allocate(size_t bytes) const;
    Memory upload(const std::vector<uint8_t> &bytes) const;
    std::vector<uint8_t> download(const Memory &memory, size_t bytes) const;
    size_t free_bytes() const;
    void wait() const;

    // Runs `step`, which queues work on the stream, `steps` times. A profiler sees only these.
    Timing time(const std::function<void()> &step, int steps) const;
    // The median of repeats that together take about `seconds`, after a warm-up.
    Timing median_time(const std::function<void()> &step, double seconds) const;

private:
    void check(int result) const;
    template <typename... Arguments>
    void call(const char *function, Arguments... arguments) const;

    CudaFunctions *driver_ = nullptr;
    void *context_ = nullptr;
    void *stream_ = nullptr;
    std::string name_;
};

// A steady clock.
double now_microseconds();

} // namespace bench
