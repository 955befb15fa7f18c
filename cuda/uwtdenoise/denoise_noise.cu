// The noise estimate.
#include "cuda/runtime/kernel.cuh"
#include "cuda/uwtdenoise/blocks.h"

namespace upres::cuda {

using namespace uwtdenoise;

// A thread for each block of the picture. Grid: blocks, passes, components.
UPRES_KERNEL(denoise_survey, SurveyArgs, denoise_survey_threads, 4)
{
    __shared__ Tally tallies[denoise_survey_threads];
    const int component = blockIdx.z;
    const int pass = blockIdx.y;
    const int index = blockIdx.x * denoise_survey_threads + threadIdx.x;
    const Source &picture = args.volume.stacks[component].centre;
    Histograms &histograms = args.histograms[component];
    const Domain domain = domain_of(pass);

    Tally &own = tallies[threadIdx.x];
    if (index < surveyed_blocks(picture.width, picture.height) &&
        survey_block(own, args, component, pass, index)) {
        atomicAdd(&histograms.blocks[domain][own.brightness][own.texture], 1u);
        atomicAdd(&histograms.variance[domain][own.brightness][own.texture], own.variance);
        if (domain == in_time) {
            atomicAdd(&histograms.magnitude[own.texture], own.magnitude);
            atomicAdd(&histograms.evenness[own.texture], own.evenness);
        }
    } else {
        own.texture = -1;
    }
    __syncthreads();

    // Now a thread takes one frequency, so that a warp's additions are contiguous.
#pragma unroll 8
    for (const Tally &tally : tallies)
        if (tally.texture >= 0)
            atomicAdd(&histograms.spectrum[domain][tally.texture][threadIdx.x], tally.spectrum[threadIdx.x]);
}

// A block for each component. The estimate is mostly serial, so it reads the histograms from shared memory.
UPRES_KERNEL(denoise_estimate, EstimateArgs, denoise_estimate_threads, 1)
{
    using Words = Vector<uint32_t, 4>;
    constexpr int words = sizeof(Histograms) / sizeof(Words);
    __shared__ Histograms histograms;
    __shared__ Estimator estimator;
    const int component = blockIdx.x;
    auto *from = reinterpret_cast<Words *>(&args.histograms[component]) + threadIdx.x;
    auto *to = reinterpret_cast<Words *>(&histograms) + threadIdx.x;
#pragma unroll
    for (int first = 0; first < words; first += denoise_estimate_threads)
        if (first + threadIdx.x < words)
            to[first] = from[first];
#pragma unroll
    for (int first = 0; first < words; first += denoise_estimate_threads)
        if (first + threadIdx.x < words)
            from[first] = {};
    __syncthreads();
    estimator.run(args.noise[component], histograms, *args.responses, args.requests[component]);
}

} // namespace upres::cuda
