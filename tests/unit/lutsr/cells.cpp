// lutsr at x1.5 against a plain reading of docs/models.md, and on the GPU against its twin.
#include "tests/unit/harness/filter.h"
#include "tests/unit/lutsr/tables.h"

using namespace test;

namespace {

// A node has four entries, as at x2.
Tables cell_tables(int count, int shift, int low = -128, int high = 127)
{
    return {count, 2, shift, low, high};
}

Safetensors cell_model(const Tables &tables)
{
    Safetensors model = tables.model();
    model.metadata["version"] = "2";
    model.metadata["scale"] = "1.5";
    model.tensors["tables"].shape = {tables.count, 17, 17, 17, 17, 4};
    return model;
}

int enlarged(int side)
{
    return (3 * side + 1) / 2;
}

Job job_for(const TemporaryFile &model, const UpresFormat &input, const std::string &output)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_MEDIUM, input,
            format(output, enlarged(input.width), enlarged(input.height)));
    job.config.model_path = model.path();
    return job;
}

double clamped(Grid &picture, int x, int y)
{
    return picture.at(std::clamp(x, 0, picture.width - 1), std::clamp(y, 0, picture.height - 1));
}

// The sum of the tables' entries at one rotation.
Grid corrections(Grid picture, const Tables &tables)
{
    constexpr int taps[4][4][2] = {{{0, 0}, {0, 1}, {1, 0}, {1, 1}},
                                   {{0, 0}, {0, -1}, {-1, 0}, {-1, -1}},
                                   {{0, 0}, {0, 1}, {-1, 0}, {-1, 1}},
                                   {{0, 0}, {0, 1}, {-2, 0}, {-2, 1}}};
    constexpr int taps_of[6] = {0, 1, 2, 2, 3, 3};
    constexpr int places[6][4] = {{0, 1, 3, 4}, {0, 1, 3, 4}, {0, 1, 2, 3},
                                  {4, 5, 6, 7}, {0, 1, 2, 3}, {4, 5, 6, 7}};
    Grid result(enlarged(picture.width), enlarged(picture.height));
    for (int y = 0; y < picture.height; y += 2) {
        for (int x = 0; x < picture.width; x += 2) {
            for (int table = 0; table < tables.count; table++) {
                std::array<double, 4> values{};
                for (int tap = 0; tap < 4; tap++)
                    values[tap] =
                        clamped(picture, x + taps[taps_of[table]][tap][1], y + taps[taps_of[table]][tap][0]);
                for (int entry = 0; entry < 4; entry++)
                    result.at(x / 2 * 3 + places[table][entry] % 3, y / 2 * 3 + places[table][entry] / 3) +=
                        look_up(tables, table, values, entry);
            }
        }
    }
    return result;
}

Image reference(const Image &image, const UpresFormat &output, const Tables &tables)
{
    Grid picture(image), total(output.width, output.height);
    for (int turns = 0; turns < 4; turns++) {
        const Grid part = corrections(picture.turned(turns), tables).turned(4 - turns);
        for (size_t index = 0; index < total.values.size(); index++)
            total.values[index] += part.values[index];
    }
    return paint(output, [&](int, int x, int y) {
        double overlapped = 0; // a sample covers two thirds of a pixel each way
        for (int i = 0; i < 4; i++)
            overlapped += picture.at((2 * x + i % 2) / 3, (2 * y + i / 2) / 3) / 4;
        return overlapped + std::ldexp(total.at(x, y), -tables.shift);
    });
}

} // namespace

// The output has 16 bits, which show the sum before it is rounded to a code value.
TEST(lutsr, cells_follow_the_definition)
{
    for (const Tables &tables :
         {cell_tables(4, 0, -20, 20), cell_tables(6, 2), cell_tables(6, 3, 126, 127)}) {
        const TemporaryFile file(cell_model(tables).bytes());
        for (const UpresFormat &input :
             {format("gray", 134, 18), format("gray10", 10, 14), format("gray", 2, 2)}) {
            Job job = job_for(file, input, "gray16");
            job.input.full_range = job.output.full_range = 0; // so that a change of depth is a shift
            const Note note(text("%d tables, shift %d", tables.count, tables.shift));
            const Image image = noise(job.input);
            expect_close(run(device, job, image), reference(image, job.output, tables));
        }
    }
}

