// The memory that one component is reconstructed in. Brightness is in 8-bit code values.
//
// The unknown is the detail: what is to be added to the start, which is the single-frame network's picture.
#pragma once

#include "core/mfsr/camera.h"
#include "core/mfsr/sample.h"
#include "core/mfsr/settings.h"
#include "core/samples.h"

namespace upres::mfsr {

constexpr int max_frames = 2 * UPRES_MAX_RADIUS + 1;

// The regulariser at a pixel measures the gradient through this symmetric, positive definite matrix.
struct alignas(4) Metric {
    static constexpr float steps = 254;
    uint8_t xx, yy;
    int8_t xy;
    uint8_t unused; // named so that it is written: a metric is read as one word
};

// A vector in memory.
template <typename Real>
struct alignas(2 * sizeof(Real)) Pair {
    Real x, y;

    UPRES_INLINE static Pair of(Vector vector) { return {Real(vector.x), Real(vector.y)}; }
    UPRES_INLINE Vector unpacked() const { return {static_cast<float>(x), static_cast<float>(y)}; }
};

// An array of the back end's own Real, which is fp16 on the GPU and float in the twin, or of groups of them.
struct Reals {
    void *memory;

    template <typename T>
    UPRES_INLINE T *as() const
    {
        return static_cast<T *>(memory);
    }
};

// How the aliasing that is found in the frames compares with what the start predicts; see evidence_at().
// These are sums over the picture, in fixed point so that their order does not matter.
struct Evidence {
    static constexpr float steps = 1 << 16;
    int64_t product, found_squared, expected_squared;

    UPRES_INLINE void operator+=(const Evidence &other)
    {
        product += other.product;
        found_squared += other.found_squared;
        expected_squared += other.expected_squared;
    }

    // Near 1 in clean frames.
    UPRES_INLINE float slope() const
    {
        return static_cast<float>(product) / (static_cast<float>(expected_squared) + steps);
    }

    // The less noise hides it, the higher.
    UPRES_INLINE float correlation() const
    {
        return static_cast<float>(product) /
               (sqrtf(static_cast<float>(found_squared) * static_cast<float>(expected_squared)) + steps);
    }
};

struct State {
    int width, height; // in cells
    int frames;        // the centre, then those before it from the nearest, then those after it
    int past;          // how many are before it
    Blur blur;
    Pass pass;

    // [height * factor][width * factor]
    Source start;
    Reals detail;
    Reals leading; // the detail, carried on by its last step
    Reals flux;    // Pairs: the regulariser's dual, times the metric
    Metric *metrics;

    // [height][width]
    Knots<float> *start_knots;
    Knots<float> *picture_knots; // of start + detail as the pass began; in the first, the same memory
    Reals leading_knots;         // Knots
    Reals force_knots;           // Knots: the samples' duals, gathered by the adjoint of sampling
    Pair<float> *support;        // the confidence of the centre frame (x), and of all the others (y)
    float *steps;                // of the primal iteration

    // [frames][height][width]
    Sample *samples;
    Reals duals;
    Reals spare; // the next duals; between align and weigh, each sample's misfit

    Evidence *evidence;

    UPRES_INLINE bool has_cell(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
    UPRES_INLINE int cell(int x, int y) const { return y * width + x; }
    UPRES_INLINE int nearest_cell(int x, int y) const
    {
        return cell(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
    }
    UPRES_INLINE int sample(int frame, int cell) const { return frame * width * height + cell; }
    UPRES_INLINE int distance(int frame) const { return frame > past ? frame - past : frame; }

    template <typename Real>
    UPRES_INLINE Knots<Real> knots_or_zero(const Reals &knots, int x, int y) const
    {
        return has_cell(x, y) ? knots.as<Knots<Real>>()[cell(x, y)] : Knots<Real>{};
    }

    UPRES_INLINE float start_at(int x, int y) const
    {
        return static_cast<float>(reinterpret_cast<const uint16_t *>(start.row(y))[x]) / levels_per_code;
    }

    // Start + detail at a pixel, or at the nearest one in the picture.
    template <typename Real>
    UPRES_INLINE float picture_at(int x, int y) const
    {
        x = clamp(x, 0, start.width - 1);
        y = clamp(y, 0, start.height - 1);
        return start_at(x, y) + static_cast<float>(detail.as<Real>()[y * start.width + x]);
    }
};

} // namespace upres::mfsr
