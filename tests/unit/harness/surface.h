// A picture in host or GPU memory, laid out as a caller's frame would be, with poison all round it.
#pragma once

#include <memory>

#include "tests/unit/harness/gpu.h"
#include "tests/unit/harness/image.h"

namespace test {

enum class Placement {
    pooled,    // as in a frame pool: rows aligned to 256 bytes, with guard rows above and below
    unaligned, // the address and the pitch are aligned to a sample only
    tight,     // no byte to spare, so that a sanitizer sees any access outside
    flipped,   // a negative pitch; host memory only
};

class Surface {
public:
    // In the memory that image.format names. No two surfaces have the same poison.
    Surface(const Image &image, Placement placement);

    // Sets the frame's addresses and pitches.
    void attach(UpresFrame &frame);

    // Fails if a byte outside the picture has changed, or a sample has bits outside its depth.
    Image read() const;

private:
    struct Block {
        std::vector<uint8_t> bytes; // the memory itself on the host; what was uploaded on the GPU
        std::vector<uint8_t> poison;
        std::unique_ptr<GpuMemory> gpu;
        ptrdiff_t first_row = 0, pitch = 0;
    };

    void allocate(Block &block, int row_bytes, int rows, Placement placement) const;
    ptrdiff_t offset(int component, int x, int y) const;

    UpresFormat format_;
    int sample_bytes_;
    std::array<Block, 4> blocks_;
};

} // namespace test
