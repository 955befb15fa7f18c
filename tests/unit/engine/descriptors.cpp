// What the library says of each filter is what that filter accepts, and what it lacks is refused by name.
#include <cstring>

#include "core/model/embedded.h"
#include "engine/grain.h"
#include "tests/unit/harness/filter.h"
#include "tests/unit/harness/model.h"

#ifdef UPRES_HAVE_CUDA
#include "cuda/runtime/device.h"
#endif

using namespace test;

namespace {

Job small_job(UpresKind kind)
{
    return {kind, UPRES_PRESET_FAST, format("nv12", 8, 6), default_scale(kind)};
}

// upres_check() accepts the job, or refuses it in these words.
void expect_checked(const Job &job, bool accepted, const std::vector<std::string> &words)
{
    Log log;
    const UpresDevice device = log.attach(twin());
    EXPECT_EQ(upres_check(&device, &job.config), accepted ? UPRES_OK : UPRES_ERROR_ARGUMENT);
    if (!accepted)
        log.expect_error(words);
}

// A frame may ask for sharpness just if the info says so; gives that.
bool takes_sharpness(const Job &job, const std::vector<std::string> &words)
{
    const Note note(job.describe());
    Filter filter(twin(), job);
    Surface source(scene(job.input), Placement::pooled);
    UpresFrame frame = job.settings;
    source.attach(frame);
    frame.sharpness = 0.5;
    const bool taken = upres_push(filter.get(), &frame) == UPRES_OK;
    EXPECT_EQ(filter.info().has_sharpness, taken);
    if (!taken)
        filter.log.expect_error(words);
    return taken;
}

template <typename Find>
void expect_not_embedded(const Find &find, const char *name)
{
    std::string message;
    try {
        find(name);
    } catch (const upres::Error &error) {
        message = error.what();
    }
    EXPECT_MSG(message.find(name) != std::string::npos, "%s: '%s'", name, message.c_str());
}

} // namespace

HOST_TEST(descriptors, are_numbered_by_kind)
{
    const std::vector<UpresKind> all = kinds();
    EXPECT(all.size() >= 4 && !upres_descriptor(-1));
    for (size_t kind = 0; kind < all.size(); kind++)
        EXPECT(size_t{all[kind]} == kind && upres_descriptor(all[kind])->size == sizeof(UpresDescriptor));
    EXPECT(!upres_preset_name(-1) && !upres_view_name(-1));

    Job job = small_job(UPRES_LUTSR);
    const int unknown = 77;
    std::memcpy(&job.config.kind, &unknown, sizeof unknown);
    expect_checked(job, false, {"kind", "77"});
}

HOST_TEST(descriptors, list_what_is_accepted)
{
    const TemporaryFile file("");
    for (const UpresKind kind : kinds()) {
        const UpresDescriptor &descriptor = *upres_descriptor(kind);
        const Note note(descriptor.name);
        for (int preset = 0; upres_preset_name(preset); preset++) {
            Job job = small_job(kind);
            job.config.preset = UpresPreset(preset);
            expect_checked(job, descriptor.presets >> preset & 1, {upres_preset_name(preset), "medium"});
        }
        for (int view = 0; upres_view_name(view); view++) {
            Job job = small_job(kind);
            job.config.view = UpresView(view);
            expect_checked(job, descriptor.views >> view & 1, {upres_view_name(view), "split"});
        }
        Job modelled = small_job(kind), restoring = small_job(kind);
        modelled.config.model_path = "mine";
        Job grainy = small_job(kind);
        UpresGrainTable table{upres::grain::TableFile(file.path()), nullptr};
        grainy.config.grain_table = &table;
        expect_checked(grainy, has_trait(kind, UPRES_TRAIT_GRAIN), {descriptor.name, "grain table"});
        restoring.config.restore = 1;
        expect_checked(modelled, has_trait(kind, UPRES_TRAIT_MODEL), {descriptor.name, "mine"});
        expect_checked(restoring, has_trait(kind, UPRES_TRAIT_RESTORE), {descriptor.name, "restore"});
        EXPECT_EQ(takes_sharpness(small_job(kind), {descriptor.name, "sharpness"}),
                  has_trait(kind, UPRES_TRAIT_SHARPNESS));
    }
}

HOST_TEST(descriptors, models_without_sharpness_or_restore_say_so)
{
    const TemporaryFile file(Network::shuffle(2, 16, 1).model().bytes());
    Job clean = small_job(UPRES_SRCNN), paper = clean, own = clean;
    clean.config.source = UPRES_SOURCE_CLEAN;
    paper.config.preset = UPRES_PRESET_PAPER;
    own.config.model_path = file.path();
    Job solver = small_job(UPRES_MFSR), counted = solver, weighted = solver, blurred = solver;
    solver.config.source = UPRES_SOURCE_CLEAN;
    counted.config.iterations = 3;
    weighted.config.lambda = 1;
    blurred.config.blur = 1;
    for (auto [job, cause] : {std::pair(clean, "source=clean"),
                              {paper, "preset=paper"},
                              {own, file.path()},
                              {solver, "source=clean"},
                              {counted, "iterations implies"},
                              {weighted, "lambda implies"},
                              {blurred, "blur implies"}}) {
        EXPECT(!takes_sharpness(job, {"sharpness", cause}));
        job.output = job.input;
        job.config.restore = 1;
        Filter(device, job, UPRES_ERROR_ARGUMENT).log.expect_error({"restore", cause});
    }
}

// Only a whole name finds a file, so a mistake never runs some other model or kernel.
HOST_TEST(descriptors, unknown_embedded_files_are_errors)
{
    EXPECT(upres::embedded_model("lutsr-fast-x2").size > 0);
    for (const char *name : {"lutsr-fast-x5", "lutsr-fast", "fast-x2", "lutsr_fast_x2"})
        expect_not_embedded(upres::embedded_model, name);
#ifdef UPRES_HAVE_CUDA
    EXPECT(upres::cuda::fatbin("resample/resample").size > 0);
    for (const char *name : {"resample", "lutsr/resample", "resample/resample.cu"})
        expect_not_embedded(upres::cuda::fatbin, name);
#endif
}
