// The denoiser: it measures, aligns, removes and writes, on either back end.
#pragma once

#include <memory>

#include "core/flow/stages.h"
#include "core/fusion/network.h"
#include "core/grain/survey.h"
#include "core/uwtdenoise/settings.h"
#include "core/uwtdenoise/stages.h"

namespace upres::uwtdenoise {

// What a back end supplies.
struct Parts {
    std::unique_ptr<Stages> stages;
    std::unique_ptr<flow::Stages> flow;
    std::unique_ptr<wavelet::Stages> lifting; // for transform=dwt only
    fusion::Compensate compensate;            // for a network only
    std::unique_ptr<grain::Survey> grain{};   // for a grain table only
};

std::unique_ptr<Method> make_denoiser(Backend &backend, const Plan &plan, const Settings &settings,
                                      Parts parts);

} // namespace upres::uwtdenoise
