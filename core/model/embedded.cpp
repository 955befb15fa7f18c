#include "core/model/embedded.h"

extern "C" const upres::EmbeddedFile *const upres_models[];

namespace upres {

Bytes embedded_model(const std::string &name)
{
    const EmbeddedFile *file = find_embedded(upres_models, name);
    if (!file)
        fail(UPRES_ERROR_MODEL, "this build has no model %s; add luts/%s.safetensors.gz and rebuild",
             name.c_str(), name.c_str());
    return file->bytes;
}

Bytes embedded_model_for(const Plan &plan, const std::string &family)
{
    const auto name = [&](Factor factor) { return family + "-x" + factor.name(); };
    const bool has_three_halves = find_embedded(upres_models, name(three_halves)) != nullptr;
    return embedded_model(name(choose_factor(plan, has_three_halves)));
}

} // namespace upres
