# shellcheck shell=bash
# The CUDA compiler and the architectures to build for.

OLDEST_ARCH=75
# Machine code also runs on later minor versions of its major version, so 80 serves the A10 (86) and the L4 (89).
# PTX would not do for those: a driver refuses the PTX of a toolkit newer than itself.
DEFAULT_ARCHS='75 80 90 120'
# Discrete GPUs from Turing to Blackwell.
CURRENT_ARCHS='75 80 86 89 90 100 120'

# Sets NVCC, CUDA_ARCHS and DIST_CUDA_ARCHS, which are all empty in a build of the twins alone.
find_cuda() {
    CUDA_ARCHS='' DIST_CUDA_ARCHS=''
    if ((WITH_CUDA)); then find_nvcc; else NVCC=''; fi
    if [[ -z $NVCC ]]; then
        [[ -z $CUDA_ARCH_OPTION ]] || die "--cuda-arch needs nvcc, which was not found." \
            "Install the CUDA toolkit, version 12 or later, or name its compiler with --nvcc."
        return
    fi
    check_nvcc

    NVCC_ARCHS=$("$NVCC" --list-gpu-code | sed 's/^sm_//' | sort -n | awk "\$1 >= $OLDEST_ARCH" | paste -sd' ')
    DIST_CUDA_ARCHS=$(known_archs "$CURRENT_ARCHS")
    case $CUDA_ARCH_OPTION in
    all) CUDA_ARCHS=$DIST_CUDA_ARCHS ;;
    '') CUDA_ARCHS=$(present_archs | sort_archs) ;;
    *) CUDA_ARCHS=$(requested_archs | sort_archs) ;;
    esac
    CUDA_ARCHS=${CUDA_ARCHS:-$(known_archs "$DEFAULT_ARCHS")}
}

find_nvcc() {
    if [[ -n $NVCC ]]; then
        have "$NVCC" || die "the CUDA compiler '$NVCC' does not exist." "Correct --nvcc, or use --without-cuda."
    fi
    local candidate
    for candidate in "$NVCC" nvcc "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc"; do
        if have "$candidate"; then
            NVCC=$(realpath -s "$(command -v "$candidate")")
            return
        fi
    done
}

check_nvcc() {
    local remedy="Name another with --nvcc, or build only the CPU twins with --without-cuda."
    NVCC_VERSION=$("$NVCC" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p') || true
    [[ -n $NVCC_VERSION ]] || die "$NVCC does not report a CUDA version." "$remedy"
    ((${NVCC_VERSION%%.*} >= 12)) || die "$NVCC is version $NVCC_VERSION; 12 or later is needed." "$remedy"

    echo '__global__ void probe() {}' >"$SCRATCH/probe.cu"
    "$NVCC" -arch="sm_$OLDEST_ARCH" -cubin -o "$SCRATCH/probe.cubin" "$SCRATCH/probe.cu" ||
        die "$NVCC cannot compile an empty kernel; its message is above." \
            "If the host compiler is too new for it, set NVCC_PREPEND_FLAGS='-ccbin g++-12' here and for make." \
            "$remedy"
}

nvcc_knows() { [[ " $NVCC_ARCHS " == *" $1 "* ]]; }

sort_archs() { sort -nu | paste -sd' '; }

known_archs() {
    local arch
    for arch in $1; do
        if nvcc_knows "$arch"; then echo "$arch"; fi
    done | sort_archs
}

# Prints the architectures of --cuda-arch, which may be spelt 89, 8.9 or sm_89.
requested_archs() {
    local words word arch
    IFS=',; ' read -ra words <<<"$CUDA_ARCH_OPTION"
    for word in "${words[@]}"; do
        arch=${word#sm_}
        arch=${arch/./}
        nvcc_knows "$arch" || die "--cuda-arch '$word' cannot be built." \
            "With nvcc $NVCC_VERSION, choose from: $NVCC_ARCHS, or all."
        echo "$arch"
    done
}

# Prints the architectures that serve the GPUs of this machine.
present_archs() {
    local arch known nearest
    for arch in $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p'); do
        nearest=''
        for known in $NVCC_ARCHS; do
            ((known > arch)) || nearest=$known
        done
        if [[ -z $nearest ]]; then
            say "warning: a GPU here is sm_$arch, and the CUDA filters need sm_$OLDEST_ARCH or later"
            continue
        fi
        ((nearest == arch)) ||
            say "warning: nvcc $NVCC_VERSION does not know this machine's sm_$arch; building sm_$nearest with PTX"
        echo "$nearest"
    done
}
