# shellcheck shell=bash
# What configure.sh leaves for make: BUILD/ffmpeg.flags and BUILD/config.mk.

# Nothing is detected: each library is asked for by name, so that FFmpeg's configure fails if it is missing.
ffmpeg_flags() {
    printf '%s\n' --disable-{autodetect,doc,debug,ffplay} --enable-{gpl,pthreads,iconv,zlib,gnutls} \
        --enable-lib{srt,x264,x265,dav1d,opus,zimg} --enable-{ffnvcodec,cuda,cuda-llvm,cuvid,nvdec,nvenc} \
        --enable-libupres
    if [[ -n $NVCC ]]; then
        echo --enable-nonfree # as FFmpeg itself requires of builds made with nvcc
    else
        echo --disable-filter=lutsr_cuda,mfsr_cuda,srcnn_cuda,uwtdenoise_cuda
    fi
    ((FULL)) || awk -f "$ROOT/scripts/configure/component-flags.awk" "$ROOT/scripts/configure/components.txt"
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
# Written by configure.sh.
CC := $CC
CXX := $CXX
PYTHON := $PYTHON
NVCC := $NVCC
CUDA_ARCHS := $CUDA_ARCHS
DIST_CUDA_ARCHS := $DIST_CUDA_ARCHS
FFNVCODEC_CFLAGS := -I$BUILD/nv-codec-headers/include
FFMPEG_VERSION := $FFMPEG_VERSION
SUFFIX := $SUFFIX
USER_PKG_CONFIG_PATH := ${PKG_CONFIG_PATH:-}
EOF
}

print_summary() {
    local make=make components='common formats (--full builds all)'
    [[ $BUILD == "$ROOT/build" ]] || make="make BUILD=$BUILD"
    ((!FULL)) || components='all formats'
    say "FFmpeg $FFMPEG_VERSION, $components"
    if [[ -n $NVCC ]]; then
        say "CUDA $NVCC_VERSION, for sm_${CUDA_ARCHS// /, sm_} and PTX for other GPUs from sm_${CUDA_ARCHS%% *} up"
    else
        say "NO CUDA FILTERS: only the CPU twins lutsr, srcnn, mfsr and uwtdenoise will be built."
        ((!WITH_CUDA)) || say "  nvcc was not found. Install the CUDA toolkit, version 12 or later, or pass --nvcc."
    fi
    say "Next: $make, $make demo or $make check"
}
