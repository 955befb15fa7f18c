#include "cuda/grain/survey.h"

namespace upres::cuda {
namespace {

class GrainSurvey final : public grain::Survey {
public:
    explicit GrainSurvey(Device &device)
        : device_(device), kernel_(device.kernel(fatbin("grain/grain"), "grain_survey", {grain::patch_area}))
    {
    }

    void run(const grain::SurveyArgs &args) override
    {
        device_.launch(kernel_, {args.patches(0), grain::components}, args);
    }

private:
    Device &device_;
    Kernel kernel_;
};

} // namespace

std::unique_ptr<grain::Survey> make_grain_survey(Device &device)
{
    return std::make_unique<GrainSurvey>(device);
}

} // namespace upres::cuda
