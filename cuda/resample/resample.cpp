// Launches the kernels that every filter shares.
#include "core/resample/args.h"
#include "core/resample/colour.h"
#include "cuda/runtime/device.h"

UPRES_EMBEDDED(fatbin_resample)

namespace upres::cuda {

void Device::load_shared_kernels()
{
    resample_8_ = kernel(fatbin_resample(), "resample_8", {resample_threads});
    resample_16_ = kernel(fatbin_resample(), "resample_16", {resample_threads});
    convert_colour_ = kernel(fatbin_resample(), "convert_colour", {colour_tile_width, colour_tile_height});
}

void Device::resample(const ResampleArgs &args)
{
    const Size samples{args.to[0].width * args.lanes, args.to[0].height};
    launch(args.from[0].bytes == 1 ? resample_8_ : resample_16_,
           tiles(samples, resample_tile_width, resample_tile_height), args);
}

void Device::convert_colour(const ColourArgs &args)
{
    const Size pixels{args.to[0].width, args.to[0].height};
    launch(convert_colour_, tiles(pixels, colour_tile_width, colour_tile_height), args);
}

} // namespace upres::cuda
