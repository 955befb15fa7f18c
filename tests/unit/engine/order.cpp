// Which of the renderer's resamples may overtake the work that was queued before them.
#include "core/gauge/gauge.h"
#include "engine/plan.h"
#include "engine/renderer.h"
#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

// Runs nothing, and notes for each resample whether it is independent.
class Recorder final : public upres::Backend {
public:
    std::vector<bool> independent;

    void copy(upres::Rows /*to*/, upres::Rows /*from*/, upres::Size /*extent*/) override {}
    void clear(void * /*memory*/, size_t /*bytes*/) override {}
    void wait() override {}
    void resample(const upres::ResampleArgs &args) override { independent.push_back(args.independent); }
    void convert_colour(const upres::ColourArgs & /*args*/) override {}
    std::unique_ptr<upres::net::Net> make_net(const upres::net::Graph & /*graph*/, upres::Size /*picture*/,
                                              upres::net::Scaling /*scaling*/) override
    {
        return nullptr;
    }
    std::unique_ptr<upres::gauge::Gauge> make_gauge(const upres::gauge::Model & /*model*/) override
    {
        return nullptr;
    }
    void mend(const upres::MendArgs & /*args*/) override {}

private:
    void *allocate(size_t bytes) override { return new uint8_t[bytes]; }
    void release(void *memory) noexcept override { delete[] static_cast<uint8_t *>(memory); }
};

class IdleMethod final : public upres::Method {
public:
    using Method::Method;
    void run(const upres::Window & /*window*/, UpresFrame & /*frame*/,
             const upres::Targets & /*targets*/) override
    {
    }
};

// Of one frame that is enlarged by 1.5.
std::vector<bool> independent_resamples(const std::string &pix_fmt, float strength)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format(pix_fmt, 16, 16), format(pix_fmt, 24, 24));
    job.config.input = &job.input;
    job.config.output = &job.output;
    job.settings.strength = strength;
    const upres::Plan plan = upres::make_plan(twin(), job.config);
    Recorder recorder;
    const upres::Picture input(recorder, plan.input), output(recorder, plan.output);
    const upres::Sources sources = upres::sources_of(plan.input, input.planes());
    IdleMethod method(upres::enlarging(plan.input, 2));
    upres::Renderer(recorder, plan, &method)
        .render({0, 0, 0, &sources, 1}, sources, job.settings, output.planes());
    return recorder.independent;
}

} // namespace

// The first call waits even if it is a plain resize: the filter before may still be writing the input.
HOST_TEST(order, only_untreated_components_after_the_first_are_independent)
{
    using Calls = std::vector<bool>;
    EXPECT(independent_resamples("nv12", 0) == (Calls{false, true}));
    EXPECT(independent_resamples("nv12", 1) == (Calls{false, true}));
    EXPECT(independent_resamples("nv12", 0.5F) == (Calls{false, false, true}));
    EXPECT(independent_resamples("rgba", 1) == (Calls{false, false, false, true}));
}
