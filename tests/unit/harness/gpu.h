// GPU memory for tests, through a driver handle of their own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace test {

// Copies keep their order with the work on the tests' stream. The host's side of one is complete on return.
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
