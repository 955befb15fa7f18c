// Every upscaler keeps HDR highlights from ringing, and colour from leaving a fringe at the edges of alpha.
#include <algorithm>
#include <cmath>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

constexpr int side = 24;

// Each upscaler with either source, from a square of `side` to one of `enlarged`.
std::vector<Job> upscalers(const std::string &from, const std::string &to, int enlarged)
{
    std::vector<Job> jobs;
    for (const UpresKind kind : kinds(UPRES_TRAIT_UPSCALES)) {
        for (const UpresSource source : {UPRES_SOURCE_AUTO, UPRES_SOURCE_CLEAN}) {
            jobs.emplace_back(kind, UPRES_PRESET_FAST, format(from, side, side),
                              format(to, enlarged, enlarged));
            jobs.back().config.source = source;
            jobs.back().config.radius = 1;
            jobs.back().config.lookahead = 0;
        }
    }
    return jobs;
}

// Through two frames, so that a temporal filter has a neighbour.
Image upscaled(const UpresDevice &device, const Job &job, const Image &image)
{
    return run(device, job, std::vector<Image>(2, image))[1];
}

Image lanczos(const UpresDevice &device, Job job, const Image &image)
{
    job.settings.strength = 0;
    return run(device, job, image);
}

// How much of pixel (x, y) is covered by a ring of this width.
double ring(double x, double y, double width)
{
    return std::clamp(width / 2 + 0.5 - std::abs(std::hypot(x - 11.3, y - 11.6) - 7), 0.0, 1.0);
}

// The most by which luma exceeds both Lanczos and the input within a pixel of it.
int overshoot(const Plane &result, const Plane &plain, const Plane &input)
{
    const double ratio = double(input.width) / result.width;
    int most = 0;
    for (int y = 0; y < result.height; y++) {
        for (int x = 0; x < result.width; x++) {
            int limit = plain.at(x, y);
            for (int row = 0; row < input.height; row++)
                for (int column = 0; column < input.width; column++)
                    if (std::abs((x + 0.5) * ratio - 0.5 - column) < 1.01 &&
                        std::abs((y + 0.5) * ratio - 0.5 - row) < 1.01)
                        limit = std::max(limit, input.at(column, row));
            most = std::max(most, result.at(x, y) - limit);
        }
    }
    return most;
}

// A ring of one colour. Where a straight one is transparent it holds `hidden`.
Image graphic(const UpresFormat &format, const std::array<double, 3> &colour, bool straight,
              double hidden = 0)
{
    const bool yuv = format.family == UPRES_FAMILY_YUV;
    return paint(format, [&](int component, int x, int y) {
        const int group = yuv && component % 3 ? 1 << format.chroma_shift_x : 1;
        const double alpha = ring((x + 0.5) * group - 0.5, (y + 0.5) * group - 0.5, 6);
        if (component == 3)
            return 256 * alpha;
        const double zero = !yuv ? 0 : component ? 128 : 16;
        return !straight ? zero + alpha * (colour[component] - zero) : alpha > 0 ? colour[component] : hidden;
    });
}

// In 8-bit code values: how far the first component, laid over anything, is from `colour` laid over it by
// the same alpha.
double fringe(const Image &image, double colour, bool straight)
{
    const double zero = image.format.family == UPRES_FAMILY_YUV ? 16 : 0;
    double most = 0;
    for (size_t index = 0; index < image.planes[0].codes.size(); index++) {
        const double alpha = double(image.planes[3].codes[index]) / image.max_code();
        const double value = std::ldexp(image.planes[0].codes[index], 8 - image.format.depth);
        const double error = straight ? (value - colour) * alpha : value - zero - (colour - zero) * alpha;
        most = std::max(most, std::abs(error));
    }
    return most;
}

} // namespace

TEST(mending, hdr_is_no_brighter_than_lanczos_or_the_input_nearby)
{
    int turn = 0;
    for (const auto &[name, enlarged] :
         {std::pair("p010", 48), {"yuv420p10", 36}, {"yuv444p10", 72}, {"p010", 54}}) {
        for (Job job : upscalers(name, name, enlarged)) {
            const Note note(job.describe());
            const Image title = paint(job.input, [](int component, int x, int y) {
                return component ? 128 : 16 + 127 * ring(x, y, 1.5);
            });
            const Image plain = lanczos(device, job, title);
            job.input.transfer = turn++ / 2 % 2 ? UPRES_TRANSFER_HLG : UPRES_TRANSFER_PQ;
            const Image result = upscaled(device, job, title);
            EXPECT_EQ(overshoot(result.planes[0], plain.planes[0], title.planes[0]), 0);
            EXPECT(compare(result, plain).largest > 8); // it is still sharper
        }
    }
}

