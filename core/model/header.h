// The JSON header of a safetensors file: an object of objects, whose values are strings or lists of sizes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/embedded.h"

namespace upres {

// Values of any other type are left out. In a list, whatever is not a size counts as UINT64_MAX.
struct HeaderEntry {
    std::map<std::string, std::string> strings;
    std::map<std::string, std::vector<uint64_t>> lists;
};

using Header = std::map<std::string, HeaderEntry>;

// `json` begins with a brace. Fails if it is not valid.
Header parse_header(Bytes json);

} // namespace upres
