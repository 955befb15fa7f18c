// Each thread takes a tile of the picture through all the nodes, in an arena of its own. The tiles do not
// depend on the number of threads, so neither do the pixels.
#include <optional>
#include <utility>

#include "cpu/net/convolution.h"
#include "cpu/net/rearrange.h"
#include "cpu/net/reference.h"

namespace upres::cpu {
namespace {

using namespace net;

constexpr int largest_tile = 128, smallest_tile = 16; // in cells
constexpr size_t usual_arena = size_t{16} << 20, largest_arena = size_t{256} << 20;
constexpr int enough_tiles = 12;        // to keep the threads of an ordinary machine busy
constexpr double tolerable_work = 1.25; // over that of a picture in one piece

// How one axis is cut.
struct Cuts {
    int tile_cells;
    std::vector<int> longest;             // by node
    std::vector<std::vector<Span>> spans; // by tile and node

    Cuts() = default;
    Cuts(const Graph &graph, int cells, int most)
        : tile_cells(divide_up(cells, divide_up(cells, most))),
          longest(longest_spans(graph, tile_cells, cells))
    {
        for (int begin = 0; begin < cells; begin += tile_cells)
            spans.push_back(needed_spans(graph, {begin, lesser(begin + tile_cells, cells)}, cells));
    }
    int tiles() const { return static_cast<int>(spans.size()); }
};

// What a node needs besides its description.
struct Step {
    int first_plane = 0; // input
    std::optional<Convolution> convolution;
    std::optional<RowEpilogue> epilogue;
    std::vector<EnlargementTaps> phases; // enlarge
};

size_t tensor_floats(int width, int height, int channels)
{
    return Features::pitch_for(width, channels) * height;
}

class TiledNet final : public Net {
public:
    TiledNet(Device &device, Graph graph, Size picture, Scaling scaling, const Kernels &kernels)
        : device_(device), graph_(std::move(graph)), cells_(cells_of(graph_, picture)), scaling_(scaling),
          steps_(graph_.nodes.size()), tensors_(graph_.nodes.size() * device.workers())
    {
        prepare_steps(kernels);
        for (int side = largest_tile; side >= smallest_tile; side = side * 3 / 4) {
            across_ = Cuts(graph_, cells_.width, side);
            down_ = Cuts(graph_, cells_.height, side);
            arena_ = place(lifetimes());
            if (!wants_smaller_tiles())
                break;
        }
        arena_.bytes = align_up(arena_.bytes, Backend::alignment);
        arenas_ = Buffer(device, arena_.bytes * device.workers());
    }

    void run(const Source *inputs, const Target *outputs, const float *frame_biases) override
    {
        for (Step &step : steps_)
            if (step.epilogue)
                step.epilogue->begin_frame(frame_biases);
        device_.parallel_for(across_.tiles() * down_.tiles(), [&](int tile, int worker) {
            run_tile(tile % across_.tiles(), tile / across_.tiles(), worker, inputs, outputs);
        });
    }

private:
    // An arena has these for each node: its tensor, then what it needs only while it runs.
    enum Part { tensor_part, scratch_part, padded_part, parts };

    void prepare_steps(const Kernels &kernels)
    {
        int planes = 0;
        for (size_t index = 0; index < steps_.size(); index++) {
            const Node &node = graph_.nodes[index];
            Step &step = steps_[index];
            if (node.op == Op::input)
                step.first_plane = std::exchange(planes, planes + node.channels);
            if (node.op == Op::conv)
                step.convolution.emplace(device_, kernels, node, graph_.nodes[node.inputs[0]].channels);
            if (node.op == Op::conv || node.op == Op::pointwise)
                step.epilogue.emplace(node);
            for (int phase = 0; node.op == Op::enlarge && phase < node.up; phase++)
                step.phases.push_back(Resizing::of(node).taps(phase));
        }
    }

    // Smaller tiles save memory and occupy more threads, but neighbouring tiles both compute their margins.
    bool wants_smaller_tiles() const
    {
        if (arena_.bytes > largest_arena)
            return true;
        double done = 0, needed = 0;
        for (size_t index = 0; index < steps_.size(); index++) {
            const Node &node = graph_.nodes[index];
            const auto products = static_cast<double>(node.weights.size());
            done += products * across_.longest[index] * down_.longest[index];
            needed += products * across_.tile_cells * down_.tile_cells * node.density * node.density;
        }
        return done < tolerable_work * needed &&
               (arena_.bytes > usual_arena || across_.tiles() * down_.tiles() < enough_tiles);
    }

