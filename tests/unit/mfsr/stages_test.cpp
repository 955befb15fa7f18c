#include <random>

#include "core/half.h"
#include "core/mfsr/reconstruction.h"
#include "tests/unit/flow/rig.h"
#include "tests/unit/mfsr/footage.h"

namespace test {
namespace {

namespace flow = upres::flow;
namespace mfsr = upres::mfsr;
using mfsr::State;

struct Snapshot {
    std::string name;
    std::vector<float> values;
    int width;
    double tolerance; // between back ends
};

// Runs a back end's stages, and keeps what each has written.
class Recorder final : public mfsr::Stages {
public:
    Recorder(const Rig &rig, const Footage &footage, std::vector<Snapshot> &snapshots)
        : rig_(rig), stages_(rig.mfsr_stages({footage.width, footage.height}, footage.factor)),
          snapshots_(snapshots)
    {
    }

    size_t real_bytes() const override { return stages_->real_bytes(); }

    void blur_picture(const State &state) override
    {
        stages_->blur_picture(state);
        keep<float>("picture_knots", state.picture_knots, 4 * state.width, state.height, 0.02);
    }

    void align(const mfsr::AlignArgs &args) override
    {
        stages_->align(args);
        const State &state = args.state;
        // Without their signs, since an offset of nearly 0.5 may as well lead to the next pixel.
        keep_samples("offset_x", state, 0.01,
                     [](mfsr::Sample sample) { return std::abs(sample.offset().x); });
        keep_samples("offset_y", state, 0.01,
                     [](mfsr::Sample sample) { return std::abs(sample.offset().y); });
        keep_samples("residual", state, 0.3, [](mfsr::Sample sample) { return sample.residual(); });
        keep_reals("misfit", state.spare, state.width, state.frames * state.height, 0.3);
    }

    void weigh(const State &state) override
    {
        stages_->weigh(state);
        keep_samples("confidence", state, 0.005, [](mfsr::Sample sample) { return sample.confidence(); });
        keep<float>("support", state.support, 2 * state.width, state.height, 0.01);
    }

    void find_evidence(const mfsr::EvidenceArgs &args) override
    {
        stages_->find_evidence(args);
        const mfsr::Evidence evidence = rig_.download<mfsr::Evidence>(args.state.evidence, 1)[0];
        snapshots_.push_back({"evidence", {evidence.slope(), evidence.correlation()}, 2, 0.01});
    }

    void shape(const State &state) override
    {
        stages_->shape(state);
        keep<float>("steps", state.steps, state.width, state.height, 0.3);
        keep<mfsr::Metric>(
            "metrics", state.metrics, state.start.width, state.start.height, 1,
            [](mfsr::Metric metric) { return static_cast<float>(metric.xx + metric.xy - metric.yy); });
    }

    void project(const State &state) override
    {
        stages_->project(state);
        keep_reals("leading_knots", state.leading_knots, 4 * state.width, state.height, 0.05);
        keep_reals("flux", state.flux, 2 * state.start.width, state.start.height, 0.01);
    }

    void compare(const State &state) override
    {
        stages_->compare(state);
        keep_reals("duals", state.spare, state.width, state.frames * state.height, 0.005);
        keep_reals("force_knots", state.force_knots, 4 * state.width, state.height, 0.005);
    }

    void descend(const State &state) override
    {
        stages_->descend(state);
        keep_reals("detail", state.detail, state.start.width, state.start.height, 0.05);
        keep_reals("leading", state.leading, state.start.width, state.start.height, 0.07);
    }

    void halve(const mfsr::HalveArgs &args) override { stages_->halve(args); }
    void finish(const mfsr::FinishArgs &args) override { stages_->finish(args); }

private:
    template <typename T, typename Value = float (*)(float)>
    void keep(
        const char *name, const void *memory, int width, int height, double tolerance,
        Value value = [](float same) { return same; })
    {
        std::vector<float> values;
        for (const T &each : rig_.download<T>(memory, width * height))
            values.push_back(value(each));
        snapshots_.push_back({name, values, width, tolerance});
    }

    void keep_reals(const char *name, mfsr::Reals reals, int width, int height, double tolerance)
    {
        if (real_bytes() == sizeof(float))
            keep<float>(name, reals.memory, width, height, tolerance);
        else
            keep<uint16_t>(name, reals.memory, width, height, tolerance, upres::from_half);
    }

