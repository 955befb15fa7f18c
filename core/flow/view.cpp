#include "core/flow/view.h"

#include "core/flow/motion.h"

namespace upres::flow {
namespace {

// Colours are fully saturated at this share of the longer side a frame, or at the minimum in pixels. A scale
// that followed the largest motion would make the colours flicker.
constexpr float full_speed_share = 1.0f / 128;
constexpr float min_full_speed = 4;

ColourMatrix matrix_from_rgb(const UpresFormat &format)
{
    UpresFormat rgb = format;
    rgb.family = UPRES_FAMILY_RGB;
    rgb.depth = level_bits;
    rgb.full_range = 1;
    return colour_matrix(rgb, format);
}

class View final : public Method {
public:
    View(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings, const Plan &plan)
        : Method(same_size(plan.input)), format_(plan.input), matrix_(matrix_from_rgb(plan.input)),
          stages_(*stages), motion_(backend, std::move(stages), settings, {format_.width, format_.height},
                                    plan.past, plan.future)
    {
    }

    void admit(const Window &window) override
    {
        motion_.admit(window.last, window[window.last][guide_component(format_)]);
    }

    // Shows the motion to the next frame, or failing that from the one before.
    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        const bool has_next = window.last > window.centre;
        const int64_t other = has_next ? window.centre + 1 : greater(window.first, window.centre - 1);
        const auto longer_side = static_cast<float>(greater(format_.width, format_.height));
        PaintArgs args{};
        args.path = motion_.path(window.centre, other);
        args.scale = (has_next ? 1.0f : -1.0f) / greater(min_full_speed, full_speed_share * longer_side);
        args.matrix = matrix_;
        for (args.component = 0; args.component < layout().components(); args.component++) {
            const Grid grid = grid_of(format_, args.component);
            args.first = in_pixels(grid.x.first, grid.y.first) - Vector{0.5f, 0.5f};
            args.spacing = in_pixels(grid.x.spacing, grid.y.spacing);
            args.target = targets[args.component];
            stages_.paint(args);
        }
    }

private:
    Vector in_pixels(double x, double y) const
    {
        return {static_cast<float>(x * format_.width), static_cast<float>(y * format_.height)};
    }

    UpresFormat format_;
    ColourMatrix matrix_;
    Stages &stages_; // motion_ owns them
    Motion motion_;
};

} // namespace

std::unique_ptr<Method> make_view(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings,
                                  const Plan &plan)
{
    return std::make_unique<View>(backend, std::move(stages), settings, plan);
}

} // namespace upres::flow
