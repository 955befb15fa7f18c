// Users' own networks, of every depth, against a plain reading of docs/models.md.
#include <algorithm>
#include <cmath>

#include "tests/unit/harness/filter.h"
#include "tests/unit/harness/model.h"

using namespace test;

namespace {

// Values [channels][height][width].
struct Features {
    int width, height;
    std::vector<float> values;

    Features(int channels, int columns, int rows)
        : width(columns), height(rows), values(static_cast<size_t>(channels) * columns * rows)
    {
    }
    float &at(int channel, int x, int y)
    {
        return values[(static_cast<size_t>(channel) * height + y) * width + x];
    }
};

// With no padding, so the result is smaller.
Features convolve(Features input, const Layer &layer, bool rectifies)
{
    const int kernel = layer.kernel;
    Features output(layer.outputs, input.width - kernel + 1, input.height - kernel + 1);
    const float *weight = layer.weights.data();
    for (int to = 0; to < layer.outputs; to++) {
        std::fill_n(&output.at(to, 0, 0), output.width * output.height, layer.biases[to]);
        for (int tap = 0; tap < layer.inputs * kernel * kernel; tap++, weight++) {
            for (int y = 0; y < output.height; y++) {
                const float *from = &input.at(tap / kernel / kernel, tap % kernel, y + tap / kernel % kernel);
                float *row = &output.at(to, 0, y);
                for (int x = 0; x < output.width; x++)
                    row[x] += *weight * from[x];
            }
        }
    }
    if (rectifies)
        for (float &value : output.values)
            value = std::max(value, 0.0F);
    return output;
}

double cubic(double distance)
{
    const double d = std::abs(distance);
    return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

Image reference(const Image &image, const UpresFormat &output, const Network &network)
{
    const Plane &plane = image.planes[0];
    const int scale = network.scale;
    const auto sample = [&](int x, int y) {
        const int code = plane.at(std::clamp(x, 0, plane.width - 1), std::clamp(y, 0, plane.height - 1));
        return std::ldexp(code, -image.format.depth) - 0.5;
    };
    const auto enlarged = [&](int x, int y) {
        const double across = (x + 0.5) / scale - 0.5, down = (y + 0.5) / scale - 0.5;
        const int left = static_cast<int>(std::floor(across)) - 1,
                  top = static_cast<int>(std::floor(down)) - 1;
        double sum = 0;
        for (int j = top; j < top + 4; j++)
            for (int i = left; i < left + 4; i++)
                sum += cubic(i - across) * cubic(j - down) * sample(i, j);
        return sum;
    };

    int reach = 0;
    for (const Layer &layer : network.layers)
        reach += layer.kernel / 2;
    const int factor = network.shuffles ? 1 : scale;
    Features features(1, plane.width * factor + 2 * reach, plane.height * factor + 2 * reach);
    for (int y = 0; y < features.height; y++)
        for (int x = 0; x < features.width; x++)
            features.at(0, x, y) = static_cast<float>(network.shuffles ? sample(x - reach, y - reach)
                                                                       : enlarged(x - reach, y - reach));
    for (const Layer &layer : network.layers)
        features = convolve(features, layer, &layer != &network.layers.back());

    return paint(output, [&](int, int x, int y) {
        if (!network.shuffles)
            return 256 * (0.5 + features.at(0, x, y) + (network.residual ? enlarged(x, y) : 0));
        const int channel = y % scale * scale + x % scale;
        return 256 * (0.5 + features.at(channel, x / scale, y / scale) + sample(x / scale, y / scale));
    });
}

void expect_reference(const UpresDevice &device, const Network &network)
{
    const Note note(text("%zu layers of %d channels", network.layers.size(), network.layers[0].outputs));
    const TemporaryFile file(network.model().bytes());
    Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format("gray10", 11, 6), network.scale);
    job.config.model_path = file.path();
    const Image image = scene(job.input);
    const int tolerance = device.backend == UPRES_BACKEND_CUDA ? 2 : 1;
    expect_close(run(device, job, image), reference(image, job.output, network), tolerance);
}

void expect_every_depth_like_twin(int channels)
{
    for (int depth = 1; depth <= 16; depth++) {
        const Network network = Network::shuffle(2 + depth % 3, channels, depth);
        const TemporaryFile file(network.model().bytes());
        Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format("gray", 139, 77), network.scale);
        job.config.model_path = file.path();
        const Note note(text("%d inner layers of %d channels", depth, channels));
        expect_like_twin(job, scene(job.input), 1);
    }
}

} // namespace

TEST(srcnn, shuffle_networks_follow_the_definition)
{
    for (const int depth : {1, 2, 3, 4, 7, 16})
        expect_reference(device, Network::shuffle(2 + depth % 3, 16, depth));
    for (const int depth : {1, 5, 6, 16})
        expect_reference(device, Network::shuffle(2 + depth % 3, 32, depth));
}

TEST(srcnn, the_published_network_follows_the_definition)
{
    for (int scale = 2; scale <= 4; scale++)
        for (const bool residual : {false, true})
            expect_reference(device, Network::srcnn915(scale, residual));
}

GPU_TEST(srcnn, every_depth_of_16_channels_is_like_the_twin)
{
    expect_every_depth_like_twin(16);
}

GPU_TEST(srcnn, every_depth_of_32_channels_is_like_the_twin)
{
    expect_every_depth_like_twin(32);
}
