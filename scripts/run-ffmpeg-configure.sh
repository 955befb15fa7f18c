#!/usr/bin/env bash
# Usage: run-ffmpeg-configure.sh BUILD FILTER...
# Runs FFmpeg's configure with the flags that configure.sh chose, and fails if it leaves out one of the filters.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/..
source "$ROOT/scripts/common.sh"

build=$(realpath -- "$1")
log=$build/ffmpeg-configure.log
mapfile -t flags <"$build/ffmpeg.flags"
export PKG_CONFIG_PATH=$build/nv-codec-headers/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

cd "$build/ffmpeg"
./configure "${flags[@]}" &>"$log" ||
    die "FFmpeg's configure failed: $(grep -v '^WARNING' "$log" | sed -n 1p)" \
        "The check that failed is at the end of $build/ffmpeg/ffbuild/config.log." \
        "Install what it lacks, or run ./configure.sh again with other flags."

for filter in "${@:2}"; do
    grep -qx "CONFIG_${filter^^}_FILTER=yes" ffbuild/config.mak ||
        die "FFmpeg's configure left out the $filter filter; see $log." \
            "Run ./configure.sh again without the flag that disables it, or add --enable-filter=$filter after it."
done
