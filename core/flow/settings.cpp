#include "core/flow/settings.h"

namespace upres::flow {

Settings preset_settings(UpresPreset preset)
{
    constexpr float smoothness = 1, brightness = 1, noise = 1.5f, edge = 20;
    if (preset == UPRES_PRESET_FAST)
        return {0, 1, 2, {smoothness, brightness, noise, edge, 2, 4}};
    if (preset == UPRES_PRESET_MEDIUM)
        return {0, 2, 3, {smoothness, brightness, noise, edge, 3, 5}};
    return {0, 5, 6, {smoothness, brightness, noise, edge, 5, 5}};
}

Settings coarse_settings(int finest_level)
{
    return {finest_level, 1, 1, {1.0f, 2.0f, 4.0f, 40.0f, 2, 5}};
}

} // namespace upres::flow
