// Running the bare wavelet transforms through upres.h, on either back end and any type of sample.
#pragma once

#include "tests/unit/harness/test.h"

namespace test {

using Values = std::vector<double>; // row by row

UpresWaveletConfig wavelet_config(UpresTransform transform, int wavelet, int sample, int levels, int width,
                                  int height);
std::string describe(const UpresWaveletConfig &config);

// Whole numbers from -128 to 127, which every type of sample holds exactly.
Values random_picture(const UpresWaveletConfig &config);

// These fail the test on an error, or a write to the input or between the rows.
Values forward(const UpresDevice &device, const UpresWaveletConfig &config, const Values &picture);
Values inverse(const UpresDevice &device, const UpresWaveletConfig &config, const Values &bands);

void expect_values(const Values &actual, const Values &expected, double tolerance);

} // namespace test
