// The containers that a model can come in.
#pragma once

#include "core/model/file.h"

namespace upres {

bool is_gzip(Bytes bytes);
// Fails beyond UPRES_MAX_MODEL_BYTES.
std::vector<uint8_t> gunzip(Bytes bytes);

bool is_npy(Bytes bytes);
ModelFile parse_npy(Bytes bytes);

ModelFile parse_safetensors(Bytes bytes);

} // namespace upres
