// Running filters through upres.h, in the same way on every back end.
#pragma once

#include "tests/unit/harness/surface.h"

namespace test {

// A filter's configuration, and how its frames are handed over.
struct Job {
    UpresConfig config; // Filter sets its two format pointers
    UpresFormat input, output;
    UpresFrame settings; // of every frame
    Placement placement = Placement::pooled;
    bool host_input = false, host_output = false; // on a GPU, frames are in its memory unless these are set

    Job(UpresKind kind, UpresPreset preset, const UpresFormat &from, const UpresFormat &to);
    // The output is the input, `scale` times as large.
    Job(UpresKind kind, UpresPreset preset, const UpresFormat &from, int scale);

    std::string describe() const;
};

// Keeps what the library logs.
class Log {
public:
    // The device, with its messages sent here.
    UpresDevice attach(UpresDevice device);
    // The lines of that level so far.
    const std::string &lines(UpresLogLevel level = UPRES_LOG_ERROR) const { return lines_[level]; }
    // Fails unless the errors mention each of the words; then forgets them.
    void expect_error(const std::vector<std::string> &words);

private:
    std::array<std::string, UPRES_LOG_VERBOSE + 1> lines_;
};

class Filter {
public:
    // Fails the test unless upres_create() returns `expected`.
    Filter(const UpresDevice &device, const Job &job, UpresStatus expected = UPRES_OK);
    Filter(const Filter &) = delete;
    Filter &operator=(const Filter &) = delete;

    UpresFilter *get() const { return handle_.get(); }
    UpresInfo info() const;

    // These give the results that became ready, and fail the test on an error or a write to the input.
    std::vector<Image> push(const Image &image) { return push(image, job_.settings); }
    std::vector<Image> push(const Image &image, UpresFrame settings);
    std::vector<Image> finish();

    Log log;
    std::vector<UpresFrame> pulled; // the tag, settings and statistics of each result so far

private:
    std::vector<Image> pull_ready();
    void expect_status(UpresStatus status, UpresStatus expected, const char *call) const;

    Job job_;
    std::unique_ptr<UpresFilter, void (*)(UpresFilter *)> handle_{nullptr, upres_destroy};
};

// A whole stream, or one picture, through a new filter.
std::vector<Image> run(const UpresDevice &device, const Job &job, const std::vector<Image> &frames);
Image run(const UpresDevice &device, const Job &job, const Image &image);

// Runs a picture on the twin and on each CUDA path. Gives the twin's result, then the paths'.
std::vector<Image> expect_like_twin(const Job &job, const Image &image, int tolerance = 0);

// Every filter of the library, or those with all of some UPRES_TRAIT_ bits.
std::vector<UpresKind> kinds(unsigned traits = 0);

inline bool has_trait(UpresKind kind, unsigned trait)
{
    return upres_descriptor(kind)->traits & trait;
}

// What a kind of filter does when it is given no size.
inline int default_scale(UpresKind kind)
{
    return has_trait(kind, UPRES_TRAIT_UPSCALES) ? 2 : 1;
}

// The presets that a kind of filter has.
std::vector<UpresPreset> presets(UpresKind kind);

} // namespace test
