// The file that a grain table goes to. It is replaced whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <utility>

namespace upres::grain {

class TableFile {
public:
    // Fails now if write() is bound to, or if it would replace anything but a table. It leaves no file.
    explicit TableFile(const char *path);

    // Fails if something else has written the file meanwhile, such as an encoder or another table.
    void write(const std::string &content) const;

private:
    using Stamp = std::pair<std::filesystem::file_time_type, uintmax_t>; // last change, and size

    Stamp stamp() const;
    // Makes a new file beside the table's, and gives its name.
    std::string write_draft(const std::string &content) const;
    [[noreturn]] void refuse(const std::string &cause) const;

    std::string name_;           // as it was given
    std::filesystem::path path_; // absolute, and behind any links
    mutable Stamp known_;
};

} // namespace upres::grain
