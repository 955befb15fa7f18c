// The JSON text of a graph, taken apart: an object that holds a list of objects, whose values are strings,
// numbers or lists of strings.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace upres::net {

// The keys of one object. Each is taken once, so whatever is left at the end is unknown. A value of the wrong
// type fails, and so does a missing key that has no fallback.
class Keys {
public:
    using Names = std::vector<std::string>;
    using Value = std::variant<std::string, double, Names>;

    Value &add(const std::string &key, Value value);
    bool has(const std::string &key) const { return values_.count(key) != 0; }

    std::string string(const char *key);
    Names names(const char *key);
    float number(const char *key, std::optional<float> fallback = {}); // within fp16's range
    int integer(const char *key, std::optional<int> fallback = {});    // 0 or more
    // The place of the value among `choices`.
    int choice(const char *key, std::initializer_list<const char *> choices,
               std::optional<int> fallback = {});

    void require_all_taken() const;

private:
    template <typename T>
    T take(const char *key, const char *type);

    std::map<std::string, Value> values_;
};

struct Description {
    Keys graph; // all but `nodes`
    std::vector<Keys> nodes;
};

Description parse_description(const std::string &json);

} // namespace upres::net
