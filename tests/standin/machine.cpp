#include "tests/standin/machine.h"

#include <malloc.h>

#include <random>

namespace standin {
namespace {

thread_local std::vector<Handle> context_stack;

// No kernel writes the pictures, so this is what tells one plane or row from another.
std::vector<uint8_t> pattern(size_t size)
{
    std::vector<uint8_t> bytes(size);
    std::minstd_rand random;
    for (uint8_t &byte : bytes)
        byte = random() >> 8;
    return bytes;
}

size_t heap_bytes()
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

} // namespace

Machine::~Machine()
{
    for (const auto &[handle, resource] : resources_)
        trace("leak", note(resource.kind, resource.bytes.size()));
    if (pushed_)
        trace("leak", note("pushed_contexts", pushed_));
}

Result Machine::run(const char *function, Needs needs, const Body &body, const std::string &notes)
{
    const bool has_context = resources_.count(current());
    const int device = has_context ? current_device() : 0;
    const Result result = needs == Needs::context && !has_context ? invalid_context : body();
    trace(function, notes + note("result", result) + (has_context ? note("device", device) : "") +
                        note("gpu_bytes", held_bytes_) + note("host_bytes", heap_bytes() - held_bytes_));
    return result;
}

Result Machine::call(const char *function, Needs needs, const Body &body, const std::string &notes)
{
    const std::lock_guard lock(mutex_);
    const Body failure = [] { return unknown; };
    calls_++;
    return run(function, needs, calls_ == failing_call_ ? failure : body, notes + note("number", calls_));
}

Result Machine::give_back(const char *function, Needs needs, const Body &body)
{
    const std::lock_guard lock(mutex_);
    return run(function, needs, body, "");
}

// Addresses are never used twice, and have gaps between them.
Handle Machine::add(Resource resource)
{
    const Handle handle = next_handle_;
    next_handle_ += (resource.bytes.size() / 4096 + 2) * 4096;
    held_bytes_ += resource.bytes.size();
    resources_.emplace(handle, std::move(resource));
    return handle;
}

Result Machine::create_context(int device, Handle *context)
{
    if (device < 0 || device >= devices)
        return invalid_device;
    *context = add({"context", device, 0, {}});
    trace("new_context", note("device", device));
    return success;
}

Result Machine::retain_primary(int device, Handle *context)
{
    Primary &primary = primaries_[device];
    if (primary.users == 0 && create_context(device, &primary.context) != success)
        return invalid_device;
    primary.users++;
    *context = primary.context;
    return success;
}

Result Machine::release_primary(int device)
{
    Primary &primary = primaries_[device];
    if (primary.users == 0)
        return invalid_context;
    return --primary.users ? success : destroy(primary.context);
}

Result Machine::push(Handle context)
{
    if (!resources_.count(context))
        return invalid_context;
    context_stack.push_back(context);
    pushed_++;
    return success;
}

Result Machine::pop(Handle *context)
{
    if (context_stack.empty())
        return invalid_context;
    if (context)
        *context = context_stack.back();
    context_stack.pop_back();
    pushed_--;
    return success;
}

Handle Machine::current() const
{
    return context_stack.empty() ? 0 : context_stack.back();
}

Result Machine::create(const char *kind, Handle *handle, size_t bytes)
{
    if (bytes > free_bytes())
        return out_of_memory;
    *handle = add({kind, current_device(), current(), pattern(bytes)});
    return success;
}

// What a destroyed context still holds stays on the books: under a longer-lived context it would be a leak.
Result Machine::destroy(Handle handle)
{
    const auto entry = resources_.extract(handle);
    if (!entry)
        return invalid_handle;
    held_bytes_ -= entry.mapped().bytes.size();
    return handle == current() ? pop(nullptr) : success;
}

bool Machine::is_current(Handle handle) const
{
    const auto entry = resources_.find(handle);
    return entry != resources_.end() && entry->second.context == current();
}

uint8_t *Machine::storage(Handle address, size_t bytes)
{
    auto entry = resources_.upper_bound(address);
    if (entry == resources_.begin())
        return nullptr;
    auto &[start, resource] = *--entry;
    return address - start + bytes <= resource.bytes.size() ? resource.bytes.data() + (address - start)
                                                            : nullptr;
}

} // namespace standin
