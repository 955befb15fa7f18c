#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "core/model/parsers.h"

namespace upres {

bool is_gzip(Bytes bytes)
{
    return bytes.size >= 3 && bytes.data[0] == 0x1f && bytes.data[1] == 0x8b && bytes.data[2] == Z_DEFLATED;
}

std::vector<uint8_t> gunzip(Bytes bytes)
{
    constexpr int gzip_only = 16 + MAX_WBITS;
    constexpr size_t limit = UPRES_MAX_MODEL_BYTES;
    z_stream stream{};
    if (inflateInit2(&stream, gzip_only) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream *)> end_stream(&stream, inflateEnd);
    stream.next_in = bytes.data;
    stream.avail_in = static_cast<uInt>(bytes.size);

    std::vector<uint8_t> unpacked;
    size_t done = 0;
    for (int status = Z_OK; status != Z_STREAM_END;) {
        if (done == unpacked.size())
            unpacked.resize(lesser(2 * (done + bytes.size), limit + 1));
        stream.next_out = unpacked.data() + done;
        stream.avail_out = static_cast<uInt>(unpacked.size() - done);
        status = inflate(&stream, Z_NO_FLUSH);
        done = unpacked.size() - stream.avail_out;
        if (done > limit)
            fail(UPRES_ERROR_MODEL, "it unpacks to more than the limit of 64 MiB");
        if (status == Z_MEM_ERROR)
            throw std::bad_alloc();
        if (status == Z_BUF_ERROR)
            fail(UPRES_ERROR_MODEL, "its gzip stream is truncated; copy the file again");
        if (status != Z_OK && status != Z_STREAM_END)
            fail(UPRES_ERROR_MODEL, "its gzip stream is damaged (%s); copy the file again",
                 stream.msg ? stream.msg : "no detail");
        // Some tools write a gzip file as several members.
        if (status == Z_STREAM_END && is_gzip({stream.next_in, stream.avail_in}))
            status = inflateReset(&stream);
    }
    unpacked.resize(done);
    return unpacked;
}

} // namespace upres
