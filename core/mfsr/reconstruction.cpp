#include "core/mfsr/reconstruction.h"

#include <algorithm>
#include <utility>

namespace upres::mfsr {
namespace {

// About this many cells are enough to measure the aliasing in a picture.
constexpr double evidence_cells = 16384;

int evidence_stride(const State &state)
{
    // Odd, so that it does not fall in step with an encoder's blocks.
    return static_cast<int>(std::sqrt(state.width * state.height / evidence_cells)) | 1;
}

} // namespace

Frames Frames::of(const Window &window, int component, const flow::Path &before, const flow::Path &after)
{
    Frames frames{{}, before, after};
    size_t count = 0;
    for (int64_t number = window.centre; number >= window.first; number--)
        frames.sources[count++] = window[number][component];
    for (int64_t number = window.centre + 1; number <= window.last; number++)
        frames.sources[count++] = window[number][component];
    return frames;
}

template <typename T>
T *Reconstruction::allocate(size_t count)
{
    return memory_.emplace_back(backend_, count * sizeof(T)).template data<T>();
}

template <typename T>
T *Reconstruction::borrow(size_t count)
{
    const size_t bytes = align_up(count * sizeof(T), Backend::alignment);
    for (net::Scratch &room : lent_)
        if (bytes <= room.bytes) {
            room.bytes -= bytes;
            return reinterpret_cast<T *>(std::exchange(room.data, room.data + bytes));
        }
    return allocate<T>(count);
}

Reconstruction::Reconstruction(Backend &backend, std::unique_ptr<Stages> stages, Size size, int factor,
                               int frames, const Settings &settings, std::unique_ptr<Polisher> polisher,
                               std::vector<net::Scratch> lent)
    : backend_(backend), stages_(std::move(stages)), iterations_(settings.iterations),
      passes_(settings.passes), polisher_(std::move(polisher)), lent_(std::move(lent))
{
    const size_t cells = static_cast<size_t>(size.width) * size.height;
    const size_t pixels = cells * factor * factor;
    const auto bytes = [&](size_t reals) {
        return align_up(reals * stages_->real_bytes(), Backend::alignment);
    };
    state_.width = size.width;
    state_.height = size.height;
    state_.blur = fit_blur(factor, settings.blur);

    cleared_bytes_ = 2 * bytes(pixels) + bytes(2 * pixels) + bytes(frames * cells) + sizeof(Evidence);
    cleared_ = allocate<uint8_t>(cleared_bytes_);
    uint8_t *next = cleared_;
    const auto take = [&](size_t reals) { return Reals{std::exchange(next, next + bytes(reals))}; };
    state_.detail = take(pixels);
    state_.leading = take(pixels);
    state_.flux = take(2 * pixels);
    first_duals_ = take(frames * cells);
    state_.evidence = reinterpret_cast<Evidence *>(next);

    state_.support = allocate<Pair<float>>(cells);

    // The polisher works where the metrics were.
    const size_t scratch =
        polisher_ ? Polisher::scratch_bytes({size.width * factor, size.height * factor}) : 0;
    // The largest go first, so that most of them fit.
    state_.metrics = borrow<Metric>(std::max(pixels, scratch / sizeof(Metric)));
    state_.samples = borrow<Sample>(frames * cells);
    first_spare_ = {borrow<uint8_t>(bytes(frames * cells))};
    state_.start_knots = borrow<Knots<float>>(cells);
    if (passes_.size() > 1)
        later_knots_ = borrow<Knots<float>>(cells);
    state_.leading_knots = {borrow<uint8_t>(bytes(4 * cells))};
    state_.force_knots = {borrow<uint8_t>(bytes(4 * cells))};
    state_.steps = borrow<float>(cells);
}

void Reconstruction::solve(const Frames &frames, const Source &start)
{
    state_.frames = frames.before.length + 1 + frames.after.length;
    state_.past = frames.before.length;
    state_.start = start;
    state_.duals = first_duals_;
    state_.spare = first_spare_;
    backend_.clear(cleared_, cleared_bytes_);

    for (const Pass &pass : passes_) {
        state_.pass = pass;
        prepare(frames, &pass == &passes_.front());
        for (int iteration = 0; iteration < iterations_; iteration++) {
            stages_->project(state_);
            stages_->compare(state_);
            std::swap(state_.duals, state_.spare);
            stages_->descend(state_);
        }
    }
}

void Reconstruction::finish(const Target &target, Share share)
{
    auto *scratch = reinterpret_cast<uint8_t *>(state_.metrics);
    stages_->finish(
        {state_, polisher_ ? polisher_->run(*stages_, state_, scratch) : Source{}, share, target});
}

void Reconstruction::prepare(const Frames &frames, bool first_pass)
{
    state_.picture_knots = first_pass ? state_.start_knots : later_knots_;
    stages_->blur_picture(state_);

    AlignArgs align{state_, {}, {frames.before, frames.after}};
    std::copy(frames.sources.begin(), frames.sources.end(), align.frames);
    stages_->align(align);
    stages_->weigh(state_);
    if (first_pass)
        stages_->find_evidence({state_, frames.sources[0], evidence_stride(state_)});
    stages_->shape(state_);
}

} // namespace upres::mfsr
