// A model file that cannot be used is refused, with its name and the cause.
#include <cmath>
#include <cstring>
#include <filesystem>

#include "tests/unit/harness/filter.h"
#include "tests/unit/harness/model.h"

using namespace test;

namespace {

Job job_for(UpresKind kind, const char *path, int scale = 2)
{
    Job job(kind, UPRES_PRESET_MEDIUM, format("gray", 5, 4), scale);
    job.config.model_path = path;
    return job;
}

void expect_refused(UpresKind kind, const std::string &bytes, std::vector<std::string> words)
{
    const TemporaryFile file(bytes);
    words.emplace_back(file.path());
    const Note note(words[0]);
    Filter(twin(), job_for(kind, file.path()), UPRES_ERROR_MODEL).log.expect_error(words);
}

struct Damage {
    void (*apply)(Safetensors &model);
    std::vector<std::string> words;
};

void expect_refused(UpresKind kind, const Safetensors &sound, const std::vector<Damage> &damages)
{
    for (const Damage &damage : damages) {
        Safetensors model = sound;
        damage.apply(model);
        expect_refused(kind, model.bytes(), damage.words);
    }
}

void poke(Safetensors &model, const char *tensor, float value)
{
    std::memcpy(model.tensors.at(tensor).bytes.data(), &value, sizeof value);
}

} // namespace

HOST_TEST(model, files_that_cannot_be_read)
{
    Filter(device, job_for(UPRES_LUTSR, "no/such/model"), UPRES_ERROR_MODEL)
        .log.expect_error({"no/such/model", "No such file"});
    Filter(device, job_for(UPRES_LUTSR, "tests"), UPRES_ERROR_MODEL).log.expect_error({"regular file"});
    Filter(device, job_for(UPRES_LUTSR, ""), UPRES_ERROR_MODEL).log.expect_error({"empty"});
}

HOST_TEST(model, files_past_the_limit)
{
    const TemporaryFile sparse("");
    std::filesystem::resize_file(sparse.path(), UPRES_MAX_MODEL_BYTES + 1);
    Filter(device, job_for(UPRES_LUTSR, sparse.path()), UPRES_ERROR_MODEL)
        .log.expect_error({"67108865", "64 MiB"});

    const std::string mebibyte = gzip(std::string(1 << 20, '\0'));
    std::string bomb;
    for (int count = 0; count < 65; count++)
        bomb += mebibyte;
    expect_refused(UPRES_LUTSR, bomb, {"64 MiB"});
    expect_refused(UPRES_LUTSR, std::string(8, '\xff') + "{}", {"header", "18446744073709551615"});
}

HOST_TEST(model, truncated_files)
{
    const Tables tables(1, 2, 0, 0, 1);
    for (const std::string &whole :
         {tables.model().bytes(), gzip(tables.model().bytes()), tables.sr_lut_file()})
        for (const size_t size : {size_t{0}, size_t{7}, size_t{40}, whole.size() / 2, whole.size() - 1})
            expect_refused(UPRES_LUTSR, whole.substr(0, size), {"truncated"});
}

HOST_TEST(model, damaged_containers)
{
    std::string packed = gzip(Tables(1, 2, 0, 0, 1).model().bytes());
    packed[packed.size() - 6] ^= 1;
    expect_refused(UPRES_LUTSR, packed, {"damaged"});
    expect_refused(UPRES_SRCNN, "PK\3\4 a PyTorch checkpoint", {"neither safetensors"});
    expect_refused(UPRES_SRCNN, with_header("{oops"), {"JSON"});
    expect_refused(UPRES_SRCNN, with_header(R"({"a":)" + std::string(100000, '[')), {"header"});
    expect_refused(UPRES_SRCNN, with_header("{}"), {"metadata"});

    const std::string start = R"({"__metadata__":{"format":"upres","version":"1"},"t":)";
    for (const char *entry : {"7", R"({"dtype":"I8"})", R"({"dtype":"I8","shape":[-1],"data_offsets":[0,0]})",
                              R"({"dtype":"I8","shape":[1],"data_offsets":[1,0]})",
                              R"({"dtype":"I8","shape":[1],"data_offsets":[8,9]})",
                              R"({"dtype":"F32","shape":[65536,65536,65536,65536],"data_offsets":[0,0]})"})
        expect_refused(UPRES_SRCNN, with_header(start + entry + "}", "body"), {"'t'"});
}

