#include "engine/renderer.h"

#include <cmath>

#include "engine/methods.h"

namespace upres {
namespace {

bool has_samples(const UpresFormat &format, int component)
{
    return component == alpha_component ? format.alpha == UPRES_ALPHA_PRESENT : is_stored(format, component);
}

// Writes neutral chroma or opaque alpha, whatever the level.
Encoding constant_encoding(const UpresFormat &format, int component)
{
    const int max_code = (1 << format.depth) - 1;
    const int64_t code = component == alpha_component ? max_code : (max_code + 1) / 2;
    return {code << Encoding::bits, 0, max_code};
}

bool chroma_is_alike(const UpresFormat &format)
{
    return format.family != UPRES_FAMILY_RGB && format.components[1].step == format.components[2].step;
}

} // namespace

Renderer::Renderer(Backend &backend, const Plan &plan)
    : backend_(backend), plan_(plan),
      blends_(method_info(plan.config.kind).upscales && plan.config.view != UPRES_VIEW_FLOW)
{
    if (needs_colour_matrix(plan.input, plan.output))
        colour_.emplace(backend, plan.input, plan.output);

    add_route(0, 1);
    if (colour_components(colour_ ? plan.input : plan.output) == 3) {
        if (chroma_is_alike(plan.input)) {
            add_route(1, 2);
        } else {
            add_route(1, 1);
            add_route(2, 1);
        }
    } else {
        // A gray output drops chroma, but a method that treats it still needs somewhere to write.
        for (int component = 1; component < plan.treated; component++)
            dropped_.emplace_back(backend, grid_of(plan.input, component).enlarged(plan.factor).size());
    }
    if (is_stored(plan.output, alpha_component))
        add_route(alpha_component, 1);
}

void Renderer::add_route(int component, int lanes)
{
    Route route{};
    route.component = component;
    route.lanes = lanes;
    route.absent = !has_samples(plan_.input, component) ||
                   (component == alpha_component && !has_samples(plan_.output, component));
    route.treated = component < plan_.treated;

    const bool staged = colour_ && component != alpha_component;
    const Grid from = grid_of(plan_.input, route.absent ? 0 : component);
    const Grid to = grid_of(plan_.output, staged ? 0 : component);
    route.from_input = Lanczos(backend_, from, to);
    const Grid enlarged = from.enlarged(plan_.factor);
    if (route.treated && !(enlarged == to)) {
        for (int lane = 0; lane < lanes; lane++)
            route.enlarged.emplace_back(backend_, enlarged.size());
        route.from_enlarged = Lanczos(backend_, enlarged, to);
    }
    for (int index = component; index < component + lanes; index++)
        encodings_[index] = route.absent ? constant_encoding(plan_.output, index)
                                         : encoding_of(plan_.output, index, range_of(plan_.input, index));
    routes_.push_back(std::move(route));
}

Targets Renderer::canvas_targets(const Planes &output) const
{
    Targets canvas = targets_of(plan_.output, output);
    for (int component = 0; component < max_components; component++) {
        canvas[component].encoding = encodings_[component];
        if (colour_ && component != alpha_component)
            canvas[component] = colour_->input(component);
    }
    return canvas;
}

Targets Renderer::method_targets(const Targets &canvas) const
{
    Targets targets = canvas;
    for (const Route &route : routes_)
        for (size_t lane = 0; lane < route.enlarged.size(); lane++)
            targets[route.component + lane] = route.enlarged[lane].target();
    for (size_t index = 0; index < dropped_.size(); index++)
        targets[1 + index] = dropped_[index].target();
    return targets;
}

// Brings the method's picture to the canvas, and lays the untreated one over it as far as strength and view
// ask.
void Renderer::finish_treated(const Route &route, const Sources &input, const Targets &canvas, float strength)
{
    const Target *to = &canvas[route.component];
    if (!route.enlarged.empty()) {
        const Source enlarged[] = {route.enlarged.front().source(), route.enlarged.back().source()};
        backend_.resample(route.from_enlarged.args(enlarged, to, route.lanes));
    }
    const bool split = plan_.config.view == UPRES_VIEW_SPLIT;
    if (strength < 1 || split) {
        ResampleArgs args = route.from_input.args(&input[route.component], to, route.lanes);
        args.keep = static_cast<int>(std::lround(strength * (1 << blend_bits)));
        args.keep_from = split ? to->width / 2 : 0;
        backend_.resample(args);
    }
}

void Renderer::render(Method *method, const Window &window, UpresFrame &frame, const Planes &output)
{
    const Sources &input = window[window.centre];
    const Targets canvas = canvas_targets(output);
    const float strength = blends_ ? frame.strength : 1;
    const bool runs = method && !frame.bypass && strength > 0;
    if (runs)
        method->run(window, frame, method_targets(canvas));

    for (const Route &route : routes_) {
        if (runs && route.treated) {
            finish_treated(route, input, canvas, strength);
            continue;
        }
        const Source ignored[] = {input[0], input[0]};
        const Source *from = route.absent ? ignored : &input[route.component];
        ResampleArgs args = route.from_input.args(from, &canvas[route.component], route.lanes);
        args.independent = route.component > 0; // what precedes the first route may be writing the input
        backend_.resample(args);
    }
    if (colour_)
        colour_->convert(output);
}

} // namespace upres
