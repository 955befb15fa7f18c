// Errors that name the node at fault.
#pragma once

#include "core/model/parsers.h"

namespace upres::net {

// Calls step(), and puts the node's name in front of any fault that it finds in the model.
template <typename Step>
void in_node(const std::string &name, const Step &step)
{
    try {
        step();
    } catch (const Error &error) {
        fail(error.status(), "at its node '%s', %s", printable(name).c_str(), error.what());
    }
}

} // namespace upres::net
