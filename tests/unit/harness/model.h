// Model files made by the tests, as docs/models.md describes them.
#pragma once

#include <map>

#include "tests/unit/harness/test.h"

namespace test {

struct StoredTensor {
    std::string type;
    std::vector<int> shape;
    std::string bytes;
};

struct Safetensors {
    std::map<std::string, std::string> metadata;
    std::map<std::string, StoredTensor> tensors;

    Safetensors(const char *kind, int scale);
    void set(const std::string &name, const std::vector<int> &shape, const std::vector<float> &values);
    std::string bytes() const;
};

std::string with_header(const std::string &json, const std::string &body = "");
std::string gzip(const std::string &bytes);
std::string npy(const std::string &header, const std::string &body);

// Look-up tables: int8 [count][17][17][17][17][scale][scale].
struct Tables {
    int count, scale, shift;
    std::string entries;

    // Entries are random, from `low` to `high`.
    Tables(int table_count, int factor, int entry_shift, int low, int high);
    Safetensors model() const;
    std::string sr_lut_file() const;
};

// Adds a ROT-Net with random weights, which gives rotations weights from all over their range.
void add_rotnet(Safetensors &model);

struct Layer {
    int outputs, inputs, kernel;
    std::vector<float> weights, biases; // weights: [outputs][inputs][kernel][kernel]
};

// Random weights that fp16 holds exactly, of a size that keeps the activations near 1 at any depth.
struct Network {
    int scale;
    bool shuffles, residual;
    std::vector<Layer> layers;

    static Network shuffle(int scale, int channels, int inner_layers);
    static Network srcnn915(int scale, bool residual);
    Safetensors model() const;
};

} // namespace test
