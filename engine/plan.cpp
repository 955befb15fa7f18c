#include "engine/plan.h"

#include "engine/boundary.h"
#include "engine/grain.h"
#include "engine/methods.h"

namespace upres {
namespace {

void require_range_or_auto(const char *name, double value, double low, double high)
{
    if (value != UPRES_AUTO)
        require_range(name, value, low, high);
}

// Fails unless `value` is among `choices`, which have a bit each.
void require_choice(const char *filter, const char *option, int value, unsigned choices,
                    const char *(*name)(int))
{
    if (name(value) && (choices >> value & 1))
        return;
    std::string names;
    for (int choice = 0; choices >> choice; choice++)
        if (choices >> choice & 1)
            names += (names.empty()            ? ""
                      : choices >> choice == 1 ? " or "
                                               : ", ") +
                     std::string(name(choice));
    const std::string given = name(value) ? name(value) : std::to_string(value);
    fail(UPRES_ERROR_ARGUMENT, "%s has no %s %s; use %s", filter, option, given.c_str(), names.c_str());
}

const char *implies_clean(const UpresConfig &config)
{
    const MethodInfo &method = method_info(config.kind);
    return method.implies_clean ? method.implies_clean(config) : nullptr;
}

bool is_clean(const UpresConfig &config)
{
    return config.source == UPRES_SOURCE_CLEAN || config.preset == UPRES_PRESET_PAPER ||
           implies_clean(config);
}

// Why an option that the filter's own models have is not to be had.
[[noreturn]] void fail_without(const char *option, const UpresConfig &config, const char *model_path)
{
    if (model_path)
        fail(UPRES_ERROR_ARGUMENT, "the model '%s' has no %s; leave out one or the other", model_path,
             option);
    if (const char *setting = implies_clean(config))
        fail(UPRES_ERROR_ARGUMENT,
             "%s implies source=clean, whose models have no %s; leave out one or the other", setting, option);
    fail(UPRES_ERROR_ARGUMENT,
         "the models of source=clean and preset=paper have no %s; leave it out, or use source=auto and "
         "another preset",
         option);
}

bool has_work(const Plan &plan)
{
    return !upscales(plan) || whole_factor(plan) > 1 || plan.config.restore;
}

} // namespace

void validate_choices(const UpresConfig &config)
{
    const MethodInfo &method = method_info(config.kind);
    const char *name = method.descriptor.name;
    require_choice(name, "preset", config.preset, method.descriptor.presets, preset_name);
    require_choice(name, "view", config.view, method.descriptor.views, view_name);
    if (config.model_path && !method.has(UPRES_TRAIT_MODEL))
        fail(UPRES_ERROR_ARGUMENT, "%s takes no model file, but was given '%s'", name, config.model_path);
    require_range_or_auto("radius", config.radius, 0, UPRES_MAX_RADIUS);
    require_range_or_auto("lookahead", config.lookahead, 0, UPRES_MAX_RADIUS);
    require_range("source", config.source, UPRES_SOURCE_AUTO, UPRES_SOURCE_CLEAN);
    require_range("dither", config.dither, UPRES_DITHER_AUTO, UPRES_DITHER_NONE);
    if (config.restore && !method.has(UPRES_TRAIT_RESTORE))
        fail(UPRES_ERROR_ARGUMENT, "%s has no restore; leave it out", name);
    if (config.restore && !config.model_path && is_clean(config))
        fail_without("restore", config, nullptr);
    if (config.grain_table && !method.has(UPRES_TRAIT_GRAIN))
        fail(UPRES_ERROR_ARGUMENT, "%s removes no grain, but was given a grain table; leave it out", name);
    if (method.check)
        method.check(config);
}

bool upscales(const Plan &plan)
{
    return method_info(plan.config.kind).has(UPRES_TRAIT_UPSCALES) && plan.config.view != UPRES_VIEW_FLOW;
}

Plan make_plan(const UpresDevice &device, UpresConfig config)
{
    Plan plan{};
    plan.log = log_of(&device);
    plan.input = read_struct(config.input, upres_format_init, "input format");
    plan.output = read_struct(config.output, upres_format_init, "output format");
    validate(plan.input, "input", UPRES_MAX_INPUT_SIDE);
    validate(plan.output, "output", UPRES_MAX_OUTPUT_SIDE);
    if (device.backend == UPRES_BACKEND_CPU &&
        (plan.input.memory != UPRES_MEMORY_HOST || plan.output.memory != UPRES_MEMORY_HOST))
        fail(UPRES_ERROR_ARGUMENT, "the CPU back end cannot reach CUDA memory; use the CUDA back end");

    validate_choices(config);
    if (config.model_path) {
        plan.model_path = config.model_path;
        if (plan.model_path.empty())
            fail(UPRES_ERROR_MODEL, "the model file's name is empty; name a file, or leave the model out");
    }
    if (config.grain_table)
        plan.grain_table = config.grain_table->table;
    config.grain_table = nullptr;
    config.input = config.output = nullptr;
    config.model_path = nullptr;
    if (is_clean(config))
        config.source = UPRES_SOURCE_CLEAN;
    plan.config = config;

    const MethodInfo &method = method_info(config.kind);
    if (method.has(UPRES_TRAIT_TEMPORAL) && (has_work(plan) || !plan.model_path.empty())) {
        plan.past = config.radius == UPRES_AUTO ? method.default_radius(config.preset) : config.radius;
        plan.future = config.lookahead == UPRES_AUTO ? plan.past : config.lookahead;
    }
    return plan;
}

std::unique_ptr<Method> make_method(Backend &backend, UpresBackend kind, const Plan &plan)
{
    // A model file is read at any ratio: it may run there, and a broken one should not wait for a smaller
    // input.
    const bool has_file = !plan.model_path.empty();
    if (!has_work(plan) && !has_file)
        return nullptr;
    std::unique_ptr<Method> method = method_info(plan.config.kind).make[kind](backend, plan);
    if (plan.config.restore && has_file && !(method && method->layout().factor == 1))
        fail_without("restore", plan.config, plan.model_path.c_str());
    return method;
}

bool has_sharpness(const Plan &plan, const Method *method)
{
    if (method && upscales(plan))
        return method->layout().sharpens;
    if (!method_info(plan.config.kind).has(UPRES_TRAIT_SHARPNESS))
        return false;
    // A view of the motion takes the same options as the result, and does not read a model file to check
    // them.
    if (!plan.model_path.empty())
        return !upscales(plan);
    // A stream must not end because its size has changed to one that is only resized.
    return plan.config.source == UPRES_SOURCE_AUTO;
}

Planes checked_planes(const UpresFrame &frame, const UpresFormat &format, const char *name)
{
    Planes planes;
    for (int plane = 0; plane < max_planes; plane++) {
        const Size extent = plane_extent(format, plane);
        if (!extent.height)
            continue;
        const ptrdiff_t pitch = frame.pitch[plane];
        if (!frame.data[plane])
            fail(UPRES_ERROR_ARGUMENT, "plane %d of the %s frame is NULL", plane, name);
        if (extent.height > 1 && pitch > -extent.width && pitch < extent.width)
            fail(UPRES_ERROR_ARGUMENT,
                 "plane %d of the %s frame has a pitch of %td bytes, but its rows need %d", plane, name,
                 pitch, extent.width);
        if ((reinterpret_cast<uintptr_t>(frame.data[plane]) | pitch) % sample_bytes(format))
            fail(UPRES_ERROR_ARGUMENT,
                 "plane %d of the %s frame has an odd address or pitch; 16-bit samples need even ones", plane,
                 name);
        planes.data[plane] = static_cast<uint8_t *>(frame.data[plane]);
        planes.pitch[plane] = pitch;
    }
    return planes;
}

void validate_settings(const UpresFrame &frame, const Plan &plan, const Method *method)
{
    const MethodInfo &info = method_info(plan.config.kind);
    require_range("strength", frame.strength, 0, info.has(UPRES_TRAIT_UPSCALES) ? 1 : 2);
    require_range_or_auto("sigma", frame.sigma, 0, 255);
    require_range_or_auto("chroma_sigma", frame.chroma_sigma, 0, 255);
    require_range("time", frame.time, -grain::most_seconds, grain::most_seconds);
    require_range("sharpness", frame.sharpness, 0, 1);
    if (frame.sharpness == 0 || has_sharpness(plan, method))
        return;
    if (!info.has(UPRES_TRAIT_SHARPNESS))
        fail(UPRES_ERROR_ARGUMENT, "%s has no sharpness; leave it at 0", info.descriptor.name);
    fail_without("sharpness", plan.config, plan.model_path.empty() ? nullptr : plan.model_path.c_str());
}

std::string describe(const Plan &plan, const Method *method)
{
    std::string work = "a plain resize";
    if (method) {
        const char *model =
            plan.model_path.empty() ? preset_name(plan.config.preset) : plan.model_path.c_str();
        const Factor factor = method->layout().factor;
        work = text("%s %s", method_info(plan.config.kind).descriptor.name, model) +
               (factor == 1 ? "" : " x" + factor.name());
    }
    return text("%dx%d -> %dx%d by %s", plan.input.width, plan.input.height, plan.output.width,
                plan.output.height, work.c_str());
}

} // namespace upres
