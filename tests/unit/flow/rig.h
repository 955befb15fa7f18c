// Running the stages of flow and mfsr on any back end, below upres.h.
#pragma once

#include "core/flow/motion.h"
#include "core/mfsr/stages.h"
#include "core/picture.h"
#include "tests/unit/harness/filter.h"

namespace test {

// A back end, current for as long as this lives.
class Rig {
public:
    explicit Rig(const UpresDevice &device);

    upres::Backend &backend() const { return *backend_; }
    std::unique_ptr<upres::flow::Stages> flow_stages() const;
    std::unique_ptr<upres::mfsr::Stages> mfsr_stages(upres::Size size, int factor) const;

    // These stay on the back end. Of a picture, only the first component is taken.
    upres::Source upload(const Image &image);

    template <typename T>
    T *filled(size_t count, T value)
    {
        return upload(std::vector<T>(count, value));
    }

    template <typename T>
    T *upload(const std::vector<T> &values)
    {
        return buffers_.emplace_back(backend_->upload(values)).template data<T>();
    }

    template <typename T>
    std::vector<T> download(const void *memory, int count) const
    {
        std::vector<T> values(count);
        backend_->download(values.data(), memory, count * sizeof(T));
        return values;
    }

private:
    UpresBackend kind_;
    std::unique_ptr<upres::Backend> backend_;
    upres::Entered entered_;
    std::vector<upres::LevelPlane> planes_;
    std::vector<upres::Buffer> buffers_;
};

// Fails, and leaves a picture of the difference, unless the root mean square of that is within `tolerance`.
void expect_alike(const std::vector<float> &actual, const std::vector<float> &expected, int width,
                  double tolerance);

} // namespace test
