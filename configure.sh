#!/usr/bin/env bash
# Finds the tools, gets and patches FFmpeg, and writes build/config.mk. Safe to repeat. See --help.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
# shellcheck source-path=SCRIPTDIR
source "$ROOT/scripts/common.sh"
source "$ROOT/scripts/configure/options.sh"
source "$ROOT/scripts/configure/packages.sh"
source "$ROOT/scripts/configure/libraries.sh"
source "$ROOT/scripts/configure/cuda.sh"
source "$ROOT/scripts/configure/fetch.sh"
source "$ROOT/scripts/configure/debian.sh"
source "$ROOT/scripts/configure/sources.sh"
source "$ROOT/scripts/configure/codec-headers.sh"
source "$ROOT/scripts/configure/output.sh"

parse_options "$@"
mkdir -p "$BUILD"
SCRATCH=$(mktemp -d "$BUILD/configure.XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
NOTICES=() # what this build lacks, for the summary

if ((INSTALL_DEPS)); then
    install_packages
fi
require_packages
find_python
find_cuda
if ((!LIBRARY_ONLY)) || [[ -n $NVCC ]]; then
    prepare_codec_headers
fi
if ((!LIBRARY_ONLY)); then
    choose_libraries
    prepare_ffmpeg
    write_ffmpeg_flags
fi
write_config
print_summary
