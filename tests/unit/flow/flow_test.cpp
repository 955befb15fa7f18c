#include <cmath>

#include "tests/unit/flow/rig.h"

namespace test {
namespace {

namespace flow = upres::flow;
using flow::Vector;
using upres::Size;

// More than one tile each way, and odd on several levels.
constexpr Size size{75, 53};

// The scene after its content has moved by `shift`.
Image shifted(Vector shift, int seed = 0, const UpresFormat &layout = format("gray", size.width, size.height))
{
    return paint(layout,
                 [&](int, int x, int y) { return scene_at(x - double{shift.x}, y - double{shift.y}, seed); });
}

// A stream's flow, with its paths copied to the host.
class Estimate {
public:
    Estimate(const UpresDevice &device, const flow::Settings &settings, const std::vector<Image> &frames,
             int past, int future)
        : rig_(device), size_{frames[0].format.width, frames[0].format.height},
          motion_(rig_.backend(), rig_.flow_stages(), settings, size_, past, future)
    {
        for (size_t number = 0; number < frames.size(); number++)
            motion_.admit(static_cast<int64_t>(number), rig_.upload(frames[number]));
    }

    // It is valid until the next call.
    flow::Path path(int from, int to)
    {
        flow::Path path = motion_.path(from, to);
        for (int step = 0; step < path.length; step++) {
            flow::Field &field = path.steps[step];
            fields_[step] = rig_.download<flow::PackedVector>(field.data, field.width * field.height);
            cuts_[step] = rig_.download<int>(path.cut[step], 1)[0];
            field.data = fields_[step].data();
            path.cut[step] = &cuts_[step];
        }
        return path;
    }

    // x and y of every pixel's motion, side by side.
    std::vector<float> motions(int from, int to)
    {
        const flow::Path way = path(from, to);
        std::vector<float> values;
        for (int y = 0; y < size_.height; y++) {
            for (int x = 0; x < size_.width; x++) {
                const Vector point{static_cast<float>(x), static_cast<float>(y)};
                Vector end = point;
                for (int step = 0; step < way.length; step++)
                    end = way.advance(end, step);
                const Vector motion = end - point;
                values.insert(values.end(), {motion.x, motion.y});
            }
        }
        return values;
    }

