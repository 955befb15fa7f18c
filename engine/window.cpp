#include "engine/window.h"

#include <algorithm>

namespace upres {

FrameWindow::FrameWindow(Backend &backend, const Plan &plan, bool uploads)
    : backend_(backend), plan_(plan), uploads_(uploads), sources_(plan.window_size()),
      frames_(plan.window_size())
{
    if (uploads || plan.window_size() > 1)
        for (int slot = 0; slot < plan.window_size(); slot++)
            copies_.emplace_back(backend, plan.input);
}

Window FrameWindow::push(const UpresFrame &frame, const Planes &planes)
{
    const int slots = plan_.window_size();
    const int64_t slot = pushed_ % slots;
    if (!copies_.empty())
        copy_picture(backend_, plan_.input, copies_[slot].planes(), false, planes, uploads_);
    sources_[slot] = sources_of(plan_.input, copies_.empty() ? planes : copies_[slot].planes());
    frames_[slot] = frame;
    pushed_++;
    return {std::max<int64_t>(0, pushed_ - slots), made_, pushed_ - 1, sources_.data(), slots};
}

Window FrameWindow::next() const
{
    return {std::max<int64_t>(0, made_ - plan_.past), made_, pushed_ - 1, sources_.data(),
            plan_.window_size()};
}

} // namespace upres
