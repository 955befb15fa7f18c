#include "core/net/read.h"

#include <set>

#include "core/half.h"
#include "core/net/description.h"

namespace upres::net {
namespace {

class Reader {
public:
    explicit Reader(const ModelFile &file) : file_(file) {}

    Graph read()
    {
        Description description = parse_description(file_.field("graph"));
        for (Keys &keys : description.nodes) {
            Node node;
            in_node(text("number %zu", graph_.nodes.size()), [&] { node.name = keys.string("name"); });
            in_node(node.name, [&] { read_node(keys, node); });
            graph_.nodes.push_back(std::move(node));
        }
        graph_.outputs = find_all(description.graph.names("outputs"));
        graph_.fill = static_cast<Padding>(
            description.graph.choice("fill", {"zero", "edge", "reflect"}, static_cast<int>(Padding::edge)));
        description.graph.require_all_taken();

        for (const auto &[name, tensor] : file_.tensors)
            if (!used_.count(name) && name.rfind("gauge.", 0) != 0)
                fail(UPRES_ERROR_MODEL, "no node uses its tensor '%s'", printable(name).c_str());
        return std::move(graph_);
    }

private:
    int find(const std::string &name) const
    {
        const auto found = places_.find(name);
        if (found == places_.end())
            fail(UPRES_ERROR_MODEL, "it reads '%s', but no earlier node has that name",
                 printable(name).c_str());
        return found->second;
    }

    std::vector<int> find_all(const Keys::Names &names) const
    {
        std::vector<int> found;
        found.reserve(names.size());
        for (const std::string &name : names)
            found.push_back(find(name));
        return found;
    }

    // Lists of choices are in the order of their enums.
    void read_node(Keys &keys, Node &node)
    {
        node.op = static_cast<Op>(keys.choice("op", {"input", "conv", "pointwise", "concat", "mean",
                                                     "space_to_depth", "depth_to_space", "enlarge"}));
        if (node.op != Op::input)
            node.inputs = find_all(keys.names("inputs"));
        switch (node.op) {
        case Op::input:
            node.channels = keys.integer("planes");
            node.down = keys.integer("subsampling", 1);
            break;
        case Op::conv:
            node.padding =
                static_cast<Padding>(keys.choice("padding", {"zero", "edge", "reflect", "none"}, 0));
            break;
        case Op::space_to_depth:
            node.down = keys.integer("block");
            break;
        case Op::depth_to_space:
            node.up = keys.integer("block");
            break;
        case Op::enlarge:
            node.up = keys.integer("up");
            node.down = keys.integer("down", 1);
            node.interpolation =
                static_cast<Interpolation>(keys.choice("interpolation", {"nearest", "linear", "cubic"}));
            node.cubic_a = keys.number("a", node.cubic_a);
            break;
        default:
            break;
        }
        if (node.op == Op::conv)
            read_filters(node);
        else
            node.channels = channels_of(graph_, node);
        if (node.op == Op::pointwise)
            node.weights = each_channel(node, ".weight", 1);
        if (node.op == Op::conv || node.op == Op::pointwise)
            read_epilogue(keys, node);
        keys.require_all_taken();
        if (!places_.emplace(node.name, static_cast<int>(graph_.nodes.size())).second)
            fail(UPRES_ERROR_MODEL, "an earlier node has the same name");
    }

    std::vector<float> values(const Node &node, const char *suffix, const Shape &shape)
    {
        const std::string &name = *used_.insert(node.name + suffix).first;
        // Tensors may overlap in the file, so its size alone does not bound the memory that they take.
        bytes_ += file_.tensor(name).bytes.size;
        if (bytes_ > UPRES_MAX_MODEL_BYTES)
            fail(UPRES_ERROR_MODEL, "the tensors up to here have %zu bytes, but the limit is 64 MiB", bytes_);
        return file_.floats(name, shape, max_half);
    }

    std::vector<float> each_channel(const Node &node, const char *suffix, float fallback)
    {
        return file_.tensors.count(node.name + suffix) ? values(node, suffix, {node.channels})
                                                       : std::vector<float>(node.channels, fallback);
    }

    void read_filters(Node &node)
    {
        const Shape &shape = file_.tensor(node.name + ".weight").shape;
        if (shape.size() != 4)
            fail(UPRES_ERROR_MODEL, "its weight has %zu dimensions, but must be [out, in, k, k]",
                 shape.size());
        node.channels = static_cast<int>(shape[0]);
        node.side = static_cast<int>(shape[2]);
        node.channels = channels_of(graph_, node);
        const int inputs = graph_.nodes[node.inputs[0]].channels;
        node.weights = values(node, ".weight", {node.channels, inputs, node.side, node.side});
    }

    void read_epilogue(Keys &keys, Node &node)
    {
        Epilogue &epilogue = node.epilogue;
        epilogue.biases = each_channel(node, ".bias", 0);
        epilogue.frame_bias = keys.integer("frame_bias", absent);
        epilogue.add = keys.has("add") ? find(keys.string("add")) : absent;
        epilogue.multiply = keys.has("multiply") ? find(keys.string("multiply")) : absent;

        constexpr int leaky_relu = static_cast<int>(Activation::clip) + 1;
        const int activation = keys.choice(
            "activation",
            {"none", "relu", "centred_relu", "prelu", "silu", "sigmoid", "tanh", "clip", "leaky_relu"}, 0);
        epilogue.activation =
            activation == leaky_relu ? Activation::prelu : static_cast<Activation>(activation);
        if (activation == leaky_relu) {
            epilogue.slopes.assign(node.channels, keys.number("slope"));
        } else if (epilogue.activation == Activation::prelu) {
            epilogue.slopes = values(node, ".slope", {node.channels});
        } else if (epilogue.activation == Activation::clip) {
            epilogue.low = keys.number("low");
            epilogue.high = keys.number("high");
        }
    }

    const ModelFile &file_;
    Graph graph_;
    std::map<std::string, int> places_; // of the nodes so far, by name
    std::set<std::string> used_;        // tensors
    size_t bytes_ = 0;                  // of those
};

} // namespace

Graph read_graph(const ModelFile &file)
{
    Graph graph = file.version() == 1 ? read_format_1(file) : Reader(file).read();
    complete(graph);
    return graph;
}

} // namespace upres::net
