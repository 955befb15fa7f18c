#include "core/flow/settings.h"

namespace upres::flow {

Settings preset_settings(UpresPreset preset)
{
    constexpr float smoothness = 1.1f, brightness = 0.4f, noise = 3, edge = 60;
    if (preset == UPRES_PRESET_FAST)
        return {0, 1, 2, {smoothness, brightness, noise, edge, 2, 6}};
    if (preset == UPRES_PRESET_MEDIUM)
        return {0, 1, 2, {smoothness, brightness, noise, edge, 3, 5}};
    return {0, 5, 6, {smoothness, brightness, noise, edge, 5, 5}};
}

} // namespace upres::flow
