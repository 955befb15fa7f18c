// The promises of upres.h: defaults, the order of calls, and structs of other ages.
#include <cstdio>
#include <cstring>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

// A struct as a later header would declare it.
template <typename Struct>
struct Grown {
    Struct known;
    int64_t added[3];
};

Job small_job(UpresKind kind)
{
    return {kind, UPRES_PRESET_FAST, format("nv12", 12, 10), default_scale(kind)};
}

} // namespace

HOST_TEST(api, defaults)
{
    UpresDevice cpu;
    upres_device_init(&cpu, sizeof cpu);
    EXPECT(cpu.size == sizeof cpu && cpu.backend == UPRES_BACKEND_CPU && cpu.threads == 0 && !cpu.log);

    UpresFormat yuv;
    upres_format_init(&yuv, sizeof yuv);
    EXPECT(yuv.family == UPRES_FAMILY_YUV && yuv.depth == 8 && yuv.chroma_shift_x == 1 &&
           yuv.chroma_shift_y == 1);
    EXPECT(yuv.matrix == UPRES_MATRIX_BT709 && !yuv.full_range && yuv.memory == UPRES_MEMORY_HOST);

    UpresConfig config;
    upres_config_init(&config, sizeof config);
    EXPECT(config.kind == UPRES_LUTSR && config.preset == UPRES_PRESET_MEDIUM && !config.model_path);
    for (const int automatic : {config.radius, config.lookahead, config.iterations, config.wavelet,
                                config.levels, config.transform, config.precision})
        EXPECT_EQ(automatic, UPRES_AUTO);

    UpresFrame frame;
    upres_frame_init(&frame, sizeof frame);
    EXPECT(frame.strength == 1 && frame.sigma == UPRES_AUTO && frame.chroma_sigma == UPRES_AUTO &&
           !frame.bypass);

    int major = 0, minor = 0, patch = 0;
    EXPECT_EQ(std::sscanf(upres_version(), "%d.%d.%d", &major, &minor, &patch), 3);
    EXPECT(major == UPRES_VERSION_MAJOR && minor == UPRES_VERSION_MINOR && patch == UPRES_VERSION_PATCH);
}

TEST(api, order_of_calls)
{
    const Job job = small_job(UPRES_LUTSR);
    Filter filter(device, job);
    Image picture = scene(job.input), blank(job.output);
    picture.format.memory = blank.format.memory =
        device.backend == UPRES_BACKEND_CUDA ? UPRES_MEMORY_CUDA : UPRES_MEMORY_HOST;
    Surface source(picture, Placement::pooled), target(blank, Placement::pooled);
    UpresFrame input = job.settings, output = job.settings;
    source.attach(input);
    target.attach(output);

    EXPECT_EQ(upres_pull(filter.get(), &output), UPRES_AGAIN);
    EXPECT_EQ(upres_push(filter.get(), &input), UPRES_OK);
    EXPECT_EQ(upres_push(filter.get(), &input), UPRES_AGAIN);
    EXPECT_EQ(upres_flush(filter.get()), UPRES_OK);
    EXPECT_EQ(upres_flush(filter.get()), UPRES_OK);
    EXPECT_EQ(upres_pull(filter.get(), &output), UPRES_OK);
    EXPECT(!upres_ready(filter.get()));
    EXPECT_EQ(upres_pull(filter.get(), &output), UPRES_END);
    EXPECT(filter.log.lines().empty());
    EXPECT_EQ(upres_push(filter.get(), &input), UPRES_ERROR_ARGUMENT);
    filter.log.expect_error({"flush"});
    EXPECT_EQ(upres_wait(filter.get()), UPRES_OK);
    expect_close(target.read(), run(device, job, picture));
}

TEST(api, an_empty_stream_and_an_abandoned_one)
{
    for (const UpresKind kind : kinds()) {
        const Job job = small_job(kind);
        EXPECT(run(device, job, std::vector<Image>()).empty());
        Filter abandoned(device, job);
        EXPECT_EQ(abandoned.push(scene(job.input)).size(), abandoned.info().delay == 0);
    }
}