TEST(mending, sdr_keeps_its_peaks)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_MEDIUM, format("gray", side, side), 2);
    job.config.source = UPRES_SOURCE_CLEAN;
    const Image title = paint(job.input, [](int, int x, int y) { return 16 + 127 * ring(x, y, 1.5); });
    const Image plain = lanczos(device, job, title), result = run(device, job, title);
    EXPECT(overshoot(result.planes[0], plain.planes[0], title.planes[0]) > 4);
}

TEST(mending, colour_agrees_with_alpha_at_its_edges)
{
    const std::array<double, 3> colour{230, 90, 60};
    for (const auto &[name, enlarged] : {std::pair("rgba", 48), {"yuva420p", 36}, {"yuva444p10", 60}}) {
        for (Job job : upscalers(name, name, enlarged)) {
            for (const auto &[straight, mode] : {std::pair(false, UPRES_ALPHA_MODE_PREMULTIPLIED),
                                                 {false, UPRES_ALPHA_MODE_UNKNOWN},
                                                 {true, UPRES_ALPHA_MODE_STRAIGHT},
                                                 {true, UPRES_ALPHA_MODE_UNKNOWN}}) {
                job.input.alpha_mode = mode;
                const Note note(
                    text("%s, straight %d, mode %d", job.describe().c_str(), straight, job.input.alpha_mode));
                const Image image = graphic(job.input, colour, straight, 16);
                EXPECT_NEAR(fringe(upscaled(device, job, image), colour[0], straight), 0, 3);
            }
        }
    }
}

TEST(mending, premultiplied_light_without_alpha_is_kept)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("rgba", side, side), 2);
    job.input.alpha_mode = UPRES_ALPHA_MODE_PREMULTIPLIED;
    const Image glow =
        paint(job.input, [](int component, int x, int) { return component < 3 ? 90 : 255 * (x > 11); });
    const Image result = run(device, job, glow);
    for (int x = 0; x < 2 * side; x++)
        EXPECT_EQ(result.planes[0].at(x, side), 90);
}

TEST(mending, opaque_pictures_are_left_alone)
{
    const Job with(UPRES_LUTSR, UPRES_PRESET_FAST, format("yuva420p", side, side), 2);
    const Job without(UPRES_LUTSR, UPRES_PRESET_FAST, format("yuv420p", side, side), with.output);
    Image image = scene(with.input);
    image.planes[3] = flat(with.input, {0, 0, 0, 255}).planes[3];
    expect_close(run(device, with, image), run(device, without, scene(without.input)));
}

// lutsr is exact, so any difference is the mending's, the dither's or the divider's.
GPU_TEST(mending, compact_against_the_twin)
{
    const std::tuple<const char *, const char *, int, int> cases[] = {
        {"p010", "p010", 74, 26},         {"p010", "nv12", 111, 39}, {"rgba", "rgba", 74, 26},
        {"yuva420p", "yuva420p", 55, 20}, {"rgba64", "rgba", 90, 9}, {"ya8", "ya8", 148, 52},
        {"yuva444p10", "rgba", 74, 26}};
    int turn = 0;
    for (const auto &[from, to, width, height] : cases) {
        for (const int transfer : {UPRES_TRANSFER_PQ, UPRES_TRANSFER_UNSPECIFIED}) {
            Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format(from, 37, 13), format(to, width, height));
            job.placement = Placement::tight;
            job.input.transfer = transfer;
            job.input.alpha_mode = UpresAlphaMode(turn % 3);
            job.config.view = turn % 5 == 3 ? UPRES_VIEW_SPLIT : UPRES_VIEW_RESULT;
            job.settings.strength = turn++ % 4 == 1 ? 0.6F : 1;
            Image image = noise(job.input);
            Plane &alpha = image.planes[3]; // opaque above, so that some tiles have no edge
            std::fill_n(alpha.codes.begin(), alpha.codes.size() * 2 / 3, image.max_code());
            expect_like_twin(job, image);
        }
    }
}
