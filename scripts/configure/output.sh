# shellcheck shell=bash
# What configure.sh leaves for make: BUILD/ffmpeg.flags and BUILD/config.mk.

CONFIG_HEADING='# Written by configure.sh.'

upres_version() { sed -n 's/^#define UPRES_VERSION_[A-Z]* //p' "$ROOT/engine/upres.h" | paste -sd.; }

# FFmpeg's configure detects nothing: each library is asked for by name, so that it fails if one is unusable.
ffmpeg_flags() {
    printf '%s\n' "--extra-version=upres-$(upres_version)" --disable-{autodetect,doc,debug,ffplay} \
        --enable-{pthreads,iconv,zlib,ffnvcodec,cuda,cuda-llvm,cuvid,nvdec,nvenc,libupres} "${LIBRARIES[@]/#/--enable-}"
    if ((!REDISTRIBUTABLE)); then
        echo --enable-gpl
        # Our choice, not FFmpeg's demand: the kernels hold inlined code of NVIDIA's, which cannot come under the GPL.
        [[ -z $NVCC ]] || echo --enable-nonfree
    fi
    [[ -n $NVCC ]] || echo "--disable-filter=$(filter_names | sed 's/ /_cuda,/g')_cuda"
    [[ $CC == gcc ]] || echo "--cc=$CC"
    [[ $CXX == g++ ]] || echo "--cxx=$CXX"
    ((${#USER_FFMPEG_FLAGS[@]} == 0)) || printf '%s\n' "${USER_FFMPEG_FLAGS[@]}"
}

# make runs FFmpeg's configure once libupres exists. Here it only parses the user's flags, to catch a typo early.
write_ffmpeg_flags() {
    if ((${#USER_FFMPEG_FLAGS[@]})); then
        local output
        output=$(cd "$BUILD/ffmpeg" && ./configure "${USER_FFMPEG_FLAGS[@]}" --list-indevs 2>&1) ||
            die "FFmpeg's configure refuses the flags after --: ${output%%$'\n'*}" \
                "See $BUILD/ffmpeg/configure --help."
    fi
    ffmpeg_flags | write_if_changed "$BUILD/ffmpeg.flags"
}

write_config() {
    write_if_changed "$BUILD/config.mk" <<EOF
$CONFIG_HEADING
CC := $CC
CXX := $CXX
PYTHON := $PYTHON
NVCC := $NVCC
CUDA_ARCHS := $CUDA_ARCHS
DIST_CUDA_ARCHS := $DIST_CUDA_ARCHS
FFNVCODEC_CFLAGS := -I$BUILD/nv-codec-headers/include
FFMPEG_VERSION := ${FFMPEG_VERSION:-}
REDISTRIBUTABLE := $REDISTRIBUTABLE
DOWNLOAD_CACHE := $CACHE
SUFFIX := $SUFFIX
USER_PKG_CONFIG_PATH := ${PKG_CONFIG_PATH:-}
EOF
}

describe_ffmpeg() {
    local terms='under the GPL' driver=${NVENC_DRIVERS[$(series_of "$CODEC_HEADERS_VERSION")]:-}
    [[ -z $NVCC ]] || terms='for your own machines (--redistributable makes one that may be handed on)'
    ((!REDISTRIBUTABLE)) || terms="under the LGPL, without x264, x265 and FFmpeg's GPL filters"
    say "FFmpeg $FFMPEG_VERSION, $terms"
    say "With ${LIBRARIES[*]}"
    say "nv-codec-headers $CODEC_HEADERS_VERSION${driver:+, so NVENC needs driver $driver or later}"
}

print_summary() {
    local make=make
    [[ $BUILD == "$ROOT/build" ]] || make="make BUILD=$BUILD"
    ((LIBRARY_ONLY)) || describe_ffmpeg
    if [[ -n $NVCC ]]; then
        say "CUDA $NVCC_VERSION, for sm_${CUDA_ARCHS// /, sm_} and PTX for other GPUs from sm_${CUDA_ARCHS%% *} up"
    else
        say "NO CUDA FILTERS: only the CPU twins ($(filter_names)) will be built."
        ((!WITH_CUDA)) || say "  nvcc was not found. Install the CUDA toolkit, version 12 or later, or pass --nvcc."
    fi
    ((${#NOTICES[@]} == 0)) || printf 'warning: %s\n' "${NOTICES[@]}" >&2
    if ((LIBRARY_ONLY)); then say "Next: $make"; else say "Next: $make, $make demo or $make check"; fi
}
