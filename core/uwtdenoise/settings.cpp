#include "core/uwtdenoise/settings.h"

namespace upres::uwtdenoise {
namespace {

struct Preset {
    int radius;
    int levels;
    bool second_phase;
    flow::Settings flow;
};

// In noise, brightness is a better guide to motion than gradients are, and weak gradients mean little.
constexpr flow::Solver solver{1, 6, 9, 100, 2, 5};

constexpr Preset fast{2, 3, false, {2, 1, 1, solver}};
constexpr Preset medium{3, 4, true, {1, 1, 2, solver}};
constexpr Preset slow{4, 4, true, {1, 3, 3, solver}};

// veryslow has slow's window and flow.
const Preset &preset_of(UpresPreset preset)
{
    return preset == UPRES_PRESET_FAST ? fast : preset == UPRES_PRESET_MEDIUM ? medium : slow;
}

// Samples are centred on zero, where fp16 has 12 bits. Two of them should be spare.
constexpr int max_fp16_depth = 10;

int chosen(int value, int automatic)
{
    return value == UPRES_AUTO ? automatic : value;
}

} // namespace

int default_radius(UpresPreset preset)
{
    return preset_of(preset).radius;
}

void check(const UpresConfig &config)
{
    const bool tunes_wavelets =
        config.wavelet != UPRES_AUTO || config.levels != UPRES_AUTO || config.transform != UPRES_AUTO;
    if (tunes_wavelets && config.preset == UPRES_PRESET_VERYSLOW)
        fail(UPRES_ERROR_ARGUMENT,
             "preset=veryslow runs a network in place of the wavelets; leave out wavelet, "
             "levels and transform, or use preset=slow");
    if (tunes_wavelets && config.model_path)
        fail(UPRES_ERROR_ARGUMENT, "a model takes the place of the wavelets; leave out either the model, or "
                                   "wavelet, levels and transform");
    Plan plan{};
    plan.config = config;
    settings_of(plan);
}

Settings settings_of(const Plan &plan)
{
    const UpresConfig &config = plan.config;
    const Preset &preset = preset_of(config.preset);
    const int precision = chosen(config.precision, plan.input.depth > max_fp16_depth ? UPRES_PRECISION_FP32
                                                                                     : UPRES_PRECISION_FP16);
    require_range("precision", precision, UPRES_PRECISION_FP16, UPRES_PRECISION_FP32);
    const int transform = chosen(config.transform, UPRES_TRANSFORM_UWT);
    const int usual_wavelet = transform == UPRES_TRANSFORM_DWT ? UPRES_WAVELET_CDF97 : UPRES_WAVELET_HAAR;
    return {wavelet::checked_kind(transform, chosen(config.wavelet, usual_wavelet),
                                  precision == UPRES_PRECISION_FP16 ? UPRES_SAMPLE_FP16 : UPRES_SAMPLE_FP32,
                                  chosen(config.levels, preset.levels)),
            preset.second_phase, preset.flow,
            config.preset == UPRES_PRESET_VERYSLOW || !plan.model_path.empty()};
}

} // namespace upres::uwtdenoise
