#!/usr/bin/env bash
# Usage: tidy.sh CACHE FILE CLANG_TIDY [OPTION]... -- COMPILER_FLAG...
# Runs clang-tidy on FILE, unless it has passed before with the same version, checks, flags and included files.
set -euo pipefail

cache=$1 file=$2 tidy=()
shift 2
while [[ $1 != -- ]]; do
    tidy+=("$1")
    shift
done
shift

# If a header is missing, nothing is listed, and clang-tidy says why.
mapfile -t inputs < <(clang -M -MT '' "$@" "$file" 2>/dev/null | tr -s ' :\\\n' '\n' | grep .)
key=$({
    "${tidy[0]}" --version
    echo "$file" "${tidy[@]}" "${@//$PWD/}"
    cat .clang-tidy "${inputs[@]}"
} | sha256sum | cut -d' ' -f1)
[[ ! -e $cache/$key ]] || exit 0

"${tidy[@]}" "$file" -- "$@"
((${#inputs[@]} == 0)) || install -Dm 644 /dev/null "$cache/$key"
