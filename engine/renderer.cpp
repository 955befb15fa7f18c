#include "engine/renderer.h"

#include <cmath>

#include "engine/plan.h"

namespace upres {
namespace {

constexpr int divider_spacing = 1280; // each line of the divider is a pixel thick for this many of the width
constexpr double hdr_white = 0.58;    // of the range: 203 nits in PQ, which is the white of graphics

bool is_hdr(const UpresFormat &format)
{
    return format.transfer == UPRES_TRANSFER_PQ || format.transfer == UPRES_TRANSFER_HLG;
}

bool has_samples(const UpresFormat &format, int component)
{
    return component == alpha_component ? format.alpha == UPRES_ALPHA_PRESENT : is_stored(format, component);
}

// Writes neutral chroma or opaque alpha, whatever the level.
Encoding constant_encoding(const UpresFormat &format, int component)
{
    const int max_code = (1 << format.depth) - 1;
    return Encoding::constant(component == alpha_component ? max_code : (max_code + 1) / 2, max_code);
}

// The stage that takes a method's colour to the output's, if one is needed. Gray does not depend on that
// colour: of YUV it is the luma, and of RGB it follows the output's matrix.
std::optional<ColourStage> colour_stage_for(Backend &backend, const Plan &plan, const UpresFormat &source)
{
    UpresFormat output = plan.output;
    const bool gray = output.family == UPRES_FAMILY_GRAY;
    if (gray && plan.input.family == UPRES_FAMILY_YUV)
        output.matrix = plan.input.matrix;
    if (needs_colour_matrix(source, output) || (gray && plan.input.family == UPRES_FAMILY_RGB))
        return std::make_optional<ColourStage>(backend, source, output);
    return std::nullopt;
}

} // namespace

Renderer::Renderer(Backend &backend, const Plan &plan, Method *method)
    : backend_(backend), plan_(plan), method_(method), source_(method ? method->layout().format : plan.input),
      upscales_(upscales(plan)), colour_(colour_stage_for(backend, plan, source_))
{
    add_route(0, 1);
    if (colour_components(colour_ ? source_ : plan.output) == 3) {
        if (chroma_is_alike(source_)) {
            add_route(1, 2);
        } else {
            add_route(1, 1);
            add_route(2, 1);
        }
    } else if (method) {
        // A gray output drops chroma, but a method that treats it still needs somewhere to write.
        for (int component = 1; component < method->layout().components(); component++)
            dropped_.emplace_back(backend, method->layout().writes[component].size());
    }
    if (is_stored(plan.output, alpha_component))
        add_route(alpha_component, 1);
}

void Renderer::add_route(int component, int lanes)
{
    const bool is_alpha = component == alpha_component;
    const UpresFormat &input = is_alpha ? plan_.input : source_;
    Route route{};
    route.component = component;
    route.lanes = lanes;
    route.absent = !has_samples(input, component) || (is_alpha && !has_samples(plan_.output, component));
    route.treated = method_ && component < method_->layout().components();

    const bool staged = colour_ && !is_alpha;
    const Grid from = grid_of(input, route.absent ? 0 : component);
    const Grid to = grid_of(plan_.output, staged ? 0 : component);
    route.from_input = Lanczos(backend_, from, to);
    if (route.treated && !(method_->layout().writes[component] == to)) {
        const Grid &enlarged = method_->layout().writes[component];
        for (int lane = 0; lane < lanes; lane++)
            route.enlarged.emplace_back(backend_, enlarged.size());
        route.from_enlarged = Lanczos(backend_, enlarged, to);
    }
    if (method_ && upscales_ && !is_alpha && !route.absent)
        add_mending(route, from, to);
    for (int index = component; index < component + lanes; index++)
        encodings_[index] =
            route.absent ? constant_encoding(plan_.output, index)
                         : encoding_of(plan_.output, index, range_of(staged ? plan_.output : input, index));
    routes_.push_back(std::move(route));
}

void Renderer::add_mending(Route &route, const Grid &from, const Grid &to)
{
    const UpresFormat &input = plan_.input;
    MendArgs args = mend_args(source_, route.component, from, to);
    args.across = route.from_input.across();
    args.down = route.from_input.down();
    args.hdr = route.treated && is_hdr(input);
    args.has_alpha = has_samples(input, alpha_component) && has_samples(plan_.output, alpha_component);
    args.alpha_mode = input.alpha_mode;
    if (args.hdr) {
        route.lanczos = LevelPlane(backend_, to.size());
        args.lanczos = route.lanczos.source();
    }
    if (args.hdr || args.has_alpha)
        route.mending = args;
}

Targets Renderer::output_targets(const Planes &output) const
{
    const bool dithers = plan_.config.dither == UPRES_DITHER_AUTO && plan_.output.depth < plan_.input.depth;
    Targets targets = targets_of(plan_.output, output);
    for (const Route &route : routes_)
        for (int lane = 0; lane < route.lanes; lane++)
            targets[route.component + lane].encoding = encodings_[route.component + lane];
    for (Target &target : targets)
        if (dithers && target.encoding.multiply)
            target.dither = (1 << Encoding::bits) / target.encoding.multiply;
    return targets;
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

void Renderer::resize(const Route &route, const Sources &input, const Targets &canvas)
{
    const Source ignored[] = {input[0], input[0]};
    const Source *from = route.absent ? ignored : &input[route.component];
    ResampleArgs args = route.from_input.args(from, &canvas[route.component], route.lanes);
    args.independent = route.component > 0; // what precedes the first route may be writing the input
    backend_.resample(args);
}

void Renderer::mend(const Route &route, const Sources &input, const Targets &canvas)
{
    MendArgs args = *route.mending;
    args.alpha = input[alpha_component];
    args.luma = input[0];
    for (int component = route.component; component < route.component + route.lanes; component++) {
        args.from = input[component];
        args.to = canvas[component];
        if (args.hdr) {
            const Target lanczos = route.lanczos.target();
            backend_.resample(route.from_input.args(&args.from, &lanczos, 1));
        }
        backend_.mend(args);
    }
}

// After the method has run: brings its picture to the canvas, mends it, and lays the untreated one over it as
// far as strength and view ask.
void Renderer::finish(const Route &route, const Sources &input, const Targets &canvas, float strength)
{
    const Target *to = &canvas[route.component];
    if (!route.treated) {
        resize(route, input, canvas);
    } else if (!route.enlarged.empty()) {
        const Source enlarged[] = {route.enlarged.front().source(), route.enlarged.back().source()};
        backend_.resample(route.from_enlarged.args(enlarged, to, route.lanes));
    }
    if (route.mending)
        mend(route, input, canvas);
    const bool split = plan_.config.view == UPRES_VIEW_SPLIT;
    if ((route.treated || route.mending) && (strength < 1 || split)) {
        ResampleArgs args = route.from_input.args(&input[route.component], to, route.lanes);
        args.keep = static_cast<int>(std::lround(strength * (1 << blend_bits)));
        args.keep_from = split ? to->width / 2 : 0;
        backend_.resample(args);
    }
}

// A white line beside a black one, both opaque, so that it shows on any picture. Each is a resampling to a
// constant.
void Renderer::draw_divider(const Sources &input, const Targets &canvas)
{
    const double white = is_hdr(plan_.input) ? hdr_white : 1;
    for (const Route &route : routes_) {
        if (route.absent || is_chroma(source_, route.component))
            continue;
        const bool is_alpha = route.component == alpha_component;
        const Target &whole = canvas[route.component];
        const Range range = range_of(is_alpha ? plan_.input : source_, route.component);
        const int thickness = lesser(divide_up(whole.width, divider_spacing), whole.width / 2);
        for (int side = 0; thickness && side < 2; side++) {
            const double value = is_alpha ? 1 : side ? 0 : white;
            const int code = whole.encoding.code(static_cast<int>(range.zero + value * range.span));
            Target line = whole;
            line.data = whole.address(whole.width / 2 + (side - 1) * thickness, 0);
            line.width = thickness;
            line.encoding = Encoding::constant(code, whole.encoding.max_code);
            backend_.resample(route.from_input.args(&input[route.component], &line, 1));
        }
    }
}

bool Renderer::runs_method(const UpresFrame &frame) const
{
    return method_ && !frame.bypass && (!upscales_ || frame.strength > 0);
}

void Renderer::render(const Window &window, const Sources &input, UpresFrame &frame, const Planes &output)
{
    const Targets targets = output_targets(output);
    Targets canvas = targets;
    for (int component = 0; colour_ && component < 3; component++)
        canvas[component] = colour_->input(component);

    if (runs_method(frame)) {
        method_->run(window, frame, method_targets(canvas));
        for (const Route &route : routes_)
            finish(route, input, canvas, upscales_ ? frame.strength : 1);
    } else {
        for (const Route &route : routes_)
            resize(route, input, canvas);
    }
    if (plan_.config.view == UPRES_VIEW_SPLIT && !frame.bypass)
        draw_divider(input, canvas);
    if (colour_)
        colour_->convert(targets);
}

} // namespace upres
