#!/usr/bin/env bash
# Usage: gpu-bundle.sh BUILD TARBALL PATH...
# Packs files and folders of the checkout and of BUILD, laid out as a checkout with a build/ folder.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/../..
source "$ROOT/scripts/common.sh"
source "$ROOT/scripts/package/relocate.sh"

build=$(realpath -s -- "$1")
SCRATCH=$(mktemp -d "$build/bundle.XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
stage=$SCRATCH/upres-gpu

for path in "${@:3}"; do
    path=$(realpath -s -- "$path")
    case $path in
    "$build"/*) place=$stage/build/${path#"$build"/} ;;
    "$ROOT"/*) place=$stage/${path#"$ROOT"/} ;;
    *) die "$path is in neither the checkout nor the build folder." "Copy it under $build first." ;;
    esac
    mkdir -p "${place%/*}"
    cp -RLT --preserve=mode "$path" "$place"
done
find "$stage" -type d \( -name __pycache__ -o -name '.*_cache' \) -prune -exec rm -r {} +

relocate "$stage" "$stage/build/lib/upres"
# libxml2 brings ICU's tables of rare encodings, which are 9 MB packed. No test reads them, so an empty one will do.
for tables in "$stage"/build/lib/upres/libicudata.so.*; do
    [[ ! -f $tables ]] || cc -shared -x c -o "$tables" - <<<"const char icudt${tables##*.}_dat[64] = {0};"
done
pack "$stage" "$2"
