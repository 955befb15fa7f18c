// Grain tables through upres.h. tests/cli/test_grain.py takes them through a real encoder and decoder.
#include <sstream>

#include "tests/unit/uwtdenoise/clips.h"

using namespace test;

namespace {

// What an entry tells a decoder to add.
struct Entry {
    int64_t start = 0, end = 0;
    int applies = 0;
    std::array<std::vector<std::pair<int, double>>, 3> sigmas; // at each brightness
    std::array<double, 3> correlations{};                      // of neighbours in a row
};

// The energy of the filter's response to one sample, and the response's product with itself moved by one.
std::pair<double, double> response_of(std::istream &words, int shift)
{
    constexpr int side = 64;
    std::array<double, 24> coefficients{};
    for (double &coefficient : coefficients) {
        words >> coefficient;
        EXPECT(coefficient >= -128 && coefficient <= 127);
    }
    std::vector<double> field(size_t{side} * side);
    field[3 * side + side / 2] = 1;
    double energy = 0, product = 0;
    for (int i = 3 * side + 3; i < side * side; i++) {
        for (int tap = 0; tap < 24; tap++)
            field[i] += std::ldexp(coefficients[tap], -shift) * field[i + (tap / 7 - 3) * side + tap % 7 - 3];
        energy += field[i] * field[i];
        product += field[i] * field[i - 1];
    }
    return {energy, product};
}

std::vector<Entry> parse(const std::string &table)
{
    std::istringstream words(table);
    std::string word;
    words >> word;
    EXPECT(word == "filmgrn1");
    std::vector<Entry> entries;
    while (words >> word) {
        Entry &entry = entries.emplace_back();
        int other = 0, filter_shift = 0, grain_shift = 0, scaling_shift = 0;
        words >> entry.start >> entry.end >> entry.applies >> other >> other;
        words >> word >> other >> filter_shift >> grain_shift >> scaling_shift;
        std::getline(words, word);
        for (auto &points : entry.sigmas) {
            words >> word >> other;
            points.resize(other);
            for (auto &[brightness, sigma] : points)
                words >> brightness >> sigma;
        }
        for (int component = 0; component < 3; component++) {
            words >> word;
            const auto [energy, product] = response_of(words, filter_shift);
            entry.correlations[component] = product / energy;
            for (auto &point : entry.sigmas[component])
                point.second *= std::ldexp(32 * std::sqrt(energy), -grain_shift - scaling_shift);
            std::getline(words, word);
        }
        EXPECT(words.good());
    }
    return entries;
}

class Table {
public:
    Table()
    {
        UpresGrainTable *made = nullptr;
        EXPECT(upres_grain_table_create(&device_, file_.path(), &made) == UPRES_OK);
        handle_.reset(made);
    }

    Job given_to(Job job) const
    {
        job.config.grain_table = handle_.get();
        return job;
    }
    UpresStatus write() const { return upres_grain_table_write(&device_, handle_.get()); }
    std::string content() const { return read_file(file_.path()); }
    std::vector<Entry> entries() const
    {
        EXPECT_MSG(write() == UPRES_OK, "%s", log.lines().c_str());
        return parse(content());
    }

    Log log;

private:
    UpresDevice device_ = log.attach(twin());
    TemporaryFile file_{""};
    std::unique_ptr<UpresGrainTable, void (*)(UpresGrainTable *)> handle_{nullptr, upres_grain_table_destroy};
};

Entry entry_of(const UpresDevice &device, const Job &job, const Clip &clip)
{
    const Table table;
    run(device, table.given_to(job), clip);
    const std::vector<Entry> entries = table.entries();
    EXPECT_EQ(entries.size(), 1);
    return entries[0];
}

Clip grey(const UpresFormat &layout, int frames)
{
    return {static_cast<size_t>(frames), paint(layout, [](int, int, int) { return 120.0; })};
}

Job converting(const char *from, const char *to, int width, int height)
{
    return {UPRES_UWTDENOISE, UPRES_PRESET_FAST, format(from, width, height), format(to, width, height)};
}

std::vector<Job> conversions(int width, int height)
{
    std::vector<Job> jobs;
    for (const auto &[from, to] : {std::pair{"nv12", "nv12"},
                                   {"p010", "yuv420p"},
                                   {"yuv444p", "p010"},
                                   {"yuv420p", "yuv444p"},
                                   {"gbrp", "nv12"},
                                   {"gray", "yuv420p"},
                                   {"nv12", "gray"}})
        jobs.push_back(converting(from, to, width, height));
    jobs.push_back(converting("yuv444p", "yuv444p", width, height));
    jobs.back().output.matrix = UPRES_MATRIX_BT601;
    jobs[1].output.full_range = 1;
    jobs[2].config.precision = UPRES_PRECISION_FP32;
    jobs[3].output.width = width * 3 / 2;
    return jobs;
}

} // namespace

