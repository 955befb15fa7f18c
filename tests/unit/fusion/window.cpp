// What a fusion network is told of its window, in both temporal filters.
#include "core/fusion/model.h"
#include "tests/unit/fusion/models.h"
#include "tests/unit/mfsr/footage.h"
#include "tests/unit/net/agreement.h"

using namespace test;

namespace {

constexpr UpresKind temporal_kinds[] = {UPRES_MFSR, UPRES_UWTDENOISE};

void set_window(Job &job, int radius, int lookahead)
{
    job.config.radius = radius;
    job.config.lookahead = lookahead;
}

// Of value(x, y), away from the edges.
double inner_mean(const Plane &plane, const std::function<double(int x, int y)> &value)
{
    const int margin = plane.width / 6;
    double sum = 0;
    for (int y = margin; y < plane.height - margin; y++)
        for (int x = margin; x < plane.width - margin; x++)
            sum += value(x, y);
    return sum / ((plane.width - 2 * margin) * (plane.height - 2 * margin));
}

// What a probe adds to the second of two frames, in the network's units.
struct Probed {
    Probed(const UpresDevice &device, const Clip &clip, Probe probe) : input(clip[1]), output(clip[1])
    {
        FusionJob job(UPRES_MFSR, probe_model(UPRES_MFSR, probe), input.format, UPRES_PRESET_MEDIUM);
        set_window(job, 1, 0);
        output = run(device, job, clip)[1];
    }
    double at(int component, int x, int y) const
    {
        return (output.planes[component].at(x, y) - input.planes[component].at(x, y)) / 65536.0;
    }
    double mean(int component) const
    {
        return inner_mean(input.planes[component], [&](int x, int y) { return at(component, x, y); });
    }

    Image input, output;
};

} // namespace

// The frame before lies 1.3 pixels to the right, and 0.6 up.
TEST(fusion, a_neighbour_arrives_aligned_with_its_phase)
{
    Clip clip = moving_scene(format("p016", 96, 72), 2);
    for (const int component : {1, 2})
        for (uint16_t &code : clip[0].planes[component].codes)
            code += component * 4 * 256;
    const Plane &luma = clip[1].planes[0];
    const auto squeezed = [](double codes) { return codes / (1 + std::abs(codes) / 64) / 128; };

    const Probed picture(device, clip, {0, 18, -0.5F, 1}), change(device, clip, {4, 16, 1, 1});
    const Probed across(device, clip, {8, 20, 1, 0.5F}), down(device, clip, {12, 0, 1, 0});
    const auto misfit = [&](int x, int y) { return 128 - 512 * picture.at(0, x, y) - luma.at(x, y) / 256.0; };
    EXPECT_NEAR(inner_mean(luma, [&](int x, int y) { return std::abs(misfit(x, y)); }), 0, 0.6);
    for (int y = 0; y < luma.height; y++) {
        for (int x = 0; x < luma.width; x++) {
            EXPECT_NEAR(change.at(0, x, y), squeezed(misfit(x, y)), 1e-3);
            EXPECT_NEAR(across.at(0, x, y), change.at(0, x, y) * 8 * picture.at(1, x / 2, y / 2), 1e-4);
            EXPECT_NEAR(down.at(0, x, y), change.at(0, x, y) * 8 * picture.at(2, x / 2, y / 2), 1e-4);
        }
    }
    EXPECT_NEAR(change.mean(1), squeezed(4), 2e-3);
    EXPECT_NEAR(change.mean(2), squeezed(8), 2e-3);

    // A phase that is 0.03 pixel out moves its sine by up to 0.2.
    constexpr double turn = 6.283185307;
    EXPECT_NEAR(8 * picture.mean(1), std::sin(turn * 1.3), 0.2);
    EXPECT_NEAR(8 * picture.mean(2), std::sin(turn * -0.6), 0.2);
    EXPECT_NEAR(16 * across.mean(1), 1 - std::cos(turn * 1.3), 0.2);
    EXPECT_NEAR(16 * across.mean(2), 1 - std::cos(turn * -0.6), 0.2);
}

// On a GPU, a graph for another window may be divided otherwise, and so be rounded otherwise.
TEST(fusion, a_missing_neighbour_is_as_if_the_window_were_smaller)
{
    const int tolerance = device.backend == UPRES_BACKEND_CUDA ? 1 : 0;
    const Clip clip = with_noise(moving_scene(format("nv12", 45, 35), 3), 6);
    const Image flash = flat(clip[0].format, {250, 128, 128});
    for (const UpresKind kind : temporal_kinds) {
        FusionJob job(kind, random_model(kind, default_scale(kind)), clip[0].format);
        job.settings.sigma = job.settings.chroma_sigma = 6;
        const Note note(job.describe());
        const auto with_window = [&](int radius, int lookahead, const Clip &frames) {
            set_window(job, radius, lookahead);
            return run(device, job, frames);
        };
        const Clip widest = with_window(4, 4, clip);
        const Image alone = with_window(0, 0, {clip[1]})[0];
        EXPECT(compare(widest[1], alone).largest > 2);
        expect_close(widest[0], with_window(0, 2, clip)[0], tolerance);
        expect_close(widest[1], with_window(1, 1, clip)[1], tolerance);
        expect_close(widest[2], with_window(2, 0, clip)[2], tolerance);
        expect_close(with_window(2, 2, {clip[0], flash, clip[1], flash, clip[2]})[2], alone, tolerance);
    }
}

