# shellcheck shell=bash
# The pinned releases, the download cache, and downloads from upstream and conda-forge.

DEFAULT_SERIES=9.0
declare -A FFMPEG_VERSIONS=([9.0]=9.0.2 [8.1]=8.1.2 [7.1]=7.1.5)

# FFmpeg's sums are those of its tarballs. Everyone packs nv-codec-headers differently, so its sums are those of the
# headers, which are all that is used of it: see sha256_of.
declare -A PINNED_SHA256=(
    ["ffmpeg-9.0.2"]=8c3850283eb25fa026482078a04051e0be17347b09ef81a0849bec15a96e002e
    ["ffmpeg-8.1.2"]=464beb5e7bf0c311e68b45ae2f04e9cc2af88851abb4082231742a74d97b524c
    ["ffmpeg-7.1.5"]=de668509caf9e35e3cd162473441fdb29538c6d96ed080292b3cf9e6fc5d558f
    ["nv-codec-headers-13.0.19.0"]=a0a64e7b4f9e9fced218cca336efba4b9603c9d9ab16cec0ea2a9800e23ad26e
    ["nv-codec-headers-12.2.72.0"]=00a44eb2edb6750f2f5fe6703f7b14ca32e3ed244506d50dd196bb0e6e78de70
    ["nv-codec-headers-12.1.14.0"]=989e8c252e51ca76b6afd25e2487d17fbe4bb5acf5548ca3b51815907402a8c4
)

upstream_url() {
    case $1 in
    ffmpeg) echo "${UPRES_UPSTREAM:-https://ffmpeg.org/releases}/$1-$2.tar.xz" ;;
    *) echo "${UPRES_UPSTREAM:-https://github.com/FFmpeg/$1/releases/download/n$2}/$1-$2.tar.gz" ;;
    esac
}

# Prints the sum of the tarball $1, whose name is $2: of the file, or of its headers in the order of their names.
sha256_of() {
    local header
    if [[ $2 == ffmpeg-* ]]; then
        cat "$1"
    else
        tar --list --file "$1" | grep '/include/ffnvcodec/.*\.h$' | LC_ALL=C sort | while IFS= read -r header; do
            tar --extract --to-stdout --file "$1" -- "$header"
        done
    fi 2>/dev/null | sha256sum | cut -d' ' -f1
}

# Succeeds if file $1 is the pinned tarball named $2.
is_pinned_tarball() {
    local actual expected=${PINNED_SHA256[${2%.tar.*}]}
    [[ -f $1 ]] || return
    actual=$(sha256_of "$1" "$2")
    [[ $actual != "$expected" ]] || return 0
    say "warning: ignoring a damaged $2: its SHA-256 is $actual, not $expected"
    return 1
}

# Sets TARBALL to the verified download $1, and keeps a copy under the name $2. An unwritable cache is no error.
accept_download() {
    TARBALL=$1
    { mkdir -p "$CACHE" && cp "$1" "$CACHE/$2.$$" && mv "$CACHE/$2.$$" "$CACHE/$2"; } ||
        say "warning: could not keep $2 in $CACHE"
}

fetch_from_cache() {
    local name
    for name in "$1-$2".tar.{xz,gz}; do
        TARBALL=$CACHE/$name
        if is_pinned_tarball "$TARBALL" "$name"; then
            return
        fi
    done
    return 1
}

fetch_from_upstream() {
    local url name
    url=$(upstream_url "$1" "$2")
    name=${url##*/}
    say "Downloading $url"
    curl --fail --location --silent --show-error --connect-timeout 5 --speed-limit 10000 --speed-time 15 \
        --output "$SCRATCH/$name" "$url" &&
        is_pinned_tarball "$SCRATCH/$name" "$name" &&
        accept_download "$SCRATCH/$name" "$name"
}

# conda-forge has releases of nv-codec-headers that Debian lacks. They are packed again, as the cache holds tarballs.
fetch_from_conda() {
    local name=$1-$2.tar.gz
    [[ $1 == nv-codec-headers ]] && have micromamba || return
    say "Downloading $1 $2 from conda-forge"
    micromamba create --quiet --yes --no-deps --prefix "$SCRATCH/$1-$2" --override-channels --channel conda-forge \
        "ffnvcodec-headers=$2" >&2 &&
        tar --create --gzip --file "$SCRATCH/$name" --directory "$SCRATCH" "$1-$2/include" &&
        is_pinned_tarball "$SCRATCH/$name" "$name" &&
        accept_download "$SCRATCH/$name" "$name"
}

# Sets TARBALL to version $2 of package $1, from the cache or else by the first route of --fetch that has it.
fetch_pinned() {
    local route
    for route in cache ${FETCH//,/ }; do
        [[ $route != none ]] && "fetch_from_$route" "$1" "$2" && return
    done
    return 1
}

die_unfetched() {
    die "could not get $1 $2: it is not in $CACHE, and --fetch=$FETCH brought nothing." \
        "Get $(upstream_url "$1" "$2") on another machine," "then put it in that folder or pass it as --$1=FILE."
}
