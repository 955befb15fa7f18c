// A chain's shared memory: the rows of features that one layer reads and overwrites, and the layers' biases.
//
// A step makes R rows. A 3x3 layer reads R new rows, and the last two of the step before. So the first R - 2
// new rows always lie in one place, and the last two in a *slot* of two rows, which is kept for the next
// step. A layer writes its own last two into the slot that it no longer needs:
//
//                  slot 0   slot 1   slot 2   R - 2 rows
//     loaded       X        a        x        X
//     after one    X        a        A        A
//     after two    X        B        A        B
//
// x is the input, a and b are results, and capitals are new. The next step loads into slot 1.
#pragma once

#include "cuda/net/epilogue.cuh"

namespace upres::cuda {

// Where a warp's results start in a step.
struct WarpPart {
    int column, row, group;
};

template <int Width>
class FeatureRows {
public:
    static constexpr int rows = step_shape(Width).rows;
    static constexpr int pitch = chain_pitch(Width);

    // For the first layer of the first step.
    __device__ __forceinline__ explicit FeatureRows(int slots) : last_((slots - 1) * slot_groups), newer_(0)
    {
    }

    // Rows -2 and -1 are the step before's. Column 0 is left of the strip.
    __device__ __forceinline__ Group *row(int index) const
    {
        Group *first = dynamic_shared<Group>();
        Group *slots = first + (rows - 2) * row_groups;
        return index < 0          ? slots + older() + (index + 2) * row_groups
               : index < rows - 2 ? first + index * row_groups
                                  : slots + newer_ + (index - (rows - 2)) * row_groups;
    }

    // Where a 3x3 layer leaves its results.
    __device__ __forceinline__ FeatureRows after_layer() const { return {last_, older()}; }
    __device__ __forceinline__ FeatureRows next_step() const
    {
        return {last_, newer_ == last_ ? 0 : newer_ + slot_groups};
    }

    // By pair of output channels. They follow the last slot.
    __device__ __forceinline__ PairValues *values(int link) const
    {
        return reinterpret_cast<PairValues *>(dynamic_shared<Group>() + rows * row_groups + last_) +
               link * Width / 2;
    }

    // Calls visit(pack, its place), with the step's first row at row `first`.
    template <typename Result, typename Visit>
    __device__ __forceinline__ void each_result(Result &results, const WarpPart &part, int first,
                                                const Visit &visit) const
    {
        const int mine = (part.group + Result::own_group()) * pitch + 1 + part.column + threadIdx.x % 32 / 4;
        results.each_pack([&](typename Result::Pack &pack, int group, int index, int run) {
            visit(pack, Result::own_part(row(first + part.row + index * Result::row_stride) + mine +
                                         group * pitch + 8 * run));
        });
    }

private:
    static constexpr int row_groups = Width / group_channels * pitch;
    static constexpr int slot_groups = 2 * row_groups;

    __device__ __forceinline__ FeatureRows(int last, int newer) : last_(last), newer_(newer) {}
    __device__ __forceinline__ int older() const { return newer_ == 0 ? last_ : newer_ - slot_groups; }

    int last_, newer_; // slots, as offsets
};

} // namespace upres::cuda
