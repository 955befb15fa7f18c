// The part of the denoiser that tells the noise from the picture.
#pragma once

#include "core/backend.h"
#include "core/fusion/network.h"
#include "core/uwtdenoise/settings.h"
#include "core/uwtdenoise/stages.h"
#include "core/wavelet/transform.h"

namespace upres::uwtdenoise {

// The denoised picture is merged - removed + mid_grey, in planes of the settings' sample type.
struct Denoised {
    wavelet::Batch merged, removed;
};

// What a remover works with. All of it outlives the remover.
struct Surroundings {
    Backend &backend;
    const Plan &plan;
    const Settings &settings;
    Stages &stages;
    const flow::Aligner &aligner;
    const Noise *noise; // by component, in the back end's memory
};

class Remover {
public:
    Remover() = default;
    Remover(const Remover &) = delete;
    Remover &operator=(const Remover &) = delete;
    virtual ~Remover() = default;

    // The volume has been measured and aligned. The result lasts until the next call.
    virtual Denoised run(const Volume &volume) = 0;
};

// `lifting` is for transform=dwt only.
std::unique_ptr<Remover> make_wavelet_remover(const Surroundings &around,
                                              std::unique_ptr<wavelet::Stages> lifting);

std::unique_ptr<Remover> make_network_remover(const Surroundings &around,
                                              const fusion::Compensate &compensate);

} // namespace upres::uwtdenoise
