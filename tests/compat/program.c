/*
 * A program written for upres.h 1.0. It fills the padding of its structs with rubbish, as any program may,
 * and checks that nothing behind them is touched. What it prints is the same with every later library.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <upres.h>

enum { WIDTH = 20, HEIGHT = 12, FRAMES = 4, RUBBISH = 0xfe, PADDING = 4, GUARD = 64 };

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

/* A struct, and bytes behind it that are not the library's. */
#define GUARDED(type, name)                                                                                  \
    struct {                                                                                                 \
        type value;                                                                                          \
        uint8_t guard[GUARD];                                                                                \
    }(name);                                                                                                 \
    memset(&(name), RUBBISH, sizeof(name))

#define SPOIL_PADDING_AFTER(object, field)                                                                   \
    memset((char *)&(object).field + sizeof((object).field), RUBBISH, PADDING)

static void give_up(const char *condition)
{
    fprintf(stderr, "not so: %s\n", condition);
    exit(EXIT_FAILURE);
}

static void print_error(void *opaque, UpresLogLevel level, const char *message)
{
    if (level == UPRES_LOG_ERROR)
        fprintf(opaque, "%s\n", message);
}

static int is_untouched(const uint8_t *guard)
{
    return guard[0] == RUBBISH && !memcmp(guard, guard + 1, GUARD - 1);
}

/* FNV-1a */
static uint32_t hash(uint32_t state, const uint8_t *bytes, size_t count)
{
    while (count--)
        state = (state ^ *bytes++) * 16777619U;
    return state;
}

static void describe_gray(UpresFormat *format, int scale)
{
    upres_format_init(format, sizeof(*format));
    format->family = UPRES_FAMILY_GRAY;
    format->width = WIDTH * scale;
    format->height = HEIGHT * scale;
}

static UpresFilter *create(UpresKind kind, UpresPreset preset, int scale)
{
    GUARDED(UpresDevice, device);
    GUARDED(UpresFormat, input);
    GUARDED(UpresFormat, output);
    GUARDED(UpresConfig, config);
    UpresFilter *filter;

    upres_device_init(&device.value, sizeof(device.value));
    device.value.threads = 1;
    device.value.log = print_error;
    device.value.log_opaque = stderr;
    SPOIL_PADDING_AFTER(device.value, cuda_path);
    describe_gray(&input.value, 1);
    describe_gray(&output.value, scale);
    upres_config_init(&config.value, sizeof(config.value));
    config.value.kind = kind;
    config.value.preset = preset;
    config.value.input = &input.value;
    config.value.output = &output.value;
    config.value.radius = config.value.lookahead = 1;
    SPOIL_PADDING_AFTER(config.value, view);

    REQUIRE(upres_create(&device.value, &config.value, &filter) == UPRES_OK);
    REQUIRE(is_untouched(device.guard) && is_untouched(input.guard) && is_untouched(config.guard));
    return filter;
}

static void describe_frame(UpresFrame *frame, uint8_t *samples, int scale)
{
    upres_frame_init(frame, sizeof(*frame));
    frame->data[0] = samples;
    frame->pitch[0] = (ptrdiff_t)WIDTH * scale;
    SPOIL_PADDING_AFTER(*frame, noise);
}

/* Returns the hash of the results. */
static uint32_t run(const char *name, UpresKind kind, UpresPreset preset, int scale, float strength)
{
    UpresFilter *filter = create(kind, preset, scale);
    uint8_t picture[HEIGHT * WIDTH], result[2 * HEIGHT * 2 * WIDTH];
    char tags[FRAMES];
    uint32_t digest = 0;
    int pulled = 0;
    GUARDED(UpresInfo, info);
    GUARDED(UpresFrame, input);
    GUARDED(UpresFrame, output);

    describe_frame(&input.value, picture, 1);
    input.value.strength = strength;
    for (int number = 0; number <= FRAMES; number++) {
        for (int index = 0; index < HEIGHT * WIDTH; index++)
            picture[index] = (uint8_t)(60 + (index + number) % 7 * 9 + index * index % 61);
        input.value.tag = tags + number;
        REQUIRE((number < FRAMES ? upres_push(filter, &input.value) : upres_flush(filter)) == UPRES_OK);
        while (upres_ready(filter)) {
            describe_frame(&output.value, result, scale);
            REQUIRE(upres_pull(filter, &output.value) == UPRES_OK);
            REQUIRE(output.value.tag == tags + pulled && output.value.strength == strength);
            digest = hash(digest, result, sizeof(picture) * scale * scale);
            pulled++;
        }
    }
    REQUIRE(upres_pull(filter, &output.value) == UPRES_END && upres_wait(filter) == UPRES_OK);

    info.value.size = sizeof(info.value);
    REQUIRE(upres_get_info(filter, &info.value) == UPRES_OK);
    REQUIRE(is_untouched(info.guard) && is_untouched(input.guard) && is_untouched(output.guard));
    printf("%s: %d frames, factor %d, past %d, delay %d\n", name, pulled, info.value.factor, info.value.past,
           info.value.delay);
    upres_destroy(filter);
    return digest;
}

/* Of the reversible 5/3 transform. */
static uint32_t transform(void)
{
    int16_t picture[HEIGHT * WIDTH], bands[HEIGHT * WIDTH];
    const ptrdiff_t pitch = WIDTH * sizeof(*picture);
    UpresWaveletPlan *plan;
    UpresDevice device;
    GUARDED(UpresWaveletConfig, config);

    for (int index = 0; index < HEIGHT * WIDTH; index++)
        picture[index] = (int16_t)(index * index % 251);
    upres_device_init(&device, sizeof(device));
    upres_wavelet_config_init(&config.value, sizeof(config.value));
    config.value.width = WIDTH;
    config.value.height = HEIGHT;
    config.value.transform = UPRES_TRANSFORM_DWT;
    config.value.wavelet = UPRES_WAVELET_CDF53;
    config.value.sample = UPRES_SAMPLE_INT16;
    REQUIRE(upres_wavelet_create(&device, &config.value, &plan) == UPRES_OK && is_untouched(config.guard));
    REQUIRE(upres_wavelet_forward(plan, picture, pitch, bands, pitch) == UPRES_OK);
    REQUIRE(upres_wavelet_wait(plan) == UPRES_OK);
    upres_wavelet_destroy(plan);
    return hash(0, (const uint8_t *)bands, sizeof(bands));
}

int main(void)
{
    /* The pixels of the other presets may improve. */
    printf("  %08x\n", run("lutsr paper", UPRES_LUTSR, UPRES_PRESET_PAPER, 2, 1));
    printf("  %08x\n", run("Lanczos", UPRES_LUTSR, UPRES_PRESET_FAST, 2, 0));
    run("lutsr", UPRES_LUTSR, UPRES_PRESET_MEDIUM, 2, 1);
    run("srcnn", UPRES_SRCNN, UPRES_PRESET_MEDIUM, 2, 1);
    run("mfsr", UPRES_MFSR, UPRES_PRESET_FAST, 2, 1);
    run("uwtdenoise", UPRES_UWTDENOISE, UPRES_PRESET_FAST, 1, 1);
    printf("wavelet\n  %08x\n", transform());
    return 0;
}
