// Makes one output picture from a window: runs the method, and brings every component to the output's size,
// format and colour.
#pragma once

#include <optional>

#include "core/method.h"
#include "core/picture.h"
#include "core/resample/mend.h"
#include "engine/colour_stage.h"

namespace upres {

class Renderer {
public:
    // `method` is null for a plain resize, and must outlive this.
    Renderer(Backend &backend, const Plan &plan, Method *method);

    bool runs_method(const UpresFrame &frame) const;

    // `window` is what the method reads, and `input` is the centre frame in the colour of its layout.
    void render(const Window &window, const Sources &input, UpresFrame &frame, const Planes &output);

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
        std::optional<MendArgs> mending; // all but the pictures
        LevelPlane lanczos;              // for HDR: where one lane's plain enlargement is made
    };

    void add_route(int component, int lanes);
    void add_mending(Route &route, const Grid &from, const Grid &to);
    Targets output_targets(const Planes &output) const;
    Targets method_targets(const Targets &canvas) const;
    void resize(const Route &route, const Sources &input, const Targets &canvas);
    void mend(const Route &route, const Sources &input, const Targets &canvas);
    void finish(const Route &route, const Sources &input, const Targets &canvas, float strength);
    void draw_divider(const Sources &input, const Targets &canvas);

    Backend &backend_;
    const Plan &plan_;
    Method *method_;
    UpresFormat source_; // the input, in the method's colour
    bool upscales_;      // strength is a blend with Lanczos, rather than the method's own affair
    // The canvas is the output itself, unless this stage stands between them.
    std::optional<ColourStage> colour_;
    std::vector<Route> routes_;
    std::vector<LevelPlane> dropped_;
    std::array<Encoding, max_components> encodings_{}; // from the levels that reach the output to its codes
};

} // namespace upres
