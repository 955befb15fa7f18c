#include "tests/standin/kernels.h"

#include <cstdarg>
#include <fstream>

namespace standin {
namespace {

constexpr int attribute_max_dynamic_shared_bytes = 8;
constexpr uintptr_t extra_parameter_bytes = 2;

__attribute__((format(printf, 2, 3))) Result refuse(Result result, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    std::fprintf(stderr, "stand-in driver: %s\n", cause);
    return result;
}

Result check_extent(const char *kernel, const char *what, const Extent &extent, const Extent &limit)
{
    for (size_t axis = 0; axis < extent.size(); axis++)
        if (extent[axis] < 1 || extent[axis] > limit[axis])
            return refuse(invalid_value, "%s has a %s of %u along %c, but the card takes 1 to %u", kernel,
                          what, extent[axis], "xyz"[axis], limit[axis]);
    return success;
}

// `extra` holds names and values in turn, and ends with a null pointer.
std::optional<size_t> parameter_bytes(void **extra)
{
    for (; extra && extra[0]; extra += 2)
        if (reinterpret_cast<uintptr_t>(extra[0]) == extra_parameter_bytes)
            return *static_cast<size_t *>(extra[1]);
    return {};
}

} // namespace

Kernels::~Kernels()
{
    const char *path = std::getenv("STANDIN_CENSUS");
    if (!path)
        return;
    std::ofstream file(path);
    for (const auto &[name, count] : census_)
        file << name << note("architecture", count.architecture) << note("native", count.is_native)
             << note("launches", count.launches) << '\n';
}

Result Kernels::load(Handle *module, const void *image)
{
    if (const auto error = static_cast<Result>(setting("STANDIN_MODULE_ERROR", success)))
        return error;
    std::optional<Cubin> cubin;
    if (is_fatbin(image)) {
        cubin = read_fatbin(image, machine_.card.capability);
        if (!cubin)
            return refuse(not_supported, "this fatbin's machine code is compressed; build it with nvcc's "
                                         "--no-compress");
        for (const auto &[name, facts] : cubin->kernels)
            census_.emplace(name, Count{cubin->architecture, cubin->is_native, 0});
    }
    const Result result = machine_.create("module", module);
    if (result == success)
        modules_[*module].cubin = std::move(cubin);
    return result;
}

Result Kernels::unload(Handle module)
{
    const auto entry = modules_.extract(module);
    if (!entry)
        return invalid_handle;
    for (const auto &[name, kernel] : entry.mapped().found)
        kernels_.erase(kernel);
    return machine_.destroy(module);
}

// As on a real driver, a name gives the same kernel each time, with the attributes that it was last given.
Result Kernels::find(Handle *kernel, Handle module, const std::string &name)
{
    if (!modules_.count(module) || !machine_.is_current(module))
        return invalid_handle;
    auto &[cubin, found] = modules_.at(module);
    if (cubin && !cubin->kernels.count(name))
        return refuse(not_found, "the code for sm_%d has no kernel %s", cubin->architecture, name.c_str());
    if (!found.count(name)) {
        const auto facts = cubin ? std::optional(cubin->kernels.at(name)) : std::nullopt;
        found[name] = ++last_kernel_;
        kernels_[last_kernel_] = {name, module, facts,
                                  default_shared_bytes - (facts ? facts->static_shared_bytes : 0)};
    }
    *kernel = found.at(name);
    return success;
}

Kernels::Kernel *Kernels::current(Handle kernel)
{
    const auto entry = kernels_.find(kernel);
    return entry != kernels_.end() && machine_.is_current(entry->second.module) ? &entry->second : nullptr;
}

Result Kernels::set_attribute(Handle handle, int attribute, int value)
{
    Kernel *kernel = current(handle);
    if (!kernel)
        return invalid_handle;
    if (attribute != attribute_max_dynamic_shared_bytes)
        return success;
    const Card &card = machine_.card;
    const int fixed = kernel->facts ? static_cast<int>(kernel->facts->static_shared_bytes) : 0;
    if (value < 0 || value > card.block_shared_bytes - fixed)
        return refuse(
            invalid_value,
            "%s asks for %d bytes of shared memory beside its static %d, but a block of sm_%d has %d",
            kernel->name.c_str(), value, fixed, card.capability, card.block_shared_bytes);
    kernel->max_dynamic_bytes = value;
    return success;
}

Result Kernels::launch(Handle handle, const Launch &launch, void **extra)
{
    const Kernel *kernel = current(handle);
    if (!kernel)
        return invalid_handle;
    const char *name = kernel->name.c_str();
    if (check_extent(name, "grid", launch.grid, max_grid) != success ||
        check_extent(name, "block", launch.block, max_block) != success)
        return invalid_value;
    const size_t threads = size_t{launch.block[0]} * launch.block[1] * launch.block[2];
    if (threads > max_block_threads)
        return refuse(invalid_value, "%s has %zu threads a block, but the card takes %zu", name, threads,
                      max_block_threads);
    if (launch.shared_bytes > kernel->max_dynamic_bytes)
        return refuse(invalid_value, "%s has %u bytes of dynamic shared memory, but its attribute allows %zu",
                      name, launch.shared_bytes, kernel->max_dynamic_bytes);
    if (!kernel->facts)
        return success;

    const KernelFacts &facts = *kernel->facts;
    if (facts.max_threads && threads > *facts.max_threads)
        return refuse(invalid_value, "%s has %zu threads a block, but its launch bounds allow %zu", name,
                      threads, *facts.max_threads);
    if (const auto given = parameter_bytes(extra); given && *given != facts.parameter_bytes)
        return refuse(invalid_value, "%s is given %zu bytes of parameters, but takes %zu", name, *given,
                      facts.parameter_bytes);
    census_.at(kernel->name).launches++;
    return success;
}

} // namespace standin
