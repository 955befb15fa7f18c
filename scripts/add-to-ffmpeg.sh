#!/usr/bin/env bash
# Usage: add-to-ffmpeg.sh TREE
# Adds the filters to an FFmpeg source tree of your own, or updates them there. See docs/install.md.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/..
source "$ROOT/scripts/common.sh"

[[ $# == 1 && $1 != -h && $1 != --help ]] || die "name one FFmpeg source tree." "Usage: $0 TREE"
tree=$(realpath -m -- "$1")

patch_ffmpeg "$tree" "'$1'"
rm -f "$tree"/libavfilter/upres_*.[ch] # a shared file of an older release would still be compiled
cp --remove-destination "$ROOT"/libavfilter_ext/*.{c,h,mak} "$tree/libavfilter/"

say "Added the upres filters to FFmpeg $(<"$tree/RELEASE") in $tree."
say "Run its configure with --enable-libupres, with upres.pc and ffnvcodec.pc in PKG_CONFIG_PATH."
