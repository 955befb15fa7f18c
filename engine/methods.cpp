#include "engine/methods.h"

#include "core/lutsr/model.h"
#include "core/mfsr/settings.h"
#include "core/srcnn/method.h"
#include "core/srcnn/model.h"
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
#define BACK_ENDS(make) on<cpu::Device, cpu::make>, on<cuda::Device, cuda::make>
#else
#define BACK_ENDS(make) on<cpu::Device, cpu::make>, nullptr
#endif

struct Entry {
    UpresKind kind;
    MethodInfo info;
};

// clang-format off
constexpr Entry methods[] = {
    {UPRES_LUTSR, {"lutsr", true, UPRES_PRESET_PAPER, UPRES_VIEW_RESULT, nullptr, lutsr::check_model, {BACK_ENDS(make_lutsr)}}},
    {UPRES_SRCNN, {"srcnn", true, UPRES_PRESET_PAPER, UPRES_VIEW_RESULT, nullptr, srcnn::check_model, {srcnn::make_method, srcnn::make_method}}},
    {UPRES_MFSR, {"mfsr", true, UPRES_PRESET_SLOW, UPRES_VIEW_FLOW, mfsr::default_radius, nullptr, {BACK_ENDS(make_mfsr)}}},
    {UPRES_UWTDENOISE, {"uwtdenoise", false, UPRES_PRESET_SLOW, UPRES_VIEW_NOISE, uwtdenoise::default_radius, nullptr, {BACK_ENDS(make_uwtdenoise)}}},
};
// clang-format on

} // namespace

const MethodInfo &method_info(UpresKind kind)
{
    for (const Entry &entry : methods)
        if (entry.kind == kind)
            return entry.info;
    fail(UPRES_ERROR_ARGUMENT, "kind is %d, which is no filter of this library", kind);
}

std::unique_ptr<Backend> make_backend(const UpresDevice &device)
{
    require_range("backend", device.backend, UPRES_BACKEND_CPU, UPRES_BACKEND_CUDA);
    if (device.backend == UPRES_BACKEND_CPU) {
        if (device.threads < 0)
            fail(UPRES_ERROR_ARGUMENT, "threads is %d; give a count, or 0 for one a core", device.threads);
        return std::make_unique<cpu::Device>(device.threads);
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
