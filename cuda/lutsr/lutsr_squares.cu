// lutsr at x2, where the four blocks of a square are one 16-byte load.
//
// A warp walks down 32 columns. At each pixel it looks up the squares whose top left corner that is, and
// hands the blocks of the other corners to the lanes on its right and to the rows below.
#include "cuda/lutsr/lookup.cuh"

namespace upres::cuda {
namespace {

// A square table. Rotations 0 to 3 belong to the corners clockwise from the top left.
template <int Scale, int Table>
struct Squares {
    static constexpr int side = Table + 1;
    Blend<Scale> waiting[side][2]; // rotations 2 and 3 of the next rows

    __device__ __forceinline__ void advance(const uint32_t *tables, const uint32_t *pixel,
                                            Blend<Scale> (&blends)[rotations])
    {
        Blend<Scale> corners[rotations] = {blends[0]};
        look_up<Scale, Table>(tables, pixel, 0, corners);
        blends[0] = corners[0];
        blends[1].add(corners[1].from_left(side));
        blends[2].add(waiting[0][0]);
        blends[3].add(waiting[0][1]);
        waiting[0][0] = waiting[side - 1][0];
        waiting[0][1] = waiting[side - 1][1];
        waiting[side - 1][0] = corners[2].from_left(side);
        waiting[side - 1][1] = corners[3];
    }
};

template <int Scale, int Tables, bool Weighted>
__device__ __forceinline__ void upscale(const UpscaleArgs &args)
{
    __shared__ uint32_t patch[patch_height(Scale) * patch_pitch(Scale)];
    const Source &source = args.source;
    const int left = blockIdx.x * tile_width(Scale);
    const int top = blockIdx.y * tile_height(Scale);
    load_patch<Scale>(args, left, top, patch);
    __syncthreads();

    const int lane = threadIdx.x % 32;
    const int x = left + lane - reach;
    const int begin = threadIdx.x / 32 * warp_rows;
    const int end = min(begin + warp_rows, source.height - top);
    if (begin >= end)
        return;
    Squares<Scale, 0> near;
    Squares<Scale, 1> wide;
#pragma unroll 1
    for (int row = begin - min(Tables, square_tables); row < end; row++) {
        const uint32_t *pixel = &patch[(row + reach) * patch_pitch(Scale) + lane];
        Blend<Scale> blends[rotations];
        if (row >= begin - near.side)
            near.advance(args.tables, pixel, blends);
        if constexpr (Tables > 1)
            wide.advance(args.tables, pixel, blends);
        if (row < begin || lane < reach || x >= source.width)
            continue;
        const int centre = source.at(x, top + row);
        if constexpr (Tables > square_tables) {
#pragma unroll
            for (int rotation = 0; rotation < rotations; rotation++)
                look_up<Scale, square_tables>(args.tables, pixel, rotation, &blends[rotation]);
        }
        write_block<Scale, Tables, Weighted>(args, x, top + row, centre, blends);
    }
}

} // namespace

LUTSR_KERNELS(2, 5)

} // namespace upres::cuda
