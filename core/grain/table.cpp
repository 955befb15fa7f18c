#include "core/grain/table.h"

#include <cmath>

#include "core/error.h"
#include "core/grain/entry.h"

namespace upres::grain {
namespace {

// libaom counts ticks from the first frame that it is given.
constexpr double ticks_per_second = 1e7;
// A change must last this long, or grain would pulse with an earlier encoder's frame types.
constexpr size_t least_frames = 6;

} // namespace

void Table::Run::operator+=(const Run &later)
{
    start = frames ? start : later.start;
    frames += later.frames;
    profiles += later.profiles;
}

Table::Run Table::doubtful(size_t first) const
{
    Run run;
    for (size_t index = first; index < doubtful_.size(); index++)
        run += doubtful_[index];
    return run;
}

// The frame before a change is denoised with frames after it, so it may be unlike those on either side.
bool Table::first_belongs_before() const
{
    const Profiles &first = doubtful_.front().profiles, later = doubtful(1).profiles;
    return first.differs_from(later) &&
           first[0].distance_to(segment_.profiles[0]) < first[0].distance_to(later[0]);
}

void Table::cut(const Run &next)
{
    entries_ += entry_text(segment_.profiles, segment_.start, next.start);
    segment_ = next;
    doubtful_.clear();
}

void Table::add(double time, const std::optional<Profiles> &frame)
{
    awaited_--;
    if (segment_.frames == 0) {
        origin_ = time;
        removing_ = frame.has_value();
    }
    const int64_t ticks = std::llround((time - origin_) * ticks_per_second);
    if (ticks < latest_)
        return; // an encoder takes no frame that goes back in time
    // Halfway from the frame before, so that a container's rounding of times moves no frame across.
    const Run run{latest_ + (ticks - latest_ + 1) / 2, 1, frame.value_or(Profiles{})};
    const bool is_later = ticks > latest_;
    latest_ = ticks;
    whole_ += run.profiles;

    if (is_later && frame.has_value() != removing_) {
        removing_ = !removing_;
        segment_ += doubtful();
        return cut(run);
    }
    doubtful_.push_back(run);
    if (is_later && run.profiles.differs_from(segment_.profiles)) {
        if (doubtful_.size() < least_frames)
            return;
        if (first_belongs_before()) {
            segment_ += doubtful_.front();
            doubtful_.erase(doubtful_.begin());
            return;
        }
        if (const Run changed = doubtful(); changed.profiles.differs_from(segment_.profiles))
            return cut(changed);
    }
    segment_ += doubtful();
    doubtful_.clear();
}

std::string Table::text() const
{
    if (awaited_ > 0)
        fail(UPRES_ERROR_ARGUMENT,
             "the grain table lacks its last frames, as their filter failed or upres_wait() was not called");
    if (segment_.frames == 0)
        fail(UPRES_ERROR_ARGUMENT, "the grain table has no frames; give it to a filter, and run that first");
    Run last = segment_;
    last += doubtful();
    // SVT-AV1 uses the first entry for every frame. So that one pools them, and lasts no time for libaom.
    const std::string pooled = entries_.empty() ? "" : entry_text(whole_, 0, 0);
    return std::string(table_signature) + "\n" + pooled + entries_ +
           entry_text(last.profiles, last.start, INT64_MAX);
}

} // namespace upres::grain
