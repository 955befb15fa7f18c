// A fixed set of threads that share the indices of one loop at a time.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace upres::cpu {

class ThreadPool {
public:
    using Task = std::function<void(int index, int worker)>;

    // `threads` includes the caller's; 0 is one for each core that the process may use.
    explicit ThreadPool(int threads);
    ThreadPool(const ThreadPool &) = delete;
    ThreadPool &operator=(const ThreadPool &) = delete;
    ~ThreadPool();

    int workers() const { return static_cast<int>(threads_.size()) + 1; }
    void run(int count, const Task &task);

private:
    void serve(int worker);
    void drain(int worker);
    void stop();

    std::vector<std::thread> threads_;
    std::mutex mutex_;
    std::condition_variable started_, finished_;
    const Task *task_ = nullptr; // null between loops
    int count_ = 0;
    std::atomic<int> next_{0};
    int busy_ = 0; // threads inside drain()
    bool stopping_ = false;
};

} // namespace upres::cpu
