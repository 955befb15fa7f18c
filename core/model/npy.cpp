// SR-LUT's tables: a NumPy file of int8 with the shape (83521, 1, scale, scale).
#include <algorithm>
#include <cstring>

#include "core/model/parsers.h"

namespace upres {
namespace {

constexpr char magic[] = "\x93NUMPY";
constexpr size_t magic_bytes = sizeof(magic) - 1;
constexpr int nodes = 17;

// The value of a key in the header, which is a Python dict; `end` is the character that closes the value.
std::string header_value(const std::string &header, const std::string &key, char end)
{
    const std::string label = "'" + key + "':";
    const size_t found = header.find(label);
    if (found == std::string::npos)
        fail(UPRES_ERROR_MODEL, "its .npy header has no %s; the file is damaged", key.c_str());
    const size_t begin = found + label.size();
    return header.substr(begin, header.find_first_of({end, '}'}, begin) - begin);
}

int scale_of(const std::string &header)
{
    const std::string type = header_value(header, "descr", ',');
    if (type != "'|i1'" && type != "'<i1'" && type != "'i1'")
        fail(UPRES_ERROR_MODEL, "its elements are %s, but an SR-LUT table has int8", printable(type).c_str());
    if (header_value(header, "fortran_order", ',') != "False")
        fail(UPRES_ERROR_MODEL, "it is in Fortran order; save numpy.ascontiguousarray() of it");
    const std::string shape = header_value(header, "shape", ')');
    for (int scale = 2; scale <= 4; scale++)
        if (shape == text("(83521,1,%d,%d", scale, scale))
            return scale;
    fail(UPRES_ERROR_MODEL, "its shape is %s), but an SR-LUT table has (83521,1,r,r) with r from 2 to 4",
         printable(shape).c_str());
}

} // namespace

bool is_npy(Bytes bytes)
{
    return bytes.size >= magic_bytes && std::memcmp(bytes.data, magic, magic_bytes) == 0;
}

ModelFile parse_npy(Bytes bytes)
{
    // After the magic come two bytes of version, and the header's length: two bytes in version 1, else four.
    constexpr size_t length_at = magic_bytes + 2;
    uint32_t header_bytes = 0;
    if (bytes.size < length_at + sizeof(header_bytes))
        fail(UPRES_ERROR_MODEL, "it is truncated: it has only %zu bytes", bytes.size);
    const size_t length_bytes = bytes.data[magic_bytes] == 1 ? 2 : 4;
    std::memcpy(&header_bytes, bytes.data + length_at, length_bytes);
    const size_t header_at = length_at + length_bytes;
    if (header_bytes > bytes.size - header_at)
        fail(UPRES_ERROR_MODEL, "it is truncated in its header; copy the file again");

    std::string header(bytes.data + header_at, bytes.data + header_at + header_bytes);
    header.erase(std::remove(header.begin(), header.end(), ' '), header.end());
    const int scale = scale_of(header);
    const Bytes body{bytes.data + header_at + header_bytes, bytes.size - header_at - header_bytes};
    const size_t table_bytes = size_t{nodes} * nodes * nodes * nodes * scale * scale;
    if (body.size < table_bytes)
        fail(UPRES_ERROR_MODEL, "it is truncated: its table has %zu of %zu bytes; copy the file again",
             body.size, table_bytes);

    ModelFile file;
    file.from_npy = true;
    file.metadata = {{"kind", "lutsr"}, {"scale", std::to_string(scale)}, {"shift", "0"}};
    file.tensors["tables"] = {"I8", {1, nodes, nodes, nodes, nodes, scale, scale}, {body.data, table_bytes}};
    return file;
}

} // namespace upres
