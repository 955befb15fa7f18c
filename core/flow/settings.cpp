#include "core/flow/settings.h"

namespace upres::flow {

Settings preset_settings(UpresPreset preset)
{
    if (preset == UPRES_PRESET_FAST)
        return {1, 1, 1, {1.0f, 0.25f, 2.0f, 20.0f, 2, 5}};
    if (preset == UPRES_PRESET_MEDIUM)
        return {0, 1, 2, {1.0f, 0.25f, 2.0f, 20.0f, 3, 5}};
    return {0, 4, 6, {1.0f, 0.25f, 2.0f, 20.0f, 5, 6}};
}

Settings coarse_settings(int finest_level)
{
    return {finest_level, 1, 1, {1.0f, 1.0f, 4.0f, 40.0f, 2, 5}};
}

} // namespace upres::flow
