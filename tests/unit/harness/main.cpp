// The unit test program: unit-tests [--gpu] [--list] [SUITE | SUITE.NAME]...
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <deque>

#include <check.h>
#undef fail // an old name of ck_abort_msg

#include "tests/unit/harness/test.h"

namespace test {
namespace {

struct Failure {
    const char *file;
    int line;
    std::string message;
};

struct State {
    std::vector<Case> cases;
    std::vector<std::string> notes;
    bool on_gpu = false;
    Failure failure;
};

State &state()
{
    static State instance;
    return instance;
}

void run_on_devices(const Case &test)
{
    if (test.needs != Needs::any_device || !state().on_gpu) {
        test.body(twin());
        return;
    }
    for (const UpresDevice &gpu : gpus()) {
        const Note note(text("cuda_path %d", gpu.cuda_path));
        test.body(gpu);
    }
}

// Check reports a failure with longjmp, so it is told only when the stack has been unwound.
void run_case(int index)
{
    const Case &test = state().cases[index];
    Failure &failure = state().failure;
    try {
        run_on_devices(test);
        return;
    } catch (const Failure &caught) {
        failure = caught;
    } catch (const std::exception &error) {
        failure = {test.suite, 0, text("exception: %s", error.what())};
    }
    ck_abort_msg("%s:%d: %.2000s", failure.file, failure.line, failure.message.c_str());
}

std::string full_name(const Case &test)
{
    return text("%s.%s", test.suite, test.name);
}

bool is_wanted(const Case &test, const std::vector<std::string> &names)
{
    if (test.needs == (state().on_gpu ? Needs::host : Needs::gpu))
        return false;
    return names.empty() || std::any_of(names.begin(), names.end(), [&](const std::string &name) {
               return name == test.suite || name == full_name(test);
           });
}

bool run_cases(const std::vector<int> &indexes)
{
    std::deque<TTest> tests; // Check keeps pointers to them
    Suite *suite = suite_create("upres");
    for (const int index : indexes) {
        const Case &test = state().cases[index];
        tests.push_back({test.name, run_case, __FILE__, __LINE__});
        TCase *group = tcase_create(test.suite);
        tcase_set_timeout(group, 0); // tests/run sets the limit
        tcase_add_loop_test(group, &tests.back(), index, index + 1);
        suite_add_tcase(suite, group);
    }
    SRunner *runner = srunner_create(suite);
    // CUDA does not survive a fork, and a single test needs none.
    srunner_set_fork_status(runner, state().on_gpu || indexes.size() == 1 ? CK_NOFORK : CK_FORK_GETENV);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed;
}

} // namespace

bool add(const Case &test) noexcept
{
    state().cases.push_back(test);
    return true;
}

void fail(const char *file, int line, const std::string &message)
{
    std::string context;
    for (const std::string &note : state().notes)
        context += note + ": ";
    throw Failure{file, line, context + message};
}

void expect_near(const char *file, int line, const char *name, double value, double expected,
                 double tolerance)
{
    if (!(std::abs(value - expected) <= tolerance))
        fail(file, line, text("%s is %.10g, not %.10g (tolerance %g)", name, value, expected, tolerance));
}

Note::Note(std::string words)
{
    state().notes.push_back(std::move(words));
}

Note::~Note()
{
    state().notes.pop_back();
}

} // namespace test

int main(int count, char **arguments)
{
    bool list = false;
    std::vector<std::string> names;
    for (const std::string &argument : std::vector<std::string>(arguments + 1, arguments + count)) {
        if (argument == "--gpu")
            test::state().on_gpu = true;
        else if (argument == "--list")
            list = true;
        else
            names.push_back(argument);
    }

    const std::vector<test::Case> &cases = test::state().cases;
    std::vector<int> wanted;
    for (size_t index = 0; index < cases.size(); index++)
        if (test::is_wanted(cases[index], names))
            wanted.push_back(static_cast<int>(index));
    if (wanted.empty()) {
        std::fputs("No test matches; --list names them, and --gpu --list those for the GPU.\n", stderr);
        return EXIT_FAILURE;
    }
    if (!list)
        return test::run_cases(wanted) ? EXIT_SUCCESS : EXIT_FAILURE;
    for (const int index : wanted)
        std::puts(test::full_name(cases[index]).c_str());
    return EXIT_SUCCESS;
}
