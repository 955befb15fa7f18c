// Clips with known noise, for the denoiser's tests.
#pragma once

#include <cmath>
#include <random>

#include "tests/unit/harness/filter.h"

namespace test {

using Clip = std::vector<Image>;

// A scene that moves by a fraction of a pixel each frame.
inline Clip moving_scene(const UpresFormat &layout, int frames)
{
    Clip clip;
    for (int frame = 0; frame < frames; frame++) {
        clip.push_back(paint(layout, [&](int component, int x, int y) {
            const bool chroma = layout.family == UPRES_FAMILY_YUV && (component == 1 || component == 2);
            return scene_at((x << (chroma ? layout.chroma_shift_x : 0)) + 1.3 * frame,
                            (y << (chroma ? layout.chroma_shift_y : 0)) - 0.6 * frame, component);
        }));
    }
    return clip;
}

// Adds Gaussian noise whose sigma depends on the value; both are in 8-bit codes. Each grain is the sum of
// `grain` by `grain` independent values.
inline Clip with_noise(Clip clip, const std::function<double(double value)> &sigma, int grain = 1)
{
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    for (Image &image : clip) {
        const int stride = image.format.width + grain;
        std::vector<double> field(static_cast<size_t>(stride) * (image.format.height + grain));
        image = paint(image.format, [&](int component, int x, int y) {
            if (x == 0 && y == 0)
                for (double &value : field)
                    value = normal(random);
            double sum = 0;
            for (int i = 0; i < grain * grain; i++)
                sum += field[(y + i / grain) * stride + x + i % grain];
            const double value = std::ldexp(image.planes[component].at(x, y), 8 - image.format.depth);
            return value + sigma(value) * sum / grain;
        });
    }
    return clip;
}

inline Clip with_noise(const Clip &clip, double sigma, int grain = 1)
{
    return with_noise(
        clip, [sigma](double) { return sigma; }, grain);
}

constexpr UpresPreset wavelet_presets[] = {UPRES_PRESET_FAST, UPRES_PRESET_MEDIUM, UPRES_PRESET_SLOW};

inline Job denoiser(UpresPreset preset, const UpresFormat &layout)
{
    return {UPRES_UWTDENOISE, preset, layout, 1};
}

// Jobs that between them use every wavelet, transform, precision and number of levels.
inline std::vector<Job> every_transform(const UpresFormat &layout)
{
    std::vector<Job> jobs;
    for (const int transform : {UPRES_TRANSFORM_UWT, UPRES_TRANSFORM_DWT}) {
        const int first = transform == UPRES_TRANSFORM_UWT ? UPRES_WAVELET_HAAR : UPRES_WAVELET_CDF53;
        for (int wavelet = first; wavelet <= UPRES_WAVELET_CDF97; wavelet++) {
            for (const int precision : {UPRES_PRECISION_FP16, UPRES_PRECISION_FP32}) {
                Job job = denoiser(UPRES_PRESET_FAST, layout);
                job.config.transform = transform;
                job.config.wavelet = wavelet;
                job.config.precision = precision;
                job.config.levels = 1 + static_cast<int>(jobs.size() + 3) % 5;
                job.config.radius = 0;
                jobs.push_back(job);
            }
        }
    }
    return jobs;
}

inline std::string describe_transform(const Job &job)
{
    const UpresConfig &config = job.config;
    return text("%s, transform %d, wavelet %d, precision %d, %d levels", job.describe().c_str(),
                config.transform, config.wavelet, config.precision, config.levels);
}

} // namespace test
