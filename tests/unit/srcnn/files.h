// Small model files of format 2.
#pragma once

#include "tests/unit/harness/filter.h"
#include "tests/unit/harness/model.h"

namespace test {

// The graph's JSON has single quotes in place of double ones. Its output is the node `out`, unless given.
Safetensors graph_file(double scale, const char *colour, const std::string &nodes,
                       const std::string &outputs = "'out'");

// Enlarges by linear interpolation, and adds `mark` 8-bit code values to every plane.
Safetensors interpolator(double scale, const std::string &colour, float mark = 0);

// One picture through srcnn with that model.
Image run(const UpresDevice &device, Job job, const Safetensors &model, const Image &image);

} // namespace test
