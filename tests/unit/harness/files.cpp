// The files that tests read, make and leave behind.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <unistd.h>

#include "tests/unit/harness/test.h"

namespace test {
namespace {

void write_file(const std::string &path, const std::string &content)
{
    std::ofstream file(path, std::ios::binary);
    file << content << std::flush;
    EXPECT_MSG(file.good(), "cannot write %s", path.c_str());
}

} // namespace

std::string read_file(const std::string &path)
{
    const std::ifstream file(path, std::ios::binary);
    EXPECT_MSG(file.good(), "cannot read %s; run the tests from the root of the source tree", path.c_str());
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

TemporaryFile::TemporaryFile(const std::string &content)
    : path_(std::filesystem::temp_directory_path() / "upres-test-XXXXXX")
{
    const int descriptor = mkstemp(path_.data());
    EXPECT_MSG(descriptor >= 0, "cannot make %s", path());
    close(descriptor);
    write_file(path_, content);
}

TemporaryFile::~TemporaryFile()
{
    unlink(path());
}

std::string keep_file(const std::string &name, const std::string &content)
{
    const char *chosen = std::getenv("TEST_OUTPUT");
    const std::filesystem::path folder = chosen ? chosen : std::filesystem::temp_directory_path();
    std::filesystem::create_directories(folder);
    write_file(folder / name, content);
    return folder / name;
}

} // namespace test
