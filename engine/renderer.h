// Makes one output picture from a window: runs the method, and brings every component to the output's size,
// format and colour.
#pragma once

#include <optional>

#include "core/method.h"
#include "core/picture.h"
#include "engine/colour_stage.h"

namespace upres {

class Renderer {
public:
    Renderer(Backend &backend, const Plan &plan);

    // `method` is null for a plain resize.
    void render(Method *method, const Window &window, UpresFrame &frame, const Planes &output);

private:
    // How one component, or the two chroma components together, reach the canvas.
    struct Route {
        int component;
        int lanes;
        bool absent;  // the input lacks it, so it is written as neutral or opaque
        bool treated; // the method writes it
        Lanczos from_input;
        // Only where the method's samples do not lie on the canvas's grid.
        std::vector<LevelPlane> enlarged;
        Lanczos from_enlarged;
    };

    void add_route(int component, int lanes);
    Targets canvas_targets(const Planes &output) const;
    Targets method_targets(const Targets &canvas) const;
    void finish_treated(const Route &route, const Sources &input, const Targets &canvas, float strength);

    Backend &backend_;
    const Plan &plan_;
    bool blends_; // strength is a blend with Lanczos, rather than the method's own affair
    // The canvas is the output itself, unless this stage stands between them.
    std::optional<ColourStage> colour_;
    std::vector<Route> routes_;
    std::vector<LevelPlane> dropped_;
    std::array<Encoding, max_components> encodings_{}; // from the input's levels to the output's codes
};

} // namespace upres
