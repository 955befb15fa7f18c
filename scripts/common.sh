# shellcheck shell=bash
# Helpers for configure.sh and the scripts in this folder, which set ROOT to the top of the checkout.

say() { printf '%s\n' "$*" >&2; }

# Prints each argument on its own line, the first as the error and the rest as its remedy, and exits.
die() {
    say "error: $1"
    shift
    (($# == 0)) || printf '  %s\n' "$@" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

# Writes standard input to file $1, unless it already holds that text: make then sees no change.
write_if_changed() {
    cat >"$1.new"
    if cmp -s "$1.new" "$1"; then rm "$1.new"; else mv "$1.new" "$1"; fi
}

# Runs apt-get or apt-cache on the sources.list and sources.list.d in SCRATCH/apt, and keeps its state there too. So it
# needs no root, and changes nothing on the system.
private_apt() {
    local state=$SCRATCH/apt
    mkdir -p "$state"/{lists/partial,sources.list.d}
    "$1" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/sources.list.d" \
        -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Retries=1 -o Acquire::http::Timeout=15 "${@:2}"
}

# Prints the FFmpeg series that have a patch, newest first.
supported_series() {
    basename -s .patch "$ROOT"/patches/ffmpeg-*.patch | cut -d- -f2 | sort -rV | paste -sd' '
}

# Prints the filters' names without the _cuda suffix, which are also their CPU twins', on one line.
filter_names() {
    basename -s _cuda.c "$ROOT"/libavfilter_ext/vf_*_cuda.c | cut -d_ -f2- | paste -sd' '
}

# Prints the series of version $1: 9.0 for 9.0.2.
series_of() { cut -d. -f1,2 <<<"$1"; }

# Puts line $3 before the line of file $1 that matches $2, unless the file has it already.
insert_line() { grep -qxF -- "$3" "$1" || sed -i "/$2/i $3" "$1"; }

# The lines of configure and of allfilters.c before which the filters are listed.
DEPENDENCIES_PLACE='^libvmaf_filter_deps='
DECLARATIONS_PLACE=' ff_vf_lutyuv;$'

# Lists each filter and its twin in the FFmpeg source tree $1. FFmpeg's configure reads allfilters.c as text, so
# the declarations cannot come from a macro.
register_filters() {
    local configure=$1/configure list=$1/libavfilter/allfilters.c name declaration
    declaration=$(sed -n "s/$DECLARATIONS_PLACE//p" "$list")
    for name in $(filter_names); do
        insert_line "$configure" "$DEPENDENCIES_PLACE" "${name}_filter_deps=\"libupres\""
        insert_line "$configure" "$DEPENDENCIES_PLACE" "${name}_cuda_filter_deps=\"libupres ffnvcodec\""
        insert_line "$list" "$DECLARATIONS_PLACE" "$declaration ff_vf_$name;"
        insert_line "$list" "$DECLARATIONS_PLACE" "$declaration ff_vf_${name}_cuda;"
    done
}

# Registers the filters in the FFmpeg source tree $1, which errors call $2, and fixes the faults of FFmpeg that they
# meet. A patch that the tree has is passed over. If any other does not fit, the tree is left alone.
patch_ffmpeg() {
    local tree=$1 name=$2 version patch missing=()
    [[ -f $tree/RELEASE && -f $tree/libavfilter/allfilters.c ]] ||
        die "$name is not FFmpeg's source: it has no RELEASE or libavfilter/allfilters.c." \
            "Name the top folder of an FFmpeg release."
    version=$(<"$tree/RELEASE")
    patch=$ROOT/patches/ffmpeg-$(series_of "$version").patch
    [[ -f $patch ]] || die "$name holds FFmpeg $version, which is not supported." \
        "Use a release of one of these series: $(supported_series)."

    if ! grep -qs "$DEPENDENCIES_PLACE" "$tree/configure" ||
        ! grep -q "$DECLARATIONS_PLACE" "$tree/libavfilter/allfilters.c"; then
        die "$patch does not apply to $name: its lists of filters have changed." "Use an unmodified release."
    fi

    local apply=(patch --directory "$tree" --strip 1 --fuzz 0 --force --silent --no-backup-if-mismatch)
    for patch in "$patch" "$ROOT"/patches/fix-*.patch; do
        ! "${apply[@]}" --input "$patch" --dry-run --reverse &>/dev/null || continue
        "${apply[@]}" --input "$patch" --dry-run >&2 || die "$patch does not apply to $name." \
            "Use an unmodified release, or add the patch's lines to it by hand."
        missing+=("$patch")
    done
    for patch in "${missing[@]}"; do
        "${apply[@]}" --input "$patch"
    done
    register_filters "$tree"
}
