// The grain survey.
#include "core/grain/survey.h"
#include "cuda/runtime/kernel.cuh"
#include "cuda/runtime/team.cuh"

namespace upres::cuda {
namespace {

struct AddingBlock : WholeBlock {
    // In two's complement an unsigned addition serves for negative values too.
    static __device__ __forceinline__ void add(int64_t &sum, int64_t value)
    {
        atomicAdd(reinterpret_cast<unsigned long long *>(&sum), static_cast<unsigned long long>(value));
    }
};

} // namespace

// A block for each patch, and a thread for each of its samples. Grid: luma's patches, components.
UPRES_KERNEL(grain_survey, grain::SurveyArgs, grain::patch_area, 4)
{
    __shared__ grain::Patch patch;
    if (blockIdx.x < args.patches(blockIdx.y))
        survey_patch(AddingBlock(), args, blockIdx.y, blockIdx.x, patch);
}

} // namespace upres::cuda
