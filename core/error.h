// Errors and log lines. Exceptions stay inside the library: engine/boundary.h turns them into status codes.
#pragma once

#include <stdexcept>
#include <string>

#include "core/upres_types.h"

namespace upres {

class Error : public std::runtime_error {
public:
    Error(UpresStatus status, const std::string &message) : std::runtime_error(message), status_(status) {}
    UpresStatus status() const { return status_; }

private:
    UpresStatus status_;
};

// printf into a string.
std::string text(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Throws an Error. The message names the value, the cause and the remedy.
[[noreturn]] void fail(UpresStatus status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Fails with UPRES_ERROR_ARGUMENT unless low <= value <= high; NaN fails.
void require_range(const char *name, double value, double low, double high);

// The caller's log.
struct Log {
    UpresLogCallback callback = nullptr;
    void *opaque = nullptr;

    void operator()(UpresLogLevel level, const char *message) const
    {
        if (callback)
            callback(opaque, level, message);
    }
};

// Text from a file, cut short and made safe to print.
std::string printable(const std::string &untrusted);

} // namespace upres
