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

// Text from a file, cut short and made safe to print.
std::string printable(const std::string &untrusted);

// The place of `key`'s value among `choices`. Fails, and lists them, if it has none.
int place_among(std::initializer_list<const char *> choices, const std::string &value, const char *key);

} // namespace upres
