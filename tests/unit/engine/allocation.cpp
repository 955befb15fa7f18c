// Host memory: each allocation is made to fail in turn, and none may be made for a frame.
//
// The linker's --wrap (see mk/tests.mk) sends the program's calls here. The sanitized build finds any leak.
#include <atomic>
#include <cerrno>

#include "tests/unit/fusion/models.h"
#include "tests/unit/harness/filter.h"
#include "tests/unit/harness/model.h"

using namespace test;

namespace {

std::atomic<long> allocations{0};
std::atomic<long> doomed{-1}; // the number of the allocation that fails

bool next_fails()
{
    return allocations++ == doomed;
}

void fail_each_allocation(Job job)
{
    const Note description(job.describe());
    job.config.input = &job.input;
    job.config.output = &job.output;
    UpresDevice device = twin();
    int errors = 0;
    device.log_opaque = &errors;
    device.log = [](void *count, UpresLogLevel level, const char *) {
        *static_cast<int *>(count) += level == UPRES_LOG_ERROR;
    };
    for (long number = 0;; number++) {
        UpresFilter *filter = nullptr;
        errors = 0;
        doomed = allocations + number;
        const UpresStatus status = upres_create(&device, &job.config, &filter);
        const bool injected = allocations > doomed.exchange(-1);
        upres_destroy(filter);
        if (!injected) {
            EXPECT(status == UPRES_OK && number > 0);
            return;
        }
        EXPECT_MSG(status == UPRES_ERROR_MEMORY && !filter && errors == 1,
                   "allocation %ld failed: status %d, with %d errors logged", number, status, errors);
    }
}

} // namespace

extern "C" {

void *__real__Znwm(size_t bytes); // operator new
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);

void *__wrap__Znwm(size_t bytes)
{
    if (next_fails())
        throw std::bad_alloc();
    return __real__Znwm(bytes);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    return next_fails() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}
}

HOST_TEST(allocation, each_failure_is_reported)
{
    for (const UpresKind kind : kinds()) {
        const int side = 6 * default_scale(kind);
        Job job(kind, UPRES_PRESET_FAST, format("yuva420p", 6, 6), format("rgba", side, side));
        if (kind == UPRES_MFSR)
            job.config.source = UPRES_SOURCE_CLEAN;
        fail_each_allocation(job);
    }
}

// The time goes as the square of the allocations, so a small model stands in for the built-in ones.
HOST_TEST(allocation, each_failure_with_a_fusion_network_is_reported)
{
    for (const UpresKind kind : kinds(UPRES_TRAIT_TEMPORAL)) {
        FusionJob job(kind, random_model(kind, default_scale(kind), 2), format("nv12", 6, 6));
        job.config.radius = 1;
        job.config.lookahead = 0;
        fail_each_allocation(job);
    }
}

HOST_TEST(allocation, each_failure_in_reading_a_file_is_reported)
{
    const TemporaryFile file(gzip(Network::shuffle(2, 16, 1).model().bytes()));
    Job job(UPRES_SRCNN, UPRES_PRESET_FAST, format("gray", 6, 6), format("gray", 9, 9));
    job.config.model_path = file.path();
    fail_each_allocation(job);
}

HOST_TEST(allocation, frames_need_none)
{
    for (const UpresKind kind : kinds()) {
        for (const UpresPreset preset : presets(kind)) {
            Job job(kind, preset, format("nv12", 20, 12), default_scale(kind));
            job.output.matrix = UPRES_MATRIX_BT601;
            job.settings.strength = 0.5;
            const Note note(job.describe());
            const Filter filter(device, job);
            Surface source(scene(job.input), Placement::pooled), target(Image(job.output), Placement::pooled);
            UpresFrame input = job.settings, output = job.settings;
            source.attach(input);
            target.attach(output);

            const long before = allocations;
            for (int number = 0; number < 6; number++) {
                EXPECT(upres_push(filter.get(), &input) == UPRES_OK);
                EXPECT(upres_pull(filter.get(), &output) >= UPRES_OK);
            }
            EXPECT_EQ(allocations - before, 0);
        }
    }
}
