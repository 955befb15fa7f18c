// The CUDA back end: one context and stream, the memory on it, and the kernels loaded into it.
#pragma once

#include <map>
#include <type_traits>

#include "core/backend.h"
#include "core/embedded.h"
#include "cuda/runtime/driver.h"

namespace upres::cuda {

// What kernels may use. Each value is the lowest compute capability that offers it.
enum class Path { sm75 = 75, sm80 = 80, sm90 = 90 };

// The blocks that cover `size` with tiles.
inline Extent tiles(Size size, int tile_width, int tile_height, int layers = 1)
{
    return {divide_up(size.width, tile_width), divide_up(size.height, tile_height), layers};
}

// The kernels of cuda/NAME.cu, for a name such as "lutsr/rotnet". Fails for any other.
Bytes fatbin(const std::string &name);

class Device final : public Backend {
public:
    explicit Device(const UpresDevice &settings);
    ~Device() override;

    Path path() const { return path_; }
    // Whether kernels may use cuda/runtime/hopper.cuh, which no later card has and PTX does not carry.
    bool runs_hopper_code() const;
    int multiprocessors() const { return multiprocessors_; }
    // The shared memory that one block may have on this path and card.
    size_t max_shared_bytes() const { return max_shared_bytes_; }
    // And all the blocks of a multiprocessor, on this card.
    size_t multiprocessor_shared_bytes() const { return multiprocessor_shared_bytes_; }

    // Finds an extern "C" kernel in an embedded fatbin, which is loaded on first use.
    Kernel kernel(Bytes fatbin, const std::string &name, Extent block, size_t shared_bytes = 0);

    // Queues a kernel, whose one parameter is an Args.
    template <typename Args>
    void launch(const Kernel &kernel, Extent grid, const Args &args)
    {
        static_assert(std::is_trivially_copyable_v<Args>);
        const Bytes bytes{reinterpret_cast<const uint8_t *>(&args), sizeof args};
        driver_.launch(kernel, grid, bytes, stream_, runs_hopper_code() ? Start::early : Start::in_turn);
    }

    void enter() override;
    void leave() noexcept override;
    void copy(Rows to, Rows from, Size extent) override;
    void clear(void *memory, size_t bytes) override;
    void wait() override;
    void resample(const ResampleArgs &args) override;
    void convert_colour(const ColourArgs &args) override;
    std::unique_ptr<net::Net> make_net(const net::Graph &graph, Size picture, net::Scaling scaling) override;
    std::unique_ptr<gauge::Gauge> make_gauge(const gauge::Model &model) override;
    void mend(const MendArgs &args) override;

private:
    struct Module {
        const uint8_t *fatbin;
        CUmodule handle;
    };

    void *allocate(size_t bytes) override;
    void release(void *memory) noexcept override;
    void describe_card(int requested_path);
    int attribute(int which) const;
    CUmodule module(Bytes fatbin);
    void unload_modules() noexcept;
    void load_shared_kernels(); // in cuda/resample/

    Driver driver_;
    Context context_;
    CUstream stream_;
    int capability_ = 0; // 90 for 9.0
    Path path_ = Path::sm75;
    int multiprocessors_ = 0;
    size_t max_shared_bytes_ = 0, multiprocessor_shared_bytes_ = 0;
    std::vector<Module> modules_;
    std::map<CUfunction, size_t> allowed_shared_bytes_;
    std::vector<Kernel> resamplers_;
    Kernel convert_colour_, mend_;
};

} // namespace upres::cuda
