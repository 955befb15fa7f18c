// safetensors: an 8-byte little-endian length, a JSON header of that length, then the tensors' bytes.
#include <cstring>

#include "core/model/header.h"
#include "core/model/parsers.h"

namespace upres {
namespace {

constexpr uint64_t max_header_bytes = 1 << 20;
constexpr size_t max_rank = 8;
constexpr int format_version = 2;

// Sizes and offsets, none of which can pass the size of a file.
Shape read_sizes(const HeaderEntry &entry, const char *key, const std::string &name)
{
    const auto list = entry.lists.find(key);
    if (list == entry.lists.end() || list->second.size() > max_rank)
        fail(UPRES_ERROR_MODEL, "its tensor '%s' has no valid %s", name.c_str(), key);
    Shape sizes;
    for (const uint64_t size : list->second) {
        if (size > UPRES_MAX_MODEL_BYTES)
            fail(UPRES_ERROR_MODEL, "its tensor '%s' has an impossible value in its %s", name.c_str(), key);
        sizes.push_back(static_cast<int64_t>(size));
    }
    return sizes;
}

Tensor read_tensor(const HeaderEntry &entry, const std::string &name, Bytes body)
{
    const auto type = entry.strings.find("dtype");
    if (type == entry.strings.end())
        fail(UPRES_ERROR_MODEL, "its tensor '%s' has no dtype", name.c_str());
    Tensor tensor{type->second, read_sizes(entry, "shape", name), {}};
    int64_t bytes = tensor.type == "F32" ? 4 : tensor.type == "F16" ? 2 : tensor.type == "I8" ? 1 : 0;
    if (!bytes)
        fail(UPRES_ERROR_MODEL, "its tensor '%s' is %s, but only F32, F16 and I8 are read", name.c_str(),
             printable(tensor.type).c_str());
    for (const int64_t extent : tensor.shape)
        bytes = lesser<int64_t>(bytes * extent, UPRES_MAX_MODEL_BYTES + 1);

    const Shape offsets = read_sizes(entry, "data_offsets", name);
    if (offsets.size() != 2 || offsets[1] - offsets[0] != bytes)
        fail(UPRES_ERROR_MODEL, "the data_offsets of its tensor '%s' do not match its shape", name.c_str());
    if (offsets[1] > static_cast<int64_t>(body.size))
        fail(UPRES_ERROR_MODEL, "it is truncated in the tensor '%s'; copy the file again", name.c_str());
    tensor.bytes = {body.data + offsets[0], static_cast<size_t>(bytes)};
    return tensor;
}

void check_format(const ModelFile &file)
{
    if (file.field("format") != "upres")
        fail(UPRES_ERROR_MODEL, "its format is '%s', not 'upres'; convert it with `upres-model import`",
             printable(file.field("format")).c_str());
    const int version = file.version();
    if (version > format_version)
        fail(UPRES_ERROR_MODEL, "its format version is %d, but this release reads up to %d; upgrade upres",
             version, format_version);
}

} // namespace

ModelFile parse_safetensors(Bytes bytes)
{
    uint64_t header_bytes = 0;
    if (bytes.size <= sizeof(header_bytes))
        fail(UPRES_ERROR_MODEL, "it is truncated: it has only %zu bytes", bytes.size);
    std::memcpy(&header_bytes, bytes.data, sizeof(header_bytes));
    const Bytes rest{bytes.data + sizeof(header_bytes), bytes.size - sizeof(header_bytes)};
    if (rest.data[0] != '{')
        fail(UPRES_ERROR_MODEL,
             "it is neither safetensors nor .npy; convert ONNX or a checkpoint with `upres-model import`");
    if (header_bytes > max_header_bytes)
        fail(UPRES_ERROR_MODEL, "its header claims %ju bytes, but the limit is 1 MiB",
             uintmax_t{header_bytes});
    if (header_bytes > rest.size)
        fail(UPRES_ERROR_MODEL, "it is truncated in its header; copy the file again");

    Header header = parse_header({rest.data, header_bytes});
    ModelFile file;
    file.metadata = header["__metadata__"].strings;
    check_format(file);
    const Bytes body{rest.data + header_bytes, rest.size - header_bytes};
    for (const auto &[name, entry] : header)
        if (name != "__metadata__")
            file.tensors[name] = read_tensor(entry, printable(name), body);
    return file;
}

} // namespace upres
