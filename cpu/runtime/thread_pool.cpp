#include "cpu/runtime/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <system_error>

#include "core/error.h"

namespace upres::cpu {
namespace {

constexpr int max_threads = 64; // a frame has too few bands for more

int usable_cores()
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

} // namespace

ThreadPool::ThreadPool(int threads)
{
    const int count = std::min(threads > 0 ? threads : usable_cores(), max_threads);
    try {
        for (int worker = 1; worker < count; worker++)
            threads_.emplace_back(&ThreadPool::serve, this, worker);
    } catch (const std::system_error &error) {
        stop();
        fail(UPRES_ERROR_MEMORY,
             "only %d of %d threads could start (%s); raise the limit on memory or processes (ulimit -v or "
             "-u, or the container's), or ask for fewer threads (in ffmpeg, -filter_threads)",
             workers(), count, error.what());
    } catch (...) {
        stop();
        throw;
    }
}

ThreadPool::~ThreadPool()
{
    stop();
}

void ThreadPool::stop()
{
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    started_.notify_all();
    for (std::thread &thread : threads_)
        thread.join();
}

void ThreadPool::run(int count, const Task &task)
{
    {
        const std::lock_guard lock(mutex_);
        task_ = &task;
        count_ = count;
        next_ = 0;
    }
    if (count > 1)
        started_.notify_all();
    drain(0);
    // A thread that wakes only now finds no indices left, and is not waited for.
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this] { return busy_ == 0; });
    task_ = nullptr;
}

void ThreadPool::drain(int worker)
{
    for (int index = next_++; index < count_; index = next_++)
        (*task_)(index, worker);
}

void ThreadPool::serve(int worker)
{
    std::unique_lock lock(mutex_);
    for (;;) {
        started_.wait(lock, [this] { return stopping_ || (task_ && next_ < count_); });
        if (stopping_)
            return;
        busy_++;
        lock.unlock();
        drain(worker);
        lock.lock();
        if (--busy_ == 0)
            finished_.notify_one();
    }
}

} // namespace upres::cpu
