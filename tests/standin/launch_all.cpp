// Takes every filter that the library describes through its presets, scales and views, from the smallest
// picture to the largest, so that the stand-in driver sees each launch. It prints the jobs that fail.
//
//     launch-all [FILTER SCALE MODEL]...
//
// It needs STANDIN_COPIES=0, since its pictures have no memory.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "cuda/runtime/driver.h"
#include "engine/upres.h"

extern "C" const upres::EmbeddedFile *const upres_fatbins[];

namespace {

constexpr int most_presets = 32; // and views: each has a bit
alignas(256) char nowhere[256];
constexpr ptrdiff_t pitch = 8 * UPRES_MAX_OUTPUT_SIDE;

int jobs = 0, failures = 0;
std::string last_error;

UpresDevice gpu()
{
    UpresDevice device;
    upres_device_init(&device, sizeof device);
    device.backend = UPRES_BACKEND_CUDA;
    device.log = [](void *, UpresLogLevel level, const char *message) {
        if (level == UPRES_LOG_ERROR)
            last_error = message;
    };
    return device;
}

const UpresDevice device = gpu();

void count(UpresStatus status, const std::string &job)
{
    jobs++;
    failures += status < 0;
    if (status < 0)
        std::printf("%s: %s\n", job.c_str(), last_error.c_str());
}

UpresFormat planar(int width, int height, int depth)
{
    UpresFormat format;
    upres_format_init(&format, sizeof format);
    format.width = width;
    format.height = height;
    format.depth = depth;
    for (UpresComponent &component : format.components)
        component.step = depth > 8 ? 2 : 1;
    return format;
}

// nv12 or p010.
UpresFormat semi_planar(int width, int height, int depth)
{
    UpresFormat format = planar(width, height, depth);
    const int bytes = format.components[0].step;
    format.shift = 8 * bytes - depth;
    format.components[1] = {1, 2 * bytes, 0};
    format.components[2] = {1, 2 * bytes, bytes};
    return format;
}

UpresFormat rgba(int width, int height)
{
    UpresFormat format = planar(width, height, 8);
    format.family = UPRES_FAMILY_RGB;
    format.alpha = UPRES_ALPHA_PRESENT;
    format.full_range = 1;
    format.chroma_shift_x = format.chroma_shift_y = 0;
    for (int index = 0; index < 4; index++)
        format.components[index] = {0, 4, index};
    return format;
}

UpresFormat scaled(UpresFormat format, double scale)
{
    format.width = std::max(static_cast<int>(format.width * scale), 1);
    format.height = std::max(static_cast<int>(format.height * scale), 1);
    return format;
}

// Two frames, so that a temporal filter has a neighbour. The second has the settings that add work.
UpresStatus filter_frames(UpresFilter *filter)
{
    UpresInfo info{};
    info.size = sizeof info;
    UpresStatus status = upres_get_info(filter, &info);
    for (int step = 0; step <= 2 && status >= 0; step++) {
        UpresFrame frame;
        upres_frame_init(&frame, sizeof frame);
        std::fill_n(frame.data, 4, &nowhere[0]);
        std::fill_n(frame.pitch, 4, pitch);
        if (step == 1) {
            frame.strength = 0.5F;
            frame.sharpness = info.has_sharpness ? 1 : 0;
        }
        status = step < 2 ? upres_push(filter, &frame) : upres_flush(filter);
        while (status >= 0 && upres_ready(filter))
            status = upres_pull(filter, &frame);
    }
    return status;
}

void run(UpresConfig config, const UpresFormat &input, const UpresFormat &output)
{
    config.input = &input;
    config.output = &output;
    UpresFilter *filter = nullptr;
    const UpresStatus made = upres_create(&device, &config, &filter);
    char job[512];
    std::snprintf(job, sizeof job, "%s %s, source %d, view %s, %d bits, %dx%d to %dx%d",
                  upres_descriptor(config.kind)->name,
                  config.model_path ? config.model_path : upres_preset_name(config.preset), config.source,
                  upres_view_name(config.view), input.depth, input.width, input.height, output.width,
                  output.height);
    count(made < 0 ? made : filter_frames(filter), job);
    upres_destroy(filter);
}

void run_sizes(const UpresConfig &config, double scale)
{
    const int largest = std::min(UPRES_MAX_INPUT_SIDE, static_cast<int>(UPRES_MAX_OUTPUT_SIDE / scale));
    for (const UpresFormat &input :
         {planar(2, 2, 16), semi_planar(1920, 1080, 8), semi_planar(largest, largest, 10)})
        run(config, input, scaled(input, scale));
}

// What a filter does besides its method: other sizes and depths, colour, alpha and HDR.
void run_conversions(const UpresConfig &config)
{
    for (const int depth : {8, 10})
        for (const UpresFormat &input : {planar(70, 50, depth), semi_planar(70, 50, depth)})
            for (const double scale : {0.3, 0.5, 1.0, 1.3, 2.5})
                run(config, input, scaled(input, scale));
    UpresFormat hdr = semi_planar(70, 50, 10);
    hdr.transfer = UPRES_TRANSFER_PQ;
    run(config, hdr, rgba(140, 100));
    run(config, rgba(1, 1), rgba(2, 2));
}

void run_wavelet_options(UpresConfig config)
{
    for (config.wavelet = UPRES_WAVELET_HAAR; config.wavelet <= UPRES_WAVELET_CDF97; config.wavelet++)
        for (const UpresTransform transform : {UPRES_TRANSFORM_UWT, UPRES_TRANSFORM_DWT})
            for (const UpresPrecision precision : {UPRES_PRECISION_FP16, UPRES_PRECISION_FP32}) {
                config.transform = transform;
                config.precision = precision;
                config.levels = 5;
                if (upres_check(&device, &config) == UPRES_OK)
                    run_sizes(config, 1);
            }
}

// The table is never written.
void run_grain_table(UpresConfig config)
{
    count(upres_grain_table_create(&device, "grain.tbl", &config.grain_table), "a grain table");
    for (const int side : {32, UPRES_MAX_INPUT_SIDE})
        run(config, semi_planar(side, side, 8), planar(side, side, 10));
    upres_grain_table_destroy(config.grain_table);
}

void run_preset(const UpresDescriptor &filter, UpresConfig config)
{
    const bool upscales = filter.traits & UPRES_TRAIT_UPSCALES;
    if (!upscales)
        return run_sizes(config, 1);
    for (const UpresSource source : {UPRES_SOURCE_CLEAN, UPRES_SOURCE_AUTO}) {
        config.source = source;
        for (const double scale : {1.5, 2.0, 3.0, 4.0})
            run_sizes(config, scale);
    }
    config.restore = 1;
    if (upres_check(&device, &config) == UPRES_OK)
        run_sizes(config, 1);
}

UpresConfig defaults(UpresKind kind)
{
    UpresConfig config;
    upres_config_init(&config, sizeof config);
    config.kind = kind;
    return config;
}

void run_filter(const UpresDescriptor &filter)
{
    for (int choice = 0; choice < most_presets; choice++) {
        UpresConfig config = defaults(filter.kind);
        config.preset = static_cast<UpresPreset>(choice);
        if (filter.presets >> choice & 1)
            run_preset(filter, config);
        config = defaults(filter.kind);
        config.view = static_cast<UpresView>(choice);
        config.radius = filter.traits & UPRES_TRAIT_TEMPORAL ? UPRES_MAX_RADIUS : UPRES_AUTO;
        if (filter.views >> choice & 1)
            run_sizes(config, filter.traits & UPRES_TRAIT_UPSCALES ? 2 : 1);
    }
    UpresConfig config = defaults(filter.kind);
    config.preset = UPRES_PRESET_FAST;
    run_conversions(config);
    if (filter.kind == UPRES_UWTDENOISE)
        run_wavelet_options(config);
    if (filter.traits & UPRES_TRAIT_GRAIN)
        run_grain_table(config);
}

// A combination that the library refuses is no job.
void run_transform(const UpresWaveletConfig &config)
{
    UpresWaveletPlan *plan = nullptr;
    UpresStatus status = upres_wavelet_create(&device, &config, &plan);
    if (status == UPRES_ERROR_ARGUMENT)
        return;
    char *picture = nowhere, *bands = reinterpret_cast<char *>(uintptr_t{1} << 50);
    if (status >= 0)
        status = upres_wavelet_forward(plan, picture, pitch, bands, pitch);
    if (status >= 0)
        status = upres_wavelet_inverse(plan, bands, pitch, picture, pitch);
    count(status, "wavelet " + std::to_string(config.wavelet) + " at " + std::to_string(config.width));
    upres_wavelet_destroy(plan);
}

void run_transforms()
{
    UpresWaveletConfig config;
    upres_wavelet_config_init(&config, sizeof config);
    config.levels = 5;
    for (const UpresTransform transform : {UPRES_TRANSFORM_UWT, UPRES_TRANSFORM_DWT})
        for (int wavelet = UPRES_WAVELET_HAAR; wavelet <= UPRES_WAVELET_CDF97; wavelet++)
            for (int sample = UPRES_SAMPLE_FP16; sample <= UPRES_SAMPLE_INT32; sample++)
                for (const int side : {1, UPRES_MAX_INPUT_SIDE}) {
                    config.transform = transform;
                    config.wavelet = static_cast<UpresWavelet>(wavelet);
                    config.sample = static_cast<UpresSample>(sample);
                    config.width = config.height = side;
                    run_transform(config);
                }
}

// So that the driver's census also lists the kernels that no job needs.
void load_every_fatbin()
{
    const upres::cuda::Driver driver;
    const upres::cuda::Context context(driver, nullptr);
    driver.check(driver->cuCtxPushCurrent(context.handle()), "enter the context");
    for (const upres::EmbeddedFile *const *file = upres_fatbins; *file; file++) {
        CUmodule module = nullptr;
        driver.check(driver->cuModuleLoadData(&module, (*file)->bytes.data), "load a fatbin");
        driver->cuModuleUnload(module);
    }
    driver->cuCtxPopCurrent(nullptr);
}

} // namespace

int main(int argc, char **argv)
{
    load_every_fatbin();
    for (int kind = 0; const UpresDescriptor *filter = upres_descriptor(kind); kind++) {
        run_filter(*filter);
        for (char **model = argv + 1; model + 2 < argv + argc; model += 3) {
            UpresConfig config = defaults(filter->kind);
            config.model_path = model[2];
            if (model[0] == std::string(filter->name))
                run_sizes(config, std::atof(model[1]));
        }
    }
    run_transforms();
    std::printf("%d of %d jobs failed\n", failures, jobs);
    return failures != 0;
}