// The truth is the noise that comes out when the filter only converts.
TEST(grain, is_that_of_the_output_format)
{
    for (Job &job : conversions(128, 96)) {
        const Note note(job.describe());
        const Clip clean = grey(job.input, 3), noisy = with_noise(clean, 8);
        const Entry entry = entry_of(device, job, noisy);
        job.settings.bypass = 1;
        const Image with = run(device, job, noisy[0]), without = run(device, job, clean[0]);
        for (int component = 0; component < 3; component++) {
            const bool is_gray =
                job.input.family == UPRES_FAMILY_GRAY || job.output.family == UPRES_FAMILY_GRAY;
            EXPECT_EQ(entry.sigmas[component].size(), component && is_gray ? 0 : 3); // black, dark, grey
            if (entry.sigmas[component].empty())
                continue;
            const auto &plane = with.planes[component];
            const auto code = [&](int value) { return std::ldexp(value, 8 - job.output.depth); };
            const auto noise = [&](int x, int y) {
                return code(plane.at(x, y) - without.planes[component].at(x, y));
            };
            double energy = 0, product = 0;
            for (int y = 0; y < plane.height; y++) {
                for (int x = 0; x < plane.width; x++) {
                    energy += noise(x, y) * noise(x, y);
                    product += x ? noise(x, y) * noise(x - 1, y) : 0;
                }
            }
            const auto [brightness, sigma] = entry.sigmas[component].back();
            EXPECT_NEAR(brightness, code(without.planes[0].at(9, 9)), 1);
            EXPECT_NEAR(sigma / std::sqrt(energy / (plane.width * plane.height)), 1, 0.08);
            EXPECT_NEAR(entry.correlations[component], product / energy, 0.1);
        }
    }
}

GPU_TEST(grain, compact_survey_matches_the_twin)
{
    std::vector<Job> jobs = conversions(141, 99);
    jobs.push_back(converting("nv12", "nv12", 530, 300)); // more places than patches
    for (Job &job : jobs) {
        job.settings.sigma = job.settings.chroma_sigma = 10;
        job.config.radius = 0;
        const Note note(job.describe());
        const Clip clip = with_noise(moving_scene(job.input, 2), 10);
        const Entry expected = entry_of(twin(), job, clip), actual = entry_of(gpus().back(), job, clip);
        for (int component = 0; component < 3; component++) {
            const auto &points = expected.sigmas[component];
            EXPECT_EQ(actual.sigmas[component].size(), points.size());
            for (size_t i = 0; i < points.size(); i++) {
                EXPECT_NEAR(actual.sigmas[component][i].first, points[i].first, 1);
                EXPECT_NEAR(actual.sigmas[component][i].second, points[i].second, 0.03 * points[i].second);
            }
            EXPECT_NEAR(actual.correlations[component], expected.correlations[component], 0.02);
        }
    }
}

// The sums are fetched after 256 frames, and then again at the end.
TEST(grain, follows_time_through_a_long_stream)
{
    const Table table;
    Job job = converting("gray", "gray", 32, 32);
    job.config.radius = 0;
    Filter filter(device, table.given_to(job));
    const auto sigma_at = [](int number) { return number == 40 || number >= 270 ? 12 : 4; }; // one is a blip
    const Clip weak = with_noise(grey(job.input, 290), 4), strong = with_noise(grey(job.input, 290), 12);
    for (int number = 0; number < 290; number++) {
        job.settings.time = number / 25.0 - 3;
        job.settings.bypass = number >= 250 && number < 260;
        job.settings.sigma = static_cast<float>(sigma_at(number));
        filter.push((sigma_at(number) > 4 ? strong : weak)[number], job.settings);
    }
    filter.finish();

    const std::vector<Entry> entries = table.entries();
    const int64_t starts[] = {0, 0, 99800000, 103800000, 107800000, INT64_MAX}; // half a frame early
    const double sigmas[] = {4, 4, 0, 4, 12};                                   // the first is of all frames
    EXPECT_EQ(entries.size(), std::size(sigmas));
    for (size_t i = 0; i < entries.size(); i++) {
        EXPECT(entries[i].start == starts[i] && entries[i].end == starts[i + 1]);
        EXPECT_EQ(entries[i].applies, sigmas[i] > 0);
        if (entries[i].applies)
            EXPECT_NEAR(entries[i].sigmas[0].at(2).second / sigmas[i], 1, 0.12);
    }
}

HOST_TEST(grain, is_written_whole_or_not_at_all)
{
    Table table;
    EXPECT(table.write() == UPRES_ERROR_ARGUMENT);
    table.log.expect_error({"no frames"});

    Job job = converting("gray", "gray", 32, 32);
    job.config.radius = 0;
    Filter(device, table.given_to(job)).push(scene(job.input));
    run(device, table.given_to(job), scene(job.input));
    EXPECT(table.write() == UPRES_ERROR_ARGUMENT);
    table.log.expect_error({"upres_wait()"});
    EXPECT(table.content().empty());
}

HOST_TEST(grain, refuses_what_it_cannot_describe)
{
    const Table table;
    const auto expect_refusal = [&](const Job &job, const std::vector<std::string> &words) {
        Filter(device, table.given_to(job), UPRES_ERROR_ARGUMENT).log.expect_error(words);
    };
    expect_refusal(converting("nv12", "gbrp", 32, 32), {"RGB", "format"});
    expect_refusal(converting("nv12", "nv12", 31, 32), {"31x32", "32x32"});
    expect_refusal({UPRES_LUTSR, UPRES_PRESET_FAST, format("nv12", 32, 32), 2}, {"lutsr", "grain table"});

    Job job = converting("gray", "gray", 32, 32);
    Filter filter(device, table.given_to(job));
    Surface surface(scene(job.input), Placement::pooled);
    surface.attach(job.settings);
    job.settings.time = NAN;
    EXPECT(upres_push(filter.get(), &job.settings) == UPRES_ERROR_ARGUMENT);
    filter.log.expect_error({"time"});
}
