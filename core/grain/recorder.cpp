#include "core/grain/recorder.h"

#include <algorithm>
#include <cmath>

namespace upres::grain {
namespace {

constexpr size_t frames_per_wait = 256;
constexpr size_t frame_bytes = components * sizeof(Sums);

void check_output(const UpresFormat &format)
{
    const bool has_av1_chroma = format.chroma_shift_x <= 1 && format.chroma_shift_y <= format.chroma_shift_x;
    if (format.family == UPRES_FAMILY_RGB || (format.family == UPRES_FAMILY_YUV && !has_av1_chroma))
        fail(
            UPRES_ERROR_ARGUMENT,
            "a grain table is for gray or for YUV in 4:2:0, 4:2:2 or 4:4:4, but the output is %s; set format "
            "to what the encoder will take, such as yuv420p10le",
            format.family == UPRES_FAMILY_RGB ? "RGB" : "subsampled in another way");
    if (lesser(format.width, format.height) < 2 * patch_side)
        fail(UPRES_ERROR_ARGUMENT,
             "a grain table needs pictures of at least %dx%d, but the output is %dx%d; leave the table out",
             2 * patch_side, 2 * patch_side, format.width, format.height);
}

// What the renderer does to levels on their way to the output.
ColourMatrix conversion(const UpresFormat &from, const UpresFormat &to)
{
    if (needs_colour_matrix(from, to))
        return colour_matrix(from, to);
    constexpr double one = 1 << ColourMatrix::bits;
    ColourMatrix matrix{};
    for (int component = 0; component < lesser(colour_components(from), colour_components(to)); component++) {
        const Range in = range_of(from, component), out = range_of(to, component);
        const double gain = out.span / in.span;
        matrix.gain[component][component] = static_cast<int32_t>(std::lround(gain * one));
        matrix.offset[component] = std::llround((out.zero - gain * in.zero + 0.5) * one);
    }
    return matrix;
}

} // namespace

Recorder::Recorder(Backend &backend, const Plan &plan, UpresSample sample, std::unique_ptr<Survey> survey)
    : backend_(backend), table_(plan.grain_table), survey_(std::move(survey)),
      sums_(backend, frames_per_wait * frame_bytes), downloaded_(frames_per_wait * components)
{
    const UpresFormat &input = plan.input, &output = plan.output;
    check_output(output);
    for (int to = 0; to < lesser(colour_components(output), 2); to++) {
        args_.sizes[to] = grid_of(output, to).size();
        for (int from = 0; from < lesser(colour_components(input), 2); from++) {
            Lanczos &lanczos = resamplings_[to][from];
            lanczos = Lanczos(backend, grid_of(input, from), grid_of(output, to));
            args_.resamplings[to][from] = {lanczos.across(), lanczos.down()};
        }
    }
    args_.halves = sample == UPRES_SAMPLE_FP16;
    args_.matrix = conversion(input, output);
    args_.shift_x = output.chroma_shift_x;
    args_.shift_y = output.chroma_shift_y;
    args_.black = static_cast<int>(range_of(output, 0).zero);
    frames_.reserve(frames_per_wait);
    backend.clear(sums_.data(), frames_per_wait * frame_bytes);
}

void Recorder::measure(const uwtdenoise::FinishArgs &finish, double time)
{
    std::copy_n(finish.components, finish.count, args_.planes);
    args_.sums = sums_.data<Sums>() + frames_.size() * components;
    survey_->run(args_);
    note({time, finish.finish.amount});
}

void Recorder::note(Frame frame)
{
    table_->expect();
    frames_.push_back(frame);
    if (frames_.size() == frames_per_wait)
        deliver();
}

void Recorder::deliver()
{
    if (frames_.empty())
        return;
    backend_.download(downloaded_.data(), sums_.data(), frames_.size() * frame_bytes);
    backend_.clear(sums_.data(), frames_.size() * frame_bytes);
    const Sums *sums = downloaded_.data();
    for (const auto &[time, amount] : frames_) {
        // The picture keeps (1 - amount)^2 of the variance, and new grain is independent of that.
        Profiles profiles;
        for (Profile &profile : profiles)
            profile = Profile(*sums++, amount * (2 - amount), double(args_.black) / levels_per_code);
        table_->add(time, amount > 0 ? std::optional(profiles) : std::nullopt);
    }
    frames_.clear();
}

} // namespace upres::grain
