#include "cuda/fused_net/fused_net.h"

#include "core/error.h"
#include "cuda/fused_net/args.h"
#include "cuda/fused_net/weights.h"

namespace upres::cuda {
namespace {

using namespace fused_net;

// Kernels are named for the depth of the tensor-core instruction that they use.
const char *instruction(const Device &device)
{
    return device.path() == Path::sm75 ? "k8" : "k16";
}

// Shares the strips among the blocks that the card runs at once. Every share starts with rows that only warm
// the layers up, so very short ones gain nothing.
Strips share_strips(int count, int rows, int blocks_at_once)
{
    constexpr int shortest_share = 8;
    return {count, rows, greater(divide_up(count * rows, blocks_at_once), shortest_share)};
}

int blocks_for(const Strips &strips)
{
    return divide_up(strips.count * strips.rows, strips.share);
}

// A network that is one kernel.
template <typename Args>
class FusedNetwork : public net::Net {
public:
    FusedNetwork(Device &device, const PackedNetwork &packed) : device_(device)
    {
        weights_ = device.upload(packed.weights);
        biases_ = device.upload(packed.biases);
        args_.weights = weights_.data<uint32_t>();
        args_.biases = biases_.data<float>();
    }

    void run(const Source *inputs, const Target *outputs, const float * /*frame_biases*/) override
    {
        args_.source = *inputs;
        args_.target = *outputs;
        device_.launch(kernel_, {blocks_for(args_.strips)}, args_);
    }

protected:
    Args args_{};
    Kernel kernel_;

private:
    Device &device_;
    Buffer weights_, biases_;
};

class ShuffleNetwork final : public FusedNetwork<shuffle::Args> {
public:
    ShuffleNetwork(Device &device, Size picture, const Network &network, bool hopper)
        : FusedNetwork(device, pack_network(network, hopper))
    {
        using namespace shuffle;
        const int channels = network.layers[0].outputs;
        args_.scale = network.scale;
        args_.inner = static_cast<int>(network.layers.size()) - 2;

        // The registers of a multiprocessor hold two blocks of the narrow network, or one of the wide.
        const int blocks_per_multiprocessor = channels == 16 ? 2 : 1;
        const size_t shared_bytes = fit_steps(device, channels, blocks_per_multiprocessor, hopper);
        if (hopper)
            kernel_ = device.kernel(fatbin("fused_net/shuffle_hopper"), "shuffle_c32_hopper", {threads},
                                    shared_bytes);
        else
            kernel_ =
                device.kernel(fatbin("fused_net/shuffle"),
                              text("shuffle_c%d_%s", channels, instruction(device)), {threads}, shared_bytes);

        const int useful_columns = columns - 2 * (args_.inner + 1);
        args_.strips = share_strips(divide_up(picture.width, useful_columns), picture.height,
                                    device.multiprocessors() * blocks_per_multiprocessor);
        carried_ = Buffer(device, sizeof(float) * carried_floats(channels) * (args_.inner + 1) *
                                      blocks_for(args_.strips));
        args_.carried = carried_.data<float>();
    }

private:
    // Makes the steps as tall as shared memory allows, and returns the bytes that a block then takes.
    size_t fit_steps(const Device &device, int channels, int blocks_per_multiprocessor, bool hopper)
    {
        using namespace shuffle;
        // The wide network's weights, when read through the L1 cache, need some of it left.
        const size_t most = channels == 32 && !hopper ? size_t{195} << 10 : device.max_shared_bytes();
        const size_t available = lesser(device.max_shared_bytes(), most);
        const size_t reserved = (blocks_per_multiprocessor - 1) << 10; // the driver's, for each further block
        const size_t weight_bytes = hopper ? 2 * hopper_layer_bytes : 0;
        const size_t budget = (available - reserved) / blocks_per_multiprocessor - weight_bytes;
        const size_t row_bytes = sizeof(uint16_t) * columns * channels;
        const size_t input_bytes = sizeof(uint32_t) * input_pitch;
        const int slots = static_cast<int>((budget - input_bytes) / (row_bytes + input_bytes));
        args_.slack = hopper ? hopper_slack : greater(slots / 7, 1);
        args_.step_rows = slots - args_.slack;
        return slots * row_bytes + (args_.step_rows + 2) * input_bytes + weight_bytes;
    }

    Buffer carried_;
};

class Srcnn915Network final : public FusedNetwork<srcnn915::Args> {
public:
    Srcnn915Network(Device &device, Size picture, const Network &network)
        : FusedNetwork(device, pack_network(network, false))
    {
        using namespace srcnn915;
        const int scale = network.scale;
        args_.cubic = cubic_for(scale);
        args_.residual = network.residual;
        args_.strips = share_strips(divide_up(picture.width, columns(scale) - 2), picture.height * scale,
                                    2 * device.multiprocessors());
        kernel_ = device.kernel(fatbin("fused_net/srcnn915"),
                                text("srcnn915_x%d_%s", scale, instruction(device)), {threads(scale)});
    }
};

} // namespace

std::unique_ptr<net::Net> make_fused_net(Device &device, const net::Graph &graph, Size picture,
                                         net::Scaling scaling)
{
    const std::optional<Network> network = match_network(graph);
    if (!network || scaling.gain != net::centred.gain || scaling.offset != net::centred.offset)
        return nullptr;
    if (network->architecture == Architecture::srcnn915)
        return std::make_unique<Srcnn915Network>(device, picture, *network);
    // Products of 16 channels are too short to hide a warpgroup's wait for each row.
    const bool hopper = device.runs_hopper_code() && network->layers[0].outputs == 32;
    return std::make_unique<ShuffleNetwork>(device, picture, *network, hopper);
}

} // namespace upres::cuda
