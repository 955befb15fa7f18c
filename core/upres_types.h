/* The plain types of libupres. Programs include upres.h, which includes this file. */
#ifndef UPRES_TYPES_H
#define UPRES_TYPES_H

#include <stddef.h>

/* Limits, in pixels a side, bytes unpacked and frames. */
#define UPRES_MAX_INPUT_SIDE 8192
#define UPRES_MAX_OUTPUT_SIDE 16384
#define UPRES_MAX_MODEL_BYTES (64 << 20)
#define UPRES_MAX_RADIUS 4

/* In a number that allows it: let the preset, or the picture, decide. */
#define UPRES_AUTO (-1)

/* Errors are negative, and each is explained to the log callback before it is returned. */
typedef enum UpresStatus {
    UPRES_OK = 0,
    UPRES_AGAIN = 1,           /* push: pull first. pull: push first */
    UPRES_END = 2,             /* flushed, and every frame has been pulled */
    UPRES_ERROR_ARGUMENT = -1, /* a setting, format or call order that is not allowed */
    UPRES_ERROR_MODEL = -2,    /* the model file cannot be read or used */
    UPRES_ERROR_MEMORY = -3,   /* host or GPU memory ran out */
    UPRES_ERROR_DEVICE = -4,   /* no driver, no GPU, no kernels for it, or a driver call failed */
    UPRES_ERROR_INTERNAL = -5,
    UPRES_ERROR_FILE = -6, /* the grain table cannot be written */
} UpresStatus;

typedef enum UpresLogLevel {
    UPRES_LOG_ERROR,
    UPRES_LOG_WARNING,
    UPRES_LOG_INFO,
    UPRES_LOG_VERBOSE,
} UpresLogLevel;

/* Called on the caller's thread with one line, which has no line break at its end. */
typedef void (*UpresLogCallback)(void *opaque, UpresLogLevel level, const char *message);

typedef enum UpresKind { UPRES_LUTSR, UPRES_SRCNN, UPRES_MFSR, UPRES_UWTDENOISE } UpresKind;

typedef enum UpresBackend { UPRES_BACKEND_CPU, UPRES_BACKEND_CUDA } UpresBackend;

/* For tests: how the CPU back end runs a network. */
typedef enum UpresCpuPath {
    UPRES_CPU_BEST,      /* the fastest that the processor has */
    UPRES_CPU_REFERENCE, /* the plain loops that define the result */
    UPRES_CPU_PORTABLE,  /* the vectors that every processor of the architecture has */
    UPRES_CPU_AVX2,
    UPRES_CPU_AVX512,
} UpresCpuPath;

typedef enum UpresPreset {
    UPRES_PRESET_FAST,
    UPRES_PRESET_MEDIUM,
    UPRES_PRESET_SLOW,     /* srcnn, mfsr, uwtdenoise */
    UPRES_PRESET_PAPER,    /* lutsr, srcnn */
    UPRES_PRESET_VERYSLOW, /* uwtdenoise: a network in place of the wavelets. Since 1.1 */
} UpresPreset;

typedef enum UpresView {
    UPRES_VIEW_RESULT,
    UPRES_VIEW_SPLIT, /* the left half untreated */
    UPRES_VIEW_FLOW,  /* mfsr: the motion, in the colour wheel */
    UPRES_VIEW_NOISE, /* uwtdenoise: what was removed */
} UpresView;

/* What an upscaler expects of its input. */
typedef enum UpresSource {
    UPRES_SOURCE_AUTO,  /* video as it comes, encoded or not */
    UPRES_SOURCE_CLEAN, /* pristine pictures; UPRES_PRESET_PAPER and the settings of mfsr's solver imply it */
} UpresSource;

typedef enum UpresDither {
    UPRES_DITHER_AUTO, /* ordered, whenever the output has fewer bits than the input */
    UPRES_DITHER_NONE,
} UpresDither;

typedef enum UpresWavelet {
    UPRES_WAVELET_HAAR,
    UPRES_WAVELET_DB2,
    UPRES_WAVELET_DB4,
    UPRES_WAVELET_SYM4,
    UPRES_WAVELET_CDF53,
    UPRES_WAVELET_CDF97,
} UpresWavelet;

typedef enum UpresTransform { UPRES_TRANSFORM_UWT, UPRES_TRANSFORM_DWT } UpresTransform;

typedef enum UpresPrecision { UPRES_PRECISION_FP16, UPRES_PRECISION_FP32 } UpresPrecision;

