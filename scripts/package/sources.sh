# shellcheck shell=bash
# The sources that go with a redistributable tarball. The functions write under SOURCES.

# shellcheck disable=SC2016 # dpkg expands these.
SOURCE_FIELDS='${source:Package}=${source:Version}'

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
ELSEWHERE          if it is here, where to get those that are not in packages/

To build the programs again, with any changes of yours:

    cd upres
    ./configure.sh --install-deps --redistributable --ffmpeg=../ffmpeg --nv-codec-headers=../nv-codec-headers
    make

ffmpeg -buildconf gives the flags that FFmpeg's configure had.
EOF
}

# Prints the licence of most of package $1's files, or all of its copyright file if that is free text.
main_licence() {
    local file=/usr/share/doc/${1%%:*}/copyright
    awk -v RS= '/(^|\n)Files:[ \n]*\* *\n/' "$file" | grep '^License:' || cat "$file"
}

distribution() { sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release; }

# Reads the index of the system's own apt sources, with their source packages, once.
open_index() {
    local list
    [[ ! -d $SCRATCH/apt ]] || return 0
    mkdir -p "$SCRATCH/apt/sources.list.d"
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [[ ! -f $list ]] || sed -e '/^deb-src/d; /^deb\s/{p; s/^deb/deb-src/}' -e 's/^Types:.*/Types: deb deb-src/' \
            "$list" >"$SCRATCH/apt/${list#/etc/apt/}"
    done
    # A third party's repository may have no sources, and is not needed.
    private_apt apt-get -qq update &>/dev/null || true
}

# Copies the source package $1, named as SOURCE=VERSION. Downloads are kept in DOWNLOAD_CACHE.
copy_source_package() {
    local kept=$DOWNLOAD_CACHE/source-packages/$1
    if [[ ! -d $kept ]]; then
        say "Downloading the source of $1"
        open_index
        mkdir -p "$kept.$$"
        if ! (cd "$kept.$$" && private_apt apt-get -qq source --download-only --only-source "$1" >/dev/null); then
            rm -r "$kept.$$"
            return 1
        fi
        mv -T "$kept.$$" "$kept"
    fi
    install -Dm 644 -t "$SOURCES/packages" "$kept"/*
}

# Replaces the libraries of package $1 in folder $2 by those of the mirror's version, and copies that one's source.
carry_current_version() {
    local folder=$SCRATCH/current/$1 library
    say "note: carrying the mirror's version of $1, which has its source, in place of this machine's"
    mkdir -p "$folder"
    (cd "$folder" && private_apt apt-get -qq download "$1") &&
        dpkg-deb --extract "$folder"/*.deb "$folder/files" &&
        copy_source_package "$(dpkg-deb --show --showformat "$SOURCE_FIELDS" "$folder"/*.deb)" || return
    while IFS= read -r library; do
        [[ -f $2/${library##*/} ]] || continue
        install -m 644 "$library" "$2/" && point_at "$2/${library##*/}" "$2" || return
    done < <(find "$folder/files" -name '*.so*')
}

# Copies the sources of those of PACKAGES whose licences ask for it. Their libraries are in folder $1. Mirrors drop a
# version when it is superseded, so that of an installed one may be gone.
copy_package_sources() {
    local package source
    mkdir -p "$SOURCES"
    for package in "${PACKAGES[@]}"; do
        source=$(dpkg-query --show --showformat "$SOURCE_FIELDS" "$package")
        case $(main_licence "$package") in
        *GPL* | *'General Public'*)
            copy_source_package "$source" || carry_current_version "$package" "$1" ||
                die "could not get the source of $package, which must go with its library." \
                    "apt's message is above. Check that its mirror can be reached and has source packages."
            ;;
        *MPL-* | *'Mozilla Public'*)
            copy_source_package "$source" && continue
            say "warning: could not get the source of $package. The MPL lets the tarball say where it is instead."
            echo "The source of $package is $source in the archive of $(distribution)." >>"$SOURCES/ELSEWHERE"
            ;;
        esac
    done
}
