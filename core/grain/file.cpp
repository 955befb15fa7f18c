#include "core/grain/file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>

#include "core/error.h"
#include "core/grain/table.h"

namespace upres::grain {
namespace {

namespace fs = std::filesystem;

std::string last_error()
{
    return std::generic_category().message(errno);
}

bool holds_table_or_nothing(const fs::path &path)
{
    std::string start(std::string_view(table_signature).size(), 0);
    std::ifstream file(path, std::ios::binary);
    file.read(start.data(), static_cast<std::streamsize>(start.size()));
    return start == table_signature || (file.eof() && file.gcount() == 0);
}

} // namespace

TableFile::TableFile(const char *path) : name_(path ? path : "")
{
    if (name_.empty())
        fail(UPRES_ERROR_ARGUMENT, "the grain table's name is empty; name a file, or leave the table out");
    try {
        path_ = fs::weakly_canonical(fs::absolute(name_));
        if (fs::exists(path_)) {
            if (!fs::is_regular_file(path_))
                refuse("it is not a regular file");
            if (access(path_.c_str(), R_OK | W_OK) != 0)
                refuse(last_error());
            if (!holds_table_or_nothing(path_))
                refuse("that would replace a file which is no grain table");
        }
        fs::remove(write_draft(table_signature));
        known_ = stamp();
    } catch (const fs::filesystem_error &error) {
        refuse(error.code().message());
    }
}

void TableFile::write(const std::string &content) const
{
    if (stamp() != known_ && stamp() != Stamp())
        refuse("another output has been written there meanwhile");
    const std::string draft = write_draft(content);
    if (std::rename(draft.c_str(), path_.c_str()) != 0) {
        const std::string cause = last_error();
        unlink(draft.c_str());
        refuse(cause);
    }
    known_ = stamp();
}

// Empty if there is no file.
TableFile::Stamp TableFile::stamp() const
{
    std::error_code error;
    const Stamp found{fs::last_write_time(path_, error), fs::file_size(path_, error)};
    return error ? Stamp() : found;
}

std::string TableFile::write_draft(const std::string &content) const
{
    std::string draft = path_.string() + text(".%08x.part", std::random_device()());
    std::FILE *file = std::fopen(draft.c_str(), "wxe");
    if (!file)
        refuse(last_error());
    const bool stored = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                        std::fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (std::fclose(file) != 0 || !stored) {
        const std::string cause = last_error();
        unlink(draft.c_str());
        refuse(cause);
    }
    return draft;
}

void TableFile::refuse(const std::string &cause) const
{
    fail(UPRES_ERROR_FILE, "cannot write the grain table '%s': %s; name a new file in a writable folder",
         name_.c_str(), cause.c_str());
}

} // namespace upres::grain
