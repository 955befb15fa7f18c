# shellcheck shell=bash
# configure.sh's command line.

usage() {
    cat <<EOF
Usage: ./configure.sh [OPTION]... [-- FLAGS FOR FFMPEG'S CONFIGURE]

  --install-deps           install missing Debian or Ubuntu packages (with sudo, unless run as root)
  --build-dir=DIR          build in DIR, with \`make BUILD=DIR\` [build]
  --suffix=TEXT            install the programs as ffmpegTEXT and ffprobeTEXT
  --redistributable        make an LGPL build that may be handed on, without x264, x265 and FFmpeg's GPL filters
  --library-only           build libupres alone, which needs none of FFmpeg's tools and libraries

CUDA
  --cuda-arch=LIST         architectures, such as 75,89, or "all" [the GPUs present, else 75,80,90,120]
  --nvcc=PATH              the CUDA compiler, version 12 or later [on PATH, in CUDA_HOME or /usr/local/cuda]
  --driver=VERSION         the oldest NVIDIA driver to run on, such as 550 [this machine's, else the toolkit's oldest]
  --without-cuda           build only the CPU twins

Sources
  --ffmpeg=WHAT            a series ($(supported_series)), a source tree or a tarball [$DEFAULT_SERIES]
  --nv-codec-headers=WHAT  a series (${CODEC_HEADERS_SERIES[*]}), a source tree or a tarball [the newest that --driver allows]
  --cache=DIR              where downloads are kept [~/.cache/upres]
  --fetch=LIST             where to download from, in order, or "none" [upstream,debian,conda]
  --mirror=URL             a Debian mirror [the one that apt uses]

CC, CXX, PYTHON and PKG_CONFIG_PATH are read from the environment. See docs/building.md.
EOF
}

parse_options() {
    INSTALL_DEPS=0 REDISTRIBUTABLE=0 LIBRARY_ONLY=0 WITH_CUDA=1
    BUILD=$ROOT/build SUFFIX='' CUDA_ARCH_OPTION='' DRIVER_OPTION='' NVCC=${NVCC:-}
    FFMPEG_OPTION='' CODEC_HEADERS_OPTION='' FETCH=upstream,debian,conda MIRROR=''
    CACHE=${XDG_CACHE_HOME:-${HOME:-$BUILD}/.cache}/upres
    CC=${CC:-gcc} CXX=${CXX:-g++}
    USER_FFMPEG_FLAGS=()

    while (($#)); do
        local argument=$1
        shift
        case $argument in
        -h | --help) usage && exit ;;
        --install-deps) INSTALL_DEPS=1 ;;
        --redistributable) REDISTRIBUTABLE=1 ;;
        --library-only) LIBRARY_ONLY=1 ;;
        --full) ;; # every build has all of FFmpeg's components
        --without-cuda) WITH_CUDA=0 ;;
        --) USER_FFMPEG_FLAGS=("$@") && break ;;
        *=*) set_option "${argument%%=*}" "${argument#*=}" ;;
        *) set_option "$argument" "${1:-}" && shift ;;
        esac
    done
    BUILD=$(realpath -m -- "$BUILD")
    CACHE=$(realpath -m -- "$CACHE")
    check_options
}

set_option() {
    case $1 in
    --build-dir) BUILD=$2 ;;
    --suffix) SUFFIX=$2 ;;
    --cuda-arch) CUDA_ARCH_OPTION=$2 ;;
    --driver) DRIVER_OPTION=$2 ;;
    --nvcc) NVCC=$2 ;;
    --ffmpeg) FFMPEG_OPTION=$2 ;;
    --nv-codec-headers) CODEC_HEADERS_OPTION=$2 ;;
    --cache) CACHE=$2 ;;
    --fetch) FETCH=$2 ;;
    --mirror) MIRROR=$2 ;;
    *) die "unknown option '$1'." "See ./configure.sh --help. Flags for FFmpeg's configure go after --." ;;
    esac
    [[ -n $2 ]] || die "$1 needs a value." "See ./configure.sh --help."
}

check_options() {
    local path
    for path in "$ROOT" "$BUILD"; do
        [[ $path =~ ^[[:alnum:]/._+@~-]+$ ]] ||
            die "the path '$path' has a space or punctuation that make cannot handle." \
                "Use a folder whose path has only letters, digits and . _ + @ ~ -"
    done
    [[ $ROOT/ != "${BUILD%/}"/* ]] || die "the build folder '$BUILD' contains the sources." \
        "Give --build-dir a folder of its own."
    # `make clean` empties the folder, so it must be new, empty or ours.
    [[ $BUILD == "$ROOT/build" || ! -e $BUILD || -f $BUILD/nv-codec-headers/.upres-origin ||
        $(head -n 1 "$BUILD/config.mk" 2>/dev/null) == "$CONFIG_HEADING" ||
        -z $(find "$BUILD" -mindepth 1 -maxdepth 1 ! -name 'configure.??????') ]] ||
        die "the build folder '$BUILD' holds other files." "Give --build-dir a folder of its own."
    [[ $SUFFIX =~ ^[[:alnum:]._+-]*$ ]] || die "--suffix '$SUFFIX' cannot end a program's name." \
        "Use letters, digits and . _ + -, as in --suffix=-upres."
    local route='(upstream|debian|conda)'
    [[ $FETCH =~ ^(none|$route(,$route)*)$ ]] ||
        die "--fetch '$FETCH' is not a list of sources." "Use upstream, debian, conda, several with commas, or none."
    [[ $DRIVER_OPTION =~ ^([1-9][0-9]{2}(\.[0-9]+)*)?$ ]] ||
        die "--driver '$DRIVER_OPTION' is not a driver's version." "Give it as nvidia-smi does: 550.54.14, or just 550."
    ((WITH_CUDA)) || [[ -z $CUDA_ARCH_OPTION ]] ||
        die "--cuda-arch contradicts --without-cuda." "Drop one of them."
    if ((REDISTRIBUTABLE)) && [[ " ${USER_FFMPEG_FLAGS[*]} " =~ \ (--enable-(gpl|nonfree))\  ]]; then
        die "${BASH_REMATCH[1]} contradicts --redistributable, which makes an LGPL build." "Drop one of them."
    fi
}