// An odd side ends in half a cell, and the result is resampled by up to half a sample.
TEST(lutsr, cells_keep_a_ramp_in_place_at_any_size)
{
    const TemporaryFile file(cell_model(cell_tables(4, 0, 0, 0)).bytes());
    for (const int width : {40, 41}) {
        for (const int height : {30, 31}) {
            const Job job = job_for(file, format("gray", width, height), "gray");
            const auto ramp = [](double x, double y) { return 20 + 2 * x + 2 * y; };
            const Image result =
                run(device, job, paint(job.input, [&](int, int x, int y) { return ramp(x, y); }));
            const Image expected = paint(job.output, [&](int, int x, int y) {
                return ramp((x + 0.5) * width / job.output.width - 0.5,
                            (y + 0.5) * height / job.output.height - 0.5);
            });
            expect_close(result, expected, 2);
            EXPECT_NEAR(compare(result, expected).mean, 0, 0.2);
        }
    }
}

HOST_TEST(lutsr, cells_serve_a_size_that_was_rounded_up_to_an_even_one)
{
    const TemporaryFile file(cell_model(cell_tables(4, 0, 0, 0)).bytes());
    Job job = job_for(file, format("gray", 10, 6), "gray");
    job.output = format("gray", 16, 10);
    const auto grey = [](int, int, int) { return 77.0; };
    expect_close(run(device, job, paint(job.input, grey)), paint(job.output, grey), 0);
}

HOST_TEST(lutsr, bad_cell_models_are_refused)
{
    const Safetensors sound = cell_model(cell_tables(4, 1));
    const auto expect_refused = [&](const Safetensors &model, int width,
                                    const std::vector<std::string> &words) {
        const TemporaryFile file(model.bytes());
        Job job = job_for(file, format("gray", 8, 8), "gray");
        job.output.width = width;
        Filter(device, job, UPRES_ERROR_MODEL).log.expect_error(words);
    };
    expect_refused(sound, 13, {"scale is 1.5", "x2", "scale=1.5"});
    expect_refused(cell_model(cell_tables(3, 1)), 12, {"'tables'", "[3, 17"});
    Safetensors model = sound;
    model.metadata["version"] = "1";
    expect_refused(model, 12, {"version 2"});
    model = sound;
    add_rotnet(model);
    expect_refused(model, 12, {"11 tensors"});
}

GPU_TEST(lutsr, cells_equal_the_twin)
{
    constexpr Placement placements[] = {Placement::pooled, Placement::unaligned, Placement::tight};
    const int sizes[][2] = {{1, 1}, {2, 3}, {17, 5}, {5, 67}, {32, 16}, {33, 17}, {301, 197}, {1280, 720}};
    const TemporaryFile near(cell_model(cell_tables(4, 1, -40, 40)).bytes());
    const TemporaryFile far(cell_model(cell_tables(6, 3)).bytes());
    int turn = 0;
    for (const auto &[width, height] : sizes) {
        for (const TemporaryFile *file : {&near, &far}) {
            Job job =
                job_for(*file, format(turn % 3 ? "p010" : "nv12", width, height), turn % 4 ? "nv12" : "p010");
            job.placement = placements[turn++ / 3 % 3];
            expect_like_twin(job, noise(job.input));
        }
    }
    for (const std::string &name : format_names()) {
        Job job = job_for(turn % 2 ? near : far, format(name, 74, 38), name);
        job.placement = placements[turn++ % 3];
        expect_like_twin(job, noise(job.input));
    }
}

GPU_TEST(lutsr, compact_cells)
{
    for (const int count : {4, 6}) {
        const TemporaryFile file(cell_model(cell_tables(count, 3)).bytes());
        Job job = job_for(file, format("gray", 31 + count / 2, 21 - count / 2), "gray");
        job.placement = Placement::tight;
        expect_like_twin(job, noise(job.input));
    }
}
