#include "tests/unit/harness/surface.h"

#include <algorithm>
#include <cstring>

namespace test {
namespace {

constexpr ptrdiff_t pool_alignment = 256;
constexpr ptrdiff_t guard_rows = 4;

std::vector<uint8_t> new_poison(size_t size)
{
    static uint32_t state = 1;
    std::vector<uint8_t> bytes(size);
    for (uint8_t &byte : bytes) {
        state = state * 1664525 + 1013904223;
        byte = static_cast<uint8_t>(state >> 24);
    }
    return bytes;
}

} // namespace

Surface::Surface(const Image &image, Placement placement)
    : format_(image.format), sample_bytes_(format_.depth > 8 ? 2 : 1)
{
    for (int index = 0; index < 4; index++) {
        const Plane &plane = image.planes[index];
        if (plane.codes.empty())
            continue;
        const UpresComponent &component = format_.components[index];
        Block &block = blocks_[component.plane];
        if (block.bytes.empty())
            allocate(block, plane.width * component.step, plane.height, placement);
        for (int y = 0; y < plane.height; y++) {
            for (int x = 0; x < plane.width; x++) {
                const auto sample = static_cast<uint16_t>(plane.at(x, y) << format_.shift);
                std::memcpy(&block.bytes[offset(index, x, y)], &sample, sample_bytes_);
            }
        }
    }
    for (Block &block : blocks_)
        if (format_.memory == UPRES_MEMORY_CUDA && !block.bytes.empty())
            block.gpu = std::make_unique<GpuMemory>(block.bytes);
}

void Surface::allocate(Block &block, int row_bytes, int rows, Placement placement) const
{
    const ptrdiff_t aligned = (row_bytes / pool_alignment + 1) * pool_alignment;
    const bool tight = placement == Placement::tight, unaligned = placement == Placement::unaligned;
    block.pitch = tight ? row_bytes : aligned + (unaligned ? sample_bytes_ : 0);
    block.first_row = tight ? 0 : guard_rows * aligned + (unaligned ? sample_bytes_ : 0);
    block.poison = new_poison(2 * block.first_row + rows * block.pitch);
    block.bytes = block.poison;
    if (placement == Placement::flipped) {
        block.first_row += (rows - 1) * block.pitch;
        block.pitch = -block.pitch;
    }
}

ptrdiff_t Surface::offset(int component, int x, int y) const
{
    const UpresComponent &layout = format_.components[component];
    const Block &block = blocks_[layout.plane];
    return block.first_row + y * block.pitch + static_cast<ptrdiff_t>(x) * layout.step + layout.offset;
}

void Surface::attach(UpresFrame &frame)
{
    for (int index = 0; index < 4; index++) {
        Block &block = blocks_[index];
        uint8_t *memory = block.gpu ? block.gpu->data() : block.bytes.data();
        frame.data[index] = block.bytes.empty() ? nullptr : memory + block.first_row;
        frame.pitch[index] = block.pitch;
    }
}

Image Surface::read() const
{
    std::array<std::vector<uint8_t>, 4> contents;
    for (int index = 0; index < 4; index++)
        contents[index] = blocks_[index].gpu ? blocks_[index].gpu->download() : blocks_[index].bytes;

    // Each sample is taken out and its poison put back, so nothing but the poison may be left.
    Image image(format_);
    for (int index = 0; index < 4; index++) {
        Plane &plane = image.planes[index];
        const int block = format_.components[index].plane;
        for (int y = 0; y < plane.height; y++) {
            for (int x = 0; x < plane.width; x++) {
                const ptrdiff_t place = offset(index, x, y);
                uint16_t sample = 0;
                std::memcpy(&sample, &contents[block][place], sample_bytes_);
                std::memcpy(&contents[block][place], &blocks_[block].poison[place], sample_bytes_);
                EXPECT_MSG((sample & ~(image.max_code() << format_.shift)) == 0,
                           "component %d at %d,%d is 0x%04x, which has unused bits set", index, x, y, sample);
                plane.at(x, y) = sample >> format_.shift;
            }
        }
    }
    for (int index = 0; index < 4; index++) {
        const Block &block = blocks_[index];
        const auto changed = std::mismatch(block.poison.begin(), block.poison.end(), contents[index].begin());
        EXPECT_MSG(changed.first == block.poison.end(),
                   "plane %d was written outside the picture, %td bytes from its start (pitch %td)", index,
                   changed.first - block.poison.begin() - block.first_row, block.pitch);
    }
    return image;
}

} // namespace test
