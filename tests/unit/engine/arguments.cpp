// Bad arguments are refused, with the value and the limit, and do no harm.
#include <cmath>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

struct Mistake {
    void (*make)(Job &job);
    std::vector<std::string> words;
};

void expect_refused(UpresKind kind, const std::vector<Mistake> &mistakes)
{
    for (const Mistake &mistake : mistakes) {
        const Note note(mistake.words[0]);
        Job job(kind, UPRES_PRESET_FAST, format("p010", 8, 6), default_scale(kind));
        mistake.make(job);
        Filter(twin(), job, UPRES_ERROR_ARGUMENT).log.expect_error(mistake.words);
    }
}

} // namespace

HOST_TEST(arguments, formats)
{
    expect_refused(UPRES_LUTSR,
                   {
                       {[](Job &job) { job.input.width = 0; }, {"0x6", "input"}},
                       {[](Job &job) { job.input.height = 8193; }, {"8193", "8192"}},
                       {[](Job &job) { job.output.width = 16385; }, {"16385", "16384"}},
                       {[](Job &job) { job.output.height = INT32_MIN; }, {"-2147483648", "output"}},
                       {[](Job &job) { job.input.depth = 7; }, {"depth", "7"}},
                       {[](Job &job) { job.output.depth = 17; }, {"depth", "17"}},
                       {[](Job &job) { job.input.shift = 7; }, {"shift", "7"}},
                       {[](Job &job) { job.input.chroma_shift_y = 3; }, {"chroma_shift_y", "3"}},
                       {[](Job &job) { job.input.family = UpresFamily(3); }, {"family", "3"}},
                       {[](Job &job) { job.output.alpha = UpresAlpha(3); }, {"alpha", "3"}},
                       {[](Job &job) { job.input.siting = UpresSiting(6); }, {"siting", "6"}},
                       {[](Job &job) { job.input.components[1].plane = 4; }, {"plane 4"}},
                       {[](Job &job) { job.input.components[0].step = 0; }, {"step 0"}},
                       {[](Job &job) { job.output.components[2].offset = 3; }, {"offset 3"}},
                       {[](Job &job) { job.input.memory = UPRES_MEMORY_CUDA; }, {"CUDA"}},
                       {[](Job &job) { job.output.matrix = 14; }, {"matrix 14"}},
                       {[](Job &job) { job.input.size = 0; }, {"size", "input"}},
                   });
}

HOST_TEST(arguments, configuration)
{
    expect_refused(UPRES_LUTSR,
                   {
                       {[](Job &job) { job.config.size = 0; }, {"size", "config"}},
                       {[](Job &job) { job.config.preset = UPRES_PRESET_SLOW; }, {"slow", "paper"}},
                       {[](Job &job) { job.config.view = UPRES_VIEW_FLOW; }, {"flow"}},
                   });
    expect_refused(UPRES_MFSR,
                   {
                       {[](Job &job) { job.config.preset = UPRES_PRESET_PAPER; }, {"paper", "slow"}},
                       {[](Job &job) { job.config.view = UPRES_VIEW_NOISE; }, {"noise"}},
                       {[](Job &job) { job.config.radius = 5; }, {"radius", "5", "4"}},
                       {[](Job &job) { job.config.lookahead = -2; }, {"lookahead", "-2"}},
                       {[](Job &job) { job.config.iterations = -2; }, {"iterations", "-2"}},
                       {[](Job &job) { job.config.lambda = NAN; }, {"lambda"}},
                       {[](Job &job) { job.config.blur = -1; }, {"blur", "-1"}},
                   });
    expect_refused(UPRES_UWTDENOISE, {
                                         {[](Job &job) { job.config.wavelet = 6; }, {"wavelet", "6"}},
                                         {[](Job &job) { job.config.levels = 0; }, {"levels", "0"}},
                                         {[](Job &job) { job.config.levels = 6; }, {"levels", "6"}},
                                         {[](Job &job) { job.config.transform = 2; }, {"transform", "2"}},
                                         {[](Job &job) { job.config.precision = 2; }, {"precision", "2"}},
                                     });
}

