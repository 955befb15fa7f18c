#include "engine/methods.h"

#include "core/mfsr/settings.h"
#include "core/srcnn/method.h"
#include "core/uwtdenoise/settings.h"
#include "cpu/lutsr/lutsr.h"
#include "cpu/mfsr/mfsr.h"
#include "cpu/uwtdenoise/uwtdenoise.h"

#ifdef UPRES_HAVE_CUDA
#include "cuda/lutsr/lutsr.h"
#include "cuda/mfsr/mfsr.h"
#include "cuda/uwtdenoise/uwtdenoise.h"
#endif

namespace upres {
namespace {

template <typename Device, std::unique_ptr<Method> (*Make)(Device &, const Plan &)>
std::unique_ptr<Method> on(Backend &backend, const Plan &plan)
{
    return Make(static_cast<Device &>(backend), plan);
}

#ifdef UPRES_HAVE_CUDA
#define ON_EACH(make) on<cpu::Device, cpu::make>, on<cuda::Device, cuda::make>
#else
#define ON_EACH(make) on<cpu::Device, cpu::make>, nullptr
#endif
// For a method that needs only what every Backend has.
#define ON_ANY(make) make, make

// clang-format off
// Every filter has the presets fast and medium, and the views result and split.
#define FILTER(name, kind, presets, views, traits, make, default_radius, check, implies_clean) \
    {{sizeof(UpresDescriptor), #name, kind, fast | medium | (presets), result | split | (views), traits}, \
     default_radius, check, implies_clean, {make}}

constexpr unsigned fast = 1 << UPRES_PRESET_FAST, medium = 1 << UPRES_PRESET_MEDIUM,
                   slow = 1 << UPRES_PRESET_SLOW, paper = 1 << UPRES_PRESET_PAPER,
                   veryslow = 1 << UPRES_PRESET_VERYSLOW;
constexpr unsigned result = 1 << UPRES_VIEW_RESULT, split = 1 << UPRES_VIEW_SPLIT,
                   motion = 1 << UPRES_VIEW_FLOW, noise = 1 << UPRES_VIEW_NOISE;
constexpr unsigned upscales = UPRES_TRAIT_UPSCALES, temporal = UPRES_TRAIT_TEMPORAL, model = UPRES_TRAIT_MODEL,
                   sharpness = UPRES_TRAIT_SHARPNESS, restore = UPRES_TRAIT_RESTORE,
                   grain_table = UPRES_TRAIT_GRAIN;

constexpr MethodInfo methods[] = {
    FILTER(lutsr,      UPRES_LUTSR,      paper,           0,      upscales | model,
           ON_EACH(make_lutsr), nullptr, nullptr, nullptr),
    FILTER(srcnn,      UPRES_SRCNN,      slow | paper,    0,      upscales | model | sharpness | restore,
           ON_ANY(srcnn::make_method), nullptr, nullptr, nullptr),
    FILTER(mfsr,       UPRES_MFSR,       slow,            motion, upscales | temporal | model | sharpness | restore,
           ON_EACH(make_mfsr), mfsr::default_radius, mfsr::check, mfsr::solver_option),
    FILTER(uwtdenoise, UPRES_UWTDENOISE, slow | veryslow, noise,  temporal | model | grain_table,
           ON_EACH(make_uwtdenoise), uwtdenoise::default_radius, uwtdenoise::check, nullptr),
};
// clang-format on

} // namespace

const MethodInfo *find_method(int kind)
{
    for (const MethodInfo &method : methods)
        if (method.descriptor.kind == kind)
            return &method;
    return nullptr;
}

const MethodInfo &method_info(UpresKind kind)
{
    const MethodInfo *method = find_method(kind);
    if (!method)
        fail(UPRES_ERROR_ARGUMENT, "kind is %d, which is no filter of this library", kind);
    return *method;
}

std::unique_ptr<Backend> make_backend(const UpresDevice &device)
{
    require_range("backend", device.backend, UPRES_BACKEND_CPU, UPRES_BACKEND_CUDA);
    if (device.backend == UPRES_BACKEND_CPU) {
        if (device.threads < 0)
            fail(UPRES_ERROR_ARGUMENT, "threads is %d; give a count, or 0 for one a core", device.threads);
        require_range("cpu_path", device.cpu_path, UPRES_CPU_BEST, UPRES_CPU_AVX512);
        return std::make_unique<cpu::Device>(device.threads, device.cpu_path);
    }
    const int path = device.cuda_path;
    if (path != 0 && path != 75 && path != 80 && path != 90)
        fail(UPRES_ERROR_ARGUMENT, "the CUDA path is %d, but must be 75, 80, 90, or 0 for the best", path);
#ifdef UPRES_HAVE_CUDA
    return std::make_unique<cuda::Device>(device);
#else
    fail(UPRES_ERROR_DEVICE, "this build has no CUDA kernels, as nvcc was not found; install it and rebuild");
#endif
}

} // namespace upres
