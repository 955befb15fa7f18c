// A chain of 1x1 and 3x3 layers in one kernel, whose features stay in shared memory: all but the products.
//
// A block walks down a strip of 64 columns, and takes each step of a few rows through all the layers, so no
// row is computed twice. Every 3x3 layer after the first spoils a column on each side, so the strips overlap.
#pragma once

#include "cuda/net/feature_rows.cuh"
#include "cuda/net/gather.cuh"

namespace upres::cuda {

// An operand of the epilogue that is the layer's own input, as in a gate or a residual layer.
template <int Width>
struct OwnInput {
    const ChainLink &link;
    FeatureRows<Width> features;
    WarpPart part;

    __device__ __forceinline__ float gain(bool adds) const
    {
        return adds ? link.add_gain : link.multiply_gain;
    }

    template <typename Result>
    __device__ __forceinline__ void add_to(Result &operand, float gain) const
    {
        Result own;
        features.each_result(
            own, part, -link.form.reach,
            [](typename Result::Pack &pack, const typename Result::Pack *from) { pack = *from; });
        const __half2 gains = __float2half2_rn(gain);
        operand.each([&](__half2 &x, int tile, int row, int run) {
            x = __hmul2(__hadd2(x, own.pair(tile, row, run)), gains);
        });
    }
};

template <typename Result>
__device__ __forceinline__ void clear_outside(Result &results, const Place &place, Size size)
{
    if (place.x >= 0 && place.y >= 0 && place.x + 8 * (Result::runs - 1) < size.width &&
        place.y + Result::last_row < size.height)
        return;
    results.each([&](__half2 &pair, int, int row, int run) {
        if (!Span{0, size.width}.holds(place.x + 8 * run) ||
            !Span{0, size.height}.holds(place.y + row * Result::row_stride))
            pair = __float2half2_rn(0);
    });
}

// A block's share of the chain's last layer, and where its strip starts in the picture.
struct Share {
    int left;
    Span rows;
};

// One step of one layer.
template <int Width>
struct LinkStep {
    const ChainArgs &args;
    int index;
    LinkForm form;
    Share share;
    int top; // the picture's row at the step's first row of input to the chain
    FeatureRows<Width> features;

    __device__ __forceinline__ const uint32_t *weights() const
    {
        return args.links[index].convolution.weights;
    }
    __device__ __forceinline__ const PairValues &values(int channel) const
    {
        return features.values(index)[channel / 2];
    }
};

// All that follows a layer's products.
template <int Width, typename Result>
__device__ __forceinline__ void finish_link(const LinkStep<Width> &step, const WarpPart &part,
                                            Result &results, const PairValues (&values)[Result::tiles])
{
    const auto &[args, index, form, share, top, features] = step;
    const ChainLink &link = args.links[index];
    const int spoilt = form.lag - args.loaded, spare = args.lag - form.lag;
    const Place place{share.left + part.column + static_cast<int>(threadIdx.x % 32 / 4),
                      top - form.lag + part.row,
                      part.group,
                      {{share.left + spoilt, share.left + conv_columns - spoilt},
                       {share.rows.begin - spare, share.rows.end + spare}}};
    const OwnInput<Width> own_input{link, features, part};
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
    (form.reach ? features.after_layer() : features)
        .each_result(results, part, 0,
                     [](const typename Result::Pack &pack, typename Result::Pack *to) { *to = pack; });
}

// Fills rows `first` onward of the features. Their row 0 is `top` of the picture.
template <int Width>
__device__ __forceinline__ void load_rows(const ChainArgs &args, const Share &share, int top, int first,
                                          FeatureRows<Width> features)
{
    constexpr int rows = FeatureRows<Width>::rows;
    const int groups = args.input.groups == 1 ? 1 : align_up(args.input.groups, 2);
    const Patch patch{share.left - 1, top + first, chain_columns, rows - first, 0, groups};
    const auto row_at = [&](int row) { return features.row(first + row); };
    if (args.gather.tap_count)
        return gather_patch<rows + 2>(args.gather, args.extension, patch, row_at);
    if (first == 0 && is_plain<groups_for(Width)>(args.input, args.extension, patch))
        load_plain_patch<FeatureRows<Width>::pitch, groups_for(Width), rows>(
            args.input, args.extension, patch, [&](int row) { return features.row(row); });
    else
        load_patch<FeatureRows<Width>::pitch, groups_for(Width)>(args.input, args.extension, patch, row_at);
    prefetch_rows(args.input, share.left, {top + rows, min(top + 2 * rows, share.rows.end + args.lag)});
}

template <int Width>
__device__ __forceinline__ void load_values(const ChainArgs &args, FeatureRows<Width> features)
{
    constexpr int pairs = Width / 2;
    for (int index = threadIdx.x; index < args.link_count * pairs; index += conv_threads)
        features.values(0)[index] = PairValues::of(args.links[index / pairs].convolution, index % pairs * 2);
    __syncthreads();
}

// run_link(step) makes a layer's products, and passes them to finish_link(). Before it reads the features, it
// must finish the copies and meet the other warps.
template <int Width, typename RunLink>
__device__ __forceinline__ void run_chain(const ChainArgs &args, const RunLink &run_link)
{
    constexpr StepShape shape = step_shape(Width);
    const int spoilt = args.lag - args.loaded;
    const int begin = args.area.y.begin + blockIdx.y * args.share;
    const Share share{args.area.x.begin + static_cast<int>(blockIdx.x) * (conv_columns - 2 * spoilt) - spoilt,
                      {begin, min(begin + args.share, args.area.y.end)}};

    FeatureRows<Width> start(args.lag + 1);
    const int first_top = begin - args.lag + 2 * args.loaded;
#pragma unroll 1
    for (int top = first_top; top < share.rows.end + args.lag; top += shape.rows) {
        load_rows(args, share, top, top == first_top ? -2 * args.loaded : 0, start);
        if (top == first_top)
            load_values(args, start);
        FeatureRows<Width> features = start;
#pragma unroll 1
        for (int index = 0; index < args.link_count; index++) {
            const LinkForm form = args.links[index].form;
            if (top + shape.rows <= begin - args.lag + 2 * form.lag)
                break; // the layers before it are still warming up
            run_link(LinkStep<Width>{args, index, form, share, top, features});
            if (form.reach && form.stays)
                features = features.after_layer();
        }
        __syncthreads();
        start = start.next_step();
    }
}

} // namespace upres::cuda
