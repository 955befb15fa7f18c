#include "core/error.h"
#include "cuda/runtime/device.h"

extern "C" const upres::EmbeddedFile *const upres_fatbins[];

namespace upres::cuda {

Bytes fatbin(const std::string &name)
{
    const EmbeddedFile *file = find_embedded(upres_fatbins, name);
    if (!file)
        fail(UPRES_ERROR_INTERNAL, "this build has no kernels from cuda/%s.cu", name.c_str());
    return file->bytes;
}

} // namespace upres::cuda
