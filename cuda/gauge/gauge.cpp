#include "core/gauge/gauge.h"

#include "cuda/gauge/args.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {
namespace {

using namespace gauge;

class Gauge final : public gauge::Gauge {
public:
    Gauge(Device &device, const gauge::Model &model)
        : device_(device), pool_(device.kernel(fatbin("gauge/gauge"), "gauge_pool", {pool_threads})),
          judge_(device.kernel(fatbin("gauge/gauge"), "gauge_judge", {judge_threads})),
          count_(static_cast<int>(model.biases.size())),
          pool_weights_(device.upload(&model.pool, sizeof model.pool)),
          judge_weights_(device.upload(&model.judge, sizeof model.judge)),
          bias_weights_(device.upload(model.biases)), sums_(device, batches * sizeof(BatchSums)),
          biases_(device, count_ * sizeof(float)), readings_(device, readings * sizeof(float))
    {
    }

    const float *run(const Source &luma, float sharpness) override
    {
        device_.launch(pool_, {batches},
                       PoolArgs{luma, pool_weights_.data<PoolWeights>(), sums_.data<BatchSums>()});
        device_.launch(judge_, {divide_up(count_, judge_threads)},
                       JudgeArgs{judge_weights_.data<JudgeWeights>(), sums_.data<BatchSums>(),
                                 bias_weights_.data<Mixture>(), biases_.data<float>(),
                                 readings_.data<float>(), count_, sharpness});
        return biases_.data<float>();
    }

    const float *latest_readings() const override { return readings_.data<float>(); }

private:
    Device &device_;
    Kernel pool_, judge_;
    int count_; // of biases
    Buffer pool_weights_, judge_weights_, bias_weights_, sums_, biases_, readings_;
};

} // namespace

std::unique_ptr<gauge::Gauge> Device::make_gauge(const gauge::Model &model)
{
    return std::make_unique<Gauge>(*this, model);
}

} // namespace upres::cuda