typedef enum UpresSample {
    UPRES_SAMPLE_FP16, /* IEEE binary16 in memory; arithmetic is in fp32 */
    UPRES_SAMPLE_FP32,
    UPRES_SAMPLE_INT16, /* the integers are for the reversible 5/3 transform only */
    UPRES_SAMPLE_INT32,
} UpresSample;

typedef enum UpresMemory { UPRES_MEMORY_HOST, UPRES_MEMORY_CUDA } UpresMemory;

typedef enum UpresFamily { UPRES_FAMILY_YUV, UPRES_FAMILY_GRAY, UPRES_FAMILY_RGB } UpresFamily;

typedef enum UpresAlpha {
    UPRES_ALPHA_NONE,
    UPRES_ALPHA_PRESENT,
    UPRES_ALPHA_PADDING, /* component 3 is unused: never read, and written as opaque */
} UpresAlpha;

/* Whether colour has been multiplied by alpha. */
typedef enum UpresAlphaMode {
    UPRES_ALPHA_MODE_UNKNOWN, /* judged at each edge: colour that exceeds its alpha is straight */
    UPRES_ALPHA_MODE_PREMULTIPLIED,
    UPRES_ALPHA_MODE_STRAIGHT,
} UpresAlphaMode;

/* Where a subsampled chroma sample lies among the luma samples that it covers. */
typedef enum UpresSiting {
    UPRES_SITING_LEFT,
    UPRES_SITING_CENTER,
    UPRES_SITING_TOP_LEFT,
    UPRES_SITING_TOP,
    UPRES_SITING_BOTTOM_LEFT,
    UPRES_SITING_BOTTOM,
} UpresSiting;

/* The MatrixCoefficients of ITU-T H.273 that can be converted. Any other can be passed through. */
enum {
    UPRES_MATRIX_BT709 = 1,
    UPRES_MATRIX_FCC = 4,
    UPRES_MATRIX_BT470BG = 5,
    UPRES_MATRIX_BT601 = 6,
    UPRES_MATRIX_SMPTE240M = 7,
    UPRES_MATRIX_BT2020 = 9,
};

/* The TransferCharacteristics of ITU-T H.273 that are HDR. All others are treated alike. */
enum { UPRES_TRANSFER_UNSPECIFIED = 2, UPRES_TRANSFER_PQ = 16, UPRES_TRANSFER_HLG = 18 };

/* Sample x of row y lies at data[plane] + y * pitch[plane] + x * step + offset, in bytes. */
typedef struct UpresComponent {
    int plane;
    int step;
    int offset;
} UpresComponent;

/* The size, layout and colour of a picture. A sample is one byte at depth 8, else one native 16-bit word. */
typedef struct UpresFormat {
    size_t size; /* sizeof(UpresFormat) */
    int width;
    int height;
    UpresMemory memory;
    UpresFamily family;
    UpresAlpha alpha;
    int depth;          /* significant bits, 8 to 16 */
    int shift;          /* unused low bits: 6 for P010, 0 for yuv420p10 */
    int chroma_shift_x; /* log2 of the subsampling, 0 to 2; chroma sizes round up */
    int chroma_shift_y;
    UpresSiting siting;
    int full_range;
    int matrix;                   /* H.273 code; YUV only */
    UpresComponent components[4]; /* Y, U, V, A or R, G, B, A; gray uses 0 and, with alpha, 3 */

    /* Since 1.1. Neither is converted, so only the input's is read. */
    int transfer; /* H.273 code */
    UpresAlphaMode alpha_mode;
} UpresFormat;

/* Where work runs, and where messages go. */
typedef struct UpresDevice {
    size_t size; /* sizeof(UpresDevice) */
    UpresBackend backend;
    int threads;        /* CPU: 0 is one for each core */
    void *cuda_context; /* a CUcontext that outlives the filter; NULL is the primary context of GPU 0 */
    void *cuda_stream;  /* a CUstream, which all work is queued on; NULL is the default stream */
    int cuda_path;      /* 75, 80 or 90: use only what that architecture offers; 0 is the card's best */
    UpresLogCallback log;
    void *log_opaque;

    /* Since 1.1 */
    UpresCpuPath cpu_path;
    int reserved;
} UpresDevice;

/* AV1 film grain for one stream; see upres_grain_table_create(). Since 1.1. */
typedef struct UpresGrainTable UpresGrainTable;

