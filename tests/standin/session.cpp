#include "tests/standin/session.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <memory>

#include "tests/standin/trace.h"

namespace standin {
namespace {

std::atomic<long> seats_in_process;

void report(const std::string &notes)
{
    if (const char *path = std::getenv("STANDIN_ENCODER_REPORT"))
        std::ofstream(path, std::ios::app) << "session" + notes + '\n';
}

struct Plane {
    size_t offset, pitch, row_bytes, rows;
};

// NVENC is given one pointer and one pitch, and finds the other planes from the registered height.
// They are listed in the order of FFmpeg's raw files.
std::vector<Plane> planes_of(const NV_ENC_REGISTER_RESOURCE &surface, size_t width, size_t height)
{
    const size_t pitch = surface.pitch, size = pitch * surface.height;
    const size_t half_width = (width + 1) / 2, half_height = (height + 1) / 2;
    const bool deep = surface.bufferFormat == NV_ENC_BUFFER_FORMAT_YUV420_10BIT ||
                      surface.bufferFormat == NV_ENC_BUFFER_FORMAT_YUV444_10BIT;
    const size_t sample = deep ? 2 : 1;
    const auto full = [&](int index) { return Plane{index * size, pitch, width * sample, height}; };
    switch (surface.bufferFormat) {
    case NV_ENC_BUFFER_FORMAT_NV12:
    case NV_ENC_BUFFER_FORMAT_YUV420_10BIT:
        return {full(0), {size, pitch, 2 * half_width * sample, half_height}};
    case NV_ENC_BUFFER_FORMAT_YV12:
        return {full(0),
                {size + size / 4, pitch / 2, half_width, half_height},
                {size, pitch / 2, half_width, half_height}};
    case NV_ENC_BUFFER_FORMAT_YUV444:
    case NV_ENC_BUFFER_FORMAT_YUV444_10BIT:
        return {full(0), full(1), full(2)};
    case NV_ENC_BUFFER_FORMAT_ARGB:
    case NV_ENC_BUFFER_FORMAT_ABGR:
        return {{0, pitch, 4 * width, height}};
    default:
        return {};
    }
}

} // namespace

// Processes share the limit by locking files, which the system unlocks however a process ends.
Seat::Seat()
{
    const long limit = setting("STANDIN_ENCODER_SESSIONS", -1);
    const char *folder = std::getenv("STANDIN_ENCODER_SEATS");
    const long taken = seats_in_process++;
    if (limit < 0 || !folder) {
        is_granted_ = limit < 0 || taken < limit;
        return;
    }
    for (long seat = 0; seat < limit && !is_granted_; seat++) {
        const std::string path = folder + ("/seat-" + std::to_string(seat));
        const int file = ::open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
        is_granted_ = flock(file, LOCK_EX | LOCK_NB) == 0;
        if (is_granted_)
            lock_file_ = file;
        else
            close(file);
    }
}

Seat::~Seat()
{
    seats_in_process--;
    if (lock_file_ >= 0)
        close(lock_file_);
}

NVENCSTATUS Session::open(void **encoder)
{
    std::unique_ptr<Session> session(new Session);
    if (!session->seat_.is_granted())
        return static_cast<NVENCSTATUS>(
            setting("STANDIN_ENCODER_REFUSAL", NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY));
    if (cuda_load_functions(&session->driver_, nullptr) != 0)
        return NV_ENC_ERR_NO_ENCODE_DEVICE;
    *encoder = session.release();
    return NV_ENC_SUCCESS;
}

Session::~Session()
{
    report(note("refused", !seat_.is_granted()) + note("frames", frames_) + note("registered", registered_) +
           note("unregistered", unregistered_) + note("most_registered", most_registered_) +
           note("freed_while_registered", freed_));
    cuda_free_functions(&driver_);
}

NVENCSTATUS Session::fail(NVENCSTATUS status, const char *cause)
{
    last_error_ = cause;
    return status;
}

// AV1 holds pictures back like the others, but its packets come in the order in which they are shown.
void Session::initialize(const NV_ENC_INITIALIZE_PARAMS &settings)
{
    width_ = settings.encodeWidth;
    height_ = settings.encodeHeight;
    group_size_ = std::max(settings.encodeConfig->frameIntervalP, 1);
    reorders_ = settings.encodeGUID.Data1 == NV_ENC_CODEC_H264_GUID.Data1 ||
                settings.encodeGUID.Data1 == NV_ENC_CODEC_HEVC_GUID.Data1;
}

// 0 where nothing is allocated.
uint64_t Session::allocation_at(void *address) const
{
    using GetAttribute = CUresult CUDAAPI(void *value, int attribute, void *address);
    const auto get = reinterpret_cast<GetAttribute *>(dlsym(driver_->lib, "cuPointerGetAttribute"));
    uint64_t number = 0;
    return get(&number, pointer_attribute_buffer_id, address) == CUDA_SUCCESS ? number : 0;
}

bool Session::was_freed(const Surface &surface) const
{
    return allocation_at(surface.layout.resourceToRegister) != surface.allocation;
}

NVENCSTATUS Session::add(NV_ENC_REGISTER_RESOURCE &request)
{
    if (request.pitch % 4 || planes_of(request, request.width, request.height).empty())
        return fail(NV_ENC_ERR_RESOURCE_REGISTER_FAILED, "the surface's pitch or format is not supported");
    request.registeredResource = new Surface{request, allocation_at(request.resourceToRegister)};
    most_registered_ = std::max(most_registered_, ++registered_ - unregistered_);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS Session::remove(Surface *surface)
{
    if (surface->is_mapped)
        return fail(NV_ENC_ERR_INVALID_CALL, "the surface is still mapped");
    freed_ += was_freed(*surface);
    unregistered_++;
    delete surface;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS Session::map(NV_ENC_MAP_INPUT_RESOURCE &request)
{
    Surface &surface = *static_cast<Surface *>(request.registeredResource);
    if (was_freed(surface))
        return fail(NV_ENC_ERR_MAP_FAILED, "the surface was freed while it was registered");
    surface.is_mapped = true;
    request.mappedResource = &surface;
    request.mappedBufferFmt = surface.layout.bufferFormat;
    return NV_ENC_SUCCESS;
}

// Without B-frames, every picture is a key frame. With them, the first is, and any that is forced to be.
NVENCSTATUS Session::encode(const NV_ENC_PIC_PARAMS &picture)
{
    if (picture.encodePicFlags & NV_ENC_PIC_FLAG_EOS)
        return finish_group(NV_ENC_PIC_TYPE_P);
    const NV_ENC_REGISTER_RESOURCE &layout = static_cast<Surface *>(picture.inputBuffer)->layout;
    if (layout.width < width_ || layout.height < height_)
        return fail(NV_ENC_ERR_INVALID_PARAM, "the surface is smaller than the session's pictures");

    const bool is_key = frames_++ == 0 || group_size_ == 1 ||
                        picture.encodePicFlags & (NV_ENC_PIC_FLAG_FORCEIDR | NV_ENC_PIC_FLAG_FORCEINTRA);
    if (const NVENCSTATUS status = is_key ? finish_group(NV_ENC_PIC_TYPE_P) : NV_ENC_SUCCESS)
        return status;
    static_cast<Bitstream *>(picture.outputBitstream)->type = NV_ENC_PIC_TYPE_UNKNOWN;
    waiting_.push_back(picture);
    if (is_key)
        return finish_group(NV_ENC_PIC_TYPE_IDR);
    return waiting_.size() < group_size_ ? NV_ENC_ERR_NEED_MORE_INPUT : finish_group(NV_ENC_PIC_TYPE_P);
}

// Only now are the waiting pictures read. The last goes first, and the bitstreams are filled in their own
// order.
NVENCSTATUS Session::finish_group(NV_ENC_PIC_TYPE last_type)
{
    std::vector<NV_ENC_PIC_PARAMS> group;
    group.swap(waiting_);
    const size_t count = group.size();
    for (size_t place = 0; place < count; place++) {
        const size_t index = reorders_ ? (place + count - 1) % count : place;
        Bitstream &output = *static_cast<Bitstream *>(group[place].outputBitstream);
        output.timestamp = group[index].inputTimeStamp;
        output.duration = group[index].inputDuration;
        output.type = index == count - 1 ? last_type : NV_ENC_PIC_TYPE_B;
        if (const NVENCSTATUS status = read(*static_cast<Surface *>(group[index].inputBuffer), output.bytes))
            return status;
    }
    return NV_ENC_SUCCESS;
}

NVENCSTATUS Session::read(const Surface &surface, std::vector<uint8_t> &bytes)
{
    static const bool reads = setting("STANDIN_ENCODER_READS", 1);
    bytes.assign(reads ? 0 : 1, 0); // a packet cannot be empty
    if (!reads)
        return NV_ENC_SUCCESS;
    for (const Plane &plane : planes_of(surface.layout, width_, height_)) {
        const size_t start = bytes.size();
        bytes.resize(start + plane.row_bytes * plane.rows);
        CUDA_MEMCPY2D copy{};
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = reinterpret_cast<CUdeviceptr>(surface.layout.resourceToRegister) + plane.offset;
        copy.srcPitch = plane.pitch;
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = &bytes[start];
        copy.dstPitch = copy.WidthInBytes = plane.row_bytes;
        copy.Height = plane.rows;
        if (driver_->cuMemcpy2DAsync(&copy, stream_) != CUDA_SUCCESS ||
            driver_->cuStreamSynchronize(stream_) != CUDA_SUCCESS)
            return fail(NV_ENC_ERR_GENERIC, "the surface could not be read");
    }
    return NV_ENC_SUCCESS;
}

} // namespace standin
