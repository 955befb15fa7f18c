// Takes a denoiser's frames to a grain table. Their sums gather on the back end, which is waited for only
// once in many frames.
#pragma once

#include "core/grain/table.h"
#include "core/method.h"
#include "core/resample/lanczos.h"

namespace upres::grain {

class Recorder {
public:
    // The plan has a grain table. `sample` is that of the denoiser's working planes.
    Recorder(Backend &backend, const Plan &plan, UpresSample sample, std::unique_ptr<Survey> survey);

    // One of these for each frame, in order.
    void measure(const uwtdenoise::FinishArgs &finish, double time);
    void skip(double time) { note({time, 0}); }

    // Waits, and gives the table the frames so far.
    void deliver();

private:
    struct Frame {
        double time;
        double amount; // of the noise that was taken away
    };

    void note(Frame frame);

    Backend &backend_;
    std::shared_ptr<Table> table_;
    std::unique_ptr<Survey> survey_;
    Lanczos resamplings_[2][2];
    SurveyArgs args_{};
    std::vector<Frame> frames_; // not yet delivered
    Buffer sums_;               // of each component of those frames, and zero beyond
    std::vector<Sums> downloaded_;
};

} // namespace upres::grain
