// Times filters through the library, on NV12 frames that stay on the GPU.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "tests/bench/gpu.h"

namespace {

constexpr const char *usage = R"(Usage: time_filters [--seconds S | --frames N] FILE.nv12 WxH CASE...

Prints a line of JSON for each case. The file's first 8 frames are looped, and tiled or cropped to size.
A case is a filter and its settings, such as lutsr:preset=fast:in=960x540:scale=4:path=75

  preset  source  in (default 1920x1080)  scale (default 2) or out  path (75, 80, 90)  model
  radius  lookahead  iterations  sigma  wavelet  levels  transform  precision

--seconds  how long each case is timed for (default 0.1)
--frames   time just N frames, for a profiler: ncu --profile-from-start off time_filters --frames 1 ...
)";

constexpr int looped_frames = 8;
constexpr double mebibyte = 1 << 20;

struct Size {
    int width = 0, height = 0;

    explicit Size(const std::string &text)
    {
        char extra = 0;
        const bool parsed = std::sscanf(text.c_str(), "%5dx%5d%c", &width, &height, &extra) == 2;
        if (!parsed || width < 2 || height < 2 || width % 2 || height % 2)
            throw std::runtime_error(text + " is not an even size such as 1920x1080");
    }
    Size(int across, int down) : width(across), height(down) {}

    // As in FFmpeg's pools.
    size_t pitch() const { return (width + 511) / 512 * 512; }
    size_t bytes() const { return pitch() * (height + height / 2); }
};

// The settings of a case. Each is taken once, so what is left at the end is a mistake.
class Settings {
public:
    explicit Settings(const std::string &text)
    {
        std::istringstream words("filter=" + text);
        for (std::string word; std::getline(words, word, ':');)
            values_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }

    std::string take(const std::string &name, const std::string &fallback)
    {
        auto entry = values_.extract(name);
        return entry ? entry.mapped() : fallback;
    }

    double number(const std::string &name, double fallback)
    {
        return std::stod(take(name, std::to_string(fallback)));
    }

    // `choices` are in the order of their enumeration.
    int choice(const std::string &name, const std::vector<std::string> &choices, int fallback)
    {
        const std::string value = take(name, "");
        const auto found = std::find(choices.begin(), choices.end(), value);
        if (found == choices.end() && !value.empty())
            throw std::runtime_error("there is no " + name + " called " + value);
        return value.empty() ? fallback : found - choices.begin();
    }

    void require_all_taken() const
    {
        if (!values_.empty())
            throw std::runtime_error("there is no setting called " + values_.begin()->first);
    }

private:
    std::map<std::string, std::string> values_;
};

UpresFormat nv12(Size size)
{
    UpresFormat format;
    upres_format_init(&format, sizeof format);
    format.width = size.width;
    format.height = size.height;
    format.memory = UPRES_MEMORY_CUDA;
    format.components[1] = {1, 2, 0};
    format.components[2] = {1, 2, 1};
    return format;
}

const char *filter_name(int kind)
{
    return upres_descriptor(kind) ? upres_descriptor(kind)->name : nullptr;
}

std::vector<std::string> names(const char *(*name)(int))
{
    std::vector<std::string> all;
    for (int value = 0; name(value); value++)
        all.emplace_back(name(value));
    return all;
}

UpresConfig read_config(Settings &settings)
{
    UpresConfig config;
    upres_config_init(&config, sizeof config);
    config.kind = static_cast<UpresKind>(settings.choice("filter", names(filter_name), 0));
    config.preset =
        static_cast<UpresPreset>(settings.choice("preset", names(upres_preset_name), config.preset));
    config.source = static_cast<UpresSource>(settings.choice("source", {"auto", "clean"}, config.source));
    config.radius = settings.number("radius", config.radius);
    config.lookahead = settings.number("lookahead", config.lookahead);
    config.iterations = settings.number("iterations", config.iterations);
    config.levels = settings.number("levels", config.levels);
    config.wavelet =
        settings.choice("wavelet", {"haar", "db2", "db4", "sym4", "cdf53", "cdf97"}, config.wavelet);
    config.transform = settings.choice("transform", {"uwt", "dwt"}, config.transform);
    config.precision = settings.choice("precision", {"fp16", "fp32"}, config.precision);
    return config;
}

class Clip {
public:
    Clip(const std::string &path, Size size) : size_(size)
    {
        std::ifstream file(path, std::ios::binary);
        std::vector<char> frame(size.width * (size.height + size.height / 2));
        while (frames_.size() < looped_frames && file.read(frame.data(), frame.size()))
            frames_.push_back(frame);
        if (frames_.empty())
            throw std::runtime_error(path + " is missing, or shorter than one frame");
    }

