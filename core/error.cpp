#include "core/error.h"

#include <cstdarg>
#include <cstdio>

namespace upres {
namespace {

__attribute__((format(printf, 1, 0))) std::string format_list(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = std::vsnprintf(nullptr, 0, format, again);
    va_end(again);
    std::string result(length > 0 ? length : 0, '\0');
    std::vsnprintf(result.data(), result.size() + 1, format, arguments);
    return result;
}

} // namespace

std::string text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    std::string result = format_list(format, arguments);
    va_end(arguments);
    return result;
}

void fail(UpresStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const std::string message = format_list(format, arguments);
    va_end(arguments);
    throw Error(status, message);
}

void require_range(const char *name, double value, double low, double high)
{
    if (!(value >= low && value <= high))
        fail(UPRES_ERROR_ARGUMENT, "%s is %g, but must be from %g to %g", name, value, low, high);
}

std::string printable(const std::string &untrusted)
{
    constexpr size_t limit = 60;
    std::string result = untrusted.substr(0, limit);
    for (char &character : result)
        if (character < ' ' || character > '~')
            character = '?';
    return untrusted.size() > limit ? result + "..." : result;
}

} // namespace upres
