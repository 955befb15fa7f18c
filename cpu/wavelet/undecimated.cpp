// The undecimated transform, a row at a time: down the columns, then along the row.
#include <algorithm>

#include "cpu/wavelet/rows.h"
#include "cpu/wavelet/stages.h"

namespace upres::cpu {
namespace {

using namespace wavelet;

constexpr int margin = max_taps / 2 << (max_levels - 1);

class Undecimated final : public Stages {
public:
    Undecimated(Device &device, const Kind &kind, int width)
        : device_(device), sample_(kind.sample), bank_(bank_of(kind.wavelet)),
          scratch_(device.workers(), row_count, width + 2 * margin)
    {
    }

    void analyse(const LevelArgs &args) override
    {
        for_each_row(args, [&](const Level &planes, int y, int worker) {
            const int width = planes.fine.width;
            for (int down = 0; down < 2; down++) {
                float *column_sums = cleared(worker, halfway, width);
                add_down(column_sums, planes.fine, y, down ? bank_.high : bank_.low, args.level, worker);
                pad_row(column_sums, width, margin, wrap);
                for (int along = 0; along < 2; along++) {
                    float *band = cleared(worker, result, width);
                    add_filtered(band, column_sums, along ? bank_.high : bank_.low, 1 << args.level, width);
                    store_row(planes.bands[2 * along + down], y, band, sample_);
                }
            }
        });
    }

    void synthesise(const LevelArgs &args) override
    {
        for_each_row(args, [&](const Level &planes, int y, int worker) {
            const int width = planes.fine.width;
            float *fine = cleared(worker, result, width);
            for (int along = 0; along < 2; along++) {
                float *column_sums = cleared(worker, halfway, width);
                add_down(column_sums, planes.bands[2 * along], y, bank_.undo_low, args.level, worker);
                add_down(column_sums, planes.bands[2 * along + 1], y, bank_.undo_high, args.level, worker);
                pad_row(column_sums, width, margin, wrap);
                add_filtered(fine, column_sums, along ? bank_.undo_high : bank_.undo_low, 1 << args.level,
                             width);
            }
            store_row(planes.fine, y, fine, sample_);
        });
    }

private:
    enum Row { loaded, halfway, result, row_count };

    template <typename Task>
    void for_each_row(const LevelArgs &args, const Task &task)
    {
        for (int index = 0; index < args.count; index++) {
            const Level &planes = args.pictures[index];
            device_.parallel_rows(planes.fine.height, 16, [&](int begin, int end, int worker) {
                for (int y = begin; y < end; y++)
                    task(planes, y, worker);
            });
        }
    }

    float *cleared(int worker, Row which, int width)
    {
        float *row = scratch_.row(worker, which) + margin;
        std::fill_n(row, width, 0.0f);
        return row;
    }

    void add_down(float *sum, const Plane &plane, int y, const Filter &filter, int level, int worker)
    {
        float *row = scratch_.row(worker, loaded);
        for (int k = 0; k < filter.taps; k++) {
            load_row(row, plane, wrap(y + (k - filter.lead) * (1 << level), plane.height), sample_);
            add_scaled(sum, row, filter.weights[k], plane.width);
        }
    }

    Device &device_;
    UpresSample sample_;
    Bank bank_;
    ScratchRows<float> scratch_;
};

} // namespace

std::unique_ptr<Stages> make_undecimated_stages(Device &device, const Kind &kind, int width)
{
    return std::make_unique<Undecimated>(device, kind, width);
}

} // namespace upres::cpu
