// The filter functions of upres.h.
#include "engine/boundary.h"
#include "engine/filter.h"
#include "engine/methods.h"
#include "engine/plan.h"

using namespace upres;

struct UpresFilter : Filter {
    using Filter::Filter;
};

namespace {

template <typename Body>
UpresStatus call(const UpresFilter *filter, const Body &body)
{
    return filter ? guarded(filter->log(), body) : UPRES_ERROR_ARGUMENT;
}

} // namespace

const char *upres_version(void)
{
    return UPRES_VERSION;
}

const UpresDescriptor *upres_descriptor(int kind)
{
    const MethodInfo *method = find_method(kind);
    return method ? &method->descriptor : nullptr;
}

const char *upres_preset_name(int preset)
{
    return preset_name(preset);
}

const char *upres_view_name(int view)
{
    return view_name(view);
}

void upres_device_init(UpresDevice *device, size_t size)
{
    initialise(device, size, UpresDevice{});
}

void upres_format_init(UpresFormat *format, size_t size)
{
    UpresFormat defaults{};
    defaults.depth = 8;
    defaults.chroma_shift_x = defaults.chroma_shift_y = 1;
    defaults.matrix = UPRES_MATRIX_BT709;
    defaults.transfer = UPRES_TRANSFER_UNSPECIFIED;
    for (int component = 0; component < max_components; component++)
        defaults.components[component] = {component, 1, 0};
    initialise(format, size, defaults);
}

void upres_config_init(UpresConfig *config, size_t size)
{
    UpresConfig defaults{};
    defaults.preset = UPRES_PRESET_MEDIUM;
    defaults.radius = defaults.lookahead = defaults.iterations = UPRES_AUTO;
    defaults.wavelet = defaults.levels = defaults.transform = defaults.precision = UPRES_AUTO;
    defaults.lambda = UPRES_AUTO;
    initialise(config, size, defaults);
}

void upres_frame_init(UpresFrame *frame, size_t size)
{
    UpresFrame defaults{};
    defaults.strength = 1;
    defaults.sigma = defaults.chroma_sigma = UPRES_AUTO;
    initialise(frame, size, defaults);
}

UpresStatus upres_check(const UpresDevice *device, const UpresConfig *config)
{
    return guarded(log_of(device), [&] {
        validate_choices(read_struct(config, upres_config_init, "config"));
        return UPRES_OK;
    });
}

UpresStatus upres_create(const UpresDevice *device, const UpresConfig *config, UpresFilter **filter)
{
    return guarded(log_of(device), [&] {
        if (!filter)
            fail(UPRES_ERROR_ARGUMENT, "upres_create() needs somewhere to put the filter");
        *filter = nullptr;
        const UpresDevice settings = read_struct(device, upres_device_init, "device");
        *filter =
            new UpresFilter(settings, make_plan(settings, read_struct(config, upres_config_init, "config")));
        return UPRES_OK;
    });
}

void upres_destroy(UpresFilter *filter)
{
    delete filter;
}

UpresStatus upres_get_info(const UpresFilter *filter, UpresInfo *info)
{
    return call(filter, [&] {
        if (!info || info->size <= sizeof(info->size))
            fail(UPRES_ERROR_ARGUMENT, "the info is missing or has no size; set it to sizeof(UpresInfo)");
        write_struct(info, info->size, filter->info());
        return UPRES_OK;
    });
}

UpresStatus upres_push(UpresFilter *filter, const UpresFrame *frame)
{
    return call(filter, [&] { return filter->push(read_struct(frame, upres_frame_init, "frame")); });
}

int upres_ready(const UpresFilter *filter)
{
    return filter && filter->ready();
}

UpresStatus upres_pull(UpresFilter *filter, UpresFrame *frame)
{
    return call(filter, [&] {
        UpresFrame result = read_struct(frame, upres_frame_init, "frame");
        const UpresStatus status = filter->pull(result);
        if (status == UPRES_OK)
            write_struct(frame, frame->size, result);
        return status;
    });
}

UpresStatus upres_flush(UpresFilter *filter)
{
    return call(filter, [&] {
        filter->flush();
        return UPRES_OK;
    });
}

UpresStatus upres_wait(UpresFilter *filter)
{
    return call(filter, [&] {
        filter->wait();
        return UPRES_OK;
    });
}
