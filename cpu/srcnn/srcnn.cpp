// The plain definition of srcnn: each tile, with its surroundings, goes through the layers in turn.
#include "cpu/srcnn/srcnn.h"

#include <algorithm>
#include <cstring>

#include "cpu/srcnn/convolve.h"

namespace upres::cpu {
namespace {

using namespace srcnn;

constexpr int tile_side = 80; // in the network's own pixels

class SrCnn final : public Method {
public:
    SrCnn(Device &device, const Plan &plan)
        : device_(device), components_(plan.treated), network_(load_model(plan, read_network)),
          cubic_(cubic_for(network_.scale)), enlarges_first_(network_.architecture == Architecture::srcnn915),
          size_(grid_of(plan.input, 0).enlarged(enlarges_first_ ? network_.scale : 1).size())
    {
        const int margins = 2 * network_.reach();
        pitch_ = std::min(size_.width, tile_side) + margins + Features::group;
        plane_ = pitch_ * (std::min(size_.height, tile_side) + margins);
        map_ = plane_ * network_.layers[0].outputs; // no layer is wider than the first
        const size_t bytes = sizeof(float) * 2 * map_ * device.workers();
        scratch_ = Buffer(device, bytes);
        std::memset(scratch_.data(), 0, bytes);
    }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        const int columns = divide_up(size_.width, tile_side);
        const int tiles = columns * divide_up(size_.height, tile_side);
        device_.parallel_for(tiles * components_, [&](int index, int worker) {
            const int component = index / tiles;
            upscale_tile(window[window.centre][component], targets[component], index % columns * tile_side,
                         index % tiles / columns * tile_side, worker);
        });
    }

private:
    // What the network sees at one of its own pixels.
    float input_at(const Source &source, int x, int y) const
    {
        if (!enlarges_first_)
            return to_unit(source.clamped(x, y));
        const int scale = network_.scale;
        const int column = input_position(x, scale);
        const int row = input_position(y, scale);
        return cubic_.at(x - column * scale, [&](int dx) {
            return cubic_.at(y - row * scale,
                             [&](int dy) { return to_unit(source.clamped(column + dx, row + dy)); });
        });
    }

    void upscale_tile(const Source &source, const Target &target, int left, int top, int worker) const
    {
        const int reach = network_.reach();
        const Size tile{std::min(tile_side, size_.width - left), std::min(tile_side, size_.height - top)};
        float *memory = scratch_.data<float>() + 2 * map_ * worker;
        Features features{memory, {tile.width + 2 * reach, tile.height + 2 * reach}, pitch_, plane_};
        Features spare{memory + map_, {}, pitch_, plane_};
        for (int y = 0; y < features.size.height; y++)
            for (int x = 0; x < features.size.width; x++)
                features.row(0, y)[x] = input_at(source, left + x - reach, top + y - reach);

        for (const Layer &layer : network_.layers) {
            spare = convolve(layer, &layer != &network_.layers.back(), features, spare);
            std::swap(features, spare);
        }

        const int block = enlarges_first_ ? 1 : network_.scale;
        for (int y = top; y < top + tile.height; y++)
            for (int x = left; x < left + tile.width; x++) {
                const float base = network_.residual ? input_at(source, x, y) : 0;
                for (int i = 0; i < block * block; i++)
                    target.store(x * block + i % block, y * block + i / block,
                                 to_level(base + features.row(i, y - top)[x - left]));
            }
    }

    Device &device_;
    int components_;
    Network network_;
    Cubic cubic_;
    bool enlarges_first_;
    Size size_; // of the picture that the layers work on
    // Each worker has two maps of features, and the layers go back and forth between them. In floats.
    ptrdiff_t pitch_, plane_, map_;
    Buffer scratch_;
};

} // namespace

std::unique_ptr<Method> make_srcnn(Device &device, const Plan &plan)
{
    return std::make_unique<SrCnn>(device, plan);
}

} // namespace upres::cpu
