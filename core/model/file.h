// A model file taken apart into metadata and tensors. Nothing in a file is trusted.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/embedded.h"
#include "core/method.h"

namespace upres {

using Shape = std::vector<int64_t>;

// Its bytes are known to match its type and shape. They may be unaligned.
struct Tensor {
    std::string type; // as safetensors names it: "F32", "F16" or "I8"
    Shape shape;
    Bytes bytes;
};

class ModelFile {
public:
    ModelFile() = default;
    ModelFile(ModelFile &&) = default; // not copied: tensors point into `storage`
    ModelFile &operator=(ModelFile &&) = default;

    std::map<std::string, std::string> metadata;
    std::map<std::string, Tensor> tensors;
    bool from_npy = false;        // an SR-LUT table, rather than a file of ours
    std::vector<uint8_t> storage; // empty when the tensors point into the bytes that were parsed

    // Each of these fails, with the cause, if the file does not hold what is asked for.
    const std::string &field(const std::string &key) const;
    int integer(const std::string &key, int low, int high) const;
    // The place of the value among `choices`.
    int choice(const std::string &key, std::initializer_list<const char *> choices) const;
    int version() const { return integer("version", 1, INT32_MAX); }
    Factor scale() const;         // 2 to 4, or 1.5 from version 2 of the format
    Factor network_scale() const; // of a graph, which may also be 1
    const Tensor &tensor(const std::string &name) const;
    const Tensor &tensor(const std::string &name, const Shape &shape) const;
    std::vector<float> floats(const std::string &name, const Shape &shape, float limit) const;
    void require_kind(const char *kind) const;
    void require_tensor_count(size_t count) const;
};

// The place of `key`'s value among `choices`. Fails, and lists them, if it has none.
int place_among(std::initializer_list<const char *> choices, const std::string &value, const char *key);

// Reads safetensors or .npy, plain or gzip-compressed. `bytes` must outlive the result.
ModelFile parse_model(Bytes bytes);

// The plan's own model file, or else the embedded one of `family`. A file of format 1 serves one factor, and
// fails if the plan needs another.
ModelFile open_model(const Plan &plan, const std::string &family);

// Returns read(open_model(plan, family)), and names the file in any error.
template <typename Read>
auto load_model(const Plan &plan, const std::string &family, const Read &read)
{
    try {
        return read(open_model(plan, family));
    } catch (const Error &error) {
        if (plan.model_path.empty() || error.status() != UPRES_ERROR_MODEL)
            throw;
        fail(UPRES_ERROR_MODEL, "cannot use the model '%s': %s", plan.model_path.c_str(), error.what());
    }
}

} // namespace upres
