// The CPU back end.
#pragma once

#include "core/backend.h"
#include "cpu/runtime/thread_pool.h"

// Compiles a function once more for AVX2, chosen at load time. Results do not depend on the choice, since the
// build does not contract floating-point operations. Sanitizers start after that choice is made.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) &&                          \
    !defined(__SANITIZE_THREAD__)
#define UPRES_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define UPRES_VECTORISED
#endif

// Before a loop whose arrays do not overlap: they are too many for the compiler to check.
#ifdef __clang__
#define UPRES_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define UPRES_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace upres::cpu {

class Device final : public Backend {
public:
    explicit Device(int threads, UpresCpuPath path = UPRES_CPU_BEST) : pool_(threads), path_(path) {}

    // How networks are to be run.
    UpresCpuPath path() const { return path_; }

    // For sizing scratch memory: a task's `worker` is below this.
    int workers() const { return pool_.workers(); }

    // Calls task(index, worker) for every index below count, and returns when all have. Tasks must not throw.
    template <typename Task>
    void parallel_for(int count, const Task &task)
    {
        pool_.run(count, std::cref(task));
    }

    // Calls task(begin, end, worker) on bands of at most `band` rows.
    template <typename Task>
    void parallel_rows(int rows, int band, const Task &task)
    {
        parallel_for(divide_up(rows, band), [&](int index, int worker) {
            task(index * band, lesser((index + 1) * band, rows), worker);
        });
    }

    void copy(Rows to, Rows from, Size extent) override;
    void clear(void *memory, size_t bytes) override;
    void wait() override {}
    void resample(const ResampleArgs &args) override;
    void convert_colour(const ColourArgs &args) override;
    std::unique_ptr<net::Net> make_net(const net::Graph &graph, Size picture, net::Scaling scaling) override;
    std::unique_ptr<gauge::Gauge> make_gauge(const gauge::Model &model) override;
    void mend(const MendArgs &args) override;

private:
    void *allocate(size_t bytes) override;
    void release(void *memory) noexcept override;

    ThreadPool pool_;
    UpresCpuPath path_;
};

} // namespace upres::cpu
