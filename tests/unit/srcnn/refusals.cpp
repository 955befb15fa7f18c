// A file of format 2 that cannot run is refused before any frame, with its name, the node and the cause.
#include "tests/unit/srcnn/files.h"

using namespace test;

namespace {

constexpr const char *input = "{'name':'in','op':'input','planes':1},";

Job job_for(const TemporaryFile &file, int scale = 2)
{
    Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format("nv12", 6, 4), scale);
    job.config.model_path = file.path();
    return job;
}

void expect_refused(const std::string &bytes, std::vector<std::string> words)
{
    const TemporaryFile file(bytes);
    const Note note(words[0]);
    words.emplace_back(file.path());
    Filter(twin(), job_for(file), UPRES_ERROR_MODEL).log.expect_error(words);
}

void expect_refused(const Safetensors &model, const std::vector<std::string> &words)
{
    expect_refused(model.bytes(), words);
}

// Nodes n1, n2 and so on, each of which reads the one before it.
std::string chain(int count, const char *op)
{
    std::string nodes = "{'name':'n0','op':'input','planes':1}";
    for (int index = 1; index <= count; index++)
        nodes += text(",{'name':'n%d','op':'%s','inputs':['n%d']}", index, op, index - 1);
    return nodes;
}

Safetensors convolutions(int count, int channels, int side)
{
    Safetensors model = graph_file(1, "luma", chain(count, "conv"), text("'n%d'", count));
    for (int index = 1; index <= count; index++) {
        const int inputs = index > 1 ? channels : 1, outputs = index < count ? channels : 1;
        model.set(text("n%d.weight", index), {outputs, inputs, side, side},
                  std::vector<float>(inputs * outputs * side * side));
    }
    return model;
}

} // namespace

HOST_TEST(srcnn, graphs_that_make_no_sense_are_refused)
{
    const std::pair<const char *, std::vector<std::string>> cases[] = {
        {"{'name':'out','op':'pointwise','inputs':['out']}", {"'out'", "no earlier node"}},
        {"{'name':'a','op':'mean','inputs':['out']},{'name':'out','op':'mean','inputs':['a']}",
         {"'a'", "earlier"}},
        {"{'name':'in','op':'mean','inputs':['in']}", {"same name"}},
        {"{'name':'out','op':'attention','inputs':['in']}", {"attention", "conv"}},
        {"{'name':'out','op':'mean','inputs':['in'],'stride':2}", {"stride"}},
        {"{'name':'out','op':'mean','inputs':[]}", {"inputs"}},
        {"{'name':'out','op':'conv','inputs':['in']}", {"out.weight"}},
        {"{'name':'out','op':'depth_to_space','inputs':['in'],'block':2}", {"1 channels", "2x2"}},
        {"{'name':'out','op':'space_to_depth','inputs':['in'],'block':0}", {"block is 0"}},
        {"{'name':'out','op':'pointwise','inputs':['in'],'frame_bias':0}", {"gauge"}},
        {"{'name':'a','op':'enlarge','inputs':['in'],'up':2,'interpolation':'cubic'},"
         "{'name':'out','op':'pointwise','inputs':['a'],'add':'in'}",
         {"'out'", "2/1", "1/1"}},
        {"{'name':'out'", {"JSON"}},
    };
    for (const auto &[nodes, words] : cases)
        expect_refused(graph_file(1, "luma", std::string(input) + nodes), words);
}

HOST_TEST(srcnn, metadata_that_belies_the_graph_is_refused)
{
    struct Change {
        const char *key, *value;
        std::vector<std::string> words;
    };
    for (const Change &change : {Change{"scale", "3", {"output planes", "2, 1, 1", "3, 1.5, 1.5"}},
                                 {"scale", "5", {"'5'", "1.5"}},
                                 {"colour", "rgb", {"input planes", "1, 0.5, 0.5", "1, 1, 1"}},
                                 {"colour", "luma", {"input planes"}},
                                 {"colour", "cmyk", {"cmyk", "yuv420"}},
                                 {"samples", "bytes", {"bytes", "unit"}},
                                 {"kind", "lutsr", {"'lutsr'"}}}) {
        Safetensors model = interpolator(2, "yuv420");
        model.metadata[change.key] = change.value;
        expect_refused(model, change.words);
    }
}

HOST_TEST(srcnn, files_past_the_limits_are_refused)
{
    for (const Safetensors &model : {convolutions(64, 1, 1), convolutions(2, 128, 9)}) {
        const TemporaryFile file(model.bytes());
        EXPECT_EQ(Filter(device, job_for(file)).info().scale, 1);
    }
    expect_refused(convolutions(65, 1, 1), {"'n65'", "64"});
    expect_refused(convolutions(2, 129, 1), {"'n1'", "129", "128"});
    expect_refused(convolutions(2, 1, 11), {"'n1'", "11", "9"});
    expect_refused(convolutions(2, 1, 2), {"'n1'", "odd"});
    expect_refused(graph_file(1, "luma", chain(256, "mean"), "'n256'"), {"256 nodes"});
    expect_refused(
        graph_file(4, "luma",
                   std::string(input) +
                       "{'name':'out','op':'enlarge','inputs':['in'],'up':8,'interpolation':'cubic'}"),
        {"8/1", "4"});
}

HOST_TEST(srcnn, tensors_that_overlap_cannot_exhaust_the_memory)
{
    constexpr int layers = 200, bytes = 2 * 128 * 128 * 9 * 9;
    const Safetensors model = graph_file(1, "luma", chain(layers, "conv"), "'n1'");
    std::string header = R"({"__metadata__":{"format":"upres")";
    for (const auto &[key, value] : model.metadata)
        header.append(",\"").append(key).append("\":\"").append(value).append("\"");
    header += R"(},"n1.weight":{"dtype":"F16","shape":[128,1,1,1],"data_offsets":[0,256]})";
    for (int index = 2; index <= layers; index++)
        header += text(R"(,"n%d.weight":{"dtype":"F16","shape":[128,128,9,9],"data_offsets":[0,%d]})", index,
                       bytes);
    expect_refused(with_header(header + "}", std::string(bytes, '\0')), {"64 MiB", "'n27'"});
}

HOST_TEST(srcnn, options_that_a_model_lacks_are_refused)
{
    const TemporaryFile twice(interpolator(2, "luma").bytes()), once(interpolator(1, "luma").bytes());
    const TemporaryFile format_1(Network::shuffle(2, 16, 1).model().bytes());
    for (const TemporaryFile *file : {&twice, &once, &format_1}) {
        Job job = job_for(*file, 1);
        EXPECT(!Filter(device, job).info().has_sharpness);
        job.config.restore = 1;
        if (file == &once)
            EXPECT_EQ(Filter(device, job).info().scale, 1);
        else
            Filter(device, job, UPRES_ERROR_ARGUMENT).log.expect_error({"restore", file->path()});
    }
}

HOST_TEST(srcnn, an_rgb_model_is_refused_for_a_matrix_that_has_no_way_to_rgb)
{
    const TemporaryFile file(interpolator(2, "rgb").bytes());
    Job job = job_for(file);
    job.input.matrix = job.output.matrix = 14; // ICtCp
    Filter(device, job, UPRES_ERROR_ARGUMENT).log.expect_error({"matrix 14", "model that works in RGB"});
}
