// The wavelet functions of upres.h.
#include "core/wavelet/transform.h"
#include "cpu/wavelet/stages.h"
#include "engine/boundary.h"
#include "engine/methods.h"

#ifdef UPRES_HAVE_CUDA
#include "cuda/wavelet/stages.h"
#endif

using namespace upres;

struct UpresWaveletPlan {
    UpresWaveletPlan(const UpresDevice &device, const UpresWaveletConfig &config)
        : log(log_of(&device)),
          kind(wavelet::checked_kind(config.transform, config.wavelet, config.sample, config.levels)),
          size{config.width, config.height}
    {
        require_range("width", size.width, 1, UPRES_MAX_INPUT_SIDE);
        require_range("height", size.height, 1, UPRES_MAX_INPUT_SIDE);
        backend = make_backend(device);
        const Entered entered(*backend);
        transform = std::make_unique<wavelet::Transform>(*backend, make_stages(device.backend), kind,
                                                         std::vector<Size>{size});
    }

    std::unique_ptr<wavelet::Stages> make_stages([[maybe_unused]] UpresBackend which) const
    {
#ifdef UPRES_HAVE_CUDA
        if (which == UPRES_BACKEND_CUDA)
            return cuda::make_wavelet_stages(static_cast<cuda::Device &>(*backend), kind);
#endif
        return cpu::make_wavelet_stages(static_cast<cpu::Device &>(*backend), kind, size.width);
    }

    wavelet::Batch checked(const void *data, ptrdiff_t pitch, const char *name) const
    {
        constexpr ptrdiff_t most_pitch = 1 << 18; // see wavelet::Plane
        const int bytes = kind.sample_bytes();
        if (!data)
            fail(UPRES_ERROR_ARGUMENT, "the address of the %s is NULL", name);
        if (pitch < ptrdiff_t{size.width} * bytes)
            fail(UPRES_ERROR_ARGUMENT, "the pitch of the %s is %td bytes, but a row needs %d", name, pitch,
                 size.width * bytes);
        if (pitch > most_pitch)
            fail(UPRES_ERROR_ARGUMENT, "the pitch of the %s is %td bytes, but the limit is %td", name, pitch,
                 most_pitch);
        if ((reinterpret_cast<uintptr_t>(data) | pitch) % bytes)
            fail(UPRES_ERROR_ARGUMENT, "the address and the pitch of the %s must be multiples of %d", name,
                 bytes);
        return {wavelet::Plane{static_cast<uint8_t *>(const_cast<void *>(data)), static_cast<unsigned>(pitch),
                               size.width, size.height}};
    }

    Log log;
    wavelet::Kind kind;
    Size size;
    std::unique_ptr<Backend> backend;
    std::unique_ptr<wavelet::Transform> transform;
};

namespace {

template <typename Body>
UpresStatus on_backend(UpresWaveletPlan *plan, const Body &body)
{
    if (!plan)
        return UPRES_ERROR_ARGUMENT;
    return guarded(plan->log, [&] {
        const Entered entered(*plan->backend);
        body();
        return UPRES_OK;
    });
}

} // namespace

void upres_wavelet_config_init(UpresWaveletConfig *config, size_t size)
{
    UpresWaveletConfig defaults{};
    defaults.sample = UPRES_SAMPLE_FP32;
    defaults.levels = 1;
    initialise(config, size, defaults);
}

UpresStatus upres_wavelet_create(const UpresDevice *device, const UpresWaveletConfig *config,
                                 UpresWaveletPlan **plan)
{
    return guarded(log_of(device), [&] {
        if (!plan)
            fail(UPRES_ERROR_ARGUMENT, "upres_wavelet_create() needs somewhere to put the plan");
        *plan = nullptr;
        *plan = new UpresWaveletPlan(read_struct(device, upres_device_init, "device"),
                                     read_struct(config, upres_wavelet_config_init, "config"));
        return UPRES_OK;
    });
}

void upres_wavelet_destroy(UpresWaveletPlan *plan)
{
    on_backend(plan, [&] { plan->transform.reset(); });
    delete plan;
}

UpresStatus upres_wavelet_forward(UpresWaveletPlan *plan, const void *picture, ptrdiff_t picture_pitch,
                                  void *bands, ptrdiff_t bands_pitch)
{
    return on_backend(plan, [&] {
        plan->transform->forward(plan->checked(picture, picture_pitch, "picture"),
                                 plan->checked(bands, bands_pitch, "bands"));
    });
}

UpresStatus upres_wavelet_inverse(UpresWaveletPlan *plan, const void *bands, ptrdiff_t bands_pitch,
                                  void *picture, ptrdiff_t picture_pitch)
{
    return on_backend(plan, [&] {
        plan->transform->inverse(plan->checked(bands, bands_pitch, "bands"),
                                 plan->checked(picture, picture_pitch, "picture"));
    });
}

UpresStatus upres_wavelet_wait(UpresWaveletPlan *plan)
{
    return on_backend(plan, [&] { plan->backend->wait(); });
}
