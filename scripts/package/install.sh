#!/usr/bin/env bash
# Usage: [DESTDIR=dir] PREFIX=dir [SUFFIX=text] install.sh library|all BUILD
# Installs the library in BUILD, and with "all" the programs and the docs too.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/../..
source "$ROOT/scripts/common.sh"

build=$(realpath -s -- "$2")
[[ $PREFIX != \~/* ]] || PREFIX=$HOME/${PREFIX#\~/} # some shells leave the tilde in PREFIX=~/dir
PREFIX=$(realpath -ms -- "${PREFIX:-/}")
top=${DESTDIR:-}${PREFIX%/}
umask 022

mkdir -p -- "$top"/{include,lib/pkgconfig} ||
    die "cannot write under $top." "Use sudo, or choose another folder with PREFIX=dir."
install -m 644 -t "$top/include" -- "$build"/include/upres*.h
install -m 644 -t "$top/lib" -- "$build"/lib/libupres.{a,so.1}
ln -sf libupres.so.1 "$top/lib/libupres.so"
install -m 644 -t "$top/lib/pkgconfig" -- "$build"/lib/pkgconfig/upres{,-shared}.pc
# Here -lupres finds the shared library, so upres.pc needs another name for the archive. CMake cannot use -l:libupres.a.
ln -sf libupres.a "$top/lib/libupres-static.a"
sed -i 's/-lupres /-lupres-static /' "$top/lib/pkgconfig/upres.pc"
[[ $top != /usr/local ]] || ldconfig || say "warning: run ldconfig as root, or programs will not find libupres.so"

if [[ $1 == all ]]; then
    for program in ffmpeg ffprobe; do
        install -Ds -- "$build/bin/$program" "$top/bin/$program${SUFFIX:-}"
    done
    mkdir -p -- "$top/share/doc/upres"
    (cd "$ROOT" && find . -maxdepth 2 \( -path './docs/*' -o -path './examples/*' -o -path './luts/*.md' \
        -o -path ./README.md -o -path ./LICENSE \) -print0 | tar --create --null --files-from -) |
        tar --extract --no-same-owner --directory "$top/share/doc/upres"
fi
say "Installed under $top"
