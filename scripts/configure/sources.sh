# shellcheck shell=bash
# Puts FFmpeg and nv-codec-headers under BUILD. Each folder's .upres-origin records what it was made from, so
# that a repeated run keeps the folder and its compiled objects. A user's own tree is copied, never written.

# Prints a text that changes whenever the tree or tarball $1 does.
fingerprint() {
    find "$(realpath -- "$1")" -name .git -prune -o -type f -printf '%p %s %T@\n' | sort | sha256sum
}

is_current() { [[ -f $1/.upres-origin && $(<"$1/.upres-origin") == "$2" ]]; }

# Copies the tree, or unpacks the tarball, $1 into the new folder $2.
unpack() {
    mkdir "$2"
    if [[ -d $1 ]]; then
        [[ $BUILD/ != "$(realpath -- "$1")"/* ]] || die "'$1' contains the build folder." \
            "Name a source tree outside it, or choose another --build-dir."
        (cd -- "$1" && tar --create --exclude=.git --exclude=.upres-* .) |
            tar --extract --no-same-owner --directory "$2"
    else
        tar --extract --no-same-owner --strip-components=1 --directory "$2" --file "$(realpath -- "$1")" ||
            die "'$1' is not a tarball, or is cut short." "Download it again."
    fi
    chmod -R u+w "$2"
}

# Moves the finished folder $1 to $2, and records its origin $3.
replace_folder() {
    [[ ! -e $2 || -f $2/.upres-origin ]] || die "$2 is in the way, and configure.sh did not make it." \
        "Move it, or choose another --build-dir."
    echo "$3" >"$1/.upres-origin"
    rm -rf "$2"
    mv "$1" "$2"
}

prepare_codec_headers() {
    local folder=$BUILD/nv-codec-headers origin=$CODEC_HEADERS_VERSION tree=$SCRATCH/nv-codec-headers version
    if [[ -n $CODEC_HEADERS_OPTION ]]; then
        [[ -e $CODEC_HEADERS_OPTION ]] || die "--nv-codec-headers '$CODEC_HEADERS_OPTION' does not exist." \
            "Name a source tree or a tarball."
        origin=$(fingerprint "$CODEC_HEADERS_OPTION")
    fi
    if ! is_current "$folder" "$origin"; then
        [[ -n $CODEC_HEADERS_OPTION ]] || fetch nv-codec-headers "$CODEC_HEADERS_VERSION" '12.[1-9]' '1[3-9]'
        unpack "${CODEC_HEADERS_OPTION:-$TARBALL}" "$tree"
        version=$(sed -n 's/^Version: *//p' "$tree/ffnvcodec.pc.in" 2>/dev/null) ||
            die "'$CODEC_HEADERS_OPTION' is not nv-codec-headers: it has no ffnvcodec.pc.in." \
                "Name the top folder of its source, or its tarball."
        printf '%s\n' "$CODEC_HEADERS_VERSION" "$version" | sort -CV ||
            die "nv-codec-headers $version is too old." "Use $CODEC_HEADERS_VERSION or later."
        replace_folder "$tree" "$folder" "$origin"
    fi
    mkdir -p "$folder/lib/pkgconfig"
    sed "s|@@PREFIX@@|$folder|" "$folder/ffnvcodec.pc.in" | write_if_changed "$folder/lib/pkgconfig/ffnvcodec.pc"
}

prepare_ffmpeg() {
    local folder=$BUILD/ffmpeg tree=$SCRATCH/ffmpeg series=${FFMPEG_OPTION:-$DEFAULT_SERIES}
    local pinned=${FFMPEG_VERSIONS[$series]:-} origin acceptable
    [[ -n $pinned || -e $FFMPEG_OPTION ]] ||
        die "--ffmpeg '$FFMPEG_OPTION' is not a supported series, a folder or a file." \
            "The series are: $(supported_series)."
    origin="${pinned:-$(fingerprint "$FFMPEG_OPTION")} $(cat "$ROOT"/patches/*.patch | sha256sum)"
    # A series that the user named is never replaced by another.
    read -ra acceptable <<<"${FFMPEG_OPTION:-$(supported_series)}"

    if ! is_current "$folder" "$origin" ||
        [[ -n $pinned && " ${acceptable[*]} " != *" $(series_of "$(<"$folder/RELEASE")") "* ]]; then
        if [[ -n $pinned ]]; then fetch ffmpeg "$pinned" "${acceptable[@]}"; else TARBALL=$FFMPEG_OPTION; fi
        unpack "$TARBALL" "$tree"
        patch_ffmpeg "$tree" "'$TARBALL'"
        if [[ -f $tree/ffbuild/config.mak ]]; then
            make -C "$tree" distclean &>/dev/null || die "'$TARBALL' holds an earlier build." \
                "Run make distclean there."
        fi
        replace_folder "$tree" "$folder" "$origin"
    fi
    FFMPEG_VERSION=$(<"$folder/RELEASE")
}
