// libFuzzer's target for the model readers: any bytes must give a model or UPRES_ERROR_MODEL.
//
// Nearly all of a model file is weights, where mutations are wasted. So an input that begins like a header is
// also tried as one, with its length before it and a body of harmless weights after it.
#include <cstdlib>

#include "core/fusion/model.h"
#include "core/lutsr/model.h"
#include "core/net/schedule.h"
#include "core/srcnn/model.h"

namespace {

constexpr size_t body_bytes = 340000; // the smallest table, and a ROT-Net
constexpr uint8_t body_byte = 0x3c;   // a small number in every type

// A graph that was accepted must also have a schedule, in which no tensor is larger than its memory.
void schedule(const upres::net::Graph &graph)
{
    constexpr int cells = 7, tile = 4;
    const std::vector<int> longest = longest_spans(graph, tile, cells);
    const std::vector<upres::net::Span> last = needed_spans(graph, {tile, cells}, cells);
    for (size_t node = 0; node < last.size(); node++)
        if (last[node].count() < 0 || last[node].count() > longest[node])
            std::abort();
}

void read_model(upres::Bytes bytes)
{
    try {
        const upres::ModelFile file = upres::parse_model(bytes);
        if (file.field("kind") == "lutsr")
            upres::lutsr::read_model(file);
        else if (file.field("kind") == "mfsr")
            schedule(graph_for(upres::fusion::read_model(file, upres::fusion::upscaling), 2, true));
        else if (file.field("kind") == "uwtdenoise")
            schedule(graph_for(upres::fusion::read_model(file, upres::fusion::denoising), 2, false));
        else
            schedule(upres::srcnn::read_model(file).graph);
    } catch (const upres::Error &error) {
        if (error.status() != UPRES_ERROR_MODEL)
            std::abort();
    }
}

std::vector<uint8_t> file_with_header(const uint8_t *header, size_t size)
{
    const bool is_npy = header[1] == '\'';
    std::vector<uint8_t> file;
    if (is_npy)
        file = {0x93, 'N', 'U', 'M', 'P', 'Y', 2, 0};
    for (int byte = 0; byte < (is_npy ? 4 : 8); byte++)
        file.push_back(static_cast<uint8_t>(size >> (8 * byte)));
    file.insert(file.end(), header, header + size);
    file.resize(file.size() + body_bytes, body_byte);
    return file;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_model({data, size});
    if (size >= 2 && data[0] == '{') {
        const std::vector<uint8_t> file = file_with_header(data, size);
        read_model({file.data(), file.size()});
    }
    return 0;
}
