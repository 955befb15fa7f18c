// A film grain table in the making: it takes a stream's frames, and cuts them into segments of like grain.
#pragma once

#include <optional>
#include <string>

#include "core/grain/profile.h"

namespace upres::grain {

constexpr const char *table_signature = "filmgrn1";
constexpr double most_seconds = 1e11; // either side of 0; twice as many ticks fit in 64 bits

class Table {
public:
    // A frame has been made, and add() will follow.
    void expect() { awaited_++; }
    // Its time is in seconds. It has no profiles if nothing was removed from it.
    void add(double time, const std::optional<Profiles> &frame);

    // Fails unless there are frames, and all that were expected have come.
    std::string text() const;

private:
    struct Run {
        int64_t start = 0; // in ticks
        int frames = 0;
        Profiles profiles{};

        void operator+=(const Run &later);
    };

    Run doubtful(size_t first = 0) const; // those frames together, from that one on
    bool first_belongs_before() const;
    void cut(const Run &next);

    int64_t awaited_ = 0;
    double origin_ = 0;  // the first frame's time
    int64_t latest_ = 0; // in ticks from that
    bool removing_ = false;
    Run segment_;
    std::vector<Run> doubtful_; // the frames since the last that was like the segment
    Profiles whole_{};
    std::string entries_; // of earlier segments
};

} // namespace upres::grain
