// A libnvidia-encode.so.1 whose "bitstream" is the raw picture, read from the registered device pointer as
// NVENC would read it. It lets FFmpeg's own NVENC code run on any driver, real or not.
//
// With STANDIN_ENCODER_READS=0 it reads nothing and so never waits, for timing and for counting copies.
#include <vector>

#include <ffnvcodec/dynlink_loader.h>

#include "tests/standin/trace.h"

namespace {

struct Session {
    CudaFunctions *driver = nullptr;
    CUstream stream = nullptr;
    size_t width = 0, height = 0;
};

struct Bitstream {
    std::vector<uint8_t> bytes;
    uint64_t timestamp = 0, duration = 0;
};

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

bool read_plane(const Session &session, const void *surface, const Plane &plane, std::vector<uint8_t> &bytes)
{
    const size_t start = bytes.size();
    bytes.resize(start + plane.row_bytes * plane.rows);
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = reinterpret_cast<CUdeviceptr>(surface) + plane.offset;
    copy.srcPitch = plane.pitch;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = &bytes[start];
    copy.dstPitch = copy.WidthInBytes = plane.row_bytes;
    copy.Height = plane.rows;
    return session.driver->cuMemcpy2DAsync(&copy, session.stream) == CUDA_SUCCESS &&
           session.driver->cuStreamSynchronize(session.stream) == CUDA_SUCCESS;
}

NVENCSTATUS encode(void *encoder, NV_ENC_PIC_PARAMS *picture)
{
    static const bool reads = standin::setting("STANDIN_ENCODER_READS", 1);
    if (picture->encodePicFlags & NV_ENC_PIC_FLAG_EOS)
        return NV_ENC_SUCCESS;
    const Session &session = *static_cast<Session *>(encoder);
    const auto &surface = *static_cast<NV_ENC_REGISTER_RESOURCE *>(picture->inputBuffer);
    if (surface.width < session.width || surface.height < session.height)
        return NV_ENC_ERR_INVALID_PARAM;

    Bitstream &output = *static_cast<Bitstream *>(picture->outputBitstream);
    output.timestamp = picture->inputTimeStamp;
    output.duration = picture->inputDuration;
    output.bytes.assign(reads ? 0 : 1, 0); // a packet cannot be empty
    if (reads)
        for (const Plane &plane : planes_of(surface, session.width, session.height))
            if (!read_plane(session, surface.resourceToRegister, plane, output.bytes))
                return NV_ENC_ERR_GENERIC;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *, void **encoder)
{
    CudaFunctions *driver = nullptr;
    if (cuda_load_functions(&driver, nullptr) != 0)
        return NV_ENC_ERR_NO_ENCODE_DEVICE;
    *encoder = new Session{driver};
    return NV_ENC_SUCCESS;
}

NVENCSTATUS close_session(void *encoder)
{
    auto *session = static_cast<Session *>(encoder);
    cuda_free_functions(&session->driver);
    delete session;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS count_codecs(void *, uint32_t *count)
{
    *count = 2;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS list_codecs(void *encoder, GUID *codecs, uint32_t, uint32_t *count)
{
    codecs[0] = NV_ENC_CODEC_H264_GUID;
    codecs[1] = NV_ENC_CODEC_HEVC_GUID;
    return count_codecs(encoder, count);
}

NVENCSTATUS get_capability(void *, GUID codec, NV_ENC_CAPS_PARAM *query, int *value)
{
    const bool is_h264 = codec.Data1 == NV_ENC_CODEC_H264_GUID.Data1;
    if (query->capsToQuery == NV_ENC_CAPS_WIDTH_MAX || query->capsToQuery == NV_ENC_CAPS_HEIGHT_MAX)
        *value = is_h264 ? 4096 : 8192;
    else
        *value = query->capsToQuery != NV_ENC_CAPS_SUPPORT_10BIT_ENCODE || !is_h264;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS get_preset(void *, GUID, GUID, NV_ENC_TUNING_INFO, NV_ENC_PRESET_CONFIG *preset)
{
    preset->presetCfg.gopLength = 250;
    preset->presetCfg.frameIntervalP = 1;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS initialize(void *encoder, NV_ENC_INITIALIZE_PARAMS *settings)
{
    static_cast<Session *>(encoder)->width = settings->encodeWidth;
    static_cast<Session *>(encoder)->height = settings->encodeHeight;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS set_streams(void *encoder, NV_ENC_CUSTREAM_PTR input, NV_ENC_CUSTREAM_PTR)
{
    static_cast<Session *>(encoder)->stream = *static_cast<CUstream *>(input);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS get_headers(void *, NV_ENC_SEQUENCE_PARAM_PAYLOAD *payload)
{
    *payload->outSPSPPSPayloadSize = 0;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS register_surface(void *, NV_ENC_REGISTER_RESOURCE *surface)
{
    if (surface->pitch % 4 || planes_of(*surface, surface->width, surface->height).empty())
        return NV_ENC_ERR_RESOURCE_REGISTER_FAILED;
    surface->registeredResource = new NV_ENC_REGISTER_RESOURCE(*surface);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS map_surface(void *, NV_ENC_MAP_INPUT_RESOURCE *map)
{
    map->mappedResource = map->registeredResource;
    map->mappedBufferFmt = static_cast<NV_ENC_REGISTER_RESOURCE *>(map->registeredResource)->bufferFormat;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS create_bitstream(void *, NV_ENC_CREATE_BITSTREAM_BUFFER *buffer)
{
    buffer->bitstreamBuffer = new Bitstream;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS lock_bitstream(void *, NV_ENC_LOCK_BITSTREAM *lock)
{
    Bitstream &output = *static_cast<Bitstream *>(lock->outputBitstream);
    lock->bitstreamBufferPtr = output.bytes.data();
    lock->bitstreamSizeInBytes = output.bytes.size();
    lock->outputTimeStamp = output.timestamp;
    lock->outputDuration = output.duration;
    lock->pictureType = NV_ENC_PIC_TYPE_IDR;
    return NV_ENC_SUCCESS;
}

template <typename T>
NVENCSTATUS destroy(void *, void *object)
{
    delete static_cast<T *>(object);
    return NV_ENC_SUCCESS;
}

template <typename Argument>
NVENCSTATUS ignore(void *, Argument)
{
    return NV_ENC_SUCCESS;
}

} // namespace

STANDIN_EXPORT NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t *version)
{
    *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
    return NV_ENC_SUCCESS;
}

STANDIN_EXPORT NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *api)
{
    api->nvEncOpenEncodeSessionEx = open_session;
    api->nvEncDestroyEncoder = close_session;
    api->nvEncGetEncodeGUIDCount = count_codecs;
    api->nvEncGetEncodeGUIDs = list_codecs;
    api->nvEncGetEncodeCaps = get_capability;
    api->nvEncGetEncodePresetConfigEx = get_preset;
    api->nvEncInitializeEncoder = initialize;
    api->nvEncReconfigureEncoder = ignore;
    api->nvEncSetIOCudaStreams = set_streams;
    api->nvEncGetSequenceParams = get_headers;
    api->nvEncRegisterResource = register_surface;
    api->nvEncUnregisterResource = destroy<NV_ENC_REGISTER_RESOURCE>;
    api->nvEncMapInputResource = map_surface;
    api->nvEncUnmapInputResource = ignore;
    api->nvEncCreateBitstreamBuffer = create_bitstream;
    api->nvEncDestroyBitstreamBuffer = destroy<Bitstream>;
    api->nvEncEncodePicture = encode;
    api->nvEncLockBitstream = lock_bitstream;
    api->nvEncUnlockBitstream = ignore;
    // Frames in host memory would mean that the picture had left the GPU.
    api->nvEncCreateInputBuffer = [](void *, NV_ENC_CREATE_INPUT_BUFFER *) {
        return NV_ENC_ERR_UNIMPLEMENTED;
    };
    api->nvEncDestroyInputBuffer = ignore;
    api->nvEncGetLastErrorString = [](void *) { return "the stand-in encoder takes only CUDA frames"; };
    return NV_ENC_SUCCESS;
}
