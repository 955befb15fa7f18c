#include "cuda/net/weights.h"

#include <cstring>
#include <numeric>

namespace upres::net {
namespace {

constexpr int lanes = 32;

// The filters in fp16, in the kernel's channels. Whatever they lack is zero.
class Fragments {
public:
    explicit Fragments(const Filters &filters)
        : side_(filters.node.side), count_(filters.count), thin_(filters.thin)
    {
        for (const int channels : filters.parts)
            groups_ += groups_for(channels);
        const int taps = side_ * side_,
                  inputs = std::accumulate(filters.parts.begin(), filters.parts.end(), 0);
        const float *weight = &filters.node.weights[static_cast<size_t>(filters.first) * inputs * taps];
        halves_.resize(index(count_, 0, 0));
        for (int output = 0; output < count_; output++) {
            int start = 0;
            for (const int channels : filters.parts) {
                for (int input = start; input < start + channels; input++)
                    for (int tap = 0; tap < taps; tap++)
                        halves_[index(output, tap, input)] = same_bits<uint16_t>(Half(*weight++));
                start += align_up(channels, group_channels);
            }
        }
    }

    int pairs() const { return divide_up(groups_, 2); }
    int across() const { return thin_ ? side_ / 2 + 1 : side_; }

    // For a warp with `tiles` of its own; `tile` counts those of all the warps. `upper` chooses the second 8
    // of a turn's inputs.
    uint32_t word(int tiles, int tile, int pair, bool upper, int dy, int dx, int lane) const
    {
        // A thin input's two turns read the middle column twice, and only the first counts it.
        const bool paired = thin_ && side_ == 3;
        if (paired && dx == 1 && !upper)
            return 0;
        const int input_group = paired ? 0 : 2 * pair + upper;
        dx += paired && upper;
        const int output = output_channel(tiles_together(tiles), tile, lane / 4);
        if (output >= count_ || input_group >= groups_)
            return 0;
        const size_t first = index(output, dy * side_ + dx, input_group * group_channels + lane % 4 * 2);
        return halves_[first] | uint32_t{halves_[first + 1]} << 16;
    }

private:
    size_t index(int output, int tap, int input) const
    {
        return (static_cast<size_t>(output) * side_ * side_ + tap) * groups_ * group_channels + input;
    }

