#include "cpu/mfsr/mfsr.h"

#include <utility>

#include "core/mfsr/result.h"
#include "core/mfsr/solver.h"
#include "cpu/flow/stages.h"
#include "cpu/fusion/compensate.h"
#include "cpu/mfsr/align.h"
#include "cpu/mfsr/compare.h"
#include "cpu/mfsr/rows.h"
#include "cpu/runtime/pixels.h"

namespace upres::cpu {
namespace {

using mfsr::State;

template <int Factor>
class MfsrStages final : public mfsr::Stages {
public:
    MfsrStages(Device &device, Size size)
        : device_(device), size_(size), aligners_(device.workers(), BandAligner(size.width)),
          comparers_(device.workers(), BandComparer(size.width)),
          rows_(device.workers(), SolverRows<Factor>(size.width)), evidence_(device.workers())
    {
    }

    size_t real_bytes() const override { return sizeof(float); }

    void blur_picture(const State &state) override
    {
        each_band([&](int begin, int end, int worker) { rows_[worker].blur_picture(state, begin, end); });
    }

    void align(const mfsr::AlignArgs &args) override
    {
        each_band([&](int begin, int end, int worker) { aligners_[worker].align(args, begin, end); });
    }

    void weigh(const State &state) override
    {
        each_pixel(device_, size_, [&](int x, int y) { mfsr::weigh_cell<float>(state, x, y); });
    }

    void find_evidence(const mfsr::EvidenceArgs &args) override
    {
        device_.parallel_for(args.rows(), [&](int row, int worker) {
            for (int column = 0; column < args.columns(); column++)
                for (int frame = 1; frame < args.state.frames; frame++)
                    evidence_[worker] += mfsr::evidence_at(args, frame, column, row);
        });
        for (mfsr::Evidence &part : evidence_)
            *args.state.evidence += std::exchange(part, {});
    }

    void shape(const State &state) override
    {
        each_pixel(device_, size_, [&](int x, int y) { mfsr::shape_cell<float, Factor>(state, x, y); });
    }

    void project(const State &state) override
    {
        each_band([&](int begin, int end, int worker) { rows_[worker].project(state, begin, end); });
    }

    void compare(const State &state) override
    {
        each_band([&](int begin, int end, int worker) { comparers_[worker].compare(state, begin, end); });
    }

    void descend(const State &state) override
    {
        each_band([&](int begin, int end, int worker) { rows_[worker].descend(state, begin, end); });
    }

    void halve(const mfsr::HalveArgs &args) override
    {
        each_pixel(device_, {args.target.width, args.target.height},
                   [&](int x, int y) { mfsr::halve_at<float>(args, x, y); });
    }

    void finish(const mfsr::FinishArgs &args) override
    {
        each_pixel(device_, size_, [&](int x, int y) {
            const float trust = args.share.value() * mfsr::trust_at(args.state, x, y);
            for (int row = y * Factor; row < (y + 1) * Factor; row++)
                for (int column = x * Factor; column < (x + 1) * Factor; column++)
                    args.target.store(column, row, mfsr::result_at<float>(args, column, row, trust));
        });
    }

private:
    template <typename Task>
    void each_band(const Task &task)
    {
        device_.parallel_rows(size_.height, mfsr_band, task);
    }

    Device &device_;
    Size size_;
    // One of each for a worker.
    std::vector<BandAligner> aligners_;
    std::vector<BandComparer> comparers_;
    std::vector<SolverRows<Factor>> rows_;
    std::vector<mfsr::Evidence> evidence_;
};

} // namespace

std::unique_ptr<mfsr::Stages> make_mfsr_stages(Device &device, Size size, int factor)
{
    static_assert(mfsr::max_factor == 4);
    if (factor == 2)
        return std::make_unique<MfsrStages<2>>(device, size);
    if (factor == 3)
        return std::make_unique<MfsrStages<3>>(device, size);
    return std::make_unique<MfsrStages<4>>(device, size);
}

std::unique_ptr<Method> make_mfsr(Device &device, const Plan &plan)
{
    return mfsr::make_method(device, plan,
                             {[&] { return make_flow_stages(device); },
                              [&](Size size, int factor) { return make_mfsr_stages(device, size, factor); },
                              [&] { return make_compensate(device); }});
}

} // namespace upres::cpu
