// The last layer of a pipeline, whose sums become samples of the output planes.
#pragma once

#include "cuda/net/pipeline_io.cuh"

namespace upres::cuda {

// Where one output of the tail goes, and how it is coded; see Coding.
struct alignas(16) Sink {
    uint8_t *first;    // its sample at position (0, 0)
    int across, down;  // bytes from one position to the next
    int columns, rows; // positions whose sample lies in the target
    int bytes, shift;
    float gain, offset, low, high;

    __device__ __forceinline__ static Sink of(const TailLayer &tail, const TailOutput &output)
    {
        if (output.plane == absent)
            return {};
        const auto &[target, coding, block] = tail.planes[output.plane];
        return {target.address(output.dx, output.dy),
                block * target.step,
                block * static_cast<int>(target.pitch),
                divide_up(target.width - output.dx, block),
                divide_up(target.height - output.dy, block),
                target.bytes,
                target.shift,
                coding.gain,
                fmaf(output.bias, coding.gain, coding.offset),
                coding.low,
                coding.high};
    }
};

static_assert(sizeof(Sink) == sink_bytes);

// One tile of the tail. A lane has two of its outputs, in every eighth column.
template <int Width>
class TailWarp {
public:
    // In shared memory, every tile's sinks follow the cells' channels.
    __device__ __forceinline__ TailWarp(const TailLayer &tail, const Course &course, int tile,
                                        const CellChannel *channels)
        : sums_(tail.weights, min(tile, tail.tiles - 1), tail.tiles), schedule_(course, course.layers - 1),
          tile_(tile), channels_(channels)
    {
        const int index = tile * group_channels + lane_index();
        if (tile < tail.tiles && lane_index() < group_channels)
            sinks()[index] = Sink::of(tail, tail.outputs[index]);
    }

    // Takes a row of features, and the same row of cells.
    __device__ __forceinline__ void multiply(const TailLayer &tail, int step, const Group *features,
                                             const Group *cells)
    {
        if (tile_ >= tail.tiles || !schedule_.steps.holds(step))
            return;
        sums_.template add_row<spans>(
            [&](int turn) {
                return turn < feature_turns ? feature_turn(features, turn)
                                            : cell_turn(cells, turn - feature_turns);
            },
            [&](int span, const float(&sums)[1][4]) {
#pragma unroll
                for (int i = 0; i < 4; i++)
                    finished_[i % 2][2 * span + i / 2] = sums[0][i];
            });
    }

    // Writes the row that multiply() finished in that step.
    __device__ __forceinline__ void write(const TailLayer &tail, const Course &course, int step)
    {
        if (tile_ >= tail.tiles || !schedule_.steps.holds(step))
            return;
        if (schedule_.is_complete(step) && course.area.y.holds(schedule_.cursor.y))
            write_row(tail, course, schedule_.cursor, finished_);
        schedule_.cursor.advance(course);
    }

private:
    static constexpr int feature_turns = Width / 16 * 3;
    static constexpr int runs = conv_columns / 8;

    __device__ __forceinline__ Sink *sinks() const
    {
        return reinterpret_cast<Sink *>(const_cast<CellChannel *>(channels_) + group_channels);
    }

    __device__ __forceinline__ void write_row(const TailLayer &tail, const Course &course,
                                              const Cursor &cursor, float (&values)[2][runs]) const
    {
        const int first = tile_ * group_channels + lane_index() % 4 * 2;
        const int x = cursor.left + lane_index() / 4, y = cursor.y;
        if (tail.cells_are_rounded || tail.dithers) {
            adjust(tail, tail.outputs[first], x, y, values[0]);
            adjust(tail, tail.outputs[first + 1], x, y, values[1]);
        }
        const Span own = cursor.own_columns(course);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const Sink sink = sinks()[first + i];
            const int columns = y < sink.rows ? min(own.end, sink.columns) - x : 0;
            uint8_t *address = sink.first + ptrdiff_t{y} * sink.down + ptrdiff_t{x} * sink.across;
#pragma unroll
            for (int run = 0; run < runs; run++) {
                const uint32_t code =
                    floor_code(fmaf(values[i][run], sink.gain, sink.offset), sink.low, sink.high);
                const bool kept = (8 * run < columns) & (run > 0 || x >= own.begin);
                store_sample(address + ptrdiff_t{sink.across} * (8 * run), kept ? sink.bytes : 0,
                             code << sink.shift);
            }
        }
    }

    // Adds dither, and the bits of the base that the cells lack.
    __device__ __forceinline__ void adjust(const TailLayer &tail, const TailOutput &output, int x, int y,
                                           float (&values)[runs]) const
    {
        if (output.plane == absent)
            return;
        const auto &[target, coding, block] = tail.planes[output.plane];
        // A lane's columns are a whole number of the dither's periods apart.
        const int levels = target.dither_at(x * block + output.dx, y * block + output.dy);
        const float dither = __fdividef(static_cast<float>(levels) * coding.per_level, coding.gain);
#pragma unroll
        for (float &value : values)
            value += dither;
        if (!tail.cells_are_rounded || output.base == absent)
            return;
        const CellChannel channel = channels_[output.base];
#pragma unroll
        for (int run = 0; run < runs; run++) {
            const float base = cell_value(channel, tail.cells.scaling, cell_sample(channel, x + 8 * run, y));
            values[run] += base - __half2float(__float2half_rn(base));
        }
    }

    RollingSums<feature_turns + cell_turns, 1> sums_;
    float finished_[2][runs] = {};
    Schedule schedule_;
    int tile_;
    const CellChannel *channels_;
};

} // namespace upres::cuda
