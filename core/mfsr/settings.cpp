#include "core/mfsr/settings.h"

namespace upres::mfsr {
namespace {

constexpr int max_iterations = 1000;
constexpr float max_lambda = 100;
constexpr float max_blur = 8;

Settings preset_settings(UpresPreset preset, int factor)
{

    Pass first{10, 53, 3.4f, 0.033f, 0.039f, 1.27f, 0.56f, 0.15f, 11, 0.62f, 0.029f, 0.19f};
    Pass second{10, 0.4f, 0.56f, 1.07f, 0.085f, 9.4f, 2.6f, 0.68f, 40, 0.68f, 0.03f, 0.11f};
    if (factor == 2) {
        first = {10, 128, 2.8f, 0.003f, 0.036f, 0.45f, 0.43f, 0.25f, 1.5f, 0.05f, 0.017f, 0.19f};
        second = {10, 0.6f, 0.41f, 0.18f, 0.29f, 15, 6.4f, 0.81f, 66, 0.36f, 0.27f, 0.37f};
    }
    const flow::Settings flow = flow::preset_settings(preset);
    if (preset == UPRES_PRESET_FAST)
        return {UPRES_PRESET_FAST, flow, 0, {first}, {}};
    if (preset == UPRES_PRESET_MEDIUM)
        return {UPRES_PRESET_MEDIUM, flow, 0, {first, second}, {}};
    first.iterations = second.iterations = 16;
    return {UPRES_PRESET_MEDIUM, flow, 0, {first, second, second}, {}};
}

} // namespace

int default_radius(UpresPreset preset)
{
    return preset == UPRES_PRESET_FAST ? 2 : preset == UPRES_PRESET_MEDIUM ? 3 : 4;
}

Settings settings_of(const Plan &plan)
{
    const UpresConfig &config = plan.config;
    require_range("blur", config.blur, 0, max_blur);
    Settings settings = preset_settings(config.preset, plan.factor);
    if (plan.factor == 4 && config.preset != UPRES_PRESET_FAST)
        settings.polish = config.preset == UPRES_PRESET_SLOW ? UPRES_PRESET_MEDIUM : UPRES_PRESET_FAST;
    settings.blur = double{config.blur} * plan.factor * plan.input.width / plan.output.width;
    for (Pass &pass : settings.passes) {
        if (config.iterations != UPRES_AUTO) {
            require_range("iterations", config.iterations, 1, max_iterations);
            pass.iterations = config.iterations;
        }
        if (config.lambda != UPRES_AUTO) {
            require_range("lambda", config.lambda, 0, max_lambda);
            pass.lambda *= config.lambda;
        }
    }
    return settings;
}

} // namespace upres::mfsr
