// Files that the build links into the library; see embedded.S.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace upres {

struct Bytes {
    const uint8_t *data;
    size_t size;
};

struct EmbeddedFile {
    const char *name;
    Bytes bytes;
};

// `table` ends with a null pointer, which is also the result for a name that it lacks.
inline const EmbeddedFile *find_embedded(const EmbeddedFile *const *table, const std::string &name)
{
    while (*table && (*table)->name != name)
        table++;
    return *table;
}

} // namespace upres
