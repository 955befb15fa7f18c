#include "core/flow/motion.h"

#include <cstdlib>

namespace upres::flow {
namespace {

// The pyramid ends before a level's longer side would be below this.
constexpr int min_level_side = 16;

// Cuts are judged on a level that is small, and far enough from the picture for noise to have averaged out.
constexpr size_t max_cut_pixels = 4096;
constexpr int min_cut_octaves = 2;

size_t area(Size size)
{
    return static_cast<size_t>(size.width) * size.height;
}

Size shrunk(Size size, int octaves)
{
    return {divide_up(size.width, 1 << octaves), divide_up(size.height, 1 << octaves)};
}

Source source_of(const Image &image)
{
    constexpr int bytes = sizeof(uint16_t);
    const auto *data = reinterpret_cast<const uint8_t *>(image.data);
    return {data, ptrdiff_t{image.width} * bytes, image.width, image.height, bytes, bytes, 0, max_level};
}

} // namespace

Motion::Motion(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings, Size size,
               int past, int future)
    : stages_(std::move(stages)), settings_(settings), pairs_(past + future)
{
    if (past > 0)
        directions_.push_back(backward);
    if (future > 0)
        directions_.push_back(forward);
    if (directions_.empty())
        return;

    size = shrunk(size, settings.finest_level);
    const size_t field_bytes = area(size) * sizeof(PackedVector);
    for (const Direction direction : directions_) {
        spare_fields_[direction] = Buffer(backend, field_bytes);
        for (Pair &pair : pairs_)
            pair.fields[direction] = Buffer(backend, field_bytes);
    }
    for (Pair &pair : pairs_)
        pair.cut = Buffer(backend, sizeof(int));

    do {
        const size_t bytes = area(size) * sizeof(uint16_t);
        levels_.push_back({size, {Buffer(backend, bytes), Buffer(backend, bytes)}});
        size = shrunk(size, 1);
    } while (greater(size.width, size.height) >= min_level_side);

    while (cut_level_ + 1 < static_cast<int>(levels_.size()) &&
           (area(levels_[cut_level_].size) > max_cut_pixels ||
            settings.finest_level + cut_level_ < min_cut_octaves))
        cut_level_++;
}

void Motion::admit(int64_t number, const Source &picture)
{
    if (directions_.empty())
        return;
    build_pyramid(number, picture);
    if (number > 0)
        match(number);
}

Path Motion::path(int64_t from, int64_t to) const
{
    Path path{};
    path.length = static_cast<int>(std::abs(to - from));
    const Direction direction = to < from ? backward : forward;
    for (int step = 0; step < path.length; step++) {
        const Pair &crossed = pair(direction == backward ? from - step : from + step + 1);
        path.steps[step] = {crossed.fields[direction].data<PackedVector>(), levels_[0].size.width,
                            levels_[0].size.height, static_cast<float>(1 << settings_.finest_level)};
        path.cut[step] = crossed.cut.data<int>();
    }
    return path;
}

Image Motion::image(int64_t number, int level) const
{
    const Level &stored = levels_[level];
    return {stored.images[number % 2].data<uint16_t>(), stored.size.width, stored.size.height};
}

const Motion::Pair &Motion::pair(int64_t later) const
{
    return pairs_[static_cast<size_t>(later) % pairs_.size()];
}

void Motion::build_pyramid(int64_t number, const Source &picture)
{
    for (int level = 0; level < static_cast<int>(levels_.size()); level++) {
        const Level &stored = levels_[level];
        stages_->shrink({level == 0 ? picture : source_of(image(number, level - 1)),
                         stored.images[number % 2].data<uint16_t>(), stored.size.width, stored.size.height,
                         level == 0 ? settings_.finest_level : 1});
    }
}

void Motion::match(int64_t later)
{
    const Pair &result = pair(later);
    const int top = static_cast<int>(levels_.size()) - 1;
    int warps_left = top * settings_.coarse_warps + settings_.finest_warps;
    WarpArgs args{{}, static_cast<int>(directions_.size()), settings_.solver};
    Size solved{0, 0};

    for (int level = top; level >= 0; level--) {
        const int warps = level == 0 ? settings_.finest_warps : settings_.coarse_warps;
        for (int warp = 0; warp < warps; warp++) {
            const auto &fields = --warps_left % 2 == 0 ? result.fields : spare_fields_;
            for (int i = 0; i < args.match_count; i++) {
                const Direction direction = directions_[i];
                const Field start{args.matches[i].result, solved.width, solved.height,
                                  warp == 0 ? 2.0f : 1.0f};
                args.matches[i] = {image(direction == backward ? later : later - 1, level),
                                   image(direction == backward ? later - 1 : later, level), start,
                                   fields[direction].data<PackedVector>()};
            }
            stages_->warp(args);
            solved = levels_[level].size;
        }
        if (level == cut_level_) {
            const Match &first = args.matches[0];
            stages_->find_cut({first.from, first.to, first.result, result.cut.data<int>()});
        }
    }
}

} // namespace upres::flow
