# shellcheck shell=bash
# nv-codec-headers, through which FFmpeg reaches NVDEC and NVENC, and libupres the driver. Later headers bring more
# of NVENC's features, but NVENC then refuses to start on an older driver.

# Newest first.
CODEC_HEADERS_SERIES=(13.0 12.2 12.1)
declare -A CODEC_HEADERS_VERSIONS=([13.0]=13.0.19.0 [12.2]=12.2.72.0 [12.1]=12.1.14.0)
# The oldest branch of the driver that each serves, from FFmpeg's libavcodec/nvenc.c.
declare -A NVENC_DRIVERS=([13.1]=610 [13.0]=570 [12.2]=550 [12.1]=530)

# Sets DRIVER to the oldest branch of the driver that this build must run on, such as 550. With no driver to ask, it
# is the oldest that can load this toolkit's kernels at all.
find_driver() {
    local floor=0
    [[ -z $NVCC ]] || floor=$((${NVCC_VERSION%%.*} >= 13 ? 580 : 525))
    DRIVER=${DRIVER_OPTION:-$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null |
        sed -n '1{/^[0-9]\{3\}\./p}')} || true
    DRIVER=${DRIVER:-$floor}
    DRIVER=${DRIVER%%.*}
    ((DRIVER < floor)) || return 0

    local cause="driver $DRIVER cannot load kernels from CUDA $NVCC_VERSION, which need $floor or later"
    [[ -z $DRIVER_OPTION ]] || die "$cause." "Name an older toolkit's compiler with --nvcc, or raise --driver."
    NOTICES+=("this machine's $cause")
}

# Prints the series that DRIVER allows, newest first. The oldest is always among them, since FFmpeg needs one.
allowed_codec_headers() {
    local series
    for series in "${CODEC_HEADERS_SERIES[@]}"; do
        if [[ $series == "${CODEC_HEADERS_SERIES[-1]}" ]] || ((!LIBRARY_ONLY && DRIVER >= NVENC_DRIVERS[$series])); then
            echo "$series"
        fi
    done
}

# Usage: install_codec_headers TREE VERSION ORIGIN
# The copies are new files, so make compiles again whatever includes them.
install_codec_headers() {
    local stage=$SCRATCH/nv-codec-headers folder=$BUILD/nv-codec-headers
    install -Dm 644 -t "$stage/include/ffnvcodec" "$1"/include/ffnvcodec/*.h
    install -Dm 644 /dev/stdin "$stage/lib/pkgconfig/ffnvcodec.pc" <<EOF
Name: ffnvcodec
Description: Headers for NVIDIA's driver, NVDEC and NVENC
Version: $2
Cflags: -I$folder/include
EOF
    replace_folder "$stage" "$folder" "$3"
}

# Installs the first of the series $@ that can be had.
use_pinned_codec_headers() {
    local series version
    for series; do
        version=${CODEC_HEADERS_VERSIONS[$series]}
        is_current "$BUILD/nv-codec-headers" "$version" && return
        if fetch_pinned nv-codec-headers "$version"; then
            unpack "$TARBALL" "$SCRATCH/headers"
            install_codec_headers "$SCRATCH/headers" "$version" "$version"
            return
        fi
    done
    die_unfetched nv-codec-headers "$version"
}

use_own_codec_headers() {
    local tree=$SCRATCH/headers oldest=${CODEC_HEADERS_VERSIONS[${CODEC_HEADERS_SERIES[-1]}]} origin version
    [[ -e $1 ]] || die "--nv-codec-headers '$1' does not exist." \
        "Name a source tree, a tarball or one of the series ${CODEC_HEADERS_SERIES[*]}."
    origin=$(fingerprint "$1")
    is_current "$BUILD/nv-codec-headers" "$origin" && return
    unpack "$1" "$tree"
    [[ -f $tree/ffnvcodec.pc.in && -f $tree/include/ffnvcodec/nvEncodeAPI.h ]] ||
        die "'$1' is not nv-codec-headers: it has no ffnvcodec.pc.in or include/ffnvcodec/nvEncodeAPI.h." \
            "Name the top folder of its source, or its tarball."
    version=$(sed -n 's/^Version: *//p' "$tree/ffnvcodec.pc.in")
    printf '%s\n' "$oldest" "$version" | sort -CV ||
        die "nv-codec-headers $version is too old." "Use $oldest or later."
    install_codec_headers "$tree" "$version" "$origin"
}

# Says what NVENC and NVDEC lose with headers of series $1, where $2 is the newest that the driver allows.
note_codec_headers() {
    local lost="HDR10 mastering and light-level data in hevc_nvenc and av1_nvenc, and RTX 50's 4:2:2"
    local remedy="13.0 needs driver ${NVENC_DRIVERS[13.0]} or later on every machine; if so, pass --driver=${NVENC_DRIVERS[13.0]}"
    ((DRIVER == 0 || DRIVER >= ${NVENC_DRIVERS[$1]:-0})) ||
        NOTICES+=("NVENC will not start on driver $DRIVER: nv-codec-headers $1 need ${NVENC_DRIVERS[$1]} or later")
    [[ $1 == 12.* ]] || return 0

    [[ $1 != 12.1 ]] || lost="-tune uhq, $lost"
    [[ $1 == "$2" ]] || remedy="for $2, put $(upstream_url nv-codec-headers "${CODEC_HEADERS_VERSIONS[$2]}") in $CACHE"
    [[ -z $CODEC_HEADERS_OPTION ]] || remedy='13.0 has them'
    NOTICES+=("nv-codec-headers $1 lose $lost."$'\n'"  ${remedy^}.")
}

# Sets CODEC_HEADERS_VERSION.
prepare_codec_headers() {
    local allowed
    find_driver
    mapfile -t allowed < <(allowed_codec_headers)
    if [[ -z $CODEC_HEADERS_OPTION ]]; then
        use_pinned_codec_headers "${allowed[@]}"
    elif [[ -n ${CODEC_HEADERS_VERSIONS[$CODEC_HEADERS_OPTION]:-} ]]; then
        use_pinned_codec_headers "$CODEC_HEADERS_OPTION"
    else
        use_own_codec_headers "$CODEC_HEADERS_OPTION"
    fi
    CODEC_HEADERS_VERSION=$(sed -n 's/^Version: *//p' "$BUILD/nv-codec-headers/lib/pkgconfig/ffnvcodec.pc")
    ((LIBRARY_ONLY)) || note_codec_headers "$(series_of "$CODEC_HEADERS_VERSION")" "${allowed[0]}"
}
