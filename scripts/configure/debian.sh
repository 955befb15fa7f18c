# shellcheck shell=bash
# Upstream tarballs from Debian's signed source packages, for machines that reach only a mirror.

DEBIAN_SUITES='trixie sid'
DEBIAN_KEYRING=${UPRES_DEBIAN_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg}

system_debian_mirror() {
    # shellcheck disable=SC2016 # apt expands this field.
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# Reads the mirror's source index, once. Fails, saying why, on a machine that has no such route.
open_debian_mirror() {
    [[ -z ${DEBIAN_MIRROR_STATUS:-} ]] || return "$DEBIAN_MIRROR_STATUS"
    DEBIAN_MIRROR_STATUS=1
    if ! have apt-get || [[ ! -f $DEBIAN_KEYRING ]]; then
        say "warning: Debian's source packages need apt and the debian-archive-keyring package"
        return 1
    fi
    MIRROR=${MIRROR:-$(system_debian_mirror)}
    if [[ -z $MIRROR ]]; then
        say "warning: apt knows no Debian mirror here; run apt-get update, or name one with --mirror"
        return 1
    fi

    local suite
    mkdir -p "$SCRATCH/apt"
    for suite in $DEBIAN_SUITES; do
        echo "deb-src [signed-by=$DEBIAN_KEYRING] $MIRROR $suite main"
    done >"$SCRATCH/apt/sources.list"
    say "Reading the index of Debian's source packages"
    # apt drops a suite that is missing or badly signed, and the other may still serve.
    private_apt apt-get -qq update >&2 || true
    DEBIAN_MIRROR_STATUS=0
}

# Prints "UPSTREAM_VERSION DEBIAN_VERSION" for each release of package $1 on the mirror, newest first.
debian_releases() {
    private_apt apt-cache showsrc --only-source "$1" 2>/dev/null |
        sed -nE 's/^Version: (([0-9]+:)?([0-9.]+)-.*)/\3 \1/p' | sort -rV
}

# Sets TARBALL and DEBIAN_RELEASE to the newest release of package $1 whose version matches pattern $2.
fetch_from_debian() {
    local package=$1 pattern=$2 debian_version download name
    open_debian_mirror || return
    while read -r DEBIAN_RELEASE debian_version; do
        # shellcheck disable=SC2053 # A pattern on purpose.
        [[ $DEBIAN_RELEASE == $pattern ]] || continue
        say "Downloading $package $DEBIAN_RELEASE from Debian's source packages"
        (cd "$SCRATCH" && private_apt apt-get -qq source --download-only --tar-only --only-source \
            "$package=$debian_version" </dev/null >/dev/null) || continue
        for download in "$SCRATCH/${package}_$DEBIAN_RELEASE".orig.tar.{xz,gz}; do
            [[ -f $download ]] || continue
            name=$package-$DEBIAN_RELEASE.tar.${download##*.}
            if [[ -z ${PINNED_SHA256[$package-$DEBIAN_RELEASE]:-} ]]; then
                TARBALL=$download # vouched for by the archive's signature alone, so it is not cached
                return
            fi
            is_pinned_tarball "$download" "$name" && accept_download "$download" "$name" && return
        done
    done < <(debian_releases "$package")
    return 1
}

# Usage: fetch_substitute_from_debian PACKAGE PINNED_VERSION SERIES...
# Sets TARBALL to Debian's newest release in the first of the series that it has.
fetch_substitute_from_debian() {
    local package=$1 pinned=$2 series
    [[ $FETCH == *debian* ]] || return
    for series in "${@:3}"; do
        if fetch_from_debian "$package" "$series" || fetch_from_debian "$package" "$series.*"; then
            say "note: $package $pinned is not on the mirror; using $DEBIAN_RELEASE instead"
            return
        fi
    done
    return 1
}
