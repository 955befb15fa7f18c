// Stored models of format version 1, with PyTorch's results. Every later release must still run these files.
#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

struct Vector {
    UpresKind kind;
    const char *name, *input;
    int width, height, scale;
};

// `tolerance` is in 8-bit code values.
void expect_vector(const UpresDevice &device, const Vector &vector, double tolerance)
{
    const std::string folder = "tests/unit/vectors/", model = folder + vector.name + ".safetensors.gz";
    const std::string input = read_file(folder + vector.input),
                      output = read_file(folder + vector.name + ".u16");
    Job job(vector.kind, UPRES_PRESET_MEDIUM, format("gray", vector.width, vector.height),
            format("gray16", vector.width * vector.scale, vector.height * vector.scale));
    job.input.full_range = job.output.full_range = 0; // so that a change of depth is a shift
    job.config.model_path = model.c_str();

    const Image image =
        paint(job.input, [&](int, int x, int y) { return uint8_t(input.at(y * vector.width + x)); });
    const Image expected = paint(job.output, [&](int, int x, int y) {
        const int at = 2 * (y * job.output.width + x);
        return uint8_t(output.at(at)) / 256.0 + uint8_t(output.at(at + 1));
    });
    const Note note(vector.name);
    expect_close(run(device, job, image), expected, static_cast<int>(tolerance * 256));
}

} // namespace

TEST(srcnn, agrees_with_pytorch)
{
    const double tolerance = device.backend == UPRES_BACKEND_CUDA ? 0.5 : 0.01;
    expect_vector(device, {UPRES_SRCNN, "shuffle-x3", "input.u8", 13, 11, 3}, tolerance);
    expect_vector(device, {UPRES_SRCNN, "srcnn915-x2", "input.u8", 13, 11, 2}, tolerance);
}

// The filter holds the rotations' weights in steps of 1/64.
TEST(lutsr, agrees_with_pytorch)
{
    expect_vector(device, {UPRES_LUTSR, "rotnet-x2", "tiles.u8", 70, 37, 2}, 0.5);
}