    void keep_samples(const char *name, const State &state, double tolerance, float (*value)(mfsr::Sample))
    {
        keep<mfsr::Sample>(name, state.samples, state.width, state.frames * state.height, tolerance, value);
    }

    const Rig &rig_;
    std::unique_ptr<mfsr::Stages> stages_;
    std::vector<Snapshot> &snapshots_;
};

// Reconstructs frame 1 of 4 in two short passes, given motion that is off by `flow_error` pixels a frame. The
// start is the truth, faded. The solver is lent `lent_bytes` of memory that is full of NaNs.
std::vector<Snapshot> record(const UpresDevice &device, const Footage &footage, double flow_error = 0,
                             size_t lent_bytes = 0)
{
    Rig rig(device);
    const upres::Size size{footage.width, footage.height};
    const int *no_cut = rig.filled(1, 0);
    const flow::Vector speed{static_cast<float>(footage.speed_x + flow_error),
                             static_cast<float>(footage.speed_y)};
    const auto path = [&](int length, flow::Vector step) {
        const flow::Field field{
            rig.filled(size_t{1} * size.width * size.height, flow::PackedVector::of(step)), size.width,
            size.height, 1};
        return flow::Path{length, {field, field}, {no_cut, no_cut}};
    };
    const mfsr::Frames frames{{rig.upload(footage.frame(1)), rig.upload(footage.frame(0)),
                               rig.upload(footage.frame(2)), rig.upload(footage.frame(3))},
                              path(1, -1 * speed),
                              path(2, speed)};
    const Image truth = footage.truth(1);
    const Image start =
        paint(truth.format, [&](int, int x, int y) { return 4 + truth.planes[0].at(x, y) * 31 / 32.0; });

    upres::Plan plan{};
    plan.config = Job(UPRES_MFSR, UPRES_PRESET_MEDIUM, start.format, 1).config;
    plan.config.iterations = 2;
    plan.input = format("gray", footage.width, footage.height);
    plan.output = start.format;

    std::vector<upres::net::Scratch> lent;
    if (lent_bytes)
        lent.push_back({rig.filled<uint8_t>(lent_bytes, 0xff), lent_bytes});
    std::vector<Snapshot> snapshots;
    mfsr::Reconstruction reconstruction(rig.backend(), std::make_unique<Recorder>(rig, footage, snapshots),
                                        size, footage.factor, 4, mfsr::settings_of(plan, footage.factor),
                                        nullptr, lent);
    const upres::LevelPlane result(rig.backend(), {start.format.width, start.format.height});
    reconstruction.solve(frames, rig.upload(start));
    reconstruction.finish(result.target());
    rig.backend().wait();
    return snapshots;
}

// The snapshot of that name after `skipped` others.
std::vector<float> find(const std::vector<Snapshot> &snapshots, const std::string &name, int skipped = 0)
{
    for (const Snapshot &snapshot : snapshots)
        if (snapshot.name == name && skipped-- == 0)
            return snapshot.values;
    fail(__FILE__, __LINE__, "no snapshot " + name);
}

} // namespace

// The smaller loan holds only some of the arrays.
TEST(mfsr, lent_memory_changes_nothing)
{
    for (const int factor : {2, 3, 4}) {
        const Footage footage{37, 29, factor};
        const std::vector<Snapshot> expected = record(device, footage);
        for (const size_t bytes : {50000, 1000000}) {
            const std::vector<Snapshot> actual = record(device, footage, 0, bytes);
            for (size_t index = 0; index < expected.size(); index++)
                EXPECT_MSG(actual.at(index).values == expected[index].values, "x%d, %zu bytes: %s differs",
                           factor, bytes, expected[index].name.c_str());
        }
    }
}

// With residuals r, confidence and rate 1, and steps that cancel the constants, the first iteration makes
// leading = y = adjoint(A) r, and the second makes duals = A y - r. Then <r, A y> must be <y, y>.
TEST(mfsr, sampling_and_its_adjoint_agree)
{
    for (const int factor : {2, 3, 4}) {
        const Note note(text("x%d", factor));
        const Footage footage{37, 29, factor};
        const size_t cells = size_t{1} * footage.width * footage.height;
        const size_t pixels = cells * factor * factor;
        std::mt19937 random(factor);
        const auto within = [&](float limit) {
            return std::uniform_real_distribution(-limit, limit)(random);
        };
        std::vector<mfsr::Sample> samples(2 * cells);
        for (mfsr::Sample &sample : samples)
            sample = {{within(0.5f), within(0.5f)}, within(0.1f), true};

        Rig rig(device);
        State state{};
        state.width = footage.width;
        state.height = footage.height;
        state.frames = 2;
        state.blur = mfsr::fit_blur(factor, 0);
        state.pass.data_rate = state.pass.knee = 1;
        state.start = rig.upload(footage.truth(0));
        for (mfsr::Reals *reals : {&state.detail, &state.leading, &state.flux, &state.leading_knots,
                                   &state.force_knots, &state.duals, &state.spare})
            reals->memory = rig.filled(2 * pixels, 0.0f);
        state.metrics = rig.filled(pixels, mfsr::Metric{1, 1, 0, 0});
        state.steps = rig.filled(cells, 0.5f / static_cast<float>(factor * factor));
        state.samples = rig.upload(samples);

        std::vector<Snapshot> snapshots;
        Recorder stages(rig, footage, snapshots);
        stages.compare(state);
        stages.descend(state);
        stages.project(state);
        stages.compare(state);

        double spread_product = 0;
        for (const double value : find(snapshots, "leading"))
            spread_product += value * value;
        double sampled_product = 0;
        const std::vector<float> duals = find(snapshots, "duals", 1);
        for (size_t i = 0; i < samples.size(); i++)
            sampled_product += samples[i].residual() * (duals[i] + samples[i].residual());
        EXPECT(spread_product > 0.1);
        EXPECT_NEAR(sampled_product / spread_product, 1, 2e-3);
    }
}

HOST_TEST(mfsr, the_spline_stands_for_the_blur)
{
    constexpr int factor = 4;
    for (const double sigma : {0.0, 1.6, 2.4}) {
        const mfsr::Blur blur = mfsr::fit_blur(factor, sigma);
        const Footage footage{1, 1, factor};
        const auto signal = [&](int pixel) { return footage.value(footage.position(pixel), 0, 0); };
        for (const float offset : {-0.5f, -0.2f, 0.0f, 0.35f}) {
            double sum = 0;
            double weights = 0;
            for (int pixel = -16; pixel < 20; pixel++) {
                const double distance = footage.position(pixel) - offset;
                const double weight = sigma > 0 ? std::exp(-0.5 * std::pow(distance * factor / sigma, 2))
                                                : Footage::cubic(distance);
                sum += weight * signal(pixel);
                weights += weight;
            }
            double spline = 0;
            for (int knot = -1; knot <= 2; knot++)
                spline +=
                    mfsr::Taps::value(offset).weights[knot + 1] * blur.knot<factor>(knot & 1, [&](int j) {
                        return static_cast<float>(signal((knot >> 1) * factor + j));
                    });
            EXPECT_NEAR(spline, sum / weights, 0.6);
        }
    }
}

TEST(mfsr, alignment_corrects_the_flow)
{
    const Footage footage{37, 21, 2};
    const double flow_error = -0.1;
    const std::vector<float> offsets = find(record(device, footage, flow_error), "offset_x");
    const int cells = footage.width * footage.height;
    double error = 0;
    for (int cell = cells; cell < 3 * cells; cell++)
        error += std::abs(offsets[cell] - footage.speed_x) / (2 * cells);
    EXPECT_NEAR(error, 0, std::abs(flow_error) / 2);
}

GPU_TEST(mfsr, every_stage_matches_the_twin)
{
    for (const int factor : {2, 3, 4}) {
        const Footage footage{37, 27, factor};
        const std::vector<Snapshot> expected = record(twin(), footage);
        for (const UpresDevice &gpu : gpus()) {
            const std::vector<Snapshot> actual = record(gpu, footage);
            EXPECT_EQ(actual.size(), expected.size());
            for (size_t i = 0; i < actual.size(); i++) {
                const Note note(text("x%d, snapshot %zu, %s", factor, i, actual[i].name.c_str()));
                expect_alike(actual[i].values, expected[i].values, actual[i].width, actual[i].tolerance);
            }
        }
    }
}

} // namespace test
