// The gauge, against the biases that its training code gives (tests/unit/vectors/generate.py).
#include "core/gauge/gauge.h"

#include <cstring>

#include "core/model/file.h"
#include "tests/unit/flow/rig.h"

using namespace test;
using namespace upres;

namespace {

constexpr int bias_count = 32;

ModelFile vector_file()
{
    const std::string bytes = read_file("tests/unit/vectors/gauge.safetensors.gz");
    return parse_model({reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()});
}

// One gauge, for any number of frames.
class Bench {
public:
    explicit Bench(const UpresDevice &device,
                   const gauge::Model &model = *gauge::read_model(vector_file(), bias_count))
        : rig_(device), gauge_(rig_.backend().make_gauge(model)),
          count_(static_cast<int>(model.biases.size()))
    {
    }

    Rig &rig() { return rig_; }
    std::vector<float> biases(const Source &luma, float sharpness)
    {
        return rig_.download<float>(gauge_->run(luma, sharpness), count_);
    }
    std::vector<float> biases(const Image &image, float sharpness)
    {
        return biases(rig_.upload(image), sharpness);
    }

private:
    Rig rig_;
    std::unique_ptr<gauge::Gauge> gauge_;
    int count_;
};

void expect_biases(const std::vector<float> &actual, const std::vector<float> &expected)
{
    EXPECT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); i++)
        EXPECT_NEAR(actual[i], expected[i], 1e-4);
}

void expect_refusal(const ModelFile &file, int frame_biases, const char *words)
{
    std::string message = "no error";
    try {
        gauge::read_model(file, frame_biases);
    } catch (const Error &error) {
        EXPECT_EQ(error.status(), UPRES_ERROR_MODEL);
        message = error.what();
    }
    EXPECT_MSG(message.find(words) != std::string::npos, "'%s' lacks '%s'", message.c_str(), words);
}

} // namespace

TEST(gauge, gives_the_biases_of_its_training_code)
{
    const struct {
        int width, height;
        float sharpness;
    } cases[] = {{70, 37, 0}, {70, 37, 1}, {41, 5, 0.5F}, {1, 1, 0}};
    std::vector<uint8_t> codes;
    for (const char sample : read_file("tests/unit/vectors/tiles.u8"))
        codes.push_back(static_cast<uint8_t>(sample) / 8);
    const std::string stored = read_file("tests/unit/vectors/gauge.f32");
    std::vector<float> expected(bias_count);
    EXPECT_EQ(stored.size(), std::size(cases) * sizeof(float) * bias_count);

    Bench bench(device);
    const uint8_t *samples = bench.rig().upload(codes);
    const char *next = stored.data();
    for (const auto &[width, height, sharpness] : cases) {
        const Note note(text("%dx%d, sharpness %g", width, height, sharpness));
        std::memcpy(expected.data(), next, sizeof(float) * bias_count);
        next += sizeof(float) * bias_count;
        expect_biases(bench.biases(Source{samples, 70, width, height, 1, 1, 8, 0xff00}, sharpness), expected);
    }
}

TEST(gauge, reads_every_depth_alike_and_remembers_nothing)
{
    const Image deep = scene(format("gray10", 61, 43));
    const Image rounded =
        paint(format("gray", 61, 43), [&](int, int x, int y) { return (deep.planes[0].at(x, y) + 2) >> 2; });
    Bench bench(device);
    const std::vector<float> biases = bench.biases(deep, 0);
    EXPECT(bench.biases(noise(deep.format), 0) != biases);
    EXPECT(bench.biases(rounded, 0) == biases);
}

HOST_TEST(gauge, gives_the_same_biases_on_any_number_of_threads)
{
    UpresDevice single = twin();
    single.threads = 1;
    const Image image = scene(format("gray", 61, 43));
    EXPECT(Bench(single).biases(image, 0) == Bench(twin()).biases(image, 0));
}

GPU_TEST(gauge, is_like_the_twin_on_a_large_frame_with_many_biases)
{
    gauge::Model model = *gauge::read_model(vector_file(), bias_count);
    for (int i = bias_count; i < 13 * 64; i++)
        model.biases.push_back(model.biases[i % (bias_count - 1)]);
    const Image image = scene(format("gray10", 1921, 1079));
    const std::vector<float> expected = Bench(twin(), model).biases(image, 0.25F);
    for (const UpresDevice &gpu : gpus())
        expect_biases(Bench(gpu, model).biases(image, 0.25F), expected);
}

HOST_TEST(gauge, must_be_whole_and_fit_its_graph)
{
    EXPECT(!gauge::read_model(ModelFile(), 0));
    expect_refusal(ModelFile(), bias_count, "no gauge");
    ModelFile file = vector_file();
    expect_refusal(file, 0, "no node with a frame_bias");
    expect_refusal(file, bias_count + 1, "gauge.biases.weight");
    file.tensors["gauge.extra"] = file.tensor("gauge.mix.bias");
    expect_refusal(file, bias_count, "11 tensors");
    file.tensors.erase("gauge.hidden.bias");
    expect_refusal(file, bias_count, "gauge.hidden.bias");
    file.metadata["gauge"] = "2";
    expect_refusal(file, bias_count, "'2'");
}
