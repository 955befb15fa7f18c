#include "engine/plan.h"

#include <cstdlib>

#include "core/resample/colour.h"
#include "engine/boundary.h"
#include "engine/methods.h"

namespace upres {
namespace {

constexpr int max_factor = 4;
constexpr const char *preset_names[] = {"fast", "medium", "slow", "paper"};
constexpr const char *view_names[] = {"result", "split", "flow", "noise"};

void require_range_or_auto(const char *name, double value, double low, double high)
{
    if (value != UPRES_AUTO)
        require_range(name, value, low, high);
}

void validate_choices(const UpresConfig &config, const MethodInfo &method)
{
    require_range("preset", config.preset, UPRES_PRESET_FAST, UPRES_PRESET_PAPER);
    if (config.preset > UPRES_PRESET_MEDIUM && config.preset != method.third_preset)
        fail(UPRES_ERROR_ARGUMENT, "%s has no preset %s; use fast, medium or %s", method.name,
             preset_names[config.preset], preset_names[method.third_preset]);
    require_range("view", config.view, UPRES_VIEW_RESULT, UPRES_VIEW_NOISE);
    if (config.view > UPRES_VIEW_SPLIT && config.view != method.own_view)
        fail(UPRES_ERROR_ARGUMENT, "%s has no view %s; use result or split", method.name,
             view_names[config.view]);
    if (config.model_path && !method.check_model)
        fail(UPRES_ERROR_ARGUMENT, "%s takes no model file, but was given '%s'", method.name,
             config.model_path);
    require_range_or_auto("radius", config.radius, 0, UPRES_MAX_RADIUS);
    require_range_or_auto("lookahead", config.lookahead, 0, UPRES_MAX_RADIUS);
}

// The smallest factor that reaches the output's size both ways, up to the largest that has a model.
int factor_between(const UpresFormat &input, const UpresFormat &output)
{
    const int needed = std::max(divide_up(output.width, input.width), divide_up(output.height, input.height));
    return std::min(needed, max_factor);
}

void plan_work(Plan &plan, const MethodInfo &method)
{
    const UpresFormat &input = plan.input;
    const UpresFormat &output = plan.output;
    const bool enlarges = method.upscales && plan.config.view != UPRES_VIEW_FLOW;
    plan.factor = enlarges ? factor_between(input, output) : 1;
    if (enlarges && plan.factor == 1)
        plan.treated = 0;
    else
        plan.treated = enlarges && input.family != UPRES_FAMILY_RGB ? 1 : colour_components(input);

    if (method.default_radius && plan.treated) {
        const UpresConfig &config = plan.config;
        plan.past = config.radius == UPRES_AUTO ? method.default_radius(config.preset) : config.radius;
        plan.future = config.lookahead == UPRES_AUTO ? plan.past : config.lookahead;
    }
}

} // namespace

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

    const MethodInfo &method = method_info(config.kind);
    validate_choices(config, method);
    const bool has_model = config.model_path != nullptr;
    if (has_model) {
        plan.model_path = config.model_path;
        if (plan.model_path.empty())
            fail(UPRES_ERROR_MODEL, "the model file's name is empty; name a file, or leave the model out");
    }
    config.input = config.output = nullptr;
    config.model_path = nullptr;
    plan.config = config;
    plan_work(plan, method);

    // A plain resize does not run the model, but a broken file should not wait for a smaller input to show.
    if (has_model && !plan.treated)
        method.check_model(plan);
    return plan;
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

void validate_settings(const UpresFrame &frame, const Plan &plan)
{
    require_range("strength", frame.strength, 0, method_info(plan.config.kind).upscales ? 1 : 2);
    require_range_or_auto("sigma", frame.sigma, 0, 255);
    require_range_or_auto("chroma_sigma", frame.chroma_sigma, 0, 255);
}

std::string describe(const Plan &plan)
{
    const char *name = method_info(plan.config.kind).name;
    const char *model = plan.model_path.empty() ? preset_names[plan.config.preset] : plan.model_path.c_str();
    const std::string work = !plan.treated      ? "a plain resize"
                             : plan.factor == 1 ? text("%s %s", name, model)
                                                : text("%s %s x%d", name, model, plan.factor);
    return text("%dx%d -> %dx%d by %s", plan.input.width, plan.input.height, plan.output.width,
                plan.output.height, work.c_str());
}

} // namespace upres