HOST_TEST(arguments, devices)
{
    const Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("gray", 4, 4), 2);
    UpresDevice bad = device;
    bad.threads = -3;
    Filter(bad, job, UPRES_ERROR_ARGUMENT).log.expect_error({"threads", "-3"});
    bad = device;
    bad.backend = UPRES_BACKEND_CUDA;
    bad.cuda_path = 70;
    Filter(bad, job, UPRES_ERROR_ARGUMENT).log.expect_error({"70", "75"});
}

HOST_TEST(arguments, null_pointers)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("gray", 4, 4), 2);
    const Filter good(device, job);
    UpresFilter *made = good.get();
    EXPECT_EQ(upres_create(nullptr, &job.config, &made), UPRES_ERROR_ARGUMENT);
    EXPECT(!made);
    EXPECT_EQ(upres_create(&device, nullptr, &made), UPRES_ERROR_ARGUMENT);
    EXPECT_EQ(upres_create(&device, &job.config, &made), UPRES_ERROR_ARGUMENT); // it has no formats
    EXPECT_EQ(upres_create(&device, &job.config, nullptr), UPRES_ERROR_ARGUMENT);

    UpresInfo info = good.info();
    for (const UpresStatus status : {upres_get_info(nullptr, &info), upres_push(nullptr, &job.settings),
                                     upres_pull(nullptr, &job.settings), upres_flush(nullptr),
                                     upres_wait(nullptr), upres_get_info(good.get(), nullptr),
                                     upres_push(good.get(), nullptr), upres_pull(good.get(), nullptr)})
        EXPECT_EQ(status, UPRES_ERROR_ARGUMENT);
    EXPECT(!upres_ready(nullptr));
    upres_destroy(nullptr);
}

HOST_TEST(arguments, a_refused_frame_loses_nothing)
{
    const struct {
        void (*make)(UpresFrame &frame);
        const char *word;
        bool matters_in_output;
    } mistakes[] = {
        {[](UpresFrame &frame) { frame.size = 0; }, "size", true},
        {[](UpresFrame &frame) { frame.data[1] = nullptr; }, "plane 1", true},
        {[](UpresFrame &frame) { frame.pitch[0] = 14; }, "14", true},
        {[](UpresFrame &frame) { frame.pitch[1] = -14; }, "-14", true},
        {[](UpresFrame &frame) { frame.pitch[0]++; }, "odd", true},
        {[](UpresFrame &frame) { frame.strength = 1.5; }, "1.5", false},
        {[](UpresFrame &frame) { frame.strength = NAN; }, "strength", false},
        {[](UpresFrame &frame) { frame.sigma = -2; }, "sigma", false},
    };
    const Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("p010", 8, 6), 2);
    const Image picture = scene(job.input), expected = run(device, job, picture);
    Filter filter(device, job);
    for (const auto &mistake : mistakes) {
        const Note note(mistake.word);
        Surface source(picture, Placement::pooled), target(Image(job.output), Placement::pooled);
        UpresFrame input = job.settings, output = job.settings;
        source.attach(input);
        target.attach(output);
        UpresFrame bad_input = input, bad_output = output;
        mistake.make(bad_input);
        mistake.make(bad_output);

        EXPECT_EQ(upres_push(filter.get(), &bad_input), UPRES_ERROR_ARGUMENT);
        filter.log.expect_error({mistake.word});
        EXPECT_EQ(upres_push(filter.get(), &input), UPRES_OK);
        if (mistake.matters_in_output) {
            EXPECT_EQ(upres_pull(filter.get(), &bad_output), UPRES_ERROR_ARGUMENT);
            filter.log.expect_error({mistake.word});
        }
        EXPECT_EQ(upres_pull(filter.get(), &output), UPRES_OK);
        expect_close(target.read(), expected);
    }
}
