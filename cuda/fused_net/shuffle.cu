// The shuffle networks for every card: each warp multiplies alone, with the layer's weights in its registers.
#include "cuda/fused_net/shuffle.cuh"

namespace upres::cuda {
namespace {

template <int Channels, int Depth>
struct WarpLayers {
    const Args &args;

    __device__ __forceinline__ void begin(const Step & /*step*/) const {}

    template <int Outputs, bool Relu>
    __device__ __forceinline__ void run(const Step &step, int index, Ring<Channels> in,
                                        Ring<Channels> out) const
    {
        constexpr int tiles = Sums<Outputs>::tiles;
        const Weights<Outputs, 9 * Channels> weights(args.weights + layer_start(Channels, index));
        const Biases<Outputs> biases(args.biases + (index + 1) * Channels);
        const Carry<Channels> carry(args, index);
        const Neighbours neighbours;
        Sums<Outputs> sums[3] = {biases.sums(), biases.sums(), {}};
        if (step.first_true_row(index) < 0) {
#pragma unroll
            for (int tile = 0; tile < 2 * tiles; tile++)
                carry.restore(tile, sums[tile / tiles].of[tile % tiles]);
        }

        // Adds a row to the sums above, level with and below it, and says whether more rows follow.
        int left = step.rows - max(step.first_true_row(index), 0);
        int until_barrier = 0;
        const auto add_row = [&](Sums<Outputs> &above, Sums<Outputs> &level, Sums<Outputs> &below) {
            if (until_barrier-- == 0) {
                __syncthreads(); // the rows to read are written, and the rows to overwrite are read
                until_barrier = args.slack - 1;
            }
            const uint8_t *row = in.next();
            below = biases.sums();
#pragma unroll
            for (int input = 0; input < 3 * Channels; input += 16) {
                uint32_t features[4];
                neighbours.load<Channels>(features, row, input);
#pragma unroll
                for (int tile = 0; tile < tiles; tile++) {
                    weights.template apply<Depth>(above.of[tile], features, tile, 6 * Channels + input);
                    weights.template apply<Depth>(level.of[tile], features, tile, 3 * Channels + input);
                    weights.template apply<Depth>(below.of[tile], features, tile, input);
                }
            }
            Features<Outputs>::template from<Relu>(above.of).store(out.next());
            if (--left > 0)
                return true;
#pragma unroll
            for (int tile = 0; tile < tiles; tile++) {
                carry.save(tile, level.of[tile]);
                carry.save(tiles + tile, below.of[tile]);
            }
            return false;
        };
        while (add_row(sums[0], sums[1], sums[2]) && add_row(sums[1], sums[2], sums[0]) &&
               add_row(sums[2], sums[0], sums[1])) {
        }
    }
};

} // namespace

#define SHUFFLE_KERNEL(channels, depth)                                                                      \
    UPRES_KERNEL(shuffle_c##channels##_k##depth, Args, threads, 32 / channels)                               \
    {                                                                                                        \
        run_network<channels, depth>(args, WarpLayers<channels, depth>{args});                               \
    }

SHUFFLE_KERNEL(16, 8)
SHUFFLE_KERNEL(16, 16)
SHUFFLE_KERNEL(32, 8)
SHUFFLE_KERNEL(32, 16)

} // namespace upres::cuda
