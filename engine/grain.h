// What stands behind the grain table of upres.h.
#pragma once

#include "core/grain/file.h"
#include "core/grain/table.h"

struct UpresGrainTable {
    upres::grain::TableFile file;
    std::shared_ptr<upres::grain::Table> table; // filters share it, so either may be destroyed first
};
