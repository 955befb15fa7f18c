// A libnvidia-encode.so.1 whose "bitstream" is the raw picture, read from the registered device pointer as
// NVENC would read it. It lets FFmpeg's own NVENC code run on any driver, real or not. Its abilities are
// those of an Ada card. docs/stand-ins.md lists its settings.
#include <algorithm>

#include "tests/standin/session.h"
#include "tests/standin/trace.h"

using namespace standin;

namespace {

Session &session(void *encoder)
{
    return *static_cast<Session *>(encoder);
}

template <typename Argument>
NVENCSTATUS ignore(void *, Argument)
{
    return NV_ENC_SUCCESS;
}

std::vector<GUID> codecs()
{
    std::vector<GUID> offered{NV_ENC_CODEC_H264_GUID, NV_ENC_CODEC_HEVC_GUID};
#if NVENCAPI_MAJOR_VERSION >= 12
    if (setting("STANDIN_ENCODER_AV1", 1))
        offered.push_back(NV_ENC_CODEC_AV1_GUID);
#endif
    return offered;
}

NVENCSTATUS count_codecs(void *, uint32_t *count)
{
    *count = codecs().size();
    return NV_ENC_SUCCESS;
}

NVENCSTATUS list_codecs(void *, GUID *list, uint32_t room, uint32_t *count)
{
    const std::vector<GUID> offered = codecs();
    *count = std::min<size_t>(room, offered.size());
    std::copy_n(offered.begin(), *count, list);
    return NV_ENC_SUCCESS;
}

int capability(const GUID &codec, NV_ENC_CAPS which)
{
    const bool is_h264 = codec.Data1 == NV_ENC_CODEC_H264_GUID.Data1;
    const bool is_hevc = codec.Data1 == NV_ENC_CODEC_HEVC_GUID.Data1;
    switch (which) {
    case NV_ENC_CAPS_WIDTH_MAX:
    case NV_ENC_CAPS_HEIGHT_MAX:
        return is_h264 ? 4096 : 8192;
    case NV_ENC_CAPS_NUM_MAX_BFRAMES:
        return 4;
    case NV_ENC_CAPS_SUPPORT_BFRAME_REF_MODE:
        return NV_ENC_BFRAME_REF_MODE_EACH | NV_ENC_BFRAME_REF_MODE_MIDDLE;
    case NV_ENC_CAPS_SUPPORT_10BIT_ENCODE:
        return !is_h264;
    case NV_ENC_CAPS_SUPPORT_YUV444_ENCODE:
        return is_h264 || is_hevc;
    default:
        return 1;
    }
}

NVENCSTATUS get_capability(void *, GUID codec, NV_ENC_CAPS_PARAM *query, int *value)
{
    *value = capability(codec, query->capsToQuery);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS get_preset(void *, GUID, GUID, NV_ENC_TUNING_INFO, NV_ENC_PRESET_CONFIG *preset)
{
    preset->presetCfg.gopLength = 250;
    preset->presetCfg.frameIntervalP = 1;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS close_session(void *encoder)
{
    delete &session(encoder);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS initialize(void *encoder, NV_ENC_INITIALIZE_PARAMS *settings)
{
    session(encoder).initialize(*settings);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS set_streams(void *encoder, NV_ENC_CUSTREAM_PTR input, NV_ENC_CUSTREAM_PTR)
{
    session(encoder).set_stream(*static_cast<CUstream *>(input));
    return NV_ENC_SUCCESS;
}

NVENCSTATUS get_headers(void *, NV_ENC_SEQUENCE_PARAM_PAYLOAD *payload)
{
    *payload->outSPSPPSPayloadSize = 0;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS unmap_surface(void *, NV_ENC_INPUT_PTR surface)
{
    static_cast<Surface *>(surface)->is_mapped = false;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS create_bitstream(void *, NV_ENC_CREATE_BITSTREAM_BUFFER *buffer)
{
    buffer->bitstreamBuffer = new Bitstream;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS destroy_bitstream(void *, NV_ENC_OUTPUT_PTR bitstream)
{
    delete static_cast<Bitstream *>(bitstream);
    return NV_ENC_SUCCESS;
}

NVENCSTATUS lock_bitstream(void *encoder, NV_ENC_LOCK_BITSTREAM *lock)
{
    Bitstream &output = *static_cast<Bitstream *>(lock->outputBitstream);
    if (output.type == NV_ENC_PIC_TYPE_UNKNOWN)
        return session(encoder).fail(NV_ENC_ERR_INVALID_CALL, "the picture is still held back");
    lock->bitstreamBufferPtr = output.bytes.data();
    lock->bitstreamSizeInBytes = output.bytes.size();
    lock->outputTimeStamp = output.timestamp;
    lock->outputDuration = output.duration;
    lock->pictureType = output.type;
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
    api->nvEncOpenEncodeSessionEx = [](auto *, void **encoder) { return Session::open(encoder); };
    api->nvEncDestroyEncoder = close_session;
    api->nvEncGetEncodeGUIDCount = count_codecs;
    api->nvEncGetEncodeGUIDs = list_codecs;
    api->nvEncGetEncodeCaps = get_capability;
    api->nvEncGetEncodePresetConfigEx = get_preset;
    api->nvEncInitializeEncoder = initialize;
    api->nvEncReconfigureEncoder = ignore;
    api->nvEncSetIOCudaStreams = set_streams;
    api->nvEncGetSequenceParams = get_headers;
    api->nvEncRegisterResource = [](void *encoder, auto *request) { return session(encoder).add(*request); };
    api->nvEncUnregisterResource = [](void *encoder, void *surface) {
        return session(encoder).remove(static_cast<Surface *>(surface));
    };
    api->nvEncMapInputResource = [](void *encoder, auto *request) { return session(encoder).map(*request); };
    api->nvEncUnmapInputResource = unmap_surface;
    api->nvEncCreateBitstreamBuffer = create_bitstream;
    api->nvEncDestroyBitstreamBuffer = destroy_bitstream;
    api->nvEncEncodePicture = [](void *encoder, auto *picture) { return session(encoder).encode(*picture); };
    api->nvEncLockBitstream = lock_bitstream;
    api->nvEncUnlockBitstream = ignore;
    // Frames in host memory would mean that the picture had left the GPU.
    api->nvEncCreateInputBuffer = [](void *encoder, auto *) {
        return session(encoder).fail(NV_ENC_ERR_UNIMPLEMENTED, "the stand-in encoder takes only CUDA frames");
    };
    api->nvEncDestroyInputBuffer = ignore;
    api->nvEncGetLastErrorString = [](void *encoder) { return session(encoder).last_error(); };
    return NV_ENC_SUCCESS;
}
