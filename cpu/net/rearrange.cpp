#include "cpu/net/rearrange.h"

#include <algorithm>

#include "cpu/runtime/device.h"

namespace upres::cpu {
namespace {

using namespace net;

// Copies `count` values that are `from_step` apart to places that are `to_step` apart.
void copy_strided(const float *from, ptrdiff_t from_step, float *to, ptrdiff_t to_step, int count)
{
    for (int i = 0; i < count; i++)
        to[i * to_step] = from[i * from_step];
}

// The taps of any position, from those of the first period.
EnlargementTaps taps_at(const std::vector<EnlargementTaps> &phases, int down, int position)
{
    const int up = static_cast<int>(phases.size()), period = divide_down(position, up);
    EnlargementTaps taps = phases[position - period * up];
    taps.first += period * down;
    return taps;
}

} // namespace

void load_planes(const Source *planes, Size size, Padding fill, Scaling scaling, const Features &to)
{
    for (int channel = 0; channel < to.channels; channel++) {
        const Source plane = planes[channel];
        for (int y = to.area.y.begin; y < to.area.y.end; y++) {
            const int row = sample_at(fill, y, size.height, plane.height);
            float *value = to.row(y) + channel;
            for (int x = to.area.x.begin; x < to.area.x.end; x++, value += to.channels) {
                const int column =
                    x >= 0 && x < plane.width ? x : sample_at(fill, x, size.width, plane.width);
                *value = row == absent || column == absent ? 0 : scaling.value(plane.at(column, row));
            }
        }
    }
}

UPRES_VECTORISED void load_packed(const PackedPlanes &planes, const Features &to)
{
    for (int y = to.area.y.begin; y < to.area.y.end; y++)
        for (int first = 0; first < to.channels; first += group_channels)
            for (int x = to.area.x.begin; x < to.area.x.end; x++) {
                const Group group = *planes.at(x, y, first / group_channels);
                float values[group_channels];
                for (int i = 0; i < group_channels; i++)
                    values[i] = static_cast<float>(group.channels[i]);
                std::copy_n(values, lesser(to.channels - first, group_channels), to.at(x, y) + first);
            }
}

void store_planes(const Features &from, Area area, Scaling scaling, const Target *planes)
{
    const int channels = from.channels;
    for (int channel = 0; channel < channels; channel++) {
        const Target plane = planes[channel];
        for (int y = area.y.begin; y < lesser(area.y.end, plane.height); y++) {
            const float *value = from.at(area.x.begin, y) + channel;
            for (int x = area.x.begin; x < lesser(area.x.end, plane.width); x++, value += channels)
                plane.store(x, y, scaling.level(*value));
        }
    }
}

void pad(const Features &from, Size size, Padding padding, const Features &to)
{
    const int channels = to.channels;
    for (int y = to.area.y.begin; y < to.area.y.end; y++) {
        const int row = padded(padding, y, size.height);
        for (int x = to.area.x.begin, run = 0; x < to.area.x.end; x += run) {
            const int column = padded(padding, x, size.width);
            run = x >= 0 && x < size.width ? lesser(to.area.x.end, size.width) - x : 1;
            if (row == absent || column == absent)
                std::fill_n(to.at(x, y), run * channels, 0.0F);
            else
                std::copy_n(from.at(column, row), run * channels, to.at(x, y));
        }
    }
}

void concatenate(const Features *tensors, const std::vector<int> &inputs, const Features &to)
{
    for (int y = to.area.y.begin; y < to.area.y.end; y++) {
        float *value = to.row(y);
        for (int x = to.area.x.begin; x < to.area.x.end; x++)
            for (const int input : inputs)
                value = std::copy_n(tensors[input].at(x, y), tensors[input].channels, value);
    }
}

void average(const Features *tensors, const std::vector<int> &inputs, const Features &to)
{
    const int length = to.row_length();
    for (int y = to.area.y.begin; y < to.area.y.end; y++) {
        float *sums = to.row(y);
        std::fill_n(sums, length, 0.0F);
        for (const int input : inputs) {
            const float *values = tensors[input].at(to.area.x.begin, y);
            for (int i = 0; i < length; i++)
                sums[i] += values[i];
        }
        for (int i = 0; i < length; i++)
            sums[i] /= static_cast<float>(inputs.size());
    }
}

void space_to_depth(const Features &from, int block, const Features &to)
{
    for (int y = to.area.y.begin; y < to.area.y.end; y++)
        for (int channel = 0; channel < to.channels; channel++) {
            const float *first =
                from.at(to.area.x.begin * block + channel % block, y * block + channel / block % block);
            copy_strided(first + channel / (block * block), block * from.channels, to.row(y) + channel,
                         to.channels, to.area.x.count());
        }
}

void depth_to_space(const Features &from, int block, const Features &to)
{
    const Span across = to.area.x;
    for (int y = to.area.y.begin; y < to.area.y.end; y++)
        for (int x = across.begin; x < lesser(across.begin + block, across.end); x++) {
            const int column = divide_down(x, block), row = divide_down(y, block);
            const float *first = from.at(column, row) + (y - row * block) * block + x - column * block;
            for (int channel = 0; channel < to.channels; channel++)
                copy_strided(first + channel * block * block, from.channels, to.at(x, y) + channel,
                             block * to.channels, divide_up(across.end - x, block));
        }
}

// Each row is enlarged downwards into `scratch`, and then across, one phase at a time.
void enlarge(const Features &from, Size size, const std::vector<EnlargementTaps> &phases, int down,
             float *scratch, const Features &to)
{
    const int up = static_cast<int>(phases.size()), channels = to.channels, length = from.row_length();
    const Span across = to.area.x;
    for (int y = to.area.y.begin; y < to.area.y.end; y++) {
        const EnlargementTaps rows = taps_at(phases, down, y);
        std::fill_n(scratch, length, 0.0F);
        for (int tap = 0; tap < rows.count; tap++) {
            const float *row = from.row(clamp(rows.first + tap, 0, size.height - 1));
            for (int i = 0; i < length; i++)
                scratch[i] += rows.weights[tap] * row[i];
        }

        std::fill_n(to.row(y), to.row_length(), 0.0F);
        for (int x = across.begin; x < lesser(across.begin + up, across.end); x++) {
            const EnlargementTaps columns = taps_at(phases, down, x);
            const int count = divide_up(across.end - x, up);
            for (int tap = 0; tap < columns.count; tap++)
                for (int channel = 0; channel < channels; channel++) {
                    float *sums = to.at(x, y) + channel;
                    for (int i = 0; i < count; i++) {
                        const int column = clamp(columns.first + tap + i * down, 0, size.width - 1);
                        sums[i * up * channels] +=
                            columns.weights[tap] * scratch[(column - from.area.x.begin) * channels + channel];
                    }
                }
        }
    }
}

} // namespace upres::cpu
