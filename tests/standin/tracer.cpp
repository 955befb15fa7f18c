// Traces a program's calls to the real driver, through CUPTI. The driver loads this library when
// CUDA_INJECTION64_PATH names it; STANDIN_CUPTI names libcupti.so.
#include <dlfcn.h>

#include <cstdint>
#include <cstring>

#include "tests/standin/trace.h"

namespace {

// The little of CUPTI's callback interface that is needed, so that building takes no CUPTI.
constexpr int driver_domain = 1;
constexpr int on_entry = 0;
struct CallbackData {
    int site;
    const char *function;
    const void *parameters; // a struct of the function's parameters
};
using Callback = void(void *user, int domain, uint32_t id, const CallbackData *data);
using Subscribe = int(void **subscriber, Callback *callback, void *user);
using EnableDomain = int(uint32_t enable, void *subscriber, int domain);

// A copy whose direction is not stated counts as involving the host.
bool copy_involves_host(const CallbackData &data)
{
    if (std::strstr(data.function, "cuMemcpy2D"))
        return standin::involves_host(**static_cast<const CUDA_MEMCPY2D *const *>(data.parameters));
    return !std::strstr(data.function, "DtoD");
}

void record(void *, int domain, uint32_t, const CallbackData *data)
{
    if (domain != driver_domain || data->site != on_entry)
        return;
    const bool is_copy = std::strstr(data->function, "cuMemcpy");
    standin::trace(data->function, is_copy ? standin::note("host", copy_involves_host(*data)) : "");
}

} // namespace

STANDIN_EXPORT int InitializeInjection()
{
    void *cupti = dlopen(std::getenv("STANDIN_CUPTI"), RTLD_NOW);
    auto *subscribe = cupti ? reinterpret_cast<Subscribe *>(dlsym(cupti, "cuptiSubscribe")) : nullptr;
    auto *enable = subscribe ? reinterpret_cast<EnableDomain *>(dlsym(cupti, "cuptiEnableDomain")) : nullptr;
    if (!enable) {
        std::fprintf(stderr, "CUPTI cannot be loaded: %s\n", dlerror());
        return 0;
    }
    void *subscriber = nullptr;
    int result = subscribe(&subscriber, record, nullptr);
    if (result == 0)
        result = enable(1, subscriber, driver_domain);
    if (result != 0)
        std::fprintf(stderr, "CUPTI refuses to trace, with error %d\n", result);
    return 1;
}
