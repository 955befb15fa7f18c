// Frames with detail too fine for their pixels, and the truth behind them.
#pragma once

#include <cmath>

#include "tests/unit/harness/filter.h"

namespace test {

// The test scene, drawn smaller than usual, in a pan.
struct Footage {
    int width, height, factor;
    double speed_x = 0.37, speed_y = 0.29; // input pixels a frame

    // At a position in input pixels.
    double value(double x, double y, int time) const
    {
        constexpr double fineness = 3;
        return scene_at(fineness * (x - speed_x * time), fineness * (y - speed_y * time));
    }

    Image truth(int time) const
    {
        return paint(format("gray", width * factor, height * factor),
                     [&](int, int x, int y) { return value(position(x), position(y), time); });
    }

    // Shrunk by the antialiased cubic.
    Image frame(int time) const
    {
        const int margin = 2 * factor;
        const int pitch = width * factor + 2 * margin;
        std::vector<double> fine;
        for (int y = -margin; y < height * factor + margin; y++)
            for (int x = -margin; x < width * factor + margin; x++)
                fine.push_back(value(position(x), position(y), time));
        std::vector<double> taps;
        for (int i = -margin; i < factor + margin; i++)
            taps.push_back(cubic(position(i)) / factor);
        return paint(format("gray", width, height), [&](int, int x, int y) {
            double sum = 0;
            for (int j = 0; j < factor + 2 * margin; j++)
                for (int i = 0; i < factor + 2 * margin; i++)
                    sum += taps[i] * taps[j] * fine[(y * factor + j) * pitch + x * factor + i];
            return sum;
        });
    }

    std::vector<Image> frames(int count) const
    {
        std::vector<Image> all;
        all.reserve(count);
        for (int time = 0; time < count; time++)
            all.push_back(frame(time));
        return all;
    }

    // Of an enlarged pixel, in input pixels.
    double position(int pixel) const { return (pixel + 0.5) / factor - 0.5; }

    static double cubic(double distance)
    {
        const double t = std::abs(distance);
        return t >= 2 ? 0 : t >= 1 ? -0.5 * (t - 1) * (t - 2) * (t - 2) : (t - 1) * (1.5 * t * t - t - 1);
    }
};

} // namespace test
