// A whole network for every card: each warp of the inner layers has a slice, and multiplies with mma.sync.
#include "cuda/net/whole.cuh"

namespace upres::cuda::whole {
namespace {

__device__ __forceinline__ void run_slice(const WholeArgs &args, int layer, int slice)
{
    SliceSums<whole_width> sums(args.layers[layer], slice);
    wait_for_previous();
    const Epilogue epilogue(args.layers[layer], slice);
    Schedule schedule(args.course, layer);
    each_step(args.course, [&](int step) {
        if (!schedule.steps.holds(step))
            return;
        Group *output = features(layer + 1).row(step);
        sums.step(features(layer).row(step - 1), output, epilogue);
        epilogue.clear_outside(output, {0, spans}, schedule.cursor, args.size);
        schedule.cursor.advance(args.course);
    });
}

} // namespace

UPRES_UNORDERED_KERNEL(net_whole, WholeArgs, whole_threads, 1)
{
    const auto run_inner = [&](int warp) { run_slice(args, warp / 2, warp % 2); };
    run_whole(args, run_inner, [] {});
}

} // namespace upres::cuda::whole
