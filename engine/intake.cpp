#include "engine/intake.h"

namespace upres {

Intake::Intake(Backend &backend, const Plan &plan, const Layout &layout)
    : backend_(backend), gray_(plan.input.family == UPRES_FAMILY_GRAY), converted_(plan.window_size()),
      moved_(plan.window_size()), coloured_(plan.window_size()), read_(plan.window_size())
{
    if (needs_colour_matrix(plan.input, layout.format)) {
        matrix_ = colour_matrix(plan.input, layout.format);
        const Grid full = grid_of(plan.input, 0);
        add_moves(to_full_size_, plan.input, std::vector<Grid>(colour_components(plan.input), full));
        for (Slot &slot : converted_)
            for (LevelPlane &plane : slot)
                plane = LevelPlane(backend, full.size());
    }
    add_moves(to_reads_, layout.format, layout.reads);
    for (Slot &slot : moved_)
        for (const Move &move : to_reads_)
            for (int component = move.component; component < move.component + move.lanes; component++)
                slot[component] = LevelPlane(backend, layout.reads[component].size());
}

void Intake::add_moves(std::vector<Move> &moves, const UpresFormat &format, const std::vector<Grid> &grids)
{
    for (int component = 0, lanes; component < static_cast<int>(grids.size()); component += lanes) {
        lanes =
            component == 1 && grids.size() == 3 && grids[1] == grids[2] && chroma_is_alike(format) ? 2 : 1;
        const Grid own = grid_of(format, component);
        if (!is_stored(format, component) || !(own == grids[component]))
            moves.push_back({component, lanes, Lanczos(backend_, own, grids[component])});
    }
}

// Resamples components into `to`, and points `sources` at the results.
void Intake::apply(const std::vector<Move> &moves, const Slot &to, Sources &sources)
{
    for (const Move &move : moves) {
        Source from[2];
        Target targets[2];
        for (int lane = 0; lane < move.lanes; lane++) {
            Source &source = sources[move.component + lane];
            from[lane] = source.data ? source : sources[0];
            targets[lane] = to[move.component + lane].target();
            if (!source.data)
                targets[lane].encoding = Encoding::constant(128 * levels_per_code, max_level);
            source = to[move.component + lane].source();
        }
        backend_.resample(move.lanczos.args(from, targets, move.lanes));
    }
}

void Intake::admit(const Window &window)
{
    const int slot = window.slot(window.last);
    Sources sources = window[window.last];
    if (matrix_) {
        apply(to_full_size_, converted_[slot], sources);
        ColourArgs args{};
        args.matrix = *matrix_;
        for (int component = 0; component < 3; component++) {
            args.from[component] = sources[gray_ ? 0 : component];
            args.to[component] = converted_[slot][component].target();
        }
        backend_.convert_colour(args);
        for (int component = 0; component < 3; component++)
            sources[component] = converted_[slot][component].source();
    }
    coloured_[slot] = sources;
    apply(to_reads_, moved_[slot], sources);
    read_[slot] = sources;
}

Window Intake::for_method(Window window) const
{
    window.slots = read_.data();
    return window;
}

} // namespace upres
