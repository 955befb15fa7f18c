// The 32-channel shuffle network for Hopper, whose warpgroups multiply straight from weights in shared
// memory.
//
// One product takes a row of 64 pixels to all three output rows that it touches. It runs in the background,
// so a warpgroup stores the previous row and meets the other at the barrier while it does, and the two keep
// the tensor cores busy in turns. The next layer's weights and unfinished sums are fetched a layer ahead.
#include "cuda/fused_net/shuffle.cuh"
#include "cuda/runtime/hopper.cuh"

#ifdef UPRES_HOPPER_CODE

namespace upres::cuda {
namespace {

constexpr int channels = 32;
constexpr int row_inputs = 3 * channels;

class WarpgroupLayers {
public:
    __device__ __forceinline__ explicit WarpgroupLayers(const Args &args)
        : args_(args),
          buffers_(dynamic_shared<uint8_t>() + (args.step_rows + args.slack) * Ring<channels>::row_bytes +
                   (args.step_rows + 2) * input_pitch * sizeof(uint32_t))
    {
    }

    __device__ __forceinline__ void begin(const Step &step) { fetch(step, 0); }

    template <int Outputs, bool Relu>
    __device__ __forceinline__ void run(const Step &step, int index, Ring<channels> in, Ring<channels> out)
    {
        constexpr int tiles = Outputs / 8;
        float sums[3 * tiles][4]; // the rows above, level with and below the one that is read
#pragma unroll
        for (int i = 0; i < 2 * tiles * 4; i++)
            sums[tiles + i / 4][i % 4] = carried_[i / 4][i % 4];
        float2 biases[tiles];
#pragma unroll
        for (int tile = 0; tile < tiles; tile++)
            biases[tile] = biases_[tile];

        if (index == 0)
            finish_fetch();
        __syncthreads();
        const uint64_t weights = describe_matrix(buffer(index), 128, row_inputs * 16);
        const int rows = step.rows - max(step.first_true_row(index), 0);
        if (index < args_.inner && step.first_true_row(index + 1) < step.rows)
            fetch(step, index + 1);

        Features<Outputs> finished;
#pragma unroll 1
        for (int row = 0; row < rows; row++) {
            uint32_t features[row_inputs / 16][4];
            const uint8_t *source = in.next();
#pragma unroll
            for (int i = 0; i < row_inputs / 16; i++)
                neighbours_.load<channels>(features[i], source, 16 * i);
                // Adding zero moves each sum in one instruction; for a plain copy, the compiler makes two.
#pragma unroll
            for (int i = 0; i < 2 * tiles * 4; i++)
                sums[i / 4][i % 4] = sums[tiles + i / 4][i % 4] + 0.0F;
#pragma unroll
            for (int i = 0; i < tiles * 4; i++)
                sums[2 * tiles + i / 4][i % 4] = i % 2 ? biases[i / 4].y : biases[i / 4].x;

            begin_products(sums);
#pragma unroll
            for (int i = 0; i < row_inputs / 16; i++)
                start_product(sums, features[i], advance_matrix(weights, 256 * i));
            commit_products();
            if (row > 0)
                finished.store(out.next());
            if (row % (hopper_slack + 1) == 0)
                __syncthreads(); // every warp has read the rows that are overwritten before the next barrier
            finish_products(sums);

            finished = Features<Outputs>::template from<Relu>(sums);
        }
        finished.store(out.next());
        finish_fetch(); // before the stores below, which its fence would wait for
        const Carry<channels> carry(args_, index);
#pragma unroll
        for (int tile = 0; tile < 2 * tiles; tile++)
            carry.save(tile, sums[tiles + tile]);
    }

private:
    __device__ __forceinline__ uint8_t *buffer(int index) const
    {
        return buffers_ + index % 2 * hopper_layer_bytes;
    }

    __device__ __forceinline__ void fetch(const Step &step, int index)
    {
        const int tiles = (index < args_.inner ? channels : tail_outputs(args_.scale)) / 8;
        const auto *weights = reinterpret_cast<const uint8_t *>(args_.weights + layer_start(channels, index));
        const int bytes = hopper_layer_bytes / (channels / 8) * tiles;
#pragma unroll 1
        for (int offset = 16 * threadIdx.x; offset < bytes; offset += 16 * threads)
            copy_or_clear(buffer(index) + offset, weights + offset, true);

        const Biases<channels> biases(args_.biases + (index + 1) * channels);
        const Carry<channels> carry(args_, index);
#pragma unroll
        for (int tile = 0; tile < channels / 8; tile++)
            biases_[tile] = biases.pairs[tile];
#pragma unroll
        for (int tile = 0; tile < 2 * channels / 8; tile++)
            if (tile < 2 * tiles && step.first_true_row(index) < 0)
                carry.restore(tile, carried_[tile]);
    }

    __device__ __forceinline__ static void finish_fetch()
    {
        finish_copies();
        show_copies_to_products();
    }

    const Args &args_;
    uint8_t *buffers_; // two, for the weights of alternate layers
    Neighbours neighbours_;
    // Of the next layer. One that is only warming up starts from any sums, since its first two rows are not
    // used.
    float2 biases_[channels / 8];
    float carried_[2 * channels / 8][4] = {};
};

} // namespace

UPRES_KERNEL(shuffle_c32_hopper, Args, threads, 1)
{
    run_network<channels, 16>(args, WarpgroupLayers(args));
}

} // namespace upres::cuda

#endif
