// The second step of the noise estimate: from a component's histograms to its Noise.
#pragma once

#include "core/uwtdenoise/survey.h"

namespace upres::uwtdenoise {

// Calls body(index) for every index below count. On the GPU the threads of a block share them.
template <typename Body>
UPRES_INLINE void together(int count, const Body &body)
{
#ifdef __CUDA_ARCH__
    for (int index = threadIdx.x; index < count; index += blockDim.x)
        body(index);
    __syncthreads();
#else
    for (int index = 0; index < count; index++)
        body(index);
#endif
}

// What the caller asks of one component.
struct Request {
    int surveyed; // blocks in each pass
    float sigma;  // or UPRES_AUTO
    float boost;  // multiplies the variance
};

// Working memory for one estimate; on the GPU it is shared.
class Estimator {
public:
    UPRES_INLINE void run(Noise &noise, const Histograms &histograms, const Responses &responses,
                          Request request)
    {
        together(domains * brightness_bins,
                 [&](int i) { measure_bin(histograms, i / brightness_bins, i % brightness_bins); });
        together(domains * texture_bins,
                 [&](int i) { count_texture(histograms, i / texture_bins, i % texture_bins); });
        together(domains * block_area + 1, [&](int i) {
            if (i < domains * block_area)
                sum_spectrum(histograms, i / block_area, i % block_area);
            else
                sum_traits(histograms);
        });
        together(domains, [&](int domain) { summarise(domain); });
        together(1, [&](int) { decide(noise, request); });
        together(block_area, [&](int i) {
            shape_[i] = request.sigma == UPRES_AUTO ? views_[chosen_].relative(i) : 1;
            noise.spectrum[i] = shape_[i];
        });
        together(filter_count, [&](int filter) {
            float sum = 0;
            UPRES_UNROLL
            for (int i = 0; i < block_area; i++)
                sum += responses.filters[filter][i] * shape_[i];
            noise.filtered[filter] = sum;
        });
    }

private:
    // The noise as one Domain shows it.
    struct View {
        float blocks[brightness_bins];
        float variances[brightness_bins]; // in the flattest of those blocks
        float by_texture[texture_bins];   // blocks
        Block spectrum;                   // in any unit
        float ceiling, mean;              // of the spectrum; the mean is taken after the ceiling
        float coarseness; // 0 for white noise, 1 if it has only the lowest quarter of the frequencies
        float total_blocks;
        float kept;     // the share of the variance that is under the ceiling
        float variance; // at a typical brightness

        UPRES_INLINE float relative(int i) const
        {
            return greater(lesser(spectrum[i], ceiling) / mean, 1e-4f);
        }
    };

    // How many of so many blocks count as the flattest.
    UPRES_INLINE static float flattest(float blocks) { return greater(0.06f * blocks, 12.0f); }

    UPRES_INLINE void measure_bin(const Histograms &histograms, int domain, int brightness)
    {
        const auto &blocks = histograms.blocks[domain][brightness];
        float all = 0;
        for (const uint32_t count : blocks)
            all += static_cast<float>(count);
        float taken = 0, variance = 0;
        for (int bin = 0; bin < texture_bins; bin++) {
            const float wanted = taken < flattest(all) ? 1 : 0;
            taken += wanted * static_cast<float>(blocks[bin]);
            variance += wanted * static_cast<float>(histograms.variance[domain][brightness][bin]) *
                        texture_floor(bin);
        }
        views_[domain].blocks[brightness] = all;
        views_[domain].variances[brightness] = variance / (tally_steps * greater(taken, 1.0f));
    }

    UPRES_INLINE void count_texture(const Histograms &histograms, int domain, int texture)
    {
        uint32_t count = 0;
        for (const auto &blocks : histograms.blocks[domain])
            count += blocks[texture];
        views_[domain].by_texture[texture] = static_cast<float>(count);
    }

    // The mean of value(texture bin), which is a sum over the bin's blocks, for the flatter blocks.
    template <typename Value>
    UPRES_INLINE static float mean_of_flatter(const View &view, const Value &value)
    {
        float all = 0;
        for (const float count : view.blocks)
            all += count;
        float taken = 0, sum = 0;
        for (int bin = 0; bin < texture_bins; bin++) {
            const float wanted = taken < 4 * flattest(all) ? 1 : 0;
            taken += wanted * view.by_texture[bin];
            sum += wanted * value(bin);
        }
        return sum / greater(taken, 1.0f);
    }

    UPRES_INLINE void sum_spectrum(const Histograms &histograms, int domain, int frequency)
    {
        const auto power = [&](int bin) {
            return static_cast<float>(histograms.spectrum[domain][bin][frequency]) * texture_floor(bin);
        };
        views_[domain].spectrum[frequency] = least_variance + mean_of_flatter(views_[domain], power);
    }

