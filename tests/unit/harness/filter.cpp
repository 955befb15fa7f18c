#include "tests/unit/harness/filter.h"

namespace test {
namespace {

UpresFormat enlarged(UpresFormat format, int scale)
{
    format.width *= scale;
    format.height *= scale;
    return format;
}

std::string describe_format(const UpresFormat &format)
{
    static constexpr const char *families[] = {"yuv", "gray", "rgb"};
    return text("%dx%d %s%s %d<<%d bits, subsampling %d,%d, steps %d,%d, %s range", format.width,
                format.height, families[format.family % 3], format.alpha ? "+alpha" : "", format.depth,
                format.shift, format.chroma_shift_x, format.chroma_shift_y, format.components[0].step,
                format.components[1].step, format.full_range ? "full" : "limited");
}

void append(std::vector<Image> &all, const std::vector<Image> &more)
{
    all.insert(all.end(), more.begin(), more.end());
}

} // namespace

Job::Job(UpresKind kind, UpresPreset preset, const UpresFormat &from, const UpresFormat &to)
    : config(), input(from), output(to), settings()
{
    upres_config_init(&config, sizeof config);
    upres_frame_init(&settings, sizeof settings);
    config.kind = kind;
    config.preset = preset;
}

Job::Job(UpresKind kind, UpresPreset preset, const UpresFormat &from, int scale)
    : Job(kind, preset, from, enlarged(from, scale))
{
}

std::string Job::describe() const
{
    static constexpr const char *placements[] = {"pooled", "unaligned", "tight", "flipped"};
    return text("%s %s, source %d, view %d, strength %g, %s frames, (%s) to (%s)",
                upres_descriptor(config.kind)->name, upres_preset_name(config.preset), config.source,
                config.view, settings.strength, placements[static_cast<int>(placement)],
                describe_format(input).c_str(), describe_format(output).c_str());
}

UpresDevice Log::attach(UpresDevice device)
{
    device.log_opaque = this;
    device.log = [](void *opaque, UpresLogLevel level, const char *message) {
        static_cast<Log *>(opaque)->lines_[level].append(message).append("\n");
    };
    return device;
}

void Log::expect_error(const std::vector<std::string> &words)
{
    std::string &errors = lines_[UPRES_LOG_ERROR];
    EXPECT_MSG(!errors.empty(), "no error was logged");
    for (const std::string &word : words)
        EXPECT_MSG(errors.find(word) != std::string::npos, "'%s' is not in the error: %s", word.c_str(),
                   errors.c_str());
    errors.clear();
}

Filter::Filter(const UpresDevice &device, const Job &job, UpresStatus expected) : job_(job)
{
    if (device.backend == UPRES_BACKEND_CUDA) {
        job_.input.memory = job.host_input ? UPRES_MEMORY_HOST : UPRES_MEMORY_CUDA;
        job_.output.memory = job.host_output ? UPRES_MEMORY_HOST : UPRES_MEMORY_CUDA;
    }
    job_.config.input = &job_.input;
    job_.config.output = &job_.output;
    const UpresDevice logged = log.attach(device);
    UpresFilter *made = nullptr;
    const UpresStatus status = upres_create(&logged, &job_.config, &made);
    handle_.reset(made);
    expect_status(status, expected, "upres_create");
    EXPECT((made != nullptr) == (status == UPRES_OK));
}

void Filter::expect_status(UpresStatus status, UpresStatus expected, const char *call) const
{
    EXPECT_MSG(status == expected, "%s returned %d, not %d. %s", call, status, expected, log.lines().c_str());
}

UpresInfo Filter::info() const
{
    UpresInfo result{};
    result.size = sizeof result;
    expect_status(upres_get_info(get(), &result), UPRES_OK, "upres_get_info");
    return result;
}

std::vector<Image> Filter::push(const Image &image, UpresFrame settings)
{
    Image placed = image;
    placed.format = job_.input;
    Surface surface(placed, job_.placement);
    surface.attach(settings);
    expect_status(upres_push(get(), &settings), UPRES_OK, "upres_push");
    std::vector<Image> results = pull_ready();
    EXPECT_MSG(compare(surface.read(), image).largest == 0, "the input was written");
    return results;
}

std::vector<Image> Filter::finish()
{
    expect_status(upres_flush(get()), UPRES_OK, "upres_flush");
    std::vector<Image> results = pull_ready();
    expect_status(upres_wait(get()), UPRES_OK, "upres_wait");
    return results;
}

std::vector<Image> Filter::pull_ready()
{
    static int seed = 0; // a sample that is never written differs from one run to the next
    std::vector<Image> results;
    while (upres_ready(get())) {
        Surface surface(noise(job_.output, seed++), job_.placement);
        UpresFrame frame;
        upres_frame_init(&frame, sizeof frame);
        surface.attach(frame);
        expect_status(upres_pull(get(), &frame), UPRES_OK, "upres_pull");
        results.push_back(surface.read());
        pulled.push_back(frame);
    }
    return results;
}

std::vector<Image> run(const UpresDevice &device, const Job &job, const std::vector<Image> &frames)
{
    const Note note(job.describe());
    Filter filter(device, job);
    std::vector<Image> results;
    for (const Image &frame : frames)
        append(results, filter.push(frame));
    append(results, filter.finish());
    EXPECT_EQ(results.size(), frames.size());
    return results;
}

Image run(const UpresDevice &device, const Job &job, const Image &image)
{
    return run(device, job, std::vector<Image>{image})[0];
}

std::vector<Image> expect_like_twin(const Job &job, const Image &image, int tolerance)
{
    UpresDevice every_core = twin();
    every_core.threads = 0;
    std::vector<Image> results{run(every_core, job, image)};
    for (const UpresDevice &gpu : gpus()) {
        const Note path(text("cuda_path %d", gpu.cuda_path));
        results.push_back(run(gpu, job, image));
        const Note note(job.describe());
        expect_close(results.back(), results.front(), tolerance);
    }
    return results;
}

std::vector<UpresKind> kinds(unsigned traits)
{
    std::vector<UpresKind> found;
    for (int kind = 0; upres_descriptor(kind); kind++)
        if ((upres_descriptor(kind)->traits & traits) == traits)
            found.push_back(upres_descriptor(kind)->kind);
    return found;
}

std::vector<UpresPreset> presets(UpresKind kind)
{
    std::vector<UpresPreset> found;
    for (int preset = 0; upres_preset_name(preset); preset++)
        if (upres_descriptor(kind)->presets >> preset & 1)
            found.push_back(UpresPreset(preset));
    return found;
}

} // namespace test