/* What a filter does. upres_create() copies everything that it needs. */
typedef struct UpresConfig {
    size_t size; /* sizeof(UpresConfig) */
    UpresKind kind;
    UpresPreset preset;
    UpresView view;
    const UpresFormat *input;
    const UpresFormat *output; /* any size; the denoiser's result is resampled if it is not the input's */

    const char *model_path; /* NULL is the preset's own method and embedded model */

    /* mfsr, uwtdenoise */
    int radius;    /* past frames, 0 to UPRES_MAX_RADIUS, or UPRES_AUTO */
    int lookahead; /* future frames, likewise; UPRES_AUTO is the radius */

    /* mfsr's solver. Without a model_path, setting any of them implies UPRES_SOURCE_CLEAN */
    int iterations; /* or UPRES_AUTO */
    float lambda;   /* weight of the regulariser, or UPRES_AUTO */
    float blur;     /* a Gaussian's sigma in output pixels; 0 is the antialiased cubic */

    /* uwtdenoise; the first four may be UPRES_AUTO, and with a network the first three must be */
    int wavelet;   /* an UpresWavelet */
    int levels;    /* 1 to 5 */
    int transform; /* an UpresTransform */
    int precision; /* an UpresPrecision */
    int stats;     /* fill UpresFrame.noise, at the cost of a wait for each frame */

    /* Since 1.1 */
    UpresSource source; /* upscalers */
    int restore;        /* srcnn, mfsr: at a ratio of 1 or less, remove the encoder's artefacts first */
    UpresDither dither;
    int reserved;
    UpresGrainTable *grain_table; /* uwtdenoise: takes the grain that is removed; or NULL */
} UpresConfig;

/* One picture, and the settings that travel with it. upres_pull() gives those back with the result. */
typedef struct UpresFrame {
    size_t size;        /* sizeof(UpresFrame) */
    void *data[4];      /* host or device addresses, aligned to a sample */
    ptrdiff_t pitch[4]; /* bytes from one row to the next; may be negative in host memory */
    void *tag;          /* the caller's own */
    float strength;     /* upscalers: 0 (Lanczos) to 1. Denoiser: 0 (the input) to 2 */
    float sigma;        /* denoiser: in 8-bit code values, or UPRES_AUTO */
    float chroma_sigma;
    int bypass;     /* only resize and convert this frame; it keeps its place and its delay */
    float noise[3]; /* set by upres_pull() under UpresConfig.stats: sigma of each colour component */
    int reserved;   /* padding in 1.0, so never read */

    /* Since 1.1 */
    float sharpness; /* srcnn, mfsr: 0 (faithful) to 1; above 0 it needs UpresInfo.has_sharpness */
    int reserved_2;
    double time; /* for a grain table: in seconds, from any origin. Frames of one time share an entry */
} UpresFrame;

/* What a filter has settled on. */
typedef struct UpresInfo {
    size_t size;         /* sizeof(UpresInfo) */
    int factor;          /* the enlargement that the method itself makes, rounded up: 1 to 4 */
    int past;            /* a result depends on this many frames before its own ... */
    int delay;           /* ... and this many after it, so it comes that many pushes late */
    size_t memory_bytes; /* working memory held on the device */

    /* Since 1.1 */
    float scale;       /* the same enlargement, exactly: 1, 1.5, 2, 3 or 4 */
    int has_sharpness; /* whether UpresFrame.sharpness may be above 0 */
} UpresInfo;

/* The bits of UpresDescriptor.traits. */
enum {
    UPRES_TRAIT_UPSCALES = 1,  /* it enlarges, and takes `source` */
    UPRES_TRAIT_TEMPORAL = 2,  /* it reads neighbouring frames, and takes `radius` and `lookahead` */
    UPRES_TRAIT_MODEL = 4,     /* it takes `model_path` */
    UPRES_TRAIT_SHARPNESS = 8, /* it has models with `sharpness` */
    UPRES_TRAIT_RESTORE = 16,  /* it has models for `restore` */
    UPRES_TRAIT_GRAIN = 32,    /* it removes grain, and takes `grain_table` */
};

/* One of the library's filters. Since 1.1. */
typedef struct UpresDescriptor {
    size_t size;      /* the library's sizeof(UpresDescriptor) */
    const char *name; /* "lutsr"; in FFmpeg that is the CPU twin, and "lutsr_cuda" runs on the GPU */
    UpresKind kind;
    unsigned presets; /* 1 << preset, for each UpresPreset that it has */
    unsigned views;   /* likewise for UpresView */
    unsigned traits;
} UpresDescriptor;

/* A bare wavelet transform of one plane. */
typedef struct UpresWaveletConfig {
    size_t size; /* sizeof(UpresWaveletConfig) */
    int width;   /* 1 to UPRES_MAX_INPUT_SIDE */
    int height;
    UpresTransform transform;
    UpresWavelet wavelet; /* the decimated transform takes CDF53 and CDF97 */
    UpresSample sample;   /* of the picture and of the bands */
    int levels;           /* 1 to 5 */
} UpresWaveletConfig;

#endif
