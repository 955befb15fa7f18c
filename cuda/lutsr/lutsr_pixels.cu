// lutsr at x3 and x4, a pixel to a thread. These blocks are too large to share between the corners of a
// square: the registers that this takes leave too few warps to hide the cache misses.
#include "cuda/lutsr/lookup.cuh"

namespace upres::cuda {
namespace {

template <int Scale, int Tables, bool Weighted>
__device__ __forceinline__ void upscale(const UpscaleArgs &args)
{
    __shared__ uint32_t patch[patch_height(Scale) * patch_pitch(Scale)];
    const int left = blockIdx.x * tile_width(Scale);
    const int top = blockIdx.y * tile_height(Scale);
    load_patch<Scale>(args, left, top, patch);
    __syncthreads();

    // A warp takes 8x4 pixels. Those are more alike than 32 in a row, so its look-ups touch fewer cache
    // lines.
    const int column = threadIdx.x / 32 % 4 * 8 + threadIdx.x % 8;
    const int row = threadIdx.x / 128 * 4 + threadIdx.x % 32 / 8;
    const int x = left + column;
    const int y = top + row;
    if (x >= args.source.width || y >= args.source.height)
        return;
    const int centre = args.source.at(x, y);
    const uint32_t *pixel = &patch[(row + reach) * patch_pitch(Scale) + column + reach];
    Blend<Scale> blends[rotations];
#pragma unroll
    for (int rotation = 0; rotation < rotations; rotation++) {
        look_up<Scale, 0>(args.tables, pixel, rotation, &blends[rotation]);
        if constexpr (Tables == max_tables) {
            look_up<Scale, 1>(args.tables, pixel, rotation, &blends[rotation]);
            look_up<Scale, 2>(args.tables, pixel, rotation, &blends[rotation]);
        }
    }
    write_block<Scale, Tables, Weighted>(args, x, y, centre, blends);
}

} // namespace

LUTSR_KERNELS(3, 4)
LUTSR_KERNELS(4, 4)

} // namespace upres::cuda
