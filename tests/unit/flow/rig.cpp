#include "tests/unit/flow/rig.h"

#include <cmath>

#include "cpu/flow/stages.h"
#include "cpu/mfsr/mfsr.h"
#include "engine/methods.h"

#ifdef UPRES_HAVE_CUDA
#include "cuda/flow/stages.h"
#include "cuda/mfsr/mfsr.h"
#endif

namespace test {
namespace {

template <typename Make>
auto on_device([[maybe_unused]] UpresBackend kind, upres::Backend &backend, const Make &make)
{
#ifdef UPRES_HAVE_CUDA
    if (kind == UPRES_BACKEND_CUDA)
        return make(static_cast<upres::cuda::Device &>(backend));
#endif
    return make(static_cast<upres::cpu::Device &>(backend));
}

} // namespace

Rig::Rig(const UpresDevice &device)
    : kind_(device.backend), backend_(upres::make_backend(device)), entered_(*backend_)
{
}

std::unique_ptr<upres::flow::Stages> Rig::flow_stages() const
{
    return on_device(kind_, *backend_, [](auto &device) { return make_flow_stages(device); });
}

std::unique_ptr<upres::mfsr::Stages> Rig::mfsr_stages(upres::Size size, int factor) const
{
    return on_device(kind_, *backend_, [&](auto &device) { return make_mfsr_stages(device, size, factor); });
}

upres::Source Rig::upload(const Image &image)
{
    Plane levels = image.planes[0];
    for (uint16_t &code : levels.codes)
        code <<= upres::level_bits - image.format.depth;
    const upres::LevelPlane &plane =
        planes_.emplace_back(*backend_, upres::Size{levels.width, levels.height});
    const int row_bytes = levels.width * static_cast<int>(sizeof(uint16_t));
    backend_->copy({plane.target().data, plane.target().pitch, false}, {levels.codes.data(), row_bytes, true},
                   {row_bytes, levels.height});
    return plane.source();
}

void expect_alike(const std::vector<float> &actual, const std::vector<float> &expected, int width,
                  double tolerance)
{
    EXPECT_EQ(actual.size(), expected.size());
    constexpr double grey_per_tolerance = 16;
    std::string picture = text("P5 %d %zu 255\n", width, actual.size() / width);
    double squares = 0;
    for (size_t i = 0; i < actual.size(); i++) {
        const double error = actual[i] - expected[i];
        squares += error * error;
        const double grey = std::fmin(std::fmax(128 + grey_per_tolerance * error / tolerance, 0), 255);
        picture += static_cast<char>(static_cast<uint8_t>(grey));
    }
    const double rms = std::sqrt(squares / static_cast<double>(actual.size()));
    EXPECT_MSG(rms <= tolerance, "the difference is %g, but may be %g; see %s", rms, tolerance,
               keep_file("difference.pgm", picture).c_str());
}

} // namespace test