TEST(api, results_come_after_the_declared_delay_with_their_tags_and_settings)
{
    constexpr int count = 6;
    char tags[count];
    for (const UpresKind kind : kinds()) {
        Job job = small_job(kind);
        const bool temporal = has_trait(kind, UPRES_TRAIT_TEMPORAL);
        job.config.radius = 1;
        job.config.lookahead = 3;
        const Note note(job.describe());
        Filter filter(device, job);
        const UpresInfo info = filter.info();
        EXPECT_EQ(info.factor, default_scale(kind));
        EXPECT_EQ(info.past, temporal ? 1 : 0);
        EXPECT_EQ(info.delay, temporal ? 3 : 0);

        for (int number = 0; number < count; number++) {
            UpresFrame settings = job.settings;
            settings.tag = &tags[number];
            settings.strength = static_cast<float>(number) / 8;
            settings.bypass = number == 2;
            EXPECT_EQ(filter.push(scene(job.input, number), settings).size(), number >= info.delay);
        }
        EXPECT_EQ(filter.finish().size(), info.delay);
        for (int number = 0; number < count; number++) {
            EXPECT(filter.pulled[number].tag == &tags[number]);
            EXPECT_EQ(filter.pulled[number].strength * 8, number);
            EXPECT_EQ(filter.pulled[number].bypass, number == 2);
        }
        EXPECT(info.memory_bytes > 0 && filter.info().memory_bytes == info.memory_bytes);
    }
}

HOST_TEST(api, the_factor_is_the_next_one_up)
{
    const int cases[][3] = {{5, 5, 1},  {10, 10, 1}, {11, 10, 2}, {20, 20, 2},
                            {4, 21, 3}, {30, 30, 3}, {31, 30, 4}, {80, 80, 4}};
    for (const auto &[width, height, factor] : cases) {
        const Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("gray", 10, 10), format("gray", width, height));
        EXPECT_EQ(Filter(device, job).info().factor, factor);
    }
}

HOST_TEST(api, threads_do_not_change_the_result)
{
    for (const UpresKind kind : kinds()) {
        const Job job(kind, UPRES_PRESET_FAST, format("yuv420p", 37, 75), default_scale(kind));
        const std::vector<Image> frames{scene(job.input), noise(job.input)};
        UpresDevice one = device, many = device;
        one.threads = 1;
        many.threads = 5;
        const Note note(job.describe());
        expect_close(run(many, job, frames)[1], run(one, job, frames)[1]);
    }
}

HOST_TEST(api, a_caller_with_a_later_header)
{
    Grown<UpresDevice> cpu;
    Grown<UpresFormat> gray;
    Grown<UpresConfig> config;
    std::memset(&config, 0xff, sizeof config);
    upres_device_init(&cpu.known, sizeof cpu);
    upres_format_init(&gray.known, sizeof gray);
    upres_config_init(&config.known, sizeof config);
    EXPECT(config.known.size == sizeof config && config.added[2] == 0);
    gray.known.width = gray.known.height = 4;
    config.known.input = config.known.output = &gray.known;

    UpresFilter *filter = nullptr;
    EXPECT_EQ(upres_create(&cpu.known, &config.known, &filter), UPRES_OK);
    Grown<UpresInfo> info{{sizeof info, 0, 0, 0, 0, 0, 0}, {}};
    EXPECT_EQ(upres_get_info(filter, &info.known), UPRES_OK);
    upres_destroy(filter);
    EXPECT(info.known.size == sizeof info && info.known.factor == 1);
}

// What lies past an earlier caller's struct is not its own: it must be neither read nor written.
HOST_TEST(api, a_caller_with_an_earlier_header)
{
    Job job = small_job(UPRES_LUTSR);
    const Image picture = scene(job.input), expected = run(device, job, picture);
    std::memset(&job.config, 0x7f, sizeof job.config);
    upres_config_init(&job.config, offsetof(UpresConfig, model_path));
    EXPECT_EQ(job.config.radius, 0x7f7f7f7f);
    job.config.preset = UPRES_PRESET_FAST;
    const Filter filter(device, job);

    Surface source(picture, Placement::pooled), target(Image(job.output), Placement::pooled);
    UpresFrame frame;
    upres_frame_init(&frame, offsetof(UpresFrame, strength));
    frame.strength = 9;
    frame.bypass = 1;
    source.attach(frame);
    EXPECT_EQ(upres_push(filter.get(), &frame), UPRES_OK);
    target.attach(frame);
    EXPECT_EQ(upres_pull(filter.get(), &frame), UPRES_OK);
    EXPECT(frame.size == offsetof(UpresFrame, strength) && frame.strength == 9);
    expect_close(target.read(), expected);

    UpresInfo info{offsetof(UpresInfo, past), 0, 77, 77, 77, 77, 77};
    EXPECT_EQ(upres_get_info(filter.get(), &info), UPRES_OK);
    EXPECT(info.factor == 2 && info.past == 77 && info.memory_bytes == 77);
}

GPU_TEST(api, the_default_context_and_stream)
{
    UpresDevice gpu = twin();
    gpu.backend = UPRES_BACKEND_CUDA;
    Job job = small_job(UPRES_LUTSR);
    job.host_input = job.host_output = true;
    expect_close(run(gpu, job, scene(job.input)), run(twin(), job, scene(job.input)));
}
