// Declaring and checking unit tests. Every .cpp file under tests/unit joins one Check program by itself.
//
//     TEST(suite, name) { ... device ... }   on every back end: the twin, or with --gpu each CUDA path
//     HOST_TEST(suite, name) { ... }         needs no device; not run with --gpu
//     GPU_TEST(suite, name) { ... }          only with --gpu, once; it loops over test::gpus() itself
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/error.h"
#include "engine/upres.h"

namespace test {

using upres::text;

enum class Needs { any_device, host, gpu };

struct Case {
    const char *suite;
    const char *name;
    Needs needs;
    void (*body)(const UpresDevice &device);
};

bool add(const Case &test) noexcept;

// Ends the test as failed. Destructors run.
[[noreturn]] void fail(const char *file, int line, const std::string &message);

// While it lives, a failure's message begins with this text: say which case of a loop is running.
class Note {
public:
    explicit Note(std::string words);
    Note(const Note &) = delete;
    Note &operator=(const Note &) = delete;
    ~Note();
};

// The CPU back end, with two threads.
UpresDevice twin();

// GPU 0, once for each cuda_path that the card offers, oldest first. Its context is current.
const std::vector<UpresDevice> &gpus();

// A file of the source tree, such as "tests/unit/vectors/x"; the program runs from the tree's root.
std::string read_file(const std::string &path);

// A temporary file, removed with this object.
class TemporaryFile {
public:
    explicit TemporaryFile(const std::string &content);
    TemporaryFile(const TemporaryFile &) = delete;
    TemporaryFile &operator=(const TemporaryFile &) = delete;
    ~TemporaryFile();
    const char *path() const { return path_.c_str(); }

private:
    std::string path_;
};

// Leaves a file for a person to look at, in $TEST_OUTPUT or else the temporary folder, and gives its path.
std::string keep_file(const std::string &name, const std::string &content);

} // namespace test

#define UPRES_TEST_CASE(suite, name, needs)                                                                  \
    static void suite##_##name(const UpresDevice &);                                                         \
    static const bool suite##_##name##_added = ::test::add({#suite, #name, needs, suite##_##name});          \
    static void suite##_##name([[maybe_unused]] const UpresDevice &device)

#define TEST(suite, name) UPRES_TEST_CASE(suite, name, ::test::Needs::any_device)
#define HOST_TEST(suite, name) UPRES_TEST_CASE(suite, name, ::test::Needs::host)
#define GPU_TEST(suite, name) UPRES_TEST_CASE(suite, name, ::test::Needs::gpu)

// Cheap enough for a loop over pixels, unlike ck_assert, which writes to a file each time.
#define EXPECT(condition) ((condition) ? void() : ::test::fail(__FILE__, __LINE__, "expected " #condition))
#define EXPECT_MSG(condition, ...)                                                                           \
    ((condition) ? void() : ::test::fail(__FILE__, __LINE__, ::test::text(__VA_ARGS__)))
#define EXPECT_NEAR(value, expected, tolerance)                                                              \
    ::test::expect_near(__FILE__, __LINE__, #value, double(value), double(expected), double(tolerance))
#define EXPECT_EQ(value, expected) EXPECT_NEAR(value, expected, 0)

namespace test {
void expect_near(const char *file, int line, const char *name, double value, double expected,
                 double tolerance);
} // namespace test
