# shellcheck shell=bash
# The licences that go with a tarball. The functions write under LICENCES, and read FFmpeg's tree under BUILD.

# Sets PACKAGES to the Debian packages that own the files $@.
find_packages() {
    local real owners file package
    mapfile -t real < <(realpath -- "$@")
    # With a merged /usr, dpkg may know a file by either of its paths.
    owners=$(dpkg-query --search "${real[@]}" "${real[@]#/usr}" 2>/dev/null | sed 's|: /usr/|: /|') || true
    PACKAGES=()
    for file in "${real[@]}"; do
        package=$(awk -F': ' -v path="${file#/usr}" '$2 == path { print $1; exit }' <<<"$owners")
        if [[ -n $package && -f /usr/share/doc/${package%%:*}/copyright ]]; then
            PACKAGES+=("$package")
        else
            say "warning: found no licence for $file; add it yourself, and the source too if the licence asks for it"
        fi
    done
}

# Prints the comment at the top of each of the headers $@.
notices_of() {
    local header
    for header; do sed '/\*\//q' "$header"; done
}

copy_licences() {
    local package
    install -Dm 644 -t "$LICENCES/upres" "$ROOT/LICENSE"
    install -Dm 644 -t "$LICENCES/ffmpeg" "$BUILD"/ffmpeg/{LICENSE.md,COPYING.*}
    notices_of "$BUILD"/nv-codec-headers/include/ffnvcodec/*.h |
        install -Dm 644 /dev/stdin "$LICENCES/nv-codec-headers/copyright"
    for package in "${PACKAGES[@]%%:*}"; do
        install -Dm 644 "/usr/share/doc/$package/copyright" "$LICENCES/$package/copyright"
    done
    # Debian's copyright files refer to these texts.
    [[ ! -d /usr/share/common-licenses ]] || cp -RL /usr/share/common-licenses "$LICENCES/"
    [[ -z ${NVCC:-} ]] || copy_cuda_notice
}

# The header that the kernels inline asks for its notice to be in the documentation of whatever uses it.
copy_cuda_notice() {
    local header
    header=$("$NVCC" -M -x cu - <<<'#include <cuda_fp16.h>' | grep -o '[^ ]*/cuda_fp16\.h\b')
    notices_of "$header" | install -Dm 644 /dev/stdin "$LICENCES/cuda/notice"
}

# Prints what may be done with the tarball whose ffmpeg is $1.
terms() {
    if ((REDISTRIBUTABLE)); then
        cat <<'EOF'
This tarball may be handed on, whole. ffmpeg, ffprobe and libupres are under the LGPL. Their sources are in
share/sources, with those of the libraries in lib/upres whose licences ask for it. This software is based in part on
the work of the Independent JPEG Group and of the FreeType Team.
EOF
        [[ -z ${NVCC:-} ]] || cat <<'EOF'

The CUDA kernels also hold object code from NVIDIA's CUDA Toolkit. That code is not under the LGPL: it stays
NVIDIA's, under the toolkit's End User License Agreement, and is for use on NVIDIA's GPUs. See cuda/notice.
EOF
    else
        echo 'This tarball is for your own machines. ./configure.sh --redistributable makes one that may be handed on.'
    fi
    printf '\n%s\n\n' "See Licences in share/doc/upres/docs/install.md. This ffmpeg says:"
    "$1" -hide_banner -L
}
