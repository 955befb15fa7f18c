// The first phase on the undecimated transform. On a level, rows that are 2^level apart depend on each other
// alone, so a task streams a strip of such rows through small rings, and no band is ever stored whole.
#include <algorithm>

#include "cpu/uwtdenoise/passes.h"

namespace upres::cpu {
namespace {

using namespace uwtdenoise;
using wavelet::details;
using wavelet::Filter;

constexpr int strip_rows = 96;

// Each ring keeps its last max_taps rows.
enum Ring {
    along_low, // the picture, filtered along its rows
    along_high,
    coefficients,                         // one ring for each detail band
    noise_bands = coefficients + details, // the noise in the low band and in each detail band
    temporary = noise_bands + 1 + details,
    ring_count
};

// out[x] = the noise in rows[1][x], whose band's rows above and below are rows[0] and rows[2].
UPRES_VECTORISED void remove_from_row(float *__restrict out, const float *const (&rows)[3],
                                      const float *variances, float *__restrict squares, Shrinker shrinker,
                                      int spacing, int count)
{
    for (int x = -spacing; x < count + spacing; x++)
        squares[x] = rows[0][x] * rows[0][x] + rows[1][x] * rows[1][x] + rows[2][x] * rows[2][x];
    for (int x = 0; x < count; x++)
        out[x] = shrinker.removed(rows[1][x], squares[x - spacing] + squares[x] + squares[x + spacing],
                                  variances[x]);
}

} // namespace

// Rows are numbered from the strip's first, in steps of the level's spacing, and may lie outside the picture.
class WaveletShrinker::Strip {
public:
    Strip(WaveletShrinker &owner, const PassArgs &args, int component, int top, int worker)
        : owner_(owner), planes_(args.components[component]), bank_(owner.bank_), taps_(bank_.low.taps),
          spacing_(1 << args.level), width_(planes_.picture.width), top_(top), worker_(worker),
          rows_(lesser(strip_rows, divide_up(planes_.picture.height - top, spacing_)))
    {
        for (int band = 0; band < details; band++)
            shrinkers_[band] = Shrinker(args.noise[component], args.level, band);
    }

    void smooth()
    {
        for (int n = 1 - taps_; n < rows_; n++) {
            const int newest = n + taps_ / 2;
            add_along(cleared(along_low, newest), padded(planes_.picture, newest), bank_.low, 0);
            if (n < 0)
                continue;
            float *low = cleared(temporary, 1);
            add_down(low, along_low, n, bank_.low);
            store_row(planes_.result, y_of(n), low, owner_.sample_);
        }
    }

    void shrink()
    {
        // Each step runs as far ahead of the next as that one reads.
        for (int n = -2 * taps_; n < rows_; n++) {
            const float *picture = padded(planes_.picture, n + taps_);
            add_along(cleared(along_low, n + taps_), picture, bank_.low, taps_ / 2 + 1);
            add_along(cleared(along_high, n + taps_), picture, bank_.high, taps_ / 2 + 1);
            if (n >= -taps_ - 1)
                analyse(n + taps_ / 2);
            if (n > -taps_)
                find_noise(n + taps_ / 2 - 1);
            if (n >= 0)
                synthesise(n);
        }
    }

private:
    void analyse(int n)
    {
        add_down(cleared(coefficients, n), along_low, n, bank_.high);
        add_down(cleared(coefficients + 1, n), along_high, n, bank_.low);
        add_down(cleared(coefficients + 2, n), along_high, n, bank_.high);
    }

