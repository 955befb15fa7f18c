# shellcheck shell=bash
# Makes a staged folder run on another distribution whose glibc is no older, and packs it.

# glibc belongs with the target's loader, and the driver's libraries with its kernel module. GCC's run-time
# libraries are on every distribution, and are as new there as its glibc.
TARGETS_OWN_LIBRARIES='^(ld-linux.*|lib(c|m|mvec|dl|pthread|rt|resolv|util|anl|stdc\+\+|gcc_s|cuda|nvcuvid|nvidia-.*))\.so'

is_dynamic_elf() { patchelf --print-needed "$1" 2>/dev/null | grep . >/dev/null; }

# Prints the paths of the shared libraries that must travel with ELF file $1.
libraries_of() {
    local name arrow path
    while read -r name arrow path _; do
        [[ $arrow == '=>' && ! $name =~ $TARGETS_OWN_LIBRARIES ]] || continue
        [[ -f $path ]] || die "$1 needs $name, which is not on this machine." "Install it, or rebuild."
        echo "$path"
    done < <(ldd "$1")
}

# Strips ELF file $1, and makes it look for its libraries in folder $2.
# shellcheck disable=SC2016 # The loader expands $ORIGIN.
point_at() {
    local own_paths
    own_paths=$(patchelf --print-rpath "$1" | tr : '\n' | sed -n '/^$ORIGIN/s/$/:/p' | tr -d '\n')
    strip --strip-unneeded "$1"
    patchelf --set-rpath "$own_paths"'$ORIGIN/'"$(realpath --relative-to="${1%/*}" "$2")" "$1"
}

# Strips every program and library under folder $1, copies the libraries that they need into folder $2, and
# points them there. Sets CARRIED_LIBRARIES to the originals of the copies.
relocate() {
    local stage=$1 runtime=$2 file files=() found=''
    have patchelf || die "patchelf is missing." "Run ./configure.sh --install-deps, or install patchelf."

    while IFS= read -rd '' file; do
        if is_dynamic_elf "$file"; then
            files+=("$file")
            found+=$(libraries_of "$file")$'\n'
        fi
    done < <(find "$stage" -type f \( -perm -u+x -o -name '*.so' -o -name '*.so.*' \) -print0)
    mapfile -t CARRIED_LIBRARIES < <(grep -vF "$stage/" <<<"$found" | grep . | sort -u)

    mkdir -p "$runtime"
    for file in "${CARRIED_LIBRARIES[@]}"; do
        install -m 644 "$file" "$runtime/"
        files+=("$runtime/${file##*/}")
    done
    for file in "${files[@]}"; do
        point_at "$file" "$runtime"
    done
}

# Packs folder $1 into $2, a .tar.xz or a .tar that appears only once it is complete. The quick preset's dictionary
# is enlarged so that it spans the programs, which hold the same models and kernels. XZ_FLAGS replaces these flags.
pack() {
    local partial=$1.partial.${2##*.}
    XZ_OPT=${XZ_FLAGS:---threads=1 --lzma2=preset=1,dict=192MiB} tar --create --auto-compress --file "$partial" \
        --sort=name --owner=0 --group=0 --directory "${1%/*}" "${1##*/}"
    mv "$partial" "$2"
    say "Wrote $2 ($(du -h --apparent-size "$2" | cut -f1))"
}
