// A chain of 1x1 and 3x3 layers in one kernel, whose features stay in shared memory.
//
// A block walks down a strip of 64 columns, and takes each step of R rows through all the layers. The rows
// lie in one ring. A 3x3 layer reads R + 2 of them and writes its R results over the first R, so that the
// last two stay for the next step, and no row is computed twice. With R = 4 and two layers, whose results are
// a and b:
//
//     ring slot     0  1  2  3  4  5  6  7
//     loaded        a  a  x  x  X  X  X  X      capitals are new, and the rest are from the step before
//     after one     a  a  A  A  A  A  X  X
//     after two     .  .  .  .  A  A  X  X      B goes to global memory, and the next step starts at slot 4
//
// Every 3x3 layer after the first spoils a column on each side, so the strips overlap.
#include "cuda/net/planes.cuh"
#include "cuda/net/product.cuh"

namespace upres::cuda {
namespace {

constexpr int pitch_bytes = chain_pitch * group_bytes;

template <int Width>
struct Ring {
    static constexpr int row_bytes = Width / group_channels * pitch_bytes;
    int bytes;
    int offset; // of row 0

    // The rows that a step touches lie less than one round from row 0, either way.
    __device__ __forceinline__ Ring moved(int rows) const
    {
        const int place = offset + rows * row_bytes;
        return {bytes, place < 0 ? place + bytes : place >= bytes ? place - bytes : place};
    }

    __device__ __forceinline__ uint8_t *row(int index) const
    {
        return dynamic_shared<uint8_t>() + moved(index).offset;
    }

    // Calls visit(pair, its place in the ring), for results that start at row 0.
    template <typename Visit>
    __device__ __forceinline__ void each_result(typename WarpSums<Width>::Result &results, const Place &place,
                                                const Visit &visit) const
    {
        const int mine = place.group * pitch_bytes + (1 + WarpSums<Width>::first_column()) * group_bytes +
                         threadIdx.x % 32 * sizeof(__half2);
        results.each(place.groups, [&](__half2 &pair, int group, int index, int run) {
            visit(pair, reinterpret_cast<__half2 *>(row(index) + mine + group * pitch_bytes) + 32 * run);
        });
    }
};

// An operand of the epilogue that is the layer's own input, as in a gate or a residual layer.
template <int Width>
struct OwnInput {
    const ChainLink &link;
    const Place &place;
    Ring<Width> window;

    __device__ __forceinline__ float gain(bool is_add) const
    {
        return is_add ? link.add_gain : link.multiply_gain;
    }