    UPRES_INLINE void sum_traits(const Histograms &histograms)
    {
        magnitude_ = mean_of_flatter(views_[in_time], [&](int bin) {
            return static_cast<float>(histograms.magnitude[bin]) * root(texture_floor(bin));
        });
        evenness_ = mean_of_flatter(views_[in_time], [&](int bin) {
            return static_cast<float>(histograms.evenness[bin]) * (1 / tally_steps);
        });
    }

    UPRES_INLINE void summarise(int domain)
    {
        View &view = views_[domain];
        // The mean of a block is the picture's own. Its other low frequencies may be too, above all in space,
        // so they are held to a multiple of the middle ones.
        view.spectrum[0] = (view.spectrum[1] + view.spectrum[block_side]) / 2;
        constexpr int middle = 4; // half-cycles, across and down together
        float ring = 0;
        for (int across = 0; across <= middle; across++)
            ring += view.spectrum[block_side * (middle - across) + across];
        view.ceiling = (domain == in_time ? 16.0f : 1.3f) * ring / (middle + 1);
        float whole = 0, under = 0;
        for (int i = 1; i < block_area; i++) {
            whole += view.spectrum[i];
            under += lesser(view.spectrum[i], view.ceiling);
        }
        view.mean = under / (block_area - 1);
        view.kept = under / whole;
        float low = 0; // the lowest quarter of the frequencies
        for (int i = 0; i < block_area / 4; i++)
            low += view.relative(i / 4 * block_side + i % 4);
        view.coarseness = clamp((4 * low / block_area - 1) / 3, 0.0f, 1.0f);

        view.total_blocks = 0;
        for (const float count : view.blocks)
            view.total_blocks += count;
        // A brightness that has no flat place shows its texture too, above all in space. So a lowish one is
        // typical.
        const float rank = domain == in_time ? 0.35f : 0.2f;
        view.variance = 0;
        for (const float candidate : view.variances) {
            float below = 0;
            for (int bin = 0; bin < brightness_bins; bin++)
                below += view.variances[bin] < candidate ? view.blocks[bin] : 0;
            if (below < rank * view.total_blocks)
                view.variance = greater(view.variance, candidate);
        }
    }

    // An encoder keeps noise in a few large coefficients of some blocks, which stand out of the mean level.
    // This is how far their magnitudes fall short of those of Gaussian noise: 0 to about 0.4.
    UPRES_INLINE float patchiness() const
    {
        const View &time = views_[in_time];
        constexpr float mean_magnitude = 0.7979f; // of a Gaussian, in sigmas
        float gaussian = 0;
        UPRES_UNROLL
        for (int i = 1; i < block_area; i++)
            gaussian += mean_magnitude * root(time.spectrum[i]);
        // What motion leaves of texture is patchy too. It dominates in clean video, and with no flat place.
        const float sigma = root(time.variance);
        const float flat = lesser(time.variance / greater(views_[in_space].variance, least_variance), 1.0f);
        return greater(1 - magnitude_ / gaussian, 0.0f) * flat * clamp(sigma - 0.8f, 0.0f, 1.0f);
    }

    UPRES_INLINE void decide(Noise &noise, Request request)
    {
        const View &time = views_[in_time];
        const View &space = views_[in_space];
        // Texture can only add to either, so a far larger figure in time means that motion was not followed.
        const bool follows = time.total_blocks > space.total_blocks / 4 && time.variance < 8 * space.variance;
        chosen_ = follows ? in_time : in_space;
        const View &view = views_[chosen_];

        // A picture with hardly a noisy block is a clean graphic.
        const bool noisy = view.total_blocks > 0.05f * static_cast<float>(request.surveyed);
        const float scale = noisy ? view.kept : 0;
        noise.measured_sigma =
            sqrtf(scale * view.variance * (view.relative(0) + block_area - 1) / block_area);

        const bool automatic = request.sigma == UPRES_AUTO;
        // Too low a level costs far more than too high a one. And motion search partly fits coarse noise,
        // which hides some of it from the survey and keeps it in the merge.
        const float margin = follows ? (1.1f + 1.6f * view.coarseness) * (1 + 7.0f * patchiness()) : 1.1f;
        const float boost = request.boost * (automatic ? margin : 1);
        constexpr float even = 0.85f; // a little below what chance gives for new noise in every frame
        noise.fresh = automatic && follows ? clamp(1 - 1.45f * (even - evenness_), 0.1f, 1.0f) : 1;
        for (int bin = 0; bin < brightness_bins; bin++) {
            // A brightness that few blocks have leans on the typical one.
            constexpr float prior_blocks = 10;
            const float trust = view.blocks[bin] / (view.blocks[bin] + prior_blocks);
            const float own = lesser(view.variances[bin], (follows ? 4.0f : 1.5f) * view.variance);
            const float measured = scale * (view.variance + trust * (own - view.variance));
            noise.curve[bin] =
                greater(boost * (automatic ? measured : request.sigma * request.sigma), least_variance);
        }
    }

    View views_[domains];
    float magnitude_, evenness_; // of the flatter blocks in time
    int chosen_;
    Block shape_;
};

} // namespace upres::uwtdenoise
