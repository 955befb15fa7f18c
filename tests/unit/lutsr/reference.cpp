// The table look-up against a plain reading of docs/models.md, and against SR-LUT's own procedure.
#include <algorithm>
#include <cmath>

#include "tests/unit/harness/filter.h"
#include "tests/unit/lutsr/tables.h"

using namespace test;

namespace {

// The sum of the tables' blocks at one rotation. Taps reach only to the right and down.
Grid enlarge(Grid picture, const Tables &tables, bool reflects)
{
    constexpr int taps[3][4][2] = {
        {{0, 0}, {0, 1}, {1, 0}, {1, 1}}, {{0, 0}, {0, 2}, {2, 0}, {2, 2}}, {{0, 0}, {1, 1}, {1, 2}, {2, 1}}};
    const auto inside = [&](int at, int size) { return at < size ? at : std::max(size - 1 - reflects, 0); };
    const int scale = tables.scale;
    Grid result(picture.width * scale, picture.height * scale);
    for (int y = 0; y < result.height; y++) {
        for (int x = 0; x < result.width; x++) {
            for (int table = 0; table < tables.count; table++) {
                std::array<double, 4> values{};
                for (int tap = 0; tap < 4; tap++)
                    values[tap] = picture.at(inside(x / scale + taps[table][tap][1], picture.width),
                                             inside(y / scale + taps[table][tap][0], picture.height));
                result.at(x, y) += look_up(tables, table, values, y % scale * scale + x % scale);
            }
        }
    }
    return result;
}

Image reference(const Image &image, const UpresFormat &output, const Tables &tables, bool sr_lut)
{
    Grid picture(image), total(output.width, output.height);
    for (int turns = 0; turns < 4; turns++) {
        const Grid part = enlarge(picture.turned(turns), tables, sr_lut).turned(4 - turns);
        for (size_t index = 0; index < total.values.size(); index++)
            total.values[index] += part.values[index];
    }
    return paint(output, [&](int, int x, int y) {
        const double centre = sr_lut ? 0 : picture.at(x / tables.scale, y / tables.scale);
        return centre + std::ldexp(total.at(x, y), -tables.shift);
    });
}

// The output has 16 bits, which show the sum before it is rounded to a code value.
void expect_reference(const UpresDevice &device, const Tables &tables, bool sr_lut)
{
    const TemporaryFile file(sr_lut ? tables.sr_lut_file() : tables.model().bytes());
    for (UpresFormat input : {format("gray", 37, 11), format("gray10", 9, 14), format("gray", 1, 2)}) {
        UpresFormat output = format("gray16", input.width * tables.scale, input.height * tables.scale);
        input.full_range = output.full_range = 0; // so that a change of depth is a shift
        Job job(UPRES_LUTSR, UPRES_PRESET_MEDIUM, input, output);
        job.config.model_path = file.path();
        const Note note(text("%d tables, shift %d", tables.count, tables.shift));
        const Image image = noise(input);
        expect_close(run(device, job, image), reference(image, output, tables, sr_lut));
    }
}

} // namespace

TEST(lutsr, follows_the_definition)
{
    for (int scale = 2; scale <= 4; scale++) {
        expect_reference(device, Tables(1, scale, scale - 2, -40, 40), false);
        expect_reference(device, Tables(3, scale, scale == 2 ? 2 : 1, -128, 127), false);
    }
}

TEST(lutsr, reads_tables_as_sr_lut_does)
{
    for (int scale = 2; scale <= 4; scale++)
        expect_reference(device, Tables(1, scale, 0, -30, 90), true);
}

TEST(lutsr, the_largest_sums_do_not_overflow)
{
    for (const int entry : {-128, 127}) {
        const TemporaryFile file(Tables(3, 2, 3, entry, entry).model().bytes());
        Job job(UPRES_LUTSR, UPRES_PRESET_MEDIUM, format("gray", 9, 5), 2);
        job.config.model_path = file.path();
        const int code = entry < 0 ? 240 : 16; // on a node, where one corner has all the weight
        const int expected = static_cast<int>(std::lround(code + 12 * entry / 8.0));
        expect_close(run(device, job, flat(job.input, {code})), flat(job.output, {expected}));
    }
}

GPU_TEST(lutsr, random_models_equal_the_twin)
{
    for (int scale = 2; scale <= 4; scale++) {
        for (const int count : {1, 3}) {
            Safetensors model = Tables(count, scale, 3, -128, 127).model();
            for (const bool weighted : {false, true}) {
                if (weighted)
                    add_rotnet(model);
                const TemporaryFile file(model.bytes());
                Job job(UPRES_LUTSR, UPRES_PRESET_MEDIUM, format(weighted ? "nv12" : "p010", 133, 71), scale);
                job.config.model_path = file.path();
                const Note note(text("%d tables, ROT-Net %d", count, weighted));
                expect_like_twin(job, noise(job.input));
                expect_like_twin(job, scene(job.input));
            }
        }
    }
}
