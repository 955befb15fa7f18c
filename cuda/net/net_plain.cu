// The kernels without weights: from planes to a tensor, and between tensors.
#include "cuda/net/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

using namespace net;

struct Position {
    int x, y;
    bool inside;
};

__device__ __forceinline__ Position position_in(const Area &area)
{
    const int x = area.x.begin + blockIdx.x * plain_columns + threadIdx.x;
    const int y = area.y.begin + blockIdx.y * plain_rows + threadIdx.y;
    return {x, y, x < area.x.end && y < area.y.end};
}

__device__ __forceinline__ float gathered(const Gather &from, const Tap &tap, int x, int y)
{
    const int column = sample_at(from.fill, x * tap.step + tap.dx, tap.filled.width, tap.source.width);
    const int row = sample_at(from.fill, y * tap.step + tap.dy, tap.filled.height, tap.source.height);
    const float value = from.scaling.value(tap.source.at(max(column, 0), max(row, 0)));
    return column == absent || row == absent ? 0 : value;
}

__device__ __forceinline__ float channel_at(const DeviceTensor &tensor, int x, int y, int channel)
{
    return static_cast<float>(tensor.at(x, y, channel / group_channels)->channels[channel % group_channels]);
}

__device__ __forceinline__ float enlarged(const MoveArgs &args, int x, int y, int channel)
{
    const EnlargementTaps across = args.resizing.taps(x), down = args.resizing.taps(y);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 16; i++)
        if (i % 4 < across.count && i / 4 < down.count)
            sum += across.weights[i % 4] * down.weights[i / 4] *
                   channel_at(args.inputs[0], clamp(across.first + i % 4, 0, args.input_size.width - 1),
                              clamp(down.first + i / 4, 0, args.input_size.height - 1), channel);
    return sum;
}

__device__ __forceinline__ float moved(const MoveArgs &args, int x, int y, int channel)
{
    const int block = args.resizing.up * args.resizing.down;
    switch (args.op) {
    case Op::concat: {
        int index = 0;
        while (channel >= args.input_channels[index])
            channel -= args.input_channels[index++];
        return channel_at(args.inputs[index], x, y, channel);
    }
    case Op::mean: {
        float sum = 0;
        for (int index = 0; index < args.input_count; index++)
            sum += channel_at(args.inputs[index], x, y, channel);
        return sum / static_cast<float>(args.input_count);
    }
    case Op::space_to_depth:
        return channel_at(args.inputs[0], x * block + channel % block, y * block + channel / block % block,
                          channel / (block * block));
    case Op::depth_to_space: {
        const int column = divide_down(x, block), row = divide_down(y, block);
        return channel_at(args.inputs[0], column, row,
                          (channel * block + y - row * block) * block + x - column * block);
    }
    default:
        return enlarged(args, x, y, channel);
    }
}

} // namespace

UPRES_KERNEL(net_gather, GatherArgs, plain_threads, 4)
{
    const auto [x, y, inside] = position_in(args.output.area);
    if (!inside)
        return;
    Group group{};
#pragma unroll
    for (int channel = 0; channel < group_channels; channel++)
        if (channel < args.gather.tap_count)
            group.channels[channel] = Half(gathered(args.gather, args.gather.taps[channel], x, y));
    *args.output.at(x, y, args.group) = group;
}

UPRES_KERNEL(net_move, MoveArgs, plain_threads, 4)
{
    const auto [x, y, inside] = position_in(args.output.area);
    if (!inside)
        return;
    Group *group = args.output.at(x, y, blockIdx.z);
#pragma unroll 1
    for (int index = 0; index < group_channels; index++) {
        const int channel = blockIdx.z * group_channels + index;
        group->channels[index] = Half(channel < args.channels ? moved(args, x, y, channel) : 0);
    }
}

} // namespace upres::cuda
