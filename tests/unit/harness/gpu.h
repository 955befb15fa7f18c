// GPU memory for tests, through a driver handle of their own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace test {

// Copies are complete on return, and come after all the work that is queued on the tests' stream.
class GpuMemory {
public:
    explicit GpuMemory(const std::vector<uint8_t> &content);
    GpuMemory(const GpuMemory &) = delete;
    GpuMemory &operator=(const GpuMemory &) = delete;
    ~GpuMemory();

    uint8_t *data() const;
    std::vector<uint8_t> download() const;

private:
    unsigned long long address_ = 0;
    size_t size_;
};

} // namespace test
