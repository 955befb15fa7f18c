#include "cpu/grain/survey.h"

#include "cpu/runtime/team.h"

namespace upres::cpu {
namespace {

struct AddingThread : OneThread {
    static void add(int64_t &sum, int64_t value) { sum += value; }
};

class GrainSurvey final : public grain::Survey {
public:
    explicit GrainSurvey(Device &device) : device_(device) {}

    // A task has one component's sums to itself.
    void run(const grain::SurveyArgs &args) override
    {
        device_.parallel_for(grain::components, [&](int component, int) {
            grain::Patch patch;
            for (int index = 0; index < args.patches(component); index++)
                survey_patch(AddingThread(), args, component, index, patch);
        });
    }

private:
    Device &device_;
};

} // namespace

std::unique_ptr<grain::Survey> make_grain_survey(Device &device)
{
    return std::make_unique<GrainSurvey>(device);
}

} // namespace upres::cpu
