// A file of format 1 names one of two architectures. Both are chains of convolutions with ReLU between them,
// in which the input's edge samples repeat and no layer pads its own input.
#include "core/half.h"
#include "core/net/read.h"

namespace upres::net {
namespace {

constexpr int max_inner_layers = 16;

// Each node reads the one before it. The first two are the input and its enlargement.
class Chain {
public:
    static constexpr int input = 0, enlarged = 1;

    Chain(const ModelFile &file, int scale, Interpolation interpolation, int first_layer_reads) : file_(file)
    {
        append("input", Op::input).channels = 1;
        Node &node = append("enlarged", Op::enlarge);
        node.channels = 1;
        node.up = scale;
        node.interpolation = interpolation;
        last_ = first_layer_reads;
    }

    Node &append(const std::string &name, Op op)
    {
        Node &node = graph_.nodes.emplace_back();
        node.name = name;
        node.op = op;
        if (op != Op::input)
            node.inputs = {last_};
        last_ = static_cast<int>(graph_.nodes.size()) - 1;
        return node;
    }

    Node &layer(int outputs, int side, Activation activation)
    {
        const int inputs = graph_.nodes[last_].channels;
        Node &node = append(text("layers.%zu", layers_++), Op::conv);
        node.channels = outputs;
        node.side = side;
        node.padding = Padding::none;
        node.weights = file_.floats(node.name + ".weight", {outputs, inputs, side, side}, max_half);
        node.epilogue.biases = file_.floats(node.name + ".bias", {outputs}, max_half);
        node.epilogue.activation = activation;
        return node;
    }

    Graph finish()
    {
        file_.require_tensor_count(2 * layers_);
        graph_.outputs = {last_};
        return std::move(graph_);
    }

private:
    const ModelFile &file_;
    Graph graph_;
    int last_ = absent;
    size_t layers_ = 0;
};

// 3x3 layers at the input's size. The last gives scale x scale corrections to each pixel.
Graph read_shuffle(const ModelFile &file, int scale)
{
    const Shape &first = file.tensor("layers.0.weight").shape;
    const int channels = first.empty() ? 0 : static_cast<int>(first[0]);
    if (channels != 16 && channels != 32)
        fail(UPRES_ERROR_MODEL, "it has %d channels, but must have 16 or 32", channels);
    int layers = 0;
    while (file.tensors.count(text("layers.%d.weight", layers)))
        layers++;
    const int inner = layers - 2;
    if (inner < 1 || inner > max_inner_layers)
        fail(UPRES_ERROR_MODEL, "it has %d inner layers, but must have 1 to %d", greater(inner, 0),
             max_inner_layers);

    Chain chain(file, scale, Interpolation::nearest, Chain::input);
    for (int index = 0; index <= inner; index++)
        chain.layer(channels, 3, Activation::relu);
    chain.layer(scale * scale, 3, Activation::none);
    chain.append("detail", Op::depth_to_space).up = scale;
    Node &sum = chain.append("output", Op::pointwise);
    sum.weights = {1};
    sum.epilogue.biases = {0};
    sum.epilogue.add = Chain::enlarged;
    return chain.finish();
}

// Cubic enlargement, then 9x9, 1x1 and 5x5 layers.
Graph read_srcnn915(const ModelFile &file, int scale)
{
    const bool residual = file.integer("residual", 0, 1) != 0;
    Chain chain(file, scale, Interpolation::cubic, Chain::enlarged);
    chain.layer(64, 9, Activation::relu);
    chain.layer(32, 1, Activation::relu);
    chain.layer(1, 5, Activation::none).epilogue.add = residual ? Chain::enlarged : absent;
    return chain.finish();
}

} // namespace

Graph read_format_1(const ModelFile &file)
{
    const int scale = file.integer("scale", 2, 4);
    const std::string &architecture = file.field("architecture");
    if (architecture == "shuffle")
        return read_shuffle(file, scale);
    if (architecture == "srcnn915")
        return read_srcnn915(file, scale);
    fail(UPRES_ERROR_MODEL, "its architecture is '%s', but must be 'shuffle' or 'srcnn915'",
         printable(architecture).c_str());
}

} // namespace upres::net
