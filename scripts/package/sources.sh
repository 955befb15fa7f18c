# shellcheck shell=bash
# The sources that go with a redistributable tarball. The functions write under SOURCES.

# Copies what a build reads of the checkout. Files that the user keeps at its top, such as clips, stay behind.
copy_own_sources() {
    mkdir -p "$SOURCES/upres"
    # shellcheck disable=SC2086 # A list of names.
    tar --create --directory "$ROOT" --exclude=build --exclude=__pycache__ --exclude='.*_cache' --exclude='*.egg-info' \
        $SOURCE_TREE | tar --extract --no-same-owner --directory "$SOURCES/upres"
}

# Copies FFmpeg as it was compiled, with our patch applied, and nv-codec-headers. configure.sh takes both as they are.
copy_ffmpeg_sources() {
    local headers=$BUILD/nv-codec-headers
    mkdir -p "$SOURCES"/{ffmpeg,nv-codec-headers}
    tar --create --directory "$BUILD/ffmpeg" --null --files-from "$BUILD/ffmpeg/.upres-sources" |
        tar --extract --no-same-owner --directory "$SOURCES/ffmpeg"
    cp -R "$headers/include" "$SOURCES/nv-codec-headers/"
    # shellcheck disable=SC2016 # pkg-config expands the prefix.
    sed '1i prefix=@@PREFIX@@
        s|^Cflags:.*|Cflags: -I${prefix}/include|' "$headers/lib/pkgconfig/ffnvcodec.pc" \
        >"$SOURCES/nv-codec-headers/ffnvcodec.pc.in"
    cat >"$SOURCES/README" <<EOF
upres/             upres
ffmpeg/            FFmpeg, changed by upres/patches; the filters themselves are in upres/libavfilter_ext
nv-codec-headers/  the headers for NVIDIA's driver
packages/          the distribution's source packages of libraries in lib/upres; dpkg-source -x unpacks one

To build the programs again, with any changes of yours:

    cd upres
    ./configure.sh --install-deps --redistributable --ffmpeg=../ffmpeg --nv-codec-headers=../nv-codec-headers
    make

ffmpeg -buildconf gives the flags that FFmpeg's configure had.
EOF
}

# Prints SOURCE=VERSION for each of PACKAGES whose copyright file names a licence that asks for source: the GPL,
# the LGPL or the MPL. Some name one only for a build script, which does no harm.
copyleft_packages() {
    local package
    for package in "${PACKAGES[@]}"; do
        if grep -qE 'GPL|General Public|MPL-|Mozilla Public' "/usr/share/doc/${package%%:*}/copyright"; then
            dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "$package"
        fi
    done | sort -u
}

# Reads the source index of the system's own apt sources, once.
open_source_index() {
    local list
    [[ ! -d $SCRATCH/apt ]] || return 0
    mkdir -p "$SCRATCH/apt/sources.list.d"
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [[ ! -f $list ]] || sed -e '/^deb-src/d; s/^deb\s/deb-src /' -e 's/^Types:.*/Types: deb-src/' "$list" \
            >"$SCRATCH/apt/${list#/etc/apt/}"
    done
    # A third party's repository may have no sources, and is not needed.
    private_apt apt-get -qq update &>/dev/null || true
}

# Copies the source packages of the very versions that are installed. They are kept in DOWNLOAD_CACHE.
copy_package_sources() {
    local source kept
    mkdir -p "$SOURCES/packages"
    for source in $(copyleft_packages); do
        kept=$DOWNLOAD_CACHE/source-packages/$source
        if [[ ! -d $kept ]]; then
            say "Downloading the source of $source"
            open_source_index
            mkdir -p "$kept.$$"
            (cd "$kept.$$" && private_apt apt-get -qq source --download-only --only-source "$source" >/dev/null) || {
                rm -r "$kept.$$"
                die "could not get the source of $source, which must go with its library." \
                    "Mirrors drop superseded versions: run apt-get update and apt-get upgrade, then make dist again."
            }
            mv -T "$kept.$$" "$kept"
        fi
        cp "$kept"/* "$SOURCES/packages/"
    done
}
