"""upres.h in ctypes. tests/python/test_header.py holds every name, type, offset and value to the header."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_size_t,
    c_ssize_t,
    c_uint,
    c_void_p,
)
from typing import Any


def _numbered(names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split())}


def _ints(names: str) -> list[tuple[str, Any]]:
    return [(name, c_int) for name in names.split()]


AUTO = -1

# Each table holds the constants that begin with UPRES_ and its own name.
ERROR = {"argument": -1, "model": -2, "memory": -3, "device": -4, "internal": -5, "file": -6}
LOG = _numbered("error warning info verbose")
BACKEND = _numbered("cpu cuda")
MEMORY = _numbered("host cuda")
FAMILY = _numbered("yuv gray rgb")
ALPHA = _numbered("none present padding")
ALPHA_MODE = _numbered("unknown premultiplied straight")
SITING = _numbered("left center top_left top bottom_left bottom")
MATRIX = {"bt709": 1, "fcc": 4, "bt470bg": 5, "bt601": 6, "smpte240m": 7, "bt2020": 9}
TRANSFER = {"unspecified": 2, "pq": 16, "hlg": 18}
SOURCE = _numbered("auto clean")
DITHER = _numbered("auto none")
WAVELET = _numbered("haar db2 db4 sym4 cdf53 cdf97")
TRANSFORM = _numbered("uwt dwt")
PRECISION = _numbered("fp16 fp32")
TRAIT = {"upscales": 1, "temporal": 2, "model": 4, "sharpness": 8, "restore": 16, "grain": 32}

LogCallback = CFUNCTYPE(None, c_void_p, c_int, c_char_p)


class UpresComponent(Structure):
    _fields_ = _ints("plane step offset")


class UpresFormat(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_ints("width height memory family alpha depth shift chroma_shift_x chroma_shift_y"),
        *_ints("siting full_range matrix"),
        ("components", UpresComponent * 4),
        *_ints("transfer alpha_mode"),
    ]


class UpresDevice(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_ints("backend threads"),
        ("cuda_context", c_void_p),
        ("cuda_stream", c_void_p),
        ("cuda_path", c_int),
        ("log", LogCallback),
        ("log_opaque", c_void_p),
        *_ints("cpu_path reserved"),
    ]


class UpresConfig(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_ints("kind preset view"),
        ("input", POINTER(UpresFormat)),
        ("output", POINTER(UpresFormat)),
        ("model_path", c_char_p),
        *_ints("radius lookahead iterations"),
        ("lambda", c_float),
        ("blur", c_float),
        *_ints("wavelet levels transform precision stats source restore dither reserved"),
        ("grain_table", c_void_p),
    ]


class UpresFrame(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("data", c_void_p * 4),
        ("pitch", c_ssize_t * 4),
        ("tag", c_void_p),
        ("strength", c_float),
        ("sigma", c_float),
        ("chroma_sigma", c_float),
        ("bypass", c_int),
        ("noise", c_float * 3),
        ("reserved", c_int),
        ("sharpness", c_float),
        ("reserved_2", c_int),
        ("time", c_double),
    ]


class UpresDescriptor(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("kind", c_int),
        ("presets", c_uint),
        ("views", c_uint),
        ("traits", c_uint),
    ]


# The result's type, then the parameters'. A filter or a grain table is a void pointer.
FUNCTIONS: dict[str, list[Any]] = {
    "upres_version": [c_char_p],
    "upres_descriptor": [POINTER(UpresDescriptor), c_int],
    "upres_preset_name": [c_char_p, c_int],
    "upres_view_name": [c_char_p, c_int],
    "upres_device_init": [None, POINTER(UpresDevice), c_size_t],
    "upres_format_init": [None, POINTER(UpresFormat), c_size_t],
    "upres_config_init": [None, POINTER(UpresConfig), c_size_t],
    "upres_frame_init": [None, POINTER(UpresFrame), c_size_t],
    "upres_check": [c_int, POINTER(UpresDevice), POINTER(UpresConfig)],
    "upres_create": [c_int, POINTER(UpresDevice), POINTER(UpresConfig), POINTER(c_void_p)],
    "upres_destroy": [None, c_void_p],
    "upres_push": [c_int, c_void_p, POINTER(UpresFrame)],
    "upres_ready": [c_int, c_void_p],
    "upres_pull": [c_int, c_void_p, POINTER(UpresFrame)],
    "upres_flush": [c_int, c_void_p],
    "upres_wait": [c_int, c_void_p],
    "upres_grain_table_create": [c_int, POINTER(UpresDevice), c_char_p, POINTER(c_void_p)],
    "upres_grain_table_write": [c_int, POINTER(UpresDevice), c_void_p],
    "upres_grain_table_destroy": [None, c_void_p],
}
