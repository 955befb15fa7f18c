# shellcheck shell=bash
# Puts source trees under BUILD. Each folder's .upres-origin records what it was made from, so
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

prepare_ffmpeg() {
    local folder=$BUILD/ffmpeg tree=$SCRATCH/ffmpeg series=${FFMPEG_OPTION:-$DEFAULT_SERIES}
    local pinned=${FFMPEG_VERSIONS[$series]:-} origin acceptable
    [[ -n $pinned || -e $FFMPEG_OPTION ]] ||
        die "--ffmpeg '$FFMPEG_OPTION' is not a supported series, a folder or a file." \
            "The series are: $(supported_series)."
    origin="${pinned:-$(fingerprint "$FFMPEG_OPTION")} $(cat "$ROOT"/patches/*.patch | sha256sum) $(filter_names)"
    # A series that the user named is never replaced by another.
    read -ra acceptable <<<"${FFMPEG_OPTION:-$(supported_series)}"

    if ! is_current "$folder" "$origin" || [[ ! -f $folder/.upres-sources ]] ||
        [[ -n $pinned && " ${acceptable[*]} " != *" $(series_of "$(<"$folder/RELEASE")") "* ]]; then
        TARBALL=$FFMPEG_OPTION
        [[ -z $pinned ]] || fetch_pinned ffmpeg "$pinned" ||
            fetch_substitute_from_debian ffmpeg "$pinned" "${acceptable[@]}" || die_unfetched ffmpeg "$pinned"
        unpack "$TARBALL" "$tree"
        patch_ffmpeg "$tree" "'$TARBALL'"
        if [[ -f $tree/ffbuild/config.mak ]]; then
            make -C "$tree" distclean &>/dev/null || die "'$TARBALL' holds an earlier build." \
                "Run make distclean there."
        fi
        # FFmpeg is built inside this tree, and `make dist` must tell its sources from the rest.
        (cd "$tree" && find . ! -type d ! -name '.upres-*' -print0 >.upres-sources)
        replace_folder "$tree" "$folder" "$origin"
    fi
    FFMPEG_VERSION=$(<"$folder/RELEASE")
}
