// Launches the kernels that every filter shares.
#include "core/error.h"
#include "core/resample/colour.h"
#include "core/resample/mend.h"
#include "cuda/resample/args.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {
namespace {

struct Variant {
    int bits, step, taps;

    bool fits(const ResampleArgs &args) const
    {
        const bool exact = args.from[0].step == step && args.across.taps == taps && args.down.taps == taps;
        return 8 * args.from[0].bytes == bits && (exact || taps == 0);
    }
};

#define LIST_VARIANT(bits, step, taps) {bits, step, taps},
constexpr Variant variants[] = {UPRES_RESAMPLE_VARIANTS(LIST_VARIANT)};

} // namespace

void Device::load_shared_kernels()
{
    for (const Variant &variant : variants)
        resamplers_.push_back(kernel(fatbin("resample/resample"),
                                     text("resample_u%d_s%d_t%d", variant.bits, variant.step, variant.taps),
                                     {resample_threads}));
    convert_colour_ =
        kernel(fatbin("resample/resample"), "convert_colour", {colour_tile_width, colour_tile_height});
    mend_ = kernel(fatbin("resample/resample"), "mend", {colour_tile_width, colour_tile_height});
}

void Device::resample(const ResampleArgs &args)
{
    size_t index = 0;
    while (!variants[index].fits(args))
        index++;
    const Size samples{args.to[0].width * args.lanes, args.to[0].height};
    const bool two_passes = variants[index].taps && 4 * args.from[0].height <= 3 * (samples.height - 1);
    const int tile_height = (two_passes ? 2 : 1) * resample_pass_rows;
    launch(resamplers_[index], tiles(samples, resample_tile_width, tile_height),
           TiledResampleArgs{args, tile_height});
}

void Device::convert_colour(const ColourArgs &args)
{
    const Size pixels{args.to[0].width, args.to[0].height};
    launch(convert_colour_, tiles(pixels, colour_tile_width, colour_tile_height), args);
}

void Device::mend(const MendArgs &args)
{
    launch(mend_, tiles({args.to.width, args.to.height}, colour_tile_width, colour_tile_height), args);
}

} // namespace upres::cuda