    __device__ __forceinline__ void add_to(typename WarpSums<Width>::Result &operand, float gain) const
    {
        const __half2 gains = __float2half2_rn(gain);
        window.moved(link.side / 2).each_result(operand, place, [&](__half2 &pair, const __half2 *own) {
            pair = __hmul2(__hadd2(pair, *own), gains);
        });
    }
};

// An input of one group takes 16 inputs from two columns. A 3x3 filter then needs two turns, not three.
template <int Width, int Groups>
__device__ __forceinline__ auto products(WarpSums<Width> &sums, const ChainLink &link, Ring<Width> window)
{
    const bool thin = link.input_groups == 1;
    const int across = thin ? link.side / 2 + 1 : link.side;
    const Walk walk{divide_up(link.input_groups, 2) * across, across, 2 * pitch_bytes};
    const int mine = WarpSums<Width>::lane_offset(thin ? link.side / 2 * group_bytes : pitch_bytes) +
                     (1 - link.side / 2) * group_bytes;
    const auto *weights = reinterpret_cast<const uint2 *>(link.convolution.weights) +
                          WarpSums<Width>::slice() * walk.turns * link.side * Groups * 32;
    const auto row_at = [&](int row) { return window.row(row) + mine; };
    if (link.side == 3)
        sums.template add<3, Groups>(weights, walk, row_at);
    else
        sums.template add<1, Groups>(weights, walk, row_at);
    return sums.rounded(Groups);
}

template <int Groups, int Rows, int Runs>
__device__ __forceinline__ void clear_outside(Results<Groups, Rows, Runs> &results, const Place &place,
                                              Size size)
{
    if (place.x >= 0 && place.y >= 0 && place.x + 8 * (Runs - 1) < size.width &&
        place.y + Rows <= size.height)
        return;
    results.each(Groups, [&](__half2 &pair, int, int row, int run) {
        if (!Span{0, size.width}.holds(place.x + 8 * run) || !Span{0, size.height}.holds(place.y + row))
            pair = __float2half2_rn(0);
    });
}

// One step of one layer, whose first result is (left, top) of the picture.
template <int Width>
__device__ __forceinline__ void run_link(const ChainLink &link, Ring<Width> window, int left, int top,
                                         const Area &valid, Size size)
{
    using Sums = WarpSums<Width>;
    constexpr int fewer = step_shape(Width).fewer_groups();
    const Convolution &convolution = link.convolution;
    const int groups = link.fewer_groups ? fewer : Sums::groups;
    const int x = left + Sums::first_column() + static_cast<int>(threadIdx.x % 32 / 4);
    const Place place{x, top, Sums::slice() * groups, groups, valid};

    __half2 parameters[Sums::groups];
    load_parameters(parameters, convolution, place.group);
    Sums sums(convolution, place.group);
    finish_copies();
    __syncthreads();
    typename Sums::Result results = link.fewer_groups ? products<Width, fewer>(sums, link, window)
                                                      : products<Width, Sums::groups>(sums, link, window);
    finish(results, place, convolution, parameters, OwnInput<Width>{link, place, window});
    if (convolution.output.data)
        store(results, place, convolution);
    if (!link.stays)
        return;
    if (link.zero_padded_next)
        clear_outside(results, place, size);
    __syncthreads(); // every warp has read the rows that are overwritten
    window.each_result(results, place, [](const __half2 &pair, __half2 *to) { *to = pair; });
}

// As load_patch(), from the planes, for rows 0 to `count` - 1 of the window.
template <int Width>
__device__ __forceinline__ void gather_rows(const ChainArgs &args, Ring<Width> window, int left, int top,
                                            int count)
{
    const auto &[padding, size] = args.extension;
    Gathering places[divide_up(chain_pitch * (step_shape(Width).rows + 2), conv_threads)];
    int index = threadIdx.x;
#pragma unroll
    for (Gathering &place : places) {
        const int row = index / chain_pitch, column = index % chain_pitch;
        const int x = left + column, y = top + row;
        const bool outside = !Span{0, size.width}.holds(x) || !Span{0, size.height}.holds(y);
        place = {row < count ? reinterpret_cast<Group *>(window.row(row)) + column : nullptr, x, y,
                 row < count};
        if (outside) {
            place.x = padded(padding, x, size.width);
            place.y = padded(padding, y, size.height);
            place.held &= padding != Padding::zero;
        }
        index += conv_threads;
    }
    gather(args.gather, places);
}

// Writes the planes from the last layer's results, which start at row 0 of the window and (left, top) of the
// picture.
template <int Width>
__device__ __forceinline__ void scatter_rows(const ChainArgs &args, Ring<Width> window, int left, int top,
                                             const Area &valid)
{
    const int column = threadIdx.x % conv_columns;
    const Area &own = args.planes[0].area;
    Span rows = overlap(overlap(own.y, valid.y), {top, top + step_shape(Width).rows});
    rows.begin += threadIdx.x / conv_columns;
    __syncthreads();
    if (!overlap(own.x, valid.x).holds(left + column) || rows.count() <= 0)
        return;
#pragma unroll 1
    for (int index = 0; index < args.plane_count; index++)
        scatter<max_chain_block>(
            args.planes[index], left + column, rows, conv_threads / conv_columns,
            [&](int y) { return reinterpret_cast<const Group *>(window.row(y - top)) + 1 + column; },
            chain_pitch);
}

template <int Width>
__device__ __forceinline__ void run_chain(const ChainArgs &args)
{
    constexpr int rows = step_shape(Width).rows;
    const int reach = args.links[args.link_count - 1].lag;
    const int loaded = args.links[0].lag; // what the first layer reaches is loaded, so it spoils nothing
    const int spoilt = reach - loaded;
    const int left = args.area.x.begin + blockIdx.x * (conv_columns - 2 * spoilt) - spoilt;
    const int begin = args.area.y.begin + blockIdx.y * args.share;
    const int end = min(begin + args.share, args.area.y.end);
    const int input_groups = args.input.groups == 1 ? 1 : align_up(args.input.groups, 2);

    Ring<Width> ring{chain_slots(Width, reach) * Ring<Width>::row_bytes, 0};
    int before = 2 * loaded; // rows to load above the step's own
#pragma unroll 1
    for (int top = begin - reach + before; top < end + reach; top += rows) {
        if (args.gather.tap_count) {
            gather_rows(args, ring.moved(-before), left - 1, top - before, rows + before);
        } else {
            load_patch<chain_pitch>(
                args.input, args.extension,
                {left - 1, top - before, chain_pitch, rows + before, 0, input_groups},
                [&](int row) { return reinterpret_cast<Group *>(ring.row(row - before)); });
            prefetch_rows(args.input, left, {top + rows, min(top + 2 * rows, end + reach)});
        }
        before = 0;
#pragma unroll 1
        for (int index = 0; index < args.link_count; index++) {
            const ChainLink &link = args.links[index];
            const int margin = link.lag - loaded;
            const Area valid{{left + margin, left + conv_columns - margin},
                             {begin - (reach - link.lag), end + (reach - link.lag)}};
            if (top - link.lag + rows <= valid.y.begin)
                break; // the layers before it are still warming up
            run_link(link, ring.moved(-2 * link.lag), left, top - link.lag, valid, args.extension.size);
        }
        if (args.plane_count)
            scatter_rows(args, ring.moved(-2 * reach), left, top - reach,
                         {{left + spoilt, left + conv_columns - spoilt}, {begin, end}});
        __syncthreads();
        ring = ring.moved(rows);
    }
}

} // namespace

#define CHAIN_KERNEL(width)                                                                                  \
    UPRES_KERNEL(net_chain_##width, ChainArgs, conv_threads, conv_blocks)                                    \
    {                                                                                                        \
        run_chain<width>(args);                                                                              \
    }

CHAIN_KERNEL(16)
CHAIN_KERNEL(32)
CHAIN_KERNEL(48)
CHAIN_KERNEL(64)

} // namespace upres::cuda