    int side_, count_, groups_ = 0;
    bool thin_;
    std::vector<uint16_t> halves_;
};

// `tiles` of all the warps, of which each has `own`.
void append_turns(std::vector<uint32_t> &words, const Fragments &fragments, int pairs, int tiles, int own)
{
    for (int pair = 0; pair < pairs; pair++)
        for (int dx = 0; dx < fragments.across(); dx++)
            for (int dy = 2; dy >= 0; dy--)
                for (int i = 0; i < tiles * 2 * lanes; i++)
                    words.push_back(
                        fragments.word(own, i / (2 * lanes), pair, i / lanes % 2, dy, dx, i % lanes));
}

} // namespace

size_t PackedWeights::add_for_warps(const Filters &filters, int slices, int tiles)
{
    const size_t start = words_.size();
    const Fragments fragments(filters);
    const int side = filters.node.side;
    const int taps = side == 3 ? 3 : 1; // rows of the filter in one turn
    const auto add_turn = [&](int slice, int pair, int top, int dx) {
        const int at_once = tiles_to_a_load(tiles);
        for (int i = 0; i < taps * tiles * lanes; i++) {
            const int index = i / (at_once * lanes) * at_once + i % at_once;
            for (const bool upper : {false, true})
                words_.push_back(fragments.word(tiles, slice * tiles + index % tiles, pair, upper,
                                                top + index / tiles, dx, i / at_once % lanes));
        }
    };
    for (int slice = 0; slice < slices; slice++)
        for (int pair = 0; pair < fragments.pairs(); pair++)
            for (int top = 0; top < side; top += taps)
                for (int dx = 0; dx < fragments.across(); dx++)
                    add_turn(slice, pair, top, dx);
    return start;
}

size_t PackedWeights::add_for_warpgroup(const Filters &filters, int width)
{
    const size_t start = words_.size();
    const Fragments fragments(filters);
    for (int dy = 0; dy < 3; dy++)
        for (int pair = 0; pair < fragments.pairs(); pair++)
            for (int dx = 0; dx < fragments.across(); dx++)
                for (int thread = 0; thread < width / 16 * lanes; thread++)
                    for (int i = 0; i < 4; i++)
                        words_.push_back(fragments.word(2, thread / lanes * 2 + i % 2, pair, i / 2, dy, dx,
                                                        thread % lanes));
    return start;
}

size_t PackedWeights::add_for_pipeline(const Filters &filters, int width)
{
    const size_t start = words_.size();
    append_turns(words_, Fragments(filters), filters.thin ? 1 : width / 16, groups_for(width), 2);
    return start;
}

size_t PackedWeights::add_for_tail(const Filters &filters, int width, const Tail &tail)
{
    const size_t start = words_.size();
    const int tiles = groups_for(filters.count);
    append_turns(words_, Fragments(filters), width / 16, tiles, 1);
    append_turns(words_, Fragments({tail.bypass, {group_channels}, 0, filters.count, true}), 1, tiles, 1);

    // The last turn's lower inputs, which are the middle column again, are free to add the base.
    uint32_t *middle_row = &words_[words_.size() - 2 * tiles * 2 * lanes];
    for (int output = 0; output < filters.count; output++)
        if (const int8_t base = tail.outputs[output].base; base != absent)
            middle_row[output / 8 * 2 * lanes + output % 8 * 4 + base / 2] =
                uint32_t{same_bits<uint16_t>(Half(1.0F))} << (base % 2 * 16);
    return start;
}

size_t PackedWeights::add_outputs(const Tail &tail)
{
    const size_t start = words_.size(), bytes = tail.outputs.size() * sizeof(TailOutput);
    words_.resize(start + bytes / sizeof(uint32_t));
    std::memcpy(&words_[start], tail.outputs.data(), bytes);
    return start;
}

size_t PackedWeights::add_values(const std::vector<float> &values, int first)
{
    const size_t start = words_.size();
    for (size_t index = first; index < values.size(); index++)
        words_.push_back(same_bits<uint32_t>(values[index]));
    words_.resize(start + align_up<size_t>(words_.size() - start, wide_width));
    return start;
}

std::vector<uint32_t> PackedWeights::finished()
{
    constexpr int longest_turn = turn_words(3, step_shape(wide_width).tiles());
    words_.resize(words_.size() + longest_turn);
    return std::move(words_);
}

std::vector<Pass> pack(const Lowered &lowered, const Step &step, PackedWeights &packed)
{
    using Kind = Step::Kind;
    std::vector<Pass> passes;
    if (step.kind == Kind::gather || step.kind == Kind::move)
        return passes;
    const bool chain = step.kind == Kind::chain;
    const StepShape shape = step_shape(step.width);
    const auto add_weights = [&](const Filters &filters, bool fewer_tiles) {
        if (step.kind == Kind::head || step.kind == Kind::pipeline || step.kind == Kind::whole)
            return packed.add_for_pipeline(filters, step.width);
        if (step.warpgroup)
            return packed.add_for_warpgroup(filters, chain ? step.width : wide_width);
        return packed.add_for_warps(filters, chain ? shape.slices : divide_up(filters.count, step.width),
                                    fewer_tiles ? shape.fewer_tiles() : shape.tiles());
    };

    std::vector<int> parts;
    parts.reserve(step.inputs.size());
    for (const int input : step.inputs)
        parts.push_back(lowered.graph.nodes[input].channels);
    for (const int index : step.nodes) {
        const Node &node = lowered.graph.nodes[index];
        if (lowered.is_tail(index)) {
            passes.push_back(
                {index, 0, node.channels, false,
                 packed.add_for_tail({node, parts, 0, node.channels, false}, step.width, lowered.tail),
                 packed.add_outputs(lowered.tail), 0});
            break;
        }
        const bool thin = chain ? parts[0] <= group_channels : step.gathers && passes.empty();
        const int most = chain ? step.width : node.channels;
        for (int first = 0; first < node.channels; first += most) {
            const Filters filters{node, parts, first, lesser(node.channels - first, most), thin};
            const bool fewer = chain && filters.count <= shape.fewer_channels();
            passes.push_back({index, first, filters.count, fewer, add_weights(filters, fewer),
                              packed.add_values(node.epilogue.biases, first),
                              packed.add_values(node.epilogue.slopes, first)});
        }
        parts = {node.channels};
    }
    return passes;
}

} // namespace upres::net