    void find_noise(int n)
    {
        const int reach = taps_ / 2 * spacing_;
        const int centre = spacing_ - 1; // how far the filters so far have shifted the picture
        float *variances = row(temporary, 1);
        const float *cells = planes_.variances.cells.row<float>(planes_.variances.row(y_of(n) + centre));
        for (int x = -reach; x < width_ + reach; x++)
            variances[x] = cells[planes_.variances.column(x + centre)];
        for (int band = 0; band < details; band++) {
            const auto band_row = [&](int at) { return row(coefficients + band, at) - reach; };
            remove_from_row(row(noise_bands + 1 + band, n) - reach,
                            {band_row(n - 1), band_row(n), band_row(n + 1)}, variances - reach,
                            row(temporary, 2) - reach, shrinkers_[band], spacing_, width_ + 2 * reach);
        }
        float *low = cleared(noise_bands, n);
        if (planes_.removed.data)
            load_padded(low, planes_.removed, n);
    }

    void synthesise(int n)
    {
        float *result = cleared(temporary, 1);
        for (int along = 0; along < 2; along++) {
            float *column_sums = cleared(temporary, 2);
            add_down(column_sums, noise_bands + 2 * along, n, bank_.undo_low);
            add_down(column_sums, noise_bands + 2 * along + 1, n, bank_.undo_high);
            add_along(result, column_sums, along ? bank_.undo_high : bank_.undo_low, 0);
        }
        store_row(planes_.result, y_of(n), result, owner_.sample_);
    }

    int y_of(int n) const { return top_ + n * spacing_; }
    int margin() const { return (taps_ + 1) * spacing_; }

    float *row(int ring, int n) const
    {
        return owner_.scratch_.row(worker_, ring * wavelet::max_taps +
                                                wavelet::wrap(n, lesser(taps_ + 1, wavelet::max_taps))) +
               owner_.margin_;
    }

    float *cleared(int ring, int n) const
    {
        std::fill_n(row(ring, n) - margin(), width_ + 2 * margin(), 0.0f);
        return row(ring, n);
    }

    void load_padded(float *to, const Plane &plane, int n) const
    {
        load_row(to, plane, wavelet::mirror(y_of(n), plane.height), owner_.sample_);
        pad_row(to, width_, margin(), wavelet::mirror);
    }

    const float *padded(const Plane &plane, int n) const
    {
        load_padded(row(temporary, 0), plane, n);
        return row(temporary, 0);
    }

    // Also for `beyond` taps outside either edge.
    void add_along(float *sum, const float *from, const Filter &filter, int beyond) const
    {
        const int reach = beyond * spacing_;
        add_filtered(sum - reach, from - reach, filter, spacing_, width_ + 2 * reach);
    }

    void add_down(float *sum, int ring, int n, const Filter &filter) const
    {
        for (int k = 0; k < taps_; k++)
            add_scaled(sum - margin(), row(ring, n + k - filter.lead) - margin(), filter.weights[k],
                       width_ + 2 * margin());
    }

    WaveletShrinker &owner_;
    const PassArgs::Component &planes_;
    const wavelet::Bank &bank_;
    int taps_, spacing_, width_, top_, worker_, rows_;
    Shrinker shrinkers_[details];
};

WaveletShrinker::WaveletShrinker(Device &device, const wavelet::Kind &kind, int width)
    : device_(device), sample_(kind.sample), bank_(wavelet::bank_of(kind.wavelet)),
      margin_((bank_.low.taps + 1) << (kind.levels - 1)),
      scratch_(device.workers(), ring_count * wavelet::max_taps, width + 2 * margin_)
{
}

template <typename Task>
void WaveletShrinker::for_each_strip(const PassArgs &args, int component, const Task &task)
{
    const int height = args.components[component].picture.height;
    device_.parallel_for(wavelet::strip_count(height, args.level, strip_rows), [&](int index, int worker) {
        const int top = wavelet::strip_start(index, args.level, strip_rows);
        if (top < height)
            task(Strip(*this, args, component, top, worker));
    });
}

void WaveletShrinker::smooth(const PassArgs &args, int component)
{
    for_each_strip(args, component, [](Strip strip) { strip.smooth(); });
}

void WaveletShrinker::shrink(const PassArgs &args, int component)
{
    for_each_strip(args, component, [](Strip strip) { strip.shrink(); });
}

} // namespace upres::cpu
