#include "core/gauge/gauge.h"

#include "cpu/runtime/device.h"
#include "cpu/runtime/team.h"

namespace upres::cpu {
namespace {

using namespace gauge;

UPRES_VECTORISED void pool_batch(const PoolWeights &weights, const Source &luma, int batch, BatchSums &sums)
{
    PoolScratch scratch;
    pool<1>(OneThread(), weights, luma, batch, scratch, sums);
}

class Gauge final : public gauge::Gauge {
public:
    Gauge(Device &device, const gauge::Model &model)
        : device_(device), model_(model), biases_(model.biases.size())
    {
    }

    const float *run(const Source &luma, float sharpness) override
    {
        device_.parallel_for(
            batches, [&](int batch, int /*worker*/) { pool_batch(model_.pool, luma, batch, sums_[batch]); });
        judge(OneThread(), model_.judge, sums_, sharpness, scratch_);
        for (size_t i = 0; i < biases_.size(); i++)
            biases_[i] = frame_bias(model_.biases[i], scratch_.mixed);
        return biases_.data();
    }

    const float *latest_readings() const override { return scratch_.settings; }

private:
    Device &device_;
    gauge::Model model_;
    BatchSums sums_[batches]{};
    JudgeScratch scratch_{};
    std::vector<float> biases_;
};

} // namespace

std::unique_ptr<gauge::Gauge> Device::make_gauge(const gauge::Model &model)
{
    return std::make_unique<Gauge>(*this, model);
}

} // namespace upres::cpu