HOST_TEST(model, bad_sr_lut_tables)
{
    const std::string body = Tables(1, 2, 0, 0, 1).entries;
    const auto file = [&](const char *type, const char *order, const char *shape) {
        return npy(text("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", type, order, shape), body);
    };
    expect_refused(UPRES_LUTSR, file("<f4", "False", "83521, 1, 2, 2"), {"<f4", "int8"});
    expect_refused(UPRES_LUTSR, file("|i1", "True", "83521, 1, 2, 2"), {"Fortran"});
    expect_refused(UPRES_LUTSR, file("|i1", "False", "6561, 1, 2, 2"), {"6561", "83521"});
    expect_refused(UPRES_LUTSR, npy("{}", body), {"header"});
    expect_refused(UPRES_SRCNN, file("|i1", "False", "83521, 1, 2, 2"), {"lutsr", "srcnn"});
}

HOST_TEST(model, bad_tables)
{
    Safetensors sound = Tables(1, 2, 0, 0, 1).model();
    add_rotnet(sound);
    expect_refused(
        UPRES_LUTSR, sound,
        {
            {[](Safetensors &model) { model.metadata["format"] = "pt"; }, {"'pt'", "upres"}},
            {[](Safetensors &model) { model.metadata["version"] = "3"; }, {"version is 3"}},
            {[](Safetensors &model) { model.metadata["kind"] = "srcnn"; }, {"'srcnn'", "'lutsr'"}},
            {[](Safetensors &model) { model.metadata["scale"] = "3"; }, {"scale is 3", "x2"}},
            {[](Safetensors &model) { model.metadata["scale"] = "2x"; }, {"'2x'"}},
            {[](Safetensors &model) { model.metadata["shift"] = "4"; }, {"shift", "'4'"}},
            {[](Safetensors &model) { model.metadata.erase("shift"); }, {"shift"}},
            {[](Safetensors &model) {
                 model.tensors["tables"].shape = {83521, 4};
             },
             {"83521", "17"}},
            {[](Safetensors &model) { model.tensors["tables"].type = "U8"; }, {"U8"}},
            {[](Safetensors &model) { model.tensors.erase("rot.fc1.bias"); }, {"rot.fc1.bias"}},
            {[](Safetensors &model) { model.set("more", {1}, {0}); }, {"tensors"}},
            {[](Safetensors &model) { poke(model, "rot.fc2.bias", NAN); }, {"NaN", "rot.fc2.bias"}},
            {[](Safetensors &model) { poke(model, "rot.conv1.weight", 5); }, {"5", "limit"}},
        });
}

HOST_TEST(model, bad_networks)
{
    expect_refused(
        UPRES_SRCNN, Network::shuffle(2, 16, 2).model(),
        {
            {[](Safetensors &model) { model.metadata["kind"] = "lutsr"; }, {"'lutsr'", "'srcnn'"}},
            {[](Safetensors &model) { model.metadata["scale"] = "4"; }, {"scale is 4"}},
            {[](Safetensors &model) { model.metadata["architecture"] = "gan"; }, {"gan", "shuffle"}},
            {[](Safetensors &model) { model.tensors.erase("layers.1.bias"); }, {"tensor"}},
            {[](Safetensors &model) { model.set("prelu", {1}, {0}); }, {"tensor"}},
            {[](Safetensors &model) {
                 model.tensors["layers.1.weight"].shape = {16, 16, 9, 1};
             },
             {"layers.1.weight"}},
            {[](Safetensors &model) { poke(model, "layers.2.weight", NAN); }, {"NaN", "layers.2.weight"}},
            {[](Safetensors &model) { poke(model, "layers.0.bias", INFINITY); }, {"infinity"}},
            {[](Safetensors &model) { poke(model, "layers.1.weight", 1e6); }, {"1e+06"}},
        });
    expect_refused(UPRES_SRCNN, Network::shuffle(2, 16, 0).model().bytes(), {"1 to 16"});
    expect_refused(UPRES_SRCNN, Network::shuffle(2, 16, 17).model().bytes(), {"1 to 16"});
    expect_refused(UPRES_SRCNN, Network::shuffle(2, 24, 1).model().bytes(), {"24", "16", "32"});
}

HOST_TEST(model, a_bad_file_shows_even_in_a_plain_resize)
{
    const TemporaryFile file("nonsense, and more of it");
    for (const UpresKind kind : {UPRES_LUTSR, UPRES_SRCNN})
        Filter(device, job_for(kind, file.path(), 1), UPRES_ERROR_MODEL).log.expect_error({file.path()});
}
