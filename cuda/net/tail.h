// Finds the last layer that net_tail can run: a 3x3 convolution whose channels are the output planes'
// samples.
#pragma once

#include "cuda/net/lower.h"

namespace upres::net {

// If every output plane comes from such a layer on the same features, appends one node that makes them all,
// and fills in `lowered.tail`. The planes may have a base. The layers may add a *bypass*, which is a linear
// 3x3 convolution of the input planes.
void find_tail(Lowered &lowered);

} // namespace upres::net