    // The mean distance from `truth`, in pixels.
    double error(int from, int to, const std::function<Vector(int x, int y)> &truth)
    {
        const std::vector<float> values = motions(from, to);
        const int pixels = size_.width * size_.height;
        double sum = 0;
        for (int pixel = 0; pixel < pixels; pixel++) {
            const Vector right = truth(pixel % size_.width, pixel / size_.width);
            sum += std::hypot(values[size_t{2} * pixel] - right.x, values[size_t{2} * pixel + 1] - right.y);
        }
        return sum / pixels;
    }

private:
    Rig rig_;
    Size size_;
    flow::Motion motion_;
    std::array<std::vector<flow::PackedVector>, UPRES_MAX_RADIUS> fields_;
    std::array<int, UPRES_MAX_RADIUS> cuts_{};
};

auto everywhere(Vector motion)
{
    return [motion](int, int) { return motion; };
}

flow::Settings medium()
{
    return flow::preset_settings(UPRES_PRESET_MEDIUM);
}

// As the denoiser would have it.
flow::Settings coarse(int finest_level)
{
    return {finest_level, 1, 1, {1, 2, 4, 40, 2, 5}};
}

bool in_square(double x, double y)
{
    return x >= 24 && x < 52 && y >= 12 && y < 40;
}

// That square crosses a still background.
std::vector<Image> crossing_square(Vector speed)
{
    const auto frame = [&](double time) {
        return paint(format("gray", size.width, size.height), [&](int, int x, int y) {
            const double u = x - time * speed.x;
            const double v = y - time * speed.y;
            return in_square(u, v) ? scene_at(u, v, 1) : scene_at(x, y);
        });
    };
    return {frame(0), frame(1)};
}

} // namespace

TEST(flow, finds_subpixel_shifts_both_ways)
{
    for (const UpresPreset preset : presets(UPRES_MFSR)) {
        for (const Vector shift : {Vector{0.3f, -0.15f}, Vector{-4.6f, 2.25f}}) {
            const Note note(text("preset %d, shift %g, %g", preset, shift.x, shift.y));
            Estimate estimate(device, flow::preset_settings(preset), {shifted({0, 0}), shifted(shift)}, 1, 1);
            const double tolerance = preset == UPRES_PRESET_FAST ? 0.15 : 0.07;
            EXPECT_NEAR(estimate.error(0, 1, everywhere(shift)), 0, tolerance);
            EXPECT_NEAR(estimate.error(1, 0, everywhere(-1 * shift)), 0, tolerance);
        }
    }
}

TEST(flow, coarse_fields_are_in_picture_pixels)
{
    const UpresFormat large = format("gray", 160, 120);
    const Vector shift{5.5f, -3};
    for (int level = 1; level <= 3; level++) {
        const Note note(text("level %d", level));
        Estimate estimate(device, coarse(level), {shifted({0, 0}, 0, large), shifted(shift, 0, large)}, 0, 1);
        EXPECT_NEAR(estimate.error(0, 1, everywhere(shift)), 0, 0.2 * (1 << level));
    }
}

TEST(flow, equal_frames_are_at_rest)
{
    for (const Size each : {size, Size{1, 1}, Size{2, 40}}) {
        const Image frame = noise(format("gray", each.width, each.height));
        Estimate estimate(device, medium(), {frame, frame}, 1, 0);
        EXPECT_EQ(estimate.error(1, 0, everywhere({0, 0})), 0);
        EXPECT_EQ(estimate.path(1, 0).reach(), 1);
    }
}

TEST(flow, keeps_the_edge_of_a_moving_object)
{
    const Vector speed{2, 1};
    Estimate estimate(device, medium(), crossing_square(speed), 0, 1);
    EXPECT_NEAR(estimate.error(0, 1,
                               [&](int x, int y) {
                                   return in_square(x, y) ? speed : Vector{0, 0};
                               }),
                0, 0.1);
}

TEST(flow, paths_chain_pairs_after_the_window_has_wrapped)
{
    const auto place = [](int number) { return static_cast<float>(number * number) * Vector{0.2f, -0.1f}; };
    std::vector<Image> frames;
    frames.reserve(7);
    for (int number = 0; number < 7; number++)
        frames.push_back(shifted(place(number)));
    Estimate estimate(device, medium(), frames, 2, 2);
    for (int to = 2; to <= 6; to++)
        EXPECT_NEAR(estimate.error(4, to, everywhere(place(to) - place(4))), 0, 0.12);
}

TEST(flow, paths_end_at_a_cut_or_a_flash)
{
    const Image flash =
        paint(format("gray", size.width, size.height), [](int, int x, int y) { return scene_at(x, y) + 60; });
    for (const Image &other : {shifted({0, 0}, 5), flash}) {
        Estimate estimate(device, medium(), {shifted({-1, 0}), shifted({0, 0}), other, other}, 2, 1);
        EXPECT_EQ(estimate.path(0, 3).reach(), 1);
        EXPECT_EQ(estimate.path(3, 0).reach(), 1);
        EXPECT_EQ(estimate.path(2, 1).reach(), 0);
    }
}

TEST(flow, noise_is_no_cut)
{
    // A standard deviation of 37 code values.
    const auto noisy = [](int seed) {
        const Image random = noise(format("gray", size.width, size.height), seed);
        return paint(random.format, [&](int, int x, int y) { return 64 + random.planes[0].at(x, y) / 2.0; });
    };
    Estimate estimate(device, coarse(1), {noisy(1), noisy(2)}, 0, 1);
    EXPECT_EQ(estimate.path(0, 1).reach(), 1);
}

TEST(flow, compact_view_shows_the_colour_wheel)
{
    struct Case {
        Vector shift;
        std::array<int, 3> colour;
    };
    // Half of full speed is half saturated.
    for (const Case &each : {Case{{0, 0}, {255, 255, 255}}, Case{{2, 0}, {255, 128, 128}},
                             Case{{0, 2}, {255, 244, 128}}, Case{{-2, 0}, {128, 226, 255}}}) {
        const UpresFormat rgb = format("gbrp", 40, 30);
        Job job(UPRES_MFSR, UPRES_PRESET_MEDIUM, rgb, 1);
        job.config.view = UPRES_VIEW_FLOW;
        job.config.source = UPRES_SOURCE_CLEAN; // whose flow is found at full size
        // The last frame has only the motion from the one before.
        for (const Image &result : run(device, job, {shifted({0, 0}, 0, rgb), shifted(each.shift, 0, rgb)}))
            for (int component = 0; component < 3; component++)
                EXPECT_NEAR(result.planes[component].at(20, 15), each.colour[component], 5);
    }
}

GPU_TEST(flow, matches_the_twin)
{
    const std::vector<Image> frames = crossing_square({2.3f, 0.8f});
    for (const flow::Settings &settings : {medium(), coarse(1), coarse(2)}) {
        const Note note(text("finest level %d", settings.finest_level));
        Estimate expected(twin(), settings, frames, 1, 1);
        for (const UpresDevice &gpu : gpus()) {
            Estimate actual(gpu, settings, frames, 1, 1);
            expect_alike(actual.motions(0, 1), expected.motions(0, 1), 2 * size.width, 0.02);
            expect_alike(actual.motions(1, 0), expected.motions(1, 0), 2 * size.width, 0.02);
        }
    }
}

} // namespace test
