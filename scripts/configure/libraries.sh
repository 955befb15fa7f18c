# shellcheck shell=bash
# The libraries that FFmpeg is built with.

# FLAG is FFmpeg's name for the library. PROBE is a pkg-config module, or else a header. OLDEST is what FFmpeg's
# configure accepts. ROLE says what happens without it: "needed" and "gpl" stop configure.sh, "extra" is left out
# with a warning, and "unpackaged" is left out silently. A redistributable build has no "gpl" library.
# SRT's OpenSSL flavour could not be combined with x264's licence.
library_table() {
    grep -v '^FLAG' <<'EOF'
FLAG           PROBE        OLDEST  PACKAGE            ROLE        GIVES
gnutls         gnutls       0       libgnutls28-dev    needed      HTTPS and RTMPS
libx264        x264         0.155   libx264-dev        gpl         H.264 encoding on the CPU
libx265        x265         0       libx265-dev        gpl         HEVC encoding on the CPU
libsrt         srt          1.3.0   libsrt-gnutls-dev  needed      the SRT protocol
libdav1d       dav1d        1.0.0   libdav1d-dev       needed      the fastest AV1 decoding on the CPU
libopus        opus         0       libopus-dev        needed      Opus encoding
libzimg        zimg         2.7.0   libzimg-dev        needed      the zscale filter
libsvtav1      SvtAv1Enc    0.9.0   libsvtav1enc-dev   extra       fast AV1 encoding on the CPU
libaom         aom          2.0.0   libaom-dev         extra       the reference AV1 encoder and decoder
libvpx         vpx          1.4.0   libvpx-dev         extra       VP8 and VP9 encoding
libmp3lame     lame/lame.h  0       libmp3lame-dev     extra       MP3 encoding
libass         libass       0.11.0  libass-dev         extra       the subtitles and ass filters
libfreetype    freetype2    0       libfreetype-dev    extra       the drawtext filter
libharfbuzz    harfbuzz     0       libharfbuzz-dev    extra       the drawtext filter
libfontconfig  fontconfig   0       libfontconfig-dev  extra       drawtext's fonts by name
libfribidi     fribidi      0       libfribidi-dev     extra       drawtext's right-to-left text
libxml2        libxml-2.0   0       libxml2-dev        extra       DASH and IMF input
libvmaf        libvmaf      2.0.0   -                  unpackaged  the libvmaf filter
EOF
}

# Prints the rows that this build asks for.
wanted_libraries() {
    local flag probe oldest package role gives
    ((!LIBRARY_ONLY)) || return 0
    while read -r flag probe oldest package role gives; do
        [[ $role == gpl ]] && ((REDISTRIBUTABLE)) && continue
        [[ " ${USER_FFMPEG_FLAGS[*]} " == *" --disable-$flag "* ]] || echo "$flag $probe $oldest $package $role $gives"
    done < <(library_table)
}

have_library() { if [[ $1 == *.h ]]; then have_header "$1"; else pkg-config --exists "$1" 2>/dev/null; fi; }

# Prints the packages of the missing libraries whose role matches the regular expression $1.
missing_libraries() {
    local probe package role
    while read -r _ probe _ package role _; do
        [[ ! $role =~ ^($1)$ ]] || have_library "$probe" || echo "$package"
    done < <(wanted_libraries)
}

# Sets LIBRARIES to FFmpeg's names for those that can be used, and adds a line to NOTICES for each of the rest.
choose_libraries() {
    local flag probe oldest package role gives
    LIBRARIES=()
    while read -r flag probe oldest package role gives; do
        if ! have_library "$probe"; then
            [[ $role == unpackaged ]] ||
                NOTICES+=("left out $flag ($gives): $package is missing")
        elif [[ $oldest != 0 ]] && ! pkg-config --atleast-version="$oldest" "$probe"; then
            NOTICES+=("left out $flag ($gives): it is $(pkg-config --modversion "$probe"), and FFmpeg needs $oldest")
        else
            LIBRARIES+=("$flag")
        fi
    done < <(wanted_libraries)
}
