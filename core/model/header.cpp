// No tree of JSON values is built, because freeing one allocates: with no memory left, that ends the process.
#include "core/model/header.h"

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace upres {
namespace {

// Each event returns whether to go on.
class HeaderReader final : public nlohmann::json::json_sax_t {
public:
    Header header;

    bool key(std::string &name) override
    {
        if (depth_ == among_entries)
            entry_ = &header[name];
        else if (depth_ == in_entry)
            key_ = name;
        return true;
    }

    bool string(std::string &value) override
    {
        if (depth_ == in_entry && !key_.empty())
            entry_->strings[key_] = value;
        return add(not_a_size);
    }

    bool start_array(size_t /*count*/) override
    {
        add(not_a_size);
        if (depth_++ == in_entry)
            list_ = &(entry_->lists[key_] = {});
        return true;
    }

    bool start_object(size_t /*count*/) override
    {
        depth_++;
        return add(not_a_size);
    }

    bool end_array() override { return end_object(); }

    bool end_object() override
    {
        if (--depth_ > in_entry)
            return true;
        key_.clear();
        list_ = nullptr;
        return true;
    }

    bool number_unsigned(uint64_t value) override { return add(value); }
    bool number_integer(int64_t /*value*/) override { return add(not_a_size); }
    bool number_float(double /*value*/, const std::string & /*text*/) override { return add(not_a_size); }
    bool boolean(bool /*value*/) override { return add(not_a_size); }
    bool null() override { return add(not_a_size); }
    bool binary(binary_t & /*value*/) override { return false; }
    bool parse_error(size_t, const std::string &, const nlohmann::json::exception &) override
    {
        return false;
    }

private:
    static constexpr int among_entries = 1, in_entry = 2; // depths
    static constexpr uint64_t not_a_size = UINT64_MAX;

    bool add(uint64_t value)
    {
        if (list_)
            list_->push_back(value);
        return true;
    }

    int depth_ = 0;
    HeaderEntry *entry_ = nullptr;
    std::string key_;
    std::vector<uint64_t> *list_ = nullptr;
};

} // namespace

Header parse_header(Bytes json)
{
    HeaderReader reader;
    if (!nlohmann::json::sax_parse(json.data, json.data + json.size, &reader))
        fail(UPRES_ERROR_MODEL, "its header is not valid JSON; the file is damaged");
    return std::move(reader.header);
}

} // namespace upres
