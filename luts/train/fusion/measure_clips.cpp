// Measures the motion and the noise of training clips with the filters' own code, on one thread.
//
//     measure-clips FILTER PRESET WIDTH HEIGHT FRAMES FIRST LAST < clips.yuv > records
//
// The input is any number of yuv420p clips of FRAMES frames. Each centre frame from FIRST to LAST gives
//
//     int32 reach[2]             usable neighbours before and after it
//     float32 noise[3][11]       by component: the variance by brightness, then its shares in means of 1, 4
//     and 16 samples int16 vectors[2][4][rows][columns][2]    by side and distance, for cells of 4x4 pixels,
//     in 1/16 pixel
//
// in the machine's byte order. mfsr's noise is zero, and so are the vectors beyond the reach.
#include <algorithm>
#include <cstdio>
#include <optional>

#include "core/flow/aligner.h"
#include "core/mfsr/settings.h"
#include "core/uwtdenoise/meter.h"
#include "core/uwtdenoise/settings.h"
#include "cpu/flow/stages.h"
#include "cpu/uwtdenoise/uwtdenoise.h"
#include "engine/upres.h"

namespace {

using namespace upres;

struct Job {
    Plan plan;
    int frames, first, last;
};

Job job_of(const std::vector<std::string> &words)
{
    const auto is = [&](size_t index, const char *one, const char *other) {
        return words[index] == one || words[index] == other;
    };
    if (words.size() != 7 || !is(0, "mfsr", "uwtdenoise") || !is(1, "fast", "medium"))
        fail(UPRES_ERROR_ARGUMENT,
             "give mfsr or uwtdenoise, fast or medium, and WIDTH HEIGHT FRAMES FIRST LAST");
    Job job{{}, std::stoi(words[4]), std::stoi(words[5]), std::stoi(words[6])};
    require_range("FIRST", job.first, 0, job.frames - 1);
    require_range("LAST", job.last, job.first, job.frames - 1);

    Plan &plan = job.plan;
    upres_config_init(&plan.config, sizeof(UpresConfig));
    plan.config.kind = words[0] == "mfsr" ? UPRES_MFSR : UPRES_UWTDENOISE;
    plan.config.preset = words[1] == "fast" ? UPRES_PRESET_FAST : UPRES_PRESET_MEDIUM;
    upres_format_init(&plan.input, sizeof(UpresFormat));
    plan.input.width = std::stoi(words[2]);
    plan.input.height = std::stoi(words[3]);
    validate(plan.input, "input", UPRES_MAX_INPUT_SIDE);
    plan.past = plan.future = UPRES_MAX_RADIUS;
    return job;
}

void write(const void *data, size_t bytes)
{
    if (std::fwrite(data, 1, bytes, stdout) != bytes)
        fail(UPRES_ERROR_ARGUMENT, "the output cannot be written");
}

// The stages that a filter runs before its network, for one clip.
class Clip {
public:
    Clip(cpu::Device &device, const Plan &plan)
        : aligner_(device, cpu::make_flow_stages(device),
                   plan.config.kind == UPRES_MFSR ? mfsr::fusion_flow(plan.config.preset)
                                                  : uwtdenoise::settings_of(plan).flow,
                   plan.input, plan.past, plan.future),
          assumed_(device, mfsr::assumed_noise)
    {
        if (plan.config.kind == UPRES_MFSR)
            return;
        const wavelet::Kind kind = uwtdenoise::settings_of(plan).kind;
        stages_ = cpu::make_denoiser_stages(device, kind, plan.input.width);
        meter_.emplace(device, plan, kind, *stages_, aligner_.interpolator());
    }

    void admit(const Window &window) { aligner_.admit(window); }

    void write_record(const Window &window)
    {
        const flow::Volume volume = aligner_.volume_of(window);
        UpresFrame frame;
        upres_frame_init(&frame, sizeof(frame));
        if (meter_)
            meter_->run(volume, frame);
        aligner_.align(volume, meter_ ? meter_->guide_noise(0) : assumed_.guide());

        const int32_t reach[] = {volume.paths[0].reach(), volume.paths[1].reach()};
        write(reach, sizeof(reach));
        for (int component = 0; component < volume.count; component++) {
            const uwtdenoise::Noise noise = meter_ ? meter_->noise()[component] : uwtdenoise::Noise{};
            write(noise.curve, sizeof(noise.curve));
            write(noise.filtered + uwtdenoise::first_mean_filter, uwtdenoise::mean_filters * sizeof(float));
        }
        const flow::Alignment &alignment = aligner_.alignment();
        const std::vector<flow::PackedVector> zeros(static_cast<size_t>(alignment.columns) * alignment.rows);
        for (int side = 0; side < flow::sides; side++)
            for (int step = 0; step < UPRES_MAX_RADIUS; step++)
                write(step < reach[side] ? alignment.vectors[side][step] : zeros.data(),
                      zeros.size() * sizeof(zeros[0]));
    }

private:
    flow::Aligner aligner_;
    flow::WhiteNoise assumed_;
    std::unique_ptr<uwtdenoise::Stages> stages_;
    std::optional<uwtdenoise::Meter> meter_;
};

void measure(const Job &job)
{
    const UpresFormat &format = job.plan.input;
    Planes planes;
    size_t offsets[max_planes + 1] = {};
    for (int plane = 0; plane < max_planes; plane++) {
        const Size extent = plane_extent(format, plane);
        planes.pitch[plane] = extent.width;
        offsets[plane + 1] = offsets[plane] + static_cast<size_t>(extent.width) * extent.height;
    }
    std::vector<uint8_t> bytes(job.frames * offsets[max_planes]);
    // Frames that no window holds are left out, so the first of the others is number 0.
    const int skipped = greater(job.first - job.plan.past, 0);
    std::vector<Sources> frames;
    for (int frame = skipped; frame < job.frames; frame++) {
        for (int plane = 0; plane < max_planes; plane++)
            planes.data[plane] = bytes.data() + frame * offsets[max_planes] + offsets[plane];
        frames.push_back(sources_of(format, planes));
    }

    cpu::Device device(1);
    const int count = static_cast<int>(frames.size());
    while (const size_t size = std::fread(bytes.data(), 1, bytes.size(), stdin)) {
        if (size != bytes.size())
            fail(UPRES_ERROR_ARGUMENT, "the last clip has %zu bytes, but needs %zu", size, bytes.size());
        Clip clip(device, job.plan);
        int admitted = 0;
        for (int centre = job.first - skipped; centre <= job.last - skipped; centre++) {
            const Window window{greater(centre - job.plan.past, 0), centre,
                                lesser(centre + job.plan.future, count - 1), frames.data(), count};
            for (; admitted <= window.last; admitted++)
                clip.admit({0, 0, admitted, frames.data(), count});
            clip.write_record(window);
        }
    }
    if (std::fflush(stdout) != 0)
        fail(UPRES_ERROR_ARGUMENT, "the output cannot be written");
}

} // namespace

int main(int argc, char **argv)
{
    try {
        measure(job_of({argv + 1, argv + argc}));
        return 0;
    } catch (const std::exception &error) {
        (void)std::fprintf(stderr, "measure-clips: %s\n", error.what());
        return 1;
    }
}
