// A chain of 1x1 and 3x3 layers in one kernel, whose features stay in shared memory.
//
// A block walks down a strip of 64 columns, and takes each step of a few rows through all the layers, so no
// row is computed twice. Every 3x3 layer after the first spoils a column on each side, so the strips overlap.
#include "cuda/net/planes.cuh"
#include "cuda/net/product.cuh"
#include "cuda/net/window.cuh"

namespace upres::cuda {
namespace {

// An operand of the epilogue that is the layer's own input, as in a gate or a residual layer.
template <int Width>
struct OwnInput {
    const ChainLink &link;
    Window<Width> window;
    int column, first_group;

    __device__ __forceinline__ float gain(bool adds) const
    {
        return adds ? link.add_gain : link.multiply_gain;
    }

    template <typename Result>
    __device__ __forceinline__ void add_to(Result &operand, float gain) const
    {
        Result own;
        window.each_result(
            own, column, -link.form.reach, first_group,
            [](typename Result::Pack &pack, const typename Result::Pack *from) { pack = *from; });
        const __half2 gains = __float2half2_rn(gain);
        operand.each([&](__half2 &x, int tile, int row, int run) {
            x = __hmul2(__hadd2(x, own.pair(tile, row, run)), gains);
        });
    }
};

template <int Width, int Tiles>
__device__ __forceinline__ auto products(const LinkForm &form, const uint32_t *weights, Window<Width> window,
                                         const PairValues (&values)[Tiles])
{
    using Sums = WarpSums<Width, Tiles>;
    constexpr int pitch_bytes = Window<Width>::pitch * group_bytes;
    const Walk walk{static_cast<int>(form.turns), static_cast<int>(form.across), 2 * pitch_bytes};
    const int mine = Sums::lane_offset(form.thin ? form.reach * group_bytes : pitch_bytes);
    const auto address = [&](int row) { return reinterpret_cast<const uint8_t *>(window.row(row)) + mine; };
    const auto await_input = [] {
        finish_copies();
        __syncthreads();
    };
    Sums sums(values);
    if (form.reach)
        sums.template add<3>(
            weights + Sums::slice() * walk.turns * turn_words(3, Tiles), walk,
            [&](int row) { return address(row - 2); }, await_input);
    else
        sums.template add<1>(
            weights + Sums::slice() * walk.turns * turn_words(1, Tiles), walk,
            [&](int row) { return address(row) + group_bytes; }, await_input);
    return sums.rounded();
}

template <typename Result>
__device__ __forceinline__ void clear_outside(Result &results, const Place &place, Size size)
{
    if (place.x >= 0 && place.y >= 0 && place.x + 8 * (Result::runs - 1) < size.width &&
        place.y + Result::rows <= size.height)
        return;
    results.each([&](__half2 &pair, int, int row, int run) {
        if (!Span{0, size.width}.holds(place.x + 8 * run) || !Span{0, size.height}.holds(place.y + row))
            pair = __float2half2_rn(0);
    });
}

// A block's share of the chain's last layer, and where its strip starts in the picture.
struct Share {
    int left;
    Span rows;
};

// One step of one layer. `top` is the picture's row at the step's first row of input to the chain.
template <int Width, int Tiles>
__device__ __forceinline__ void run_link(const ChainArgs &args, int index, LinkForm form, const Share &share,
                                         int top, Window<Width> window)
{
    using Sums = WarpSums<Width, Tiles>;
    using Result = typename Sums::Result;
    const ChainLink &link = args.links[index];
    const int first_group = Sums::slice() * Tiles;
    PairValues values[Tiles];
#pragma unroll
    for (int tile = 0; tile < Tiles; tile++)
        values[tile] = window.values(index)[(first_group * group_channels + Result::channel(tile)) / 2];
    Result results = products(form, link.convolution.weights, window, values);

    const int spoilt = form.lag - args.loaded, spare = args.lag - form.lag;
    const Place place{share.left + Sums::first_column() + static_cast<int>(threadIdx.x % 32 / 4),
                      top - form.lag,
                      first_group,
                      {{share.left + spoilt, share.left + conv_columns - spoilt},
                       {share.rows.begin - spare, share.rows.end + spare}}};
    const OwnInput<Width> own_input{link, window, Sums::first_column(), first_group};
    if (form.adds)
        combine<true>(results, place, link.convolution, own_input);
    activate(results, static_cast<Activation>(form.activation), link.convolution, values);
    if (form.multiplies)
        combine<false>(results, place, link.convolution, own_input);
    if (form.stores)
        store(results, place, link.convolution);
    if (!form.stays)
        return;
    if (form.zero_padded_next)
        clear_outside(results, place, args.extension.size);
    __syncthreads(); // every warp has read the rows that are overwritten
    (form.reach ? window.after_layer() : window)
        .each_result(results, Sums::first_column(), 0, first_group,
                     [](const typename Result::Pack &pack, typename Result::Pack *to) { *to = pack; });
}

// Fills rows `first` onward of the window. Its row 0 is `top` of the picture.
template <int Width>
__device__ __forceinline__ void load_rows(const ChainArgs &args, const Share &share, int top, int first,
                                          Window<Width> window)
{
    constexpr int rows = Window<Width>::rows;
    const int groups = args.input.groups == 1 ? 1 : align_up(args.input.groups, 2);
    const Patch patch{share.left - 1, top + first, chain_columns, rows - first, 0, groups};
    const auto row_at = [&](int row) { return window.row(first + row); };
    if (args.gather.tap_count) {
        gather_patch<rows + 2>(args.gather, args.extension, patch, row_at);
    } else {
        load_patch<Window<Width>::pitch, groups_for(Width)>(args.input, args.extension, patch, row_at);
        prefetch_rows(args.input, share.left, {top + rows, min(top + 2 * rows, share.rows.end + args.lag)});
    }
}

// Writes the planes from the last layer's results, whose row 0 is `top` of the picture.
template <int Width>
__device__ __forceinline__ void scatter_rows(const ChainArgs &args, const Share &share, int top,
                                             Window<Width> window)
{
    const int column = threadIdx.x % conv_columns, x = share.left + column;
    const int spoilt = args.lag - args.loaded;
    const Area &own = args.planes[0].area;
    Span rows = overlap(overlap(own.y, share.rows), {top, top + Window<Width>::rows});
    rows.begin += threadIdx.x / conv_columns;
    __syncthreads();
    if (column < spoilt || column >= conv_columns - spoilt || !own.x.holds(x) || rows.count() <= 0)
        return;
#pragma unroll 1
    for (int index = 0; index < args.plane_count; index++)
        scatter<max_chain_block>(
            args.planes[index], x, rows, conv_threads / conv_columns,
            [&](int y) { return window.row(y - top) + 1 + column; }, Window<Width>::pitch);
}

template <int Width>
__device__ __forceinline__ void run_chain(const ChainArgs &args)
{
    constexpr StepShape shape = step_shape(Width);
    const int spoilt = args.lag - args.loaded;
    const int begin = args.area.y.begin + blockIdx.y * args.share;
    const Share share{args.area.x.begin + static_cast<int>(blockIdx.x) * (conv_columns - 2 * spoilt) - spoilt,
                      {begin, min(begin + args.share, args.area.y.end)}};

    Window<Width> start(args.lag + 1);
    for (int index = threadIdx.x; index < args.link_count * Width / 2; index += conv_threads)
        start.values(0)[index] =
            PairValues::of(args.links[index / (Width / 2)].convolution, index % (Width / 2) * 2);
    __syncthreads();

    int first = -2 * args.loaded;
#pragma unroll 1
    for (int top = begin - args.lag - first; top < share.rows.end + args.lag; top += shape.rows) {
        load_rows(args, share, top, first, start);
        Window<Width> window = start;
#pragma unroll 1
        for (int index = 0; index < args.link_count; index++) {
            const LinkForm form = args.links[index].form;
            if (top + shape.rows <= begin - args.lag + 2 * form.lag)
                break; // the layers before it are still warming up
            if (form.fewer_tiles)
                run_link<Width, shape.fewer_tiles()>(args, index, form, share, top, window);
            else
                run_link<Width, shape.tiles()>(args, index, form, share, top, window);
            if (form.reach && form.stays)
                window = window.after_layer();
        }
        if (args.plane_count)
            scatter_rows(args, share, top - args.lag, window);
        __syncthreads();
        start = start.next_step();
        first = 0;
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
