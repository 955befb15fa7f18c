// The nodes that only move values or blend a few, and the way in and out of a network. Each fills the area of
// `to`. A `size` is that of the tensor which is read, within the picture's cells.
#pragma once

#include "core/net/groups.h"
#include "core/net/net.h"
#include "core/net/positions.h"
#include "cpu/net/features.h"

namespace upres::cpu {

void load_planes(const Source *planes, Size size, net::Padding fill, net::Scaling scaling,
                 const Features &to);
void load_packed(const net::PackedPlanes &planes, const Features &to);
// Writes as much of `area` as the planes have.
void store_planes(const Features &from, net::Area area, net::Scaling scaling, const Target *planes);

void pad(const Features &from, Size size, net::Padding padding, const Features &to);

// `tensors` is by node.
void concatenate(const Features *tensors, const std::vector<int> &inputs, const Features &to);
void average(const Features *tensors, const std::vector<int> &inputs, const Features &to);

void space_to_depth(const Features &from, int block, const Features &to);
void depth_to_space(const Features &from, int block, const Features &to);

// `phases` has the taps of positions 0 to up - 1, and `scratch` room for a row of `from`.
void enlarge(const Features &from, Size size, const std::vector<net::EnlargementTaps> &phases, int down,
             float *scratch, const Features &to);

} // namespace upres::cpu
