// The models of luts/, which the build unpacks and links in so that nothing is inflated at start-up.
#include "core/model/parsers.h"

#define EMBEDDED_PRESET(name)                                                                                \
    UPRES_EMBEDDED(model_##name##_x2)                                                                        \
    UPRES_EMBEDDED(model_##name##_x3)                                                                        \
    UPRES_EMBEDDED(model_##name##_x4)                                                                        \
    static upres::Bytes name(int factor)                                                                     \
    {                                                                                                        \
        return factor == 2 ? model_##name##_x2() : factor == 3 ? model_##name##_x3() : model_##name##_x4();  \
    }

EMBEDDED_PRESET(lutsr_fast)
EMBEDDED_PRESET(lutsr_medium)
EMBEDDED_PRESET(lutsr_paper)
EMBEDDED_PRESET(srcnn_fast)
EMBEDDED_PRESET(srcnn_medium)
EMBEDDED_PRESET(srcnn_paper)

namespace upres {

Bytes embedded_model(UpresKind kind, UpresPreset preset, int factor)
{
    const bool tables = kind == UPRES_LUTSR;
    switch (preset) {
    case UPRES_PRESET_FAST:
        return tables ? lutsr_fast(factor) : srcnn_fast(factor);
    case UPRES_PRESET_PAPER:
        return tables ? lutsr_paper(factor) : srcnn_paper(factor);
    default:
        return tables ? lutsr_medium(factor) : srcnn_medium(factor);
    }
}

} // namespace upres
