#!/usr/bin/env bash
# Usage: [SUFFIX=text] dist.sh BUILD PRODUCTS TARBALL
# Packs the programs and the library under PRODUCTS into a relocatable tarball, with their shared libraries and
# the licences of it all. BUILD holds FFmpeg's sources.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/../..
source "$ROOT/scripts/common.sh"
source "$ROOT/scripts/package/relocate.sh"

build=$(realpath -s -- "$1")
scratch=$(mktemp -d "$build/dist.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/$(basename "$3" .tar.xz)
licences=$stage/share/licenses

# Copies the copyright file of the Debian package that owns file $1. With a merged /usr, dpkg may know the file
# by either of its paths.
copy_package_licence() {
    local real package
    real=$(realpath "$1")
    package=$(dpkg-query --search "$real" "${real#/usr}" 2>/dev/null | sed -n '1s/:.*//p') || true
    install -Dm 644 "/usr/share/doc/$package/copyright" "$licences/$package/copyright" 2>/dev/null ||
        say "warning: found no licence for $1; add it to share/licenses yourself"
}

DESTDIR='' PREFIX=$stage "$ROOT/scripts/package/install.sh" all "$2"
relocate "$stage" "$stage/lib/upres"

install -Dm 644 -t "$licences/upres" "$ROOT/LICENSE"
install -Dm 644 -t "$licences/ffmpeg" "$build"/ffmpeg/{LICENSE.md,COPYING.*}
mkdir "$licences/nv-codec-headers"
for header in "$build"/nv-codec-headers/include/ffnvcodec/*.h; do
    sed '/\*\//q' "$header" # each has its own notice at the top
done >"$licences/nv-codec-headers/copyright"
for file in "${CARRIED_LIBRARIES[@]}" /usr/include/nlohmann/json.hpp; do
    copy_package_licence "$file"
done
# Debian's copyright files refer to these texts.
[[ ! -d /usr/share/common-licenses ]] || cp -RL /usr/share/common-licenses "$licences/"
{
    echo 'This tarball is for your own machines. FFmpeg treats a build with CUDA kernels from nvcc as not'
    echo 'redistributable, and any other build is GPL through x264 and x265. This ffmpeg says:'
    "$stage/bin/ffmpeg${SUFFIX:-}" -hide_banner -L
} >"$licences/README"

pack "$stage" "$3"
