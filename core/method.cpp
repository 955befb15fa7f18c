#include "core/method.h"

#include <iterator>

namespace upres {
namespace {

constexpr int max_factor = 4;

bool reaches(const Plan &plan, Factor factor)
{
    return factor.times(plan.input.width) >= plan.output.width &&
           factor.times(plan.input.height) >= plan.output.height;
}

Layout layout_of(const UpresFormat &format, int components, Factor factor)
{
    Layout layout{factor, format, {}, {}};
    for (int component = 0; component < components; component++) {
        layout.reads.push_back(grid_of(format, component));
        layout.writes.push_back(grid_of(format, component).enlarged(factor));
    }
    return layout;
}

} // namespace

const char *preset_name(int preset)
{
    static constexpr const char *names[] = {"fast", "medium", "slow", "paper", "veryslow"};
    return static_cast<size_t>(preset) < std::size(names) ? names[preset] : nullptr;
}

const char *view_name(int view)
{
    static constexpr const char *names[] = {"result", "split", "flow", "noise"};
    return static_cast<size_t>(view) < std::size(names) ? names[view] : nullptr;
}

int whole_factor(const Plan &plan)
{
    int factor = 1;
    while (factor < max_factor && !reaches(plan, factor))
        factor++;
    return factor;
}

Factor choose_factor(const Plan &plan, bool has_three_halves)
{
    // Output sizes are usually rounded to even ones, so 854 times 1.5 is asked for as 1282.
    const auto suffices = [](int from, int to) { return align_up(three_halves.times(from), 2) >= to; };
    const bool near =
        suffices(plan.input.width, plan.output.width) && suffices(plan.input.height, plan.output.height);
    const int whole = whole_factor(plan);
    return has_three_halves && whole == 2 && near ? three_halves : whole;
}

Layout enlarging(const UpresFormat &format, Factor factor)
{
    return layout_of(format, format.family == UPRES_FAMILY_RGB ? 3 : 1, factor);
}

Layout same_size(const UpresFormat &format)
{
    return layout_of(format, colour_components(format), 1);
}

} // namespace upres
