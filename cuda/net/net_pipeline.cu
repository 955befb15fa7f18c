// A few 3x3 layers from one tensor to another, each on warps of its own; see pipeline_args.h.
#include "cuda/net/pipeline_io.cuh"

namespace upres::cuda {
namespace {

template <int Width>
__device__ __forceinline__ void run_pipeline(const PipelineArgs &args)
{
    constexpr int slices = Width / slice_channels;
    const Course &course = args.course;
    const int warp = warp_index(), layer = warp / slices, slice = warp % slices;
    const bool last = layer == course.layers - 1;
    SliceSums<Width> sums(args.layers[layer], slice);
    wait_for_previous();
    const SliceEpilogue<true> epilogue(args.layers[layer], slice);

    const auto input = Ring<Width>{dynamic_shared<Group>()}.after(layer), output = input.after(1);
    Schedule schedule(course, layer);
    Cursor loading(course, -course.layers);
#pragma unroll 1
    for (int step = 0; step <= last_step(course); step++) {
        if (layer == 0 && step + 1 < schedule.steps.end) {
            copy_groups<2>(input.row(step), args.input, 2 * slice, loading);
            loading.advance(course);
        }
        if (schedule.steps.holds(step)) {
            const Cursor &cursor = schedule.cursor;
            const bool stores = last && schedule.is_complete(step) && course.area.y.holds(cursor.y);
            Group *addends =
                args.addend.count ? output.row(step + 1) : nullptr; // the last ring has no reader
            if (stores && addends)
                copy_groups<2>(addends, args.addend, 2 * slice, cursor);
            sums.step(input.row(step - 1), output.row(step), epilogue);
            if (stores)
                store_slice(args.output, slice, course, cursor, output.row(step), addends);
            if (!last && args.zero_padded)
                epilogue.clear_outside(output.row(step), {0, spans}, cursor, args.size);
            schedule.cursor.advance(course);
        }
        finish_copies();
        __syncthreads();
    }
}

} // namespace

#define PIPELINE_KERNEL(width)                                                                               \
    UPRES_UNORDERED_KERNEL(net_pipeline_##width, PipelineArgs, 32 * pipeline_warps(width), 1)                \
    {                                                                                                        \
        run_pipeline<width>(args);                                                                           \
    }

PIPELINE_KERNEL(16)
PIPELINE_KERNEL(32)
PIPELINE_KERNEL(64)

} // namespace upres::cuda
