#!/usr/bin/env bash
# Usage: dist.sh BUILD PRODUCTS TARBALL
# Packs the programs and the library under PRODUCTS into a relocatable tarball, with their shared libraries and
# the licences of it all. BUILD holds FFmpeg's sources. With REDISTRIBUTABLE=1 the sources go in too.
# mk/package.mk sets that, SUFFIX, NVCC, SOURCE_TREE and DOWNLOAD_CACHE in the environment.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/../..
source "$ROOT/scripts/common.sh"
source "$ROOT/scripts/package/relocate.sh"
source "$ROOT/scripts/package/licences.sh"
source "$ROOT/scripts/package/sources.sh"

BUILD=$(realpath -s -- "$1")
REDISTRIBUTABLE=${REDISTRIBUTABLE:-0}
((!REDISTRIBUTABLE)) || [[ $("$2/bin/ffmpeg" -hide_banner -L) == *'Lesser General Public'* ]] ||
    die "$2/bin/ffmpeg is not under the LGPL, so it cannot be packed as redistributable." \
        "Run ./configure.sh --redistributable and make again."

SCRATCH=$(mktemp -d "$BUILD/dist.XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
stage=$SCRATCH/$(basename "${3%.tar*}")
LICENCES=$stage/share/licenses
SOURCES=$stage/share/sources

DESTDIR='' PREFIX=$stage "$ROOT/scripts/package/install.sh" all "$2"
relocate "$stage" "$stage/lib/upres"

find_packages "${CARRIED_LIBRARIES[@]}" /usr/include/nlohmann/json.hpp
copy_licences
if ((REDISTRIBUTABLE)); then
    copy_package_sources "$stage/lib/upres"
    copy_ffmpeg_sources
    copy_own_sources
fi
terms "$stage/bin/ffmpeg${SUFFIX:-}" >"$LICENCES/README"

pack "$stage" "$3"
