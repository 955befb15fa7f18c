#include "core/model/file.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "core/half.h"
#include "core/model/parsers.h"

namespace upres {
namespace {

std::string describe(const Shape &shape)
{
    std::string list;
    for (const int64_t extent : shape)
        list += (list.empty() ? "" : ", ") + std::to_string(extent);
    return "[" + list + "]";
}

template <typename T>
T element(const Tensor &tensor, size_t index)
{
    T value;
    std::memcpy(&value, tensor.bytes.data + index * sizeof(T), sizeof(T));
    return value;
}

} // namespace

int place_among(std::initializer_list<const char *> choices, const std::string &value, const char *key)
{
    std::string list;
    int place = 0;
    for (const char *name : choices) {
        if (value == name)
            return place;
        list += (place++ ? ", " : "") + std::string(name);
    }
    fail(UPRES_ERROR_MODEL, "its '%s' is '%s', but must be one of %s", key, printable(value).c_str(),
         list.c_str());
}

const std::string &ModelFile::field(const std::string &key) const
{
    const auto found = metadata.find(key);
    if (found == metadata.end())
        fail(UPRES_ERROR_MODEL,
             "its metadata has no '%s'; a network of another program needs `upres-model import`",
             key.c_str());
    return found->second;
}

int ModelFile::integer(const std::string &key, int low, int high) const
{
    const std::string &digits = field(key);
    const char *end = digits.data() + digits.size();
    int value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (error != std::errc() || stop != end || value < low || value > high)
        fail(UPRES_ERROR_MODEL, "its %s is '%s', but must be from %d to %d", key.c_str(),
             printable(digits).c_str(), low, high);
    return value;
}

int ModelFile::choice(const std::string &key, std::initializer_list<const char *> choices) const
{
    return place_among(choices, field(key), key.c_str());
}

Factor ModelFile::scale() const
{
    if (field("scale") != three_halves.name())
        return integer("scale", 2, 4);
    if (version() == 1)
        fail(UPRES_ERROR_MODEL,
             "its scale is 1.5, which needs version 2 of the format, but its version is 1");
    return three_halves;
}

Factor ModelFile::network_scale() const
{
    const int whole = choice("scale", {"1.5", "1", "2", "3", "4"});
    return whole ? Factor(whole) : three_halves;
}

const Tensor &ModelFile::tensor(const std::string &name) const
{
    const auto found = tensors.find(name);
    if (found == tensors.end())
        fail(UPRES_ERROR_MODEL, "it has no tensor '%s'", printable(name).c_str());
    return found->second;
}

const Tensor &ModelFile::tensor(const std::string &name, const Shape &shape) const
{
    const Tensor &found = tensor(name);
    if (found.shape != shape)
        fail(UPRES_ERROR_MODEL, "its tensor '%s' has the shape %s, but must have %s", printable(name).c_str(),
             describe(found.shape).c_str(), describe(shape).c_str());
    return found;
}

std::vector<float> ModelFile::floats(const std::string &name, const Shape &shape, float limit) const
{
    const Tensor &found = tensor(name, shape);
    const bool half = found.type == "F16";
    if (!half && found.type != "F32")
        fail(UPRES_ERROR_MODEL, "its tensor '%s' is %s, but must be F32 or F16", printable(name).c_str(),
             found.type.c_str());
    std::vector<float> values(found.bytes.size / (half ? 2 : 4));
    for (size_t i = 0; i < values.size(); i++) {
        values[i] = half ? from_half(element<uint16_t>(found, i)) : element<float>(found, i);
        if (!std::isfinite(values[i]))
            fail(UPRES_ERROR_MODEL, "its tensor '%s' holds a NaN or an infinity; training probably diverged",
                 printable(name).c_str());
        if (std::abs(values[i]) > limit)
            fail(UPRES_ERROR_MODEL, "its tensor '%s' holds %g, but the limit is %g either way",
                 printable(name).c_str(), values[i], limit);
    }
    return values;
}

void ModelFile::require_kind(const char *kind) const
{
    if (field("kind") != kind)
        fail(UPRES_ERROR_MODEL, "its kind is '%s', but this filter needs '%s'",
             printable(field("kind")).c_str(), kind);
}

void ModelFile::require_tensor_count(size_t count) const
{
    if (tensors.size() != count)
        fail(UPRES_ERROR_MODEL, "it has %zu tensors, but its architecture has %zu", tensors.size(), count);
}

ModelFile parse_model(Bytes bytes)
{
    if (bytes.size > UPRES_MAX_MODEL_BYTES)
        fail(UPRES_ERROR_MODEL, "it has %zu bytes, but the limit is 64 MiB", bytes.size);
    std::vector<uint8_t> unpacked;
    if (is_gzip(bytes)) {
        unpacked = gunzip(bytes);
        bytes = {unpacked.data(), unpacked.size()};
    }
    ModelFile file = is_npy(bytes) ? parse_npy(bytes) : parse_safetensors(bytes);
    file.storage = std::move(unpacked);
    return file;
}

} // namespace upres
