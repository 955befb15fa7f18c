// The Team of one thread, for the code in core that a block of threads runs on the GPU.
#pragma once

#include "core/portable.h"

namespace upres::cpu {

struct OneThread {
    template <typename Body>
    UPRES_INLINE void each(int count, const Body &body) const
    {
        for (int i = 0; i < count; i++)
            body(i);
    }
};

} // namespace upres::cpu
