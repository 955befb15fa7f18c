# shellcheck shell=bash
# The pinned releases, the download cache, and downloads from upstream.

DEFAULT_SERIES=9.0
declare -A FFMPEG_VERSIONS=([9.0]=9.0.2 [8.1]=8.1.2 [7.1]=7.1.5)
# The oldest that FFmpeg accepts. Newer headers would demand a newer driver.
CODEC_HEADERS_VERSION=12.1.14.0

declare -A PINNED_SHA256=(
    ["ffmpeg-9.0.2.tar.xz"]=8c3850283eb25fa026482078a04051e0be17347b09ef81a0849bec15a96e002e
    ["ffmpeg-8.1.2.tar.xz"]=464beb5e7bf0c311e68b45ae2f04e9cc2af88851abb4082231742a74d97b524c
    ["ffmpeg-7.1.5.tar.xz"]=de668509caf9e35e3cd162473441fdb29538c6d96ed080292b3cf9e6fc5d558f
    ["nv-codec-headers-12.1.14.0.tar.gz"]=62b30ab37e4e9be0d0c5b37b8fee4b094e38e570984d56e1135a6b6c2c164c9f
    # Debian's packing of the same release.
    ["nv-codec-headers-12.1.14.0.tar.xz"]=0ca1a0c85b149646fa6ce4d600584507fdccf5a23d58e668d8701e89cee0c3fb
)

upstream_url() {
    case $1 in
    ffmpeg) echo "${UPRES_UPSTREAM:-https://ffmpeg.org/releases}/$1-$2.tar.xz" ;;
    *) echo "${UPRES_UPSTREAM:-https://github.com/FFmpeg/$1/releases/download/n$2}/$1-$2.tar.gz" ;;
    esac
}

sha256_of() { sha256sum <"$1" | cut -d' ' -f1; }

# Succeeds if file $1 is the pinned tarball named $2.
is_pinned_tarball() {
    local actual expected=${PINNED_SHA256[$2]:-}
    [[ -f $1 && -n $expected ]] || return
    actual=$(sha256_of "$1")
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

# Usage: fetch PACKAGE VERSION SERIES...
# Sets TARBALL to that version of the package, or else to Debian's newest release in the first of the series
# (shell patterns) that it has.
fetch() {
    local package=$1 version=$2 route
    shift 2
    fetch_from_cache "$package" "$version" && return
    for route in ${FETCH//,/ }; do
        case $route in
        upstream) fetch_from_upstream "$package" "$version" && return ;;
        debian) fetch_from_debian "$package" "$version" && return ;;
        esac
    done
    [[ $FETCH == *debian* ]] && fetch_substitute_from_debian "$package" "$version" "$@" && return
    die "could not get $package $version: it is not in $CACHE, and --fetch=$FETCH brought nothing." \
        "Get $(upstream_url "$package" "$version") on another machine," \
        "then put it in that folder or pass it as --$package=FILE."
}