    std::vector<Lifetime> lifetimes() const
    {
        const int count = static_cast<int>(steps_.size());
        std::vector<Lifetime> all;
        for (int index = 0; index < count; index++) {
            const Node &node = graph_.nodes[index];
            const int width = across_.longest[index], height = down_.longest[index];
            const int input = node.inputs.empty() ? index : node.inputs[0];
            const int inputs = graph_.nodes[input].channels;
            size_t floats[parts] = {tensor_floats(width, height, node.channels)};
            if (node.op == Op::conv)
                floats[scratch_part] = steps_[index].convolution->scratch_floats();
            if (node.op == Op::enlarge)
                floats[scratch_part] = tensor_floats(across_.longest[input], 1, inputs);
            if (node.op == Op::conv && node.padding != Padding::none)
                floats[padded_part] = tensor_floats(width + node.side - 1, height + node.side - 1, inputs);
            for (const size_t part : floats)
                all.push_back({part * sizeof(float), index, index});
            for (const int operand : operands(node))
                all[operand * parts + tensor_part].last = index;
        }
        for (const int output : graph_.outputs)
            all[output * parts + tensor_part].last = count;
        return all;
    }

    float *memory(int worker, size_t node, Part part) const
    {
        return reinterpret_cast<float *>(arenas_.data() + worker * arena_.bytes +
                                         arena_.offsets[node * parts + part]);
    }

    Size size_of(const Node &node) const
    {
        return {cells_.width * node.density, cells_.height * node.density};
    }

    void run_tile(int column, int row, int worker, const Source *inputs, const Target *outputs)
    {
        Features *tensors = &tensors_[worker * steps_.size()];
        for (size_t index = 0; index < steps_.size(); index++) {
            const Node &node = graph_.nodes[index];
            const Area area{across_.spans[column][index], down_.spans[row][index]};
            tensors[index] = {memory(worker, index, tensor_part), area, node.channels};
            if (area.x.count() <= 0)
                continue;
            if (node.packed)
                load_packed(PackedPlanes::of(inputs[steps_[index].first_plane], node.channels),
                            tensors[index]);
            else if (node.op == Op::input)
                load_planes(inputs + steps_[index].first_plane, size_of(node), graph_.fill, scaling_,
                            tensors[index]);
            else
                compute(index, worker, tensors);
        }
        for (const int output : graph_.outputs) {
            const Node &node = graph_.nodes[output];
            const int width = across_.tile_cells * node.density, height = down_.tile_cells * node.density;
            const Area area{{column * width, (column + 1) * width}, {row * height, (row + 1) * height}};
            store_planes(tensors[output], area, scaling_, outputs);
            outputs += node.channels;
        }
    }

    void compute(size_t index, int worker, const Features *tensors) const
    {
        const Node &node = graph_.nodes[index];
        const Step &step = steps_[index];
        const Features &from = tensors[node.inputs[0]], &to = tensors[index];
        float *scratch = memory(worker, index, scratch_part);
        switch (node.op) {
        case Op::conv:
            return step.convolution->run(padded_input(node, from, to, memory(worker, index, padded_part)), to,
                                         scratch, *step.epilogue, tensors);
        case Op::pointwise:
            for (int y = to.area.y.begin; y < to.area.y.end; y++)
                step.epilogue->finish_row(tensors, to, y);
            return;
        case Op::concat:
            return concatenate(tensors, node.inputs, to);
        case Op::mean:
            return average(tensors, node.inputs, to);
        case Op::space_to_depth:
            return space_to_depth(from, node.down, to);
        case Op::depth_to_space:
            return depth_to_space(from, node.up, to);
        default:
            return enlarge(from, size_of(graph_.nodes[node.inputs[0]]), step.phases, node.down, scratch, to);
        }
    }

    // What a convolution reads: its input itself, or a padded copy in `spare` if it reaches past the edge.
    Features padded_input(const Node &node, const Features &from, const Features &to, float *spare) const
    {
        const int reach = node.side / 2;
        const Size size = size_of(node);
        const Area read{{to.area.x.begin - reach, to.area.x.end + reach},
                        {to.area.y.begin - reach, to.area.y.end + reach}};
        const bool inside =
            read.x.begin >= 0 && read.y.begin >= 0 && read.x.end <= size.width && read.y.end <= size.height;
        if (node.padding == Padding::none || inside)
            return from;
        const Features copy{spare, read, from.channels};
        pad(from, size, node.padding, copy);
        return copy;
    }

    Device &device_;
    Graph graph_;
    Size cells_;
    Scaling scaling_;
    std::vector<Step> steps_;       // by node
    std::vector<Features> tensors_; // by worker and node
    Cuts across_, down_;
    Placement arena_; // by node and Part
    Buffer arenas_;   // by worker
};

} // namespace

std::unique_ptr<Net> Device::make_net(const Graph &graph, Size picture, Scaling scaling)
{
    if (path() == UPRES_CPU_REFERENCE)
        return make_reference_net(*this, graph, picture, scaling);
    return std::make_unique<TiledNet>(*this, graph, picture, scaling, kernels_for(path()));
}

} // namespace upres::cpu
