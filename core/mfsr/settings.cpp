#include "core/mfsr/settings.h"

namespace upres::mfsr {
namespace {

constexpr int max_iterations = 1000;
constexpr float max_lambda = 100;
constexpr float max_blur = 8;

// Fitted by gradient descent through the solver, on sequences synthesised from the training pictures. A first
// pass has only the start to go by, so it moves samples little and forgives fine misfit; later ones align
// freely, and follow the edges that have appeared. x3 shares the passes of x4.
// clang-format off
//                      stiffness  coarse   fine   lambda   knee   edge  anisotropy  faint  flatten  data    flux
//                                 misfit  misfit                                    edge            rate    rate
constexpr Pass only_x2   { 70,       0.75f,  0.006f, 0.103f,  1.0f,  4.7f,   0.45f,    38,    0.18f,  0.026f, 0.12f};
constexpr Pass first_x2  {128,       2.8f,   0.003f, 0.036f,  0.45f, 0.43f,  0.25f,    1.5f,  0.05f,  0.017f, 0.19f};
constexpr Pass middle_x2 {0.3f,      0.72f,  0.47f,  0.2f,    4.4f,  4.5f,   0.81f,    52,    0.37f,  0.12f,  0.38f};
constexpr Pass last_x2   {0.6f,      0.41f,  0.18f,  0.29f,   15,    6.4f,   0.81f,    66,    0.36f,  0.27f,  0.37f};
constexpr Pass first_x4  { 53,       3.4f,   0.033f, 0.039f,  1.27f, 0.56f,  0.15f,    11,    0.62f,  0.029f, 0.19f};
constexpr Pass later_x4  {0.4f,      0.56f,  1.07f,  0.085f,  9.4f,  2.6f,   0.68f,    40,    0.68f,  0.03f,  0.11f};
// clang-format on

std::vector<Pass> preset_passes(UpresPreset preset, int factor)
{
    using Passes = std::vector<Pass>;
    if (preset == UPRES_PRESET_FAST)
        return {factor == 2 ? only_x2 : first_x4};
    if (preset == UPRES_PRESET_MEDIUM)
        return factor == 2 ? Passes{first_x2, last_x2} : Passes{first_x4, later_x4};
    return factor == 2 ? Passes{first_x2, middle_x2, last_x2} : Passes{first_x4, later_x4, later_x4};
}

int preset_iterations(UpresPreset preset, int factor)
{
    return preset != UPRES_PRESET_SLOW ? 10 : factor == 2 ? 12 : 16;
}

// The passes were fitted with few iterations, and stopping early regularises too. A longer run would go on to
// fit the errors of the motion, and end below the start.
float automatic_lambda(int iterations, int usual_iterations)
{
    constexpr float enough = 4; // for a run to convergence
    return clamp(static_cast<float>(iterations) / static_cast<float>(usual_iterations), 1.0f, enough);
}

} // namespace

int default_radius(UpresPreset preset)
{
    return preset == UPRES_PRESET_FAST ? 2 : preset == UPRES_PRESET_MEDIUM ? 3 : 4;
}

const char *solver_option(const UpresConfig &config)
{
    if (config.iterations != UPRES_AUTO)
        return "iterations";
    if (config.lambda != UPRES_AUTO)
        return "lambda";
    return config.blur != 0 ? "blur" : nullptr;
}

bool fuses(const Plan &plan)
{
    return plan.config.source == UPRES_SOURCE_AUTO || !plan.model_path.empty();
}

void check(const UpresConfig &config)
{
    if (config.model_path && solver_option(config) && config.preset != UPRES_PRESET_SLOW)
        fail(UPRES_ERROR_ARGUMENT, "iterations, lambda and blur are the solver's, which follows a model only "
                                   "with preset=slow; use that, or leave them out");
}

flow::Settings fusion_flow(UpresPreset preset)
{
    flow::Settings settings = flow::preset_settings(preset);
    if (preset != UPRES_PRESET_SLOW)
        settings.finest_level = 1; // the alignment corrects it at full size, but the solver reads it as it is
    return settings;
}

Settings settings_of(const Plan &plan, int factor)
{
    const UpresConfig &config = plan.config;
    const UpresPreset preset = config.preset;
    const int usual_iterations = preset_iterations(preset, factor);
    const int iterations = config.iterations == UPRES_AUTO ? usual_iterations : config.iterations;
    require_range("iterations", iterations, 1, max_iterations);
    const float lambda =
        config.lambda == UPRES_AUTO ? automatic_lambda(iterations, usual_iterations) : config.lambda;
    require_range("lambda", lambda, 0, max_lambda);
    require_range("blur", config.blur, 0, max_blur);

    Settings settings{};
    settings.network = preset == UPRES_PRESET_FAST ? UPRES_PRESET_FAST : UPRES_PRESET_MEDIUM;
    settings.flow = flow::preset_settings(preset);
    settings.blur = double{config.blur} * factor * plan.input.width / plan.output.width;
    settings.iterations = iterations;
    settings.passes = preset_passes(preset, factor);
    for (Pass &pass : settings.passes)
        pass.lambda *= lambda;
    if (factor == 4 && preset != UPRES_PRESET_FAST)
        settings.polish = preset == UPRES_PRESET_SLOW ? UPRES_PRESET_MEDIUM : UPRES_PRESET_FAST;
    return settings;
}

} // namespace upres::mfsr
