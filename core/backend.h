// What the engine needs of a device: memory, copies, and the operations that every filter shares.
#pragma once

#include <memory>
#include <vector>

#include "core/format.h"
#include "core/net/net.h"

namespace upres {

class Backend;
struct ColourArgs;
struct MendArgs;
struct ResampleArgs;

namespace gauge {
class Gauge;
struct Model;
} // namespace gauge

// Memory on a Backend, which must outlive it. It is aligned to 256 bytes, and not cleared.
class Buffer {
public:
    Buffer() = default;
    Buffer(Backend &backend, size_t bytes);

    template <typename T = uint8_t>
    T *data() const
    {
        return static_cast<T *>(memory_.get());
    }

    size_t bytes() const { return memory_.get_deleter().bytes; }

private:
    struct Release {
        Backend *backend;
        size_t bytes;
        void operator()(void *memory) const noexcept;
    };
    std::unique_ptr<void, Release> memory_{nullptr, Release{nullptr, 0}};
};

// One side of a copy.
struct Rows {
    void *data;
    ptrdiff_t pitch;
    bool on_host; // the caller's memory, as opposed to the back end's
};

// Calls take effect in order, but may return before they do. Only an independent resample overlaps others.
class Backend {
public:
    static constexpr size_t alignment = 256;

    Backend() = default;
    Backend(const Backend &) = delete;
    Backend &operator=(const Backend &) = delete;
    virtual ~Backend() = default;

    // Every other call stands between these two; see Entered.
    virtual void enter() {}
    virtual void leave() noexcept {}

    // Copies extent.height rows of extent.width bytes. A source on the host is free again on return; a
    // destination on the host is complete after wait().
    virtual void copy(Rows to, Rows from, Size extent) = 0;
    virtual void clear(void *memory, size_t bytes) = 0;
    virtual void wait() = 0;

    virtual void resample(const ResampleArgs &args) = 0;
    virtual void convert_colour(const ColourArgs &args) = 0;
    // The graph is complete, and need not outlive the call.
    virtual std::unique_ptr<net::Net> make_net(const net::Graph &graph, Size picture,
                                               net::Scaling scaling) = 0;
    virtual std::unique_ptr<gauge::Gauge> make_gauge(const gauge::Model &model) = 0;
    virtual void mend(const MendArgs &args) = 0;

    template <typename T>
    Buffer upload(const std::vector<T> &values)
    {
        return upload(values.data(), values.size() * sizeof(T));
    }
    Buffer upload(const void *values, size_t bytes);
    // Waits.
    void download(void *to, const void *from, size_t bytes);

    size_t allocated_bytes() const { return allocated_bytes_; }

private:
    friend class Buffer;
    virtual void *allocate(size_t bytes) = 0;
    virtual void release(void *memory) noexcept = 0;

    size_t allocated_bytes_ = 0;
};

// Makes a back end current on this thread for a scope.
class Entered {
public:
    explicit Entered(Backend &backend) : backend_(backend) { backend_.enter(); }
    Entered(const Entered &) = delete;
    Entered &operator=(const Entered &) = delete;
    ~Entered() { backend_.leave(); }

private:
    Backend &backend_;
};

} // namespace upres
