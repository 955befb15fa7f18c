// The models of luts/, which the build unpacks and links in so that nothing is inflated at start-up.
#pragma once

#include "core/embedded.h"
#include "core/method.h"

namespace upres {

// By its file's name, such as "lutsr-fast-x2". Fails for any other.
Bytes embedded_model(const std::string &name);

// The model of a family, such as "lutsr-fast", at the factor that the plan's sizes call for.
Bytes embedded_model_for(const Plan &plan, const std::string &family);

} // namespace upres