TEST(fusion, a_chunk_with_its_overlap_equals_the_whole_run)
{
    const Clip clip = with_noise(moving_scene(format("p010", 40, 26), 7), 6);
    for (const UpresKind kind : temporal_kinds) {
        FusionJob job(kind, random_model(kind, default_scale(kind)), clip[0].format);
        set_window(job, 2, 1);
        expect_close(run(device, job, Clip(clip.begin() + 2, clip.end() - 1))[2], run(device, job, clip)[4]);
    }
}

// With no weight on the network, mfsr gives the cubic and the denoiser its input.
TEST(fusion, every_format_and_size_keeps_its_picture)
{
    const std::vector<std::pair<int, int>> sizes = {{1, 1}, {3, 2}, {17, 9}, {2, 21}};
    size_t turn = 0;
    for (const std::string &name : format_names()) {
        const auto [width, height] = sizes[turn % sizes.size()];
        const UpresFormat layout = format(name, width, height);
        const int code = 100 << (layout.depth - 8);
        const std::array<int, 4> codes = {code, code + 9, code - 7, (1 << layout.depth) - 1};
        for (const UpresKind kind : temporal_kinds) {
            const double scale = kind == UPRES_MFSR ? std::array{1.0, 1.5, 2.0, 3.0, 4.0}[turn % 5] : 1;
            const FusionJob job(kind, random_model(kind, scale, 2, 0), layout, UpresPreset(turn % 3));
            const Note note(job.describe());
            const int tolerance = kind == UPRES_MFSR && layout.depth > 10 ? 1 << (layout.depth - 12) : 0;
            expect_close(run(device, job, Clip(2, flat(layout, codes)))[1], flat(job.output, codes),
                         tolerance);
        }
        turn++;
    }
}

TEST(fusion, the_graph_for_a_window_agrees_on_every_path)
{
    for (const UpresKind kind : temporal_kinds) {
        const float strength = kind == UPRES_MFSR ? 5 : 0.1F; // results of a few tenths
        const bool on_gpu = device.backend == UPRES_BACKEND_CUDA;
        const std::string bytes = random_model(kind, default_scale(kind), on_gpu ? 32 : 4, strength).bytes();
        const upres::fusion::Model model =
            read_model(upres::parse_model({reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()}),
                       kind == UPRES_MFSR ? upres::fusion::upscaling : upres::fusion::denoising);
        for (const int neighbours : {1, 8})
            expect_agreement(device, graph_for(model, neighbours, true),
                             on_gpu ? Size{157, 45} : Size{13, 7});
    }
}

TEST(fusion, slow_adds_the_solver)
{
    const Footage footage{36, 28, 2};
    const Clip frames = footage.frames(5);
    const auto psnr = [&](UpresPreset preset) {
        const FusionJob job(UPRES_MFSR, random_model(UPRES_MFSR, 2, 2, 0), frames[0].format, preset);
        return compare(run(device, job, frames)[2], footage.truth(2)).psnr;
    };
    EXPECT(psnr(UPRES_PRESET_SLOW) > psnr(UPRES_PRESET_MEDIUM) + 1);
}

GPU_TEST(fusion, filters_match_their_twins)
{
    size_t turn = 0;
    for (const char *name : {"nv12", "p010", "yuv422p", "gbrp", "gray"}) {
        const Clip clip = with_noise(moving_scene(format(name, 141, 99), 4), 6);
        for (const UpresKind kind : temporal_kinds) {
            const double scale = kind == UPRES_MFSR ? std::array{2.0, 1.5, 1.0, 3.0, 4.0}[turn] : 1;
            const FusionJob job(kind, random_model(kind, scale, 32, 1), clip[0].format,
                                UpresPreset(turn % 3));
            const Note note(job.describe());
            const Clip expected = run(twin(), job, clip);
            for (const UpresDevice &gpu : gpus()) {
                const Clip actual = run(gpu, job, clip);
                for (size_t frame = 0; frame < clip.size(); frame++) {
                    const Difference difference = compare(actual[frame], expected[frame]);
                    EXPECT_MSG(difference.psnr >= 50, "on sm_%d, frame %zu is at %.1f dB, and %d off at %s",
                               gpu.cuda_path, frame, difference.psnr, difference.largest,
                               difference.where.c_str());
                }
            }
        }
        turn++;
    }
}
