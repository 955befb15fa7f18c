// One session of the stand-in encoder: its registered surfaces, and the pictures that it holds back.
#pragma once

#include <string>
#include <vector>

#include <ffnvcodec/dynlink_loader.h>

namespace standin {

struct Surface {
    NV_ENC_REGISTER_RESOURCE layout;
    uint64_t allocation; // the driver's number for it, which no later allocation at its address has
    bool is_mapped = false;
};

struct Bitstream {
    std::vector<uint8_t> bytes;
    uint64_t timestamp = 0, duration = 0;
    NV_ENC_PIC_TYPE type = NV_ENC_PIC_TYPE_UNKNOWN; // until it is filled
};

// A claim to one of the machine's sessions, of which a GeForce driver allows few.
class Seat {
public:
    Seat();
    Seat(const Seat &) = delete;
    Seat &operator=(const Seat &) = delete;
    ~Seat();

    bool is_granted() const { return is_granted_; }

private:
    int lock_file_ = -1;
    bool is_granted_ = false;
};

class Session {
public:
    static NVENCSTATUS open(void **encoder);
    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;
    ~Session(); // writes its line of the report

    void initialize(const NV_ENC_INITIALIZE_PARAMS &settings);
    void set_stream(CUstream stream) { stream_ = stream; }
    NVENCSTATUS add(NV_ENC_REGISTER_RESOURCE &request);
    NVENCSTATUS remove(Surface *surface);
    NVENCSTATUS map(NV_ENC_MAP_INPUT_RESOURCE &request);
    NVENCSTATUS encode(const NV_ENC_PIC_PARAMS &picture);

    NVENCSTATUS fail(NVENCSTATUS status, const char *cause);
    const char *last_error() const { return last_error_; }

private:
    Session() = default;

    uint64_t allocation_at(void *address) const;
    bool was_freed(const Surface &surface) const;
    NVENCSTATUS finish_group(NV_ENC_PIC_TYPE last_type);
    NVENCSTATUS read(const Surface &surface, std::vector<uint8_t> &bytes);

    Seat seat_;
    CudaFunctions *driver_ = nullptr;
    CUstream stream_ = nullptr;
    size_t width_ = 0, height_ = 0;
    size_t group_size_ = 1; // the B-frames and the picture after them
    bool reorders_ = false;
    std::vector<NV_ENC_PIC_PARAMS> waiting_;
    const char *last_error_ = "";
    size_t frames_ = 0, registered_ = 0, unregistered_ = 0, most_registered_ = 0, freed_ = 0;
};

} // namespace standin