    std::vector<uint8_t> tiled(int number, Size size) const
    {
        const std::vector<char> &frame = frames_[number % frames_.size()];
        std::vector<uint8_t> picture(size.bytes());
        for (int y = 0; y < size.height + size.height / 2; y++) {
            const int row =
                y < size.height ? y % size_.height : size_.height + (y - size.height) % (size_.height / 2);
            for (int x = 0; x < size.width; x += size_.width)
                std::copy_n(&frame[row * size_.width], std::min(size_.width, size.width - x),
                            &picture[y * size.pitch() + x]);
        }
        return picture;
    }

private:
    Size size_;
    std::vector<std::vector<char>> frames_;
};

void check(UpresStatus status)
{
    if (status != UPRES_OK)
        throw std::runtime_error("the library returned status " + std::to_string(status));
}

UpresFrame frame_at(const bench::Gpu::Memory &memory, Size size)
{
    UpresFrame frame;
    upres_frame_init(&frame, sizeof frame);
    frame.data[0] = memory.get();
    frame.data[1] = memory.get() + size.pitch() * size.height;
    frame.pitch[0] = frame.pitch[1] = size.pitch();
    return frame;
}

struct Length {
    double seconds = 0.1;
    int frames = 0; // if not 0, instead of `seconds`
};

void time_case(const bench::Gpu &gpu, const Clip &clip, const std::string &text, Length length)
{
    Settings settings(text);
    UpresConfig config = read_config(settings);
    const UpresDevice device = gpu.device(settings.number("path", 0));
    const std::string model = settings.take("model", "");
    const double sigma = settings.number("sigma", UPRES_AUTO);
    const int scale =
        settings.number("scale", upres_descriptor(config.kind)->traits & UPRES_TRAIT_UPSCALES ? 2 : 1);
    const Size in(settings.take("in", "1920x1080"));
    const Size out(
        settings.take("out", std::to_string(in.width * scale) + "x" + std::to_string(in.height * scale)));
    settings.require_all_taken();
    const UpresFormat input = nv12(in), output = nv12(out);
    config.input = &input;
    config.output = &output;
    config.model_path = model.empty() ? nullptr : model.c_str();

    // As many outputs as inputs, so that results do not simply stay in the cache.
    std::vector<bench::Gpu::Memory> inputs, outputs;
    for (int i = 0; i < looped_frames; i++) {
        inputs.push_back(gpu.upload(clip.tiled(i, in)));
        outputs.push_back(gpu.allocate(out.bytes()));
    }

    const double free_before = gpu.free_bytes();
    const double began = bench::now_microseconds();
    UpresFilter *filter = nullptr;
    check(upres_create(&device, &config, &filter));
    const std::unique_ptr<UpresFilter, void (*)(UpresFilter *)> owner(filter, upres_destroy);
    UpresInfo info{};
    info.size = sizeof info;
    check(upres_get_info(filter, &info));

    int pushed = 0, pulled = 0;
    const auto step = [&] {
        UpresFrame frame = frame_at(inputs[pushed++ % looped_frames], in);
        frame.sigma = sigma;
        check(upres_push(filter, &frame));
        while (upres_ready(filter)) {
            UpresFrame result = frame_at(outputs[pulled++ % looped_frames], out);
            check(upres_pull(filter, &result));
        }
    };
    while (pulled == 0)
        step();
    gpu.wait();
    const double start_up = bench::now_microseconds() - began;
    const double taken = free_before - gpu.free_bytes();

    while (pulled <= info.past) // until the window is full
        step();
    const bench::Timing timing =
        length.frames ? gpu.time(step, length.frames) : gpu.median_time(step, length.seconds);
    std::printf(R"({"case": "%s", "us": %.2f, "host_us": %.1f, "start_ms": %.1f, "working_mib": %.1f, )"
                R"("total_mib": %.1f, "card": "%s"})"
                "\n",
                text.c_str(), timing.gpu, timing.host, start_up / 1000, info.memory_bytes / mebibyte,
                taken / mebibyte, gpu.name().c_str());
    std::fflush(stdout);
}

// A case that fails loses no other.
int run(std::vector<std::string> arguments)
{
    Length length;
    if (arguments.size() > 2 && (arguments[0] == "--seconds" || arguments[0] == "--frames")) {
        if (arguments[0] == "--seconds")
            length.seconds = std::stod(arguments[1]);
        else
            length.frames = std::stoi(arguments[1]);
        arguments.erase(arguments.begin(), arguments.begin() + 2);
    }
    if (arguments.size() < 3) {
        std::fputs(usage, stderr);
        return 2;
    }
    const Clip clip(arguments[0], Size(arguments[1]));
    const bench::Gpu gpu;
    int status = 0;
    for (size_t i = 2; i < arguments.size(); i++) {
        try {
            time_case(gpu, clip, arguments[i], length);
        } catch (const std::exception &error) {
            std::fprintf(stderr, "%s: %s\n", arguments[i].c_str(), error.what());
            status = 1;
        }
    }
    return status;
}

} // namespace

int main(int count, char **words)
{
    try {
        return run({words + 1, words + count});
    } catch (const std::exception &error) {
        std::fprintf(stderr, "time_filters: %s\n", error.what());
        return 1;
    }
}
