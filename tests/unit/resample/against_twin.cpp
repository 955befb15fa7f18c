// The GPU's resampling and conversion equal the twin's, bit for bit.
#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

constexpr Placement placements[] = {Placement::pooled, Placement::unaligned, Placement::tight};

void check(const UpresFormat &from, const UpresFormat &to, Placement placement, bool extreme = false)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_FAST, from, to);
    job.settings.strength = 0;
    job.placement = placement;
    expect_like_twin(job, extreme ? extremes(from) : noise(from));
}

void check_ratios(const char *name)
{
    const int sizes[][4] = {
        {1, 1, 1, 1},         {1, 1, 300, 200},    {2, 3, 9, 5},         {64, 32, 128, 64},
        {131, 70, 262, 140},  {131, 70, 393, 210}, {131, 70, 524, 280},  {160, 90, 240, 135},
        {180, 120, 405, 270}, {37, 21, 296, 168},  {301, 197, 300, 196}, {301, 197, 150, 99},
        {640, 360, 53, 31},   {900, 700, 3, 2},    {301, 7, 20, 190},    {8192, 3, 5, 9},
        {3, 8192, 16, 5},     {8192, 2, 16384, 3}, {2, 8192, 3, 16384}};
    int turn = 0;
    for (const auto &[width, height, to_width, to_height] : sizes) {
        const UpresFormat from = format(name, width, height), to = format(name, to_width, to_height);
        check(from, to, Placement::pooled, turn % 2);
        check(from, to, placements[1 + turn / 2 % 2], turn % 2 == 0);
        turn++;
    }
}

// Each format is read once and written once.
void check_conversions(size_t distance, int to_width, int to_height)
{
    const std::vector<std::string> names = format_names();
    for (size_t index = 0; index < names.size(); index++) {
        UpresFormat from = format(names[index], 141, 45);
        UpresFormat to = format(names[(index + distance) % names.size()], to_width, to_height);
        from.siting = to.siting = UpresSiting(index % 6);
        if (to.family == UPRES_FAMILY_YUV && distance) {
            to.full_range = index % 4 == 1;
            to.matrix = index % 5 == 2 ? UPRES_MATRIX_BT601 : UPRES_MATRIX_BT709;
        }
        check(from, to, placements[index % 3], index % 2);
    }
}

} // namespace

GPU_TEST(resample, nv12_at_any_ratio)
{
    check_ratios("nv12");
}

GPU_TEST(resample, p010_at_any_ratio)
{
    check_ratios("p010");
}

GPU_TEST(resample, yuv420p_at_any_ratio)
{
    check_ratios("yuv420p");
}

GPU_TEST(resample, every_format_enlarged)
{
    check_conversions(0, 282, 90);
}

GPU_TEST(resample, every_format_converted)
{
    check_conversions(3, 141, 45);
}

GPU_TEST(resample, every_format_converted_and_resized)
{
    check_conversions(13, 200, 37);
}

GPU_TEST(resample, compact)
{
    check(format("nv12", 35, 19), format("nv12", 70, 38), Placement::tight);
    check(format("nv12", 64, 20), format("nv12", 128, 40), Placement::tight);
    check(format("p010", 67, 45), format("yuv420p", 23, 9), Placement::tight);
    check(format("yuva420p", 9, 5), format("rgba", 14, 7), Placement::tight);
}
