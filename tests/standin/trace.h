// The record of driver calls that the stand-in driver and the CUPTI tracer both write, and that
// tests/support/standin.py reads. It goes to the file that STANDIN_TRACE names, a call to a line:
// the calling thread's name, the function, and any number of name=value notes, with tabs between them.
#pragma once

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include <ffnvcodec/dynlink_cuda.h>

#define STANDIN_EXPORT extern "C" __attribute__((visibility("default")))

namespace standin {

constexpr int pointer_attribute_buffer_id = 7; // nv-codec-headers leaves it out

inline long setting(const char *name, long fallback)
{
    const char *value = std::getenv(name);
    return value ? std::strtol(value, nullptr, 0) : fallback;
}

inline std::string note(const char *name, size_t value)
{
    return '\t' + std::string(name) + '=' + std::to_string(value);
}

inline bool involves_host(const CUDA_MEMCPY2D &copy)
{
    return copy.srcMemoryType == CU_MEMORYTYPE_HOST || copy.dstMemoryType == CU_MEMORYTYPE_HOST;
}

inline std::FILE *trace_file()
{
    static const char *const path = std::getenv("STANDIN_TRACE");
    static std::FILE *const file = path ? std::fopen(path, "w") : nullptr; // exit() flushes it
    return file;
}

inline void trace(const char *function, const std::string &notes)
{
    std::FILE *const file = trace_file();
    if (!file)
        return;
    char thread[16] = {};
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    std::fprintf(file, "%s\t%s%s\n", thread, function, notes.c_str());
}

} // namespace standin
