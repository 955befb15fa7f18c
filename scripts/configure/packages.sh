# shellcheck shell=bash
# The system's tools: what is needed, how to tell that it is there, and its Debian package.

have_header() {
    # shellcheck disable=SC2086 # CXX may hold a launcher, as in "ccache g++".
    $CXX -x c++ -E - <<<"#if !__has_include(<$1>)"$'\n#error\n#endif' &>/dev/null
}

have_test_modules() { "$1" -c 'import numpy, pytest' &>/dev/null; }

# Sets PYTHON to the first interpreter that can run the tests.
find_python() {
    local candidate
    for candidate in "${PYTHON:-python3}" /usr/bin/python3; do
        if have_test_modules "$candidate"; then
            PYTHON=$(command -v "$candidate")
            return
        fi
    done
    PYTHON=${PYTHON:-python3}
}

missing_build_packages() {
    have "${CC%% *}" || echo gcc
    have "${CXX%% *}" || echo g++
    have make || echo make
    have xz || echo xz-utils
    have_header nlohmann/json.hpp || echo nlohmann-json3-dev
    have_header zlib.h || echo zlib1g-dev
    ((!LIBRARY_ONLY)) || return 0
    have clang || echo clang # compiles FFmpeg's own CUDA filters
    have patch || echo patch
    have pkg-config || echo pkg-config
    have nasm || [[ $(uname -m) != x86_64 ]] || echo nasm
    missing_libraries 'needed|gpl'
}

# What only downloads, `make check` and the tarballs need.
missing_optional_packages() {
    have curl || echo curl ca-certificates
    ((!LIBRARY_ONLY)) || return 0
    have patchelf || echo patchelf
    have_library check || echo check
    find_python
    have_test_modules "$PYTHON" || echo python3-numpy python3-pytest python3-pytest-xdist
    # apt's package would not reach any other Python.
    [[ $PYTHON != /usr/bin/python3 ]] || "$PYTHON" -c 'import xdist' &>/dev/null || echo python3-pytest-xdist
    "$PYTHON" -c 'import ensurepip' &>/dev/null || echo python3-venv
}

install_packages() {
    local packages extras
    read -ra packages < <({ missing_build_packages && missing_optional_packages; } | paste -sd' ')
    mapfile -t extras < <(missing_libraries extra)
    ((${#packages[@]} + ${#extras[@]} == 0)) ||
        "$ROOT/scripts/apt-install.sh" "${packages[@]}" --optional "${extras[@]}"
}

require_packages() {
    local missing
    missing=$(missing_build_packages | paste -sd' ')
    [[ -z $missing ]] || die "these packages are missing: $missing" \
        "Run ./configure.sh --install-deps on Debian or Ubuntu, or install your distribution's equivalents."
    missing=$(missing_optional_packages | paste -sd' ')
    [[ -z $missing ]] ||
        say "warning: downloads, make check or make dist may fail without: $missing (--install-deps adds them)"
}
