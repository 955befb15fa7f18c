#include "tests/standin/machine.h"

#include <malloc.h>

#include <random>

namespace standin {
namespace {

constexpr Handle first_address = Handle{1} << 60; // above every other handle
constexpr size_t page = 4096;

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
        trace("leak", note(resource.kind, resource.size));
    if (pushed_)
        trace("leak", note("pushed_contexts", pushed_));
}

Result Machine::run(const char *function, Needs needs, const Body &body, const std::string &notes)
{
    const bool has_context = resources_.count(current());
    const int device = has_context ? current_device() : 0;
    const Result result = needs == Needs::context && !has_context ? invalid_context : body();
    if (trace_file())
        trace(function, notes + note("result", result) + (has_context ? note("device", device) : "") +
                            note("gpu_bytes", held_bytes_) +
                            note("host_bytes", heap_bytes() - stored_bytes_));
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

Handle Machine::add(Resource resource)
{
    resources_.emplace(next_handle_, std::move(resource));
    return next_handle_++;
}

Result Machine::create_context(int device, Handle *context)
{
    if (device < 0 || device >= devices)
        return invalid_device;
    *context = add({"context", device, 0});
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

Result Machine::get_primary_state(int device, unsigned *flags, int *active)
{
    *flags = primaries_[device].flags;
    *active = primaries_[device].users > 0;
    return success;
}

// This is the function's first version, the one that nv-codec-headers loads.
Result Machine::set_primary_flags(int device, unsigned flags)
{
    if (primaries_[device].users > 0)
        return primary_context_active;
    primaries_[device].flags = flags;
    return success;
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

Result Machine::create(const char *kind, Handle *handle)
{
    *handle = add({kind, current_device(), current()});
    return success;
}

// The lowest place that fits, so a freed address soon comes back, as on a real driver. Gaps catch overruns.
Result Machine::allocate(Handle *address, size_t bytes)
{
    if (bytes == 0)
        return invalid_value;
    if (bytes > free_bytes())
        return out_of_memory;
    const auto room = [](size_t size) { return (size / page + 2) * page; };
    Handle start = first_address;
    for (auto next = resources_.lower_bound(start); next != resources_.end(); ++next) {
        if (start + room(bytes) <= next->first)
            break;
        start = next->first + room(next->second.size);
    }
    resources_.emplace(start, Resource{"memory", current_device(), current(), bytes, ++allocations_});
    held_bytes_ += bytes;
    *address = start;
    return success;
}

// What a destroyed context still holds stays on the books: under a longer-lived context it would be a leak.
Result Machine::destroy(Handle handle)
{
    const auto entry = resources_.extract(handle);
    if (!entry)
        return invalid_handle;
    held_bytes_ -= entry.mapped().size;
    stored_bytes_ -= entry.mapped().bytes.size();
    return handle == current() ? pop(nullptr) : success;
}

bool Machine::is_current(Handle handle) const
{
    const auto entry = resources_.find(handle);
    return entry != resources_.end() && entry->second.context == current();
}

const Resource *Machine::allocation(Handle address, size_t bytes) const
{
    const auto after = resources_.upper_bound(address);
    if (after == resources_.begin())
        return nullptr;
    const auto &[start, resource] = *std::prev(after);
    return address - start + bytes <= resource.size ? &resource : nullptr;
}

uint8_t *Machine::storage(Handle address)
{
    auto &[start, resource] = *std::prev(resources_.upper_bound(address));
    if (resource.bytes.empty()) {
        resource.bytes = pattern(resource.size);
        stored_bytes_ += resource.size;
    }
    return resource.bytes.data() + (address - start);
}

} // namespace standin
