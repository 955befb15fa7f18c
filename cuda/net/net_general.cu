// The general layer: any side, padding and number of inputs. A block makes one step of 32 output channels,
// and takes the inputs through shared memory a few groups at a time.
#include "cuda/net/product.cuh"

namespace upres::cuda {
namespace {

constexpr int tiles = step_shape(general_width).tiles();
using Sums = WarpSums<general_width, tiles>;

constexpr int pitch_bytes = general_pitch * group_bytes;

// Loads groups `first` to `first + count - 1` of the concatenated inputs. Those past the end become zero.
__device__ __forceinline__ void load_groups(const GeneralArgs &args, Patch patch, int first, int count)
{
#pragma unroll 1
    for (int index = 0, start = 0; index < args.input_count; index++) {
        const DeviceTensor &input = args.inputs[index];
        const int end = index + 1 < args.input_count ? start + input.groups : first + count;
        const Span part = overlap({start, end}, {first, first + count});
        patch.first_group = part.begin - start;
        patch.groups = part.count();
        if (patch.groups > 0)
            load_patch<general_pitch, general_groups_at_once(1)>(input, args.extension, patch, [&](int row) {
                return dynamic_shared<Group>() + (row * count + part.begin - first) * general_pitch;
            });
        start = end;
    }
}

} // namespace

// The slices of output channels are neighbours in the grid, so that they find each other's inputs in the L2
// cache.
UPRES_KERNEL(net_general, GeneralArgs, conv_threads, conv_blocks)
{
    const Convolution &convolution = args.convolution;
    const Area &area = convolution.output.area;
    const int side = args.side;
    const int slices = divide_up(convolution.channels, general_width);
    const int slice = blockIdx.x % slices;
    const int left = area.x.begin + blockIdx.x / slices * conv_columns;
    const int top = area.y.begin + blockIdx.y * Sums::rows;
    const Patch patch{left - side / 2, top - side / 2, conv_columns + side - 1, Sums::rows + side - 1, 0, 0};
    const int groups = align_up(args.input_groups, 2);
    const uint32_t *weights = convolution.weights + slice * groups / 2 * side * turn_words(side, tiles);

    PairValues values[tiles];
#pragma unroll
    for (int tile = 0; tile < tiles; tile++)
        values[tile] = PairValues::of(convolution, slice * general_width + Sums::Result::channel(tile));
    Sums sums(values);
#pragma unroll 1
    for (int first = 0; first < groups; first += general_groups_at_once(side)) {
        const int count = min(general_groups_at_once(side), groups - first);
        __syncthreads();
        load_groups(args, patch, first, count);
        finish_copies();
        __syncthreads();

        const Walk walk{count / 2 * side, side, 2 * pitch_bytes};
        const uint8_t *mine = dynamic_shared<uint8_t>() + Sums::lane_offset(pitch_bytes);
        const auto row_at = [&](int row) { return mine + row * count * pitch_bytes; };
        if (side == 3) {
            weights = sums.add<3>(weights, walk, row_at, [] {});
        } else {
#pragma unroll 1
            for (int dy = 0; dy < side; dy++)
                weights = sums.add<1>(
                    weights, walk, [&](int row) { return row_at(row + dy); }, [] {});
        }
    }

    const int x = left + Sums::first_column() + static_cast<int>(threadIdx.x % 32 / 4);
    Sums::Result results = sums.rounded();
    finish(results, {x, top, slice * tiles, area}, convolution, values);
}

} // namespace upres::cuda
