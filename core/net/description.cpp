// As in core/model/header.cpp, no tree of JSON values is built.
#include "core/net/description.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/half.h"
#include "core/model/file.h"
#include "core/net/graph.h"

namespace upres::net {
namespace {

// Each event returns whether to go on.
class DescriptionReader final : public nlohmann::json::json_sax_t {
public:
    Description description;

    bool key(std::string &name) override
    {
        key_ = name;
        return true;
    }

    bool string(std::string &value) override
    {
        if (names_)
            names_->push_back(value);
        else
            add(value);
        return true;
    }

    bool number_float(double value, const std::string & /*digits*/) override
    {
        add(value);
        return true;
    }
    bool number_integer(int64_t value) override { return number_float(static_cast<double>(value), {}); }
    bool number_unsigned(uint64_t value) override { return number_float(static_cast<double>(value), {}); }

    bool start_object(size_t /*elements*/) override
    {
        if (names_ || (place_ != Place::outside && place_ != Place::among_nodes))
            refuse();
        if (place_ == Place::among_nodes) {
            if (description.nodes.size() == max_nodes)
                fail(UPRES_ERROR_MODEL, "its graph has more than %d nodes, which is the limit", max_nodes);
            description.nodes.emplace_back();
        }
        place_ = place_ == Place::outside ? Place::in_graph : Place::in_node;
        return true;
    }

    bool end_object() override
    {
        place_ = place_ == Place::in_node ? Place::among_nodes : Place::outside;
        return true;
    }

    bool start_array(size_t /*elements*/) override
    {
        if (place_ == Place::in_graph && key_ == "nodes" && description.nodes.empty())
            place_ = Place::among_nodes;
        else
            names_ = &std::get<Keys::Names>(add(Keys::Names{}));
        return true;
    }

    bool end_array() override
    {
        if (!names_)
            place_ = Place::in_graph;
        names_ = nullptr;
        return true;
    }

    bool null() override { refuse(); }
    bool boolean(bool /*value*/) override { refuse(); }
    bool binary(binary_t & /*value*/) override { refuse(); }
    bool parse_error(size_t /*position*/, const std::string & /*token*/,
                     const nlohmann::json::exception & /*error*/) override
    {
        return false;
    }

private:
    enum class Place { outside, in_graph, among_nodes, in_node };

    [[noreturn]] void refuse() const
    {
        fail(UPRES_ERROR_MODEL, "its graph has a value of the wrong type after the key '%s'",
             printable(key_).c_str());
    }

    Keys::Value &add(Keys::Value value)
    {
        if (names_ || (place_ != Place::in_graph && place_ != Place::in_node))
            refuse();
        return (place_ == Place::in_node ? description.nodes.back() : description.graph)
            .add(key_, std::move(value));
    }

    Place place_ = Place::outside;
    std::string key_;
    Keys::Names *names_ = nullptr; // the list that is being read
};

} // namespace

Keys::Value &Keys::add(const std::string &key, Value value)
{
    if (has(key))
        fail(UPRES_ERROR_MODEL, "its graph has the key '%s' twice in one object", printable(key).c_str());
    return values_.emplace(key, std::move(value)).first->second;
}

template <typename T>
T Keys::take(const char *key, const char *type)
{
    auto entry = values_.extract(key);
    if (entry.empty() || !std::holds_alternative<T>(entry.mapped()))
        fail(UPRES_ERROR_MODEL, "it needs the key '%s', with %s", key, type);
    return std::get<T>(std::move(entry.mapped()));
}

std::string Keys::string(const char *key)
{
    return take<std::string>(key, "a string");
}

Keys::Names Keys::names(const char *key)
{
    return take<Names>(key, "a list of names");
}

float Keys::number(const char *key, std::optional<float> fallback)
{
    const double value = fallback && !has(key) ? *fallback : take<double>(key, "a number");
    if (std::abs(value) > max_half)
        fail(UPRES_ERROR_MODEL, "its '%s' is %g, but the limit is %g either way", key, value, max_half);
    return static_cast<float>(value);
}

int Keys::integer(const char *key, std::optional<int> fallback)
{
    if (fallback && !has(key))
        return *fallback;
    const float value = number(key);
    if (value < 0 || value != std::floor(value))
        fail(UPRES_ERROR_MODEL, "its '%s' is %g, but must be a whole number, and not negative", key, value);
    return static_cast<int>(value);
}

int Keys::choice(const char *key, std::initializer_list<const char *> choices, std::optional<int> fallback)
{
    return fallback && !has(key) ? *fallback : place_among(choices, string(key), key);
}

void Keys::require_all_taken() const
{
    if (!values_.empty())
        fail(UPRES_ERROR_MODEL, "the key '%s' means nothing there; import the model again with this release",
             printable(values_.begin()->first).c_str());
}

Description parse_description(const std::string &json)
{
    DescriptionReader reader;
    if (!nlohmann::json::sax_parse(json, &reader))
        fail(UPRES_ERROR_MODEL, "its graph is not valid JSON; the file is damaged");
    return std::move(reader.description);
}

} // namespace upres::net
