// One entry of a film grain table, in the text that libaom reads.
#pragma once

#include <string>

#include "core/grain/profile.h"

namespace upres::grain {

// It holds from `start` until before `end`, in ticks. Empty profiles give an entry that adds no grain.
std::string entry_text(const Profiles &profiles, int64_t start, int64_t end);

} // namespace upres::grain
