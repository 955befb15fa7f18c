// The decimated transform, in bands of rows. As in JPEG 2000, the forward one lifts columns before rows.
#include "core/wavelet/lifting.h"

#include <algorithm>

#include "cpu/wavelet/rows.h"
#include "cpu/wavelet/stages.h"

namespace upres::cpu {
namespace {

using namespace wavelet;

constexpr int band_rows = 32;

template <typename Scheme, typename Sample>
class Lifting final : public Stages {
public:
    Lifting(Device &device, int width)
        : device_(device), scratch_(device.workers(), band_rows + 2 * margin, width + 2 * margin + 1)
    {
    }

    void analyse(const LevelArgs &args) override
    {
        for_each_band(args, [&](const Level &planes, int top, int rows, int worker) {
            const Plane &fine = planes.fine;
            for (int y = -margin; y < rows + margin; y++)
                convert(row(worker, y), 1, fine.row<Sample>(mirror(top + y, fine.height)), 1, fine.width);
            lift_columns<1>(worker, rows, fine.width);
            for (int y = 0; y < rows; y++) {
                lift_row<1>(row(worker, y), fine.width);
                for (int along = 0; along < 2; along++) {
                    const Plane &band = planes.bands[2 * along + y % 2];
                    convert(band.row<Sample>((top + y) / 2), 1, row(worker, y) + along, 2, band.width);
                }
            }
        });
    }

    void synthesise(const LevelArgs &args) override
    {
        for_each_band(args, [&](const Level &planes, int top, int rows, int worker) {
            const Plane &fine = planes.fine;
            for (int y = -margin; y < rows + margin; y++) {
                const int from = mirror(top + y, fine.height);
                for (int along = 0; along < 2; along++) {
                    const Plane &band = planes.bands[2 * along + from % 2];
                    convert(row(worker, y) + along, 2, band.row<Sample>(from / 2), 1, band.width);
                }
                // A picture of one row has no high band, where mirroring would repeat the low one.
                if (fine.height == 1 && y % 2)
                    std::fill_n(row(worker, y), fine.width, Value{});
                lift_row<-1>(row(worker, y), fine.width);
            }
            lift_columns<-1>(worker, rows, fine.width);
            for (int y = 0; y < rows; y++)
                convert(fine.row<Sample>(top + y), 1, row(worker, y), 1, fine.width);
        });
    }

private:
    using Value = Number<Sample>;
    static constexpr int margin = Scheme::steps;

    template <typename Task>
    void for_each_band(const LevelArgs &args, const Task &task)
    {
        for (int index = 0; index < args.count; index++) {
            const Level &planes = args.pictures[index];
            device_.parallel_rows(planes.fine.height, band_rows, [&](int begin, int end, int worker) {
                task(planes, begin, end - begin, worker);
            });
        }
    }

    Value *row(int worker, int y) { return scratch_.row(worker, y + margin) + margin; }

    template <typename To, typename From>
    UPRES_INLINE static void convert(To *to, int to_step, const From *from, int from_step, int count)
    {
        for (int i = 0; i < count; i++)
            to[i * to_step] = static_cast<To>(from[i * from_step]);
    }

    // Calls lift(step, index) in order for all that `count` results depend on, and scale(index) for each.
    template <int Sign, typename Lift, typename Scale>
    UPRES_INLINE static void sweep(int count, const Lift &lift, const Scale &scale)
    {
        if (Sign < 0)
            for (int i = -margin; i < count + margin; i++)
                scale(i);
        for (int turn = 0; turn < Scheme::steps; turn++) {
            const int step = Sign > 0 ? turn : Scheme::steps - 1 - turn;
            for (int i = 1 + step % 2 - margin; i < count + margin - 1; i += 2)
                lift(step, i);
        }
        if (Sign > 0)
            for (int i = 0; i < count; i++)
                scale(i);
    }

    template <int Sign>
    static void lift_row(Value *values, int width)
    {
        if (width == 1)
            return;
        pad_row(values, width, margin, mirror);
        sweep<Sign>(
            width,
            [&](int step, int x) {
                values[x] = lifted<Scheme, Sign>(step, values[x - 1], values[x], values[x + 1]);
            },
            [&](int x) { values[x] = scaled<Scheme, Sign>(x % 2 != 0, values[x]); });
    }

    template <int Sign>
    void lift_columns(int worker, int rows, int width)
    {
        const auto lift = [&](int step, int y) {
            const Value *above = row(worker, y - 1);
            const Value *below = row(worker, y + 1);
            Value *values = row(worker, y);
            for (int x = 0; x < width; x++)
                values[x] = lifted<Scheme, Sign>(step, above[x], values[x], below[x]);
        };
        const auto scale = [&](int y) {
            Value *values = row(worker, y);
            for (int x = 0; x < width; x++)
                values[x] = scaled<Scheme, Sign>(y % 2 != 0, values[x]);
        };
        sweep<Sign>(rows, lift, scale);
    }

    Device &device_;
    ScratchRows<Value> scratch_;
};

template <typename Scheme>
std::unique_ptr<Stages> make_real(Device &device, UpresSample sample, int width)
{
    if (sample == UPRES_SAMPLE_FP16)
        return std::make_unique<Lifting<Scheme, Half>>(device, width);
    return std::make_unique<Lifting<Scheme, float>>(device, width);
}

} // namespace

std::unique_ptr<Stages> make_lifting_stages(Device &device, const Kind &kind, int width)
{
    if (kind.sample == UPRES_SAMPLE_INT16)
        return std::make_unique<Lifting<Cdf53, int16_t>>(device, width);
    if (kind.sample == UPRES_SAMPLE_INT32)
        return std::make_unique<Lifting<Cdf53, int32_t>>(device, width);
    return kind.wavelet == UPRES_WAVELET_CDF53 ? make_real<Cdf53>(device, kind.sample, width)
                                               : make_real<Cdf97>(device, kind.sample, width);
}

} // namespace upres::cpu
