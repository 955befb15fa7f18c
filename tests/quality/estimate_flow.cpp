// Writes the optical flow between two pictures, as a preset of mfsr estimates it.
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "core/flow/motion.h"
#include "cpu/flow/stages.h"
#include "engine/methods.h"
#include "engine/upres.h"

#ifdef UPRES_HAVE_CUDA
#include "cuda/flow/stages.h"
#endif

namespace {

namespace flow = upres::flow;

constexpr const char *usage = R"(Usage: estimate_flow cpu|cuda fast|medium|slow WIDTH HEIGHT FILE

FILE holds two 8-bit grey pictures. The motion from the first to the second goes to standard output: for each
pixel, x and y as 32-bit floats.
)";

int choose(const std::string &word, const std::vector<std::string> &choices)
{
    for (size_t index = 0; index < choices.size(); index++)
        if (choices[index] == word)
            return static_cast<int>(index);
    throw std::runtime_error(word + " is not a choice here\n" + usage);
}

std::unique_ptr<flow::Stages> stages_on(upres::Backend &backend)
{
#ifdef UPRES_HAVE_CUDA
    if (auto *gpu = dynamic_cast<upres::cuda::Device *>(&backend))
        return make_flow_stages(*gpu);
#endif
    return make_flow_stages(dynamic_cast<upres::cpu::Device &>(backend));
}

void estimate(const UpresDevice &device, UpresPreset preset, upres::Size size, const char *file)
{
    upres::require_range("width", size.width, 1, UPRES_MAX_INPUT_SIDE);
    upres::require_range("height", size.height, 1, UPRES_MAX_INPUT_SIDE);
    const size_t area = static_cast<size_t>(size.width) * size.height;
    std::vector<char> samples(2 * area);
    if (!std::ifstream(file, std::ios::binary)
             .read(samples.data(), static_cast<std::streamsize>(samples.size())))
        throw std::runtime_error(std::string(file) + " does not hold two pictures of that size");

    const std::unique_ptr<upres::Backend> backend = upres::make_backend(device);
    const upres::Entered entered(*backend);
    const upres::Buffer pictures = backend->upload(samples);
    flow::Motion motion(*backend, stages_on(*backend), flow::preset_settings(preset), size, 0, 1);
    for (int number = 0; number < 2; number++)
        motion.admit(number, {pictures.data() + number * area, size.width, size.width, size.height, 1, 1, 8,
                              upres::max_level});

    flow::Field field = motion.path(0, 1).steps[0];
    std::vector<flow::PackedVector> vectors(static_cast<size_t>(field.width) * field.height);
    backend->download(vectors.data(), field.data, vectors.size() * sizeof(flow::PackedVector));
    field.data = vectors.data();
    std::vector<flow::Vector> result;
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            result.push_back(field.at({static_cast<float>(x), static_cast<float>(y)}));
    if (std::fwrite(result.data(), sizeof(flow::Vector), area, stdout) != area)
        throw std::runtime_error("the result could not be written");
}

} // namespace

int main(int count, char **words)
try {
    if (count != 6)
        throw std::runtime_error(usage);
    UpresDevice device;
    upres_device_init(&device, sizeof device);
    device.backend = static_cast<UpresBackend>(choose(words[1], {"cpu", "cuda"}));
    const auto preset = static_cast<UpresPreset>(choose(words[2], {"fast", "medium", "slow"}));
    estimate(device, preset, {std::stoi(words[3]), std::stoi(words[4])}, words[5]);
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
