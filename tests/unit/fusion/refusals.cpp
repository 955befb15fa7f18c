// Fusion models that cannot be used, and options that do not go with one.
#include "tests/unit/fusion/models.h"

using namespace test;

namespace {

using Damage = std::function<void(Safetensors &)>;

Damage setting(const char *key, const char *value)
{
    return [=](Safetensors &model) { model.metadata[key] = value; };
}

// In the graph's JSON, whose quotes are escaped.
Damage replacing(const std::string &from, const std::string &to)
{
    return [=](Safetensors &model) {
        std::string &graph = model.metadata["graph"];
        graph.replace(graph.find(from), from.size(), to);
    };
}

void expect_refused(const Job &job, UpresStatus status, const std::vector<std::string> &words)
{
    Filter(twin(), job, status).log.expect_error(words);
}

} // namespace

HOST_TEST(fusion, a_bad_model_is_refused_with_the_cause)
{
    const std::vector<std::pair<Damage, std::vector<std::string>>> cases = {
        {setting("kind", "srcnn"), {"kind", "srcnn"}},
        {setting("colour", "luma"), {"colour", "yuv420"}},
        {setting("samples", "unit"), {"samples", "centred"}},
        {setting("scale", "3"), {"3"}},
        {setting("pool", "nowhere"), {"pool", "nowhere"}},
        {[](Safetensors &model) { model.metadata.erase("pool"); }, {"pool"}},
        {setting("pool", "own"), {"after the pool"}},
        {setting("pool", "uv_out"), {"every output"}},
        {replacing(R"([\"own\",\"second\"])", R"([\"own\",\"first\"])"), {"'both'", "after the pool"}},
        {replacing("edge", "none"), {"'first'", "no padding"}},
        {replacing(R"(,\"uv_out\"])", "]"), {"output planes"}},
    };
    for (const UpresKind kind : {UPRES_MFSR, UPRES_UWTDENOISE}) {
        for (const auto &[damage, words] : cases) {
            Safetensors model = random_model(kind, default_scale(kind), 2);
            damage(model);
            const FusionJob job(kind, model, format("nv12", 8, 8));
            expect_refused(job, UPRES_ERROR_MODEL, words);
        }
    }
    Safetensors other = random_model(UPRES_UWTDENOISE, 1, 2);
    other.metadata["kind"] = "mfsr";
    expect_refused(FusionJob(UPRES_MFSR, other, format("nv12", 8, 8)), UPRES_ERROR_MODEL,
                   {"input planes", "mfsr at x1"});
}

HOST_TEST(fusion, options_of_what_a_model_replaces_are_refused)
{
    FusionJob upscaler(UPRES_MFSR, random_model(UPRES_MFSR, 2, 2), format("nv12", 8, 8));
    upscaler.config.iterations = 5;
    expect_refused(upscaler, UPRES_ERROR_ARGUMENT, {"iterations", "preset=slow"});
    upscaler.config.preset = UPRES_PRESET_SLOW;
    const Filter accepted(twin(), upscaler);

    FusionJob denoiser(UPRES_UWTDENOISE, averaging_model(2), format("nv12", 8, 8));
    denoiser.config.levels = 2;
    expect_refused(denoiser, UPRES_ERROR_ARGUMENT, {"levels", "model"});
}
