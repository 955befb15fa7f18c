#include "core/srcnn/gauge.h"

#include "cuda/runtime/device.h"
#include "cuda/srcnn/gauge_args.h"

namespace upres::cuda {
namespace {

using namespace srcnn::gauge;

class Gauge final : public srcnn::Gauge {
public:
    Gauge(Device &device, const srcnn::GaugeModel &model)
        : device_(device), pool_(device.kernel(fatbin("srcnn/gauge"), "gauge_pool", {pool_threads})),
          judge_(device.kernel(fatbin("srcnn/gauge"), "gauge_judge", {judge_threads})),
          count_(static_cast<int>(model.biases.size())),
          pool_weights_(device.upload(&model.pool, sizeof model.pool)),
          judge_weights_(device.upload(&model.judge, sizeof model.judge)),
          bias_weights_(device.upload(model.biases)), sums_(device, batches * sizeof(BatchSums)),
          biases_(device, count_ * sizeof(float))
    {
    }

    const float *run(const Source &luma, float sharpness) override
    {
        device_.launch(pool_, {batches},
                       PoolArgs{luma, pool_weights_.data<PoolWeights>(), sums_.data<BatchSums>()});
        device_.launch(judge_, {divide_up(count_, judge_threads)},
                       JudgeArgs{judge_weights_.data<JudgeWeights>(), sums_.data<BatchSums>(),
                                 bias_weights_.data<Mixture>(), biases_.data<float>(), count_, sharpness});
        return biases_.data<float>();
    }

private:
    Device &device_;
    Kernel pool_, judge_;
    int count_; // of biases
    Buffer pool_weights_, judge_weights_, bias_weights_, sums_, biases_;
};

} // namespace

std::unique_ptr<srcnn::Gauge> Device::make_gauge(const srcnn::GaugeModel &model)
{
    return std::make_unique<Gauge>(*this, model);
}

} // namespace upres::cuda
