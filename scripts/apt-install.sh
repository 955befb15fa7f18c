#!/usr/bin/env bash
# Usage: apt-install.sh PACKAGE... [--optional PACKAGE...]
# Installs those of the packages that are missing, from the system's own apt sources. An optional one may be
# absent from them.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/..
source "$ROOT/scripts/common.sh"

have apt-get || die "this system has no apt-get." "Install your distribution's equivalents of: $*"

missing=() selection=() optional=0
for package in "$@"; do
    if [[ $package == --optional ]]; then
        optional=1
    elif [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
        missing+=("$package")
        # apt refuses a name that it does not know, but not a pattern that matches nothing.
        ((!optional)) || package="?exact-name($package)?architecture($(dpkg --print-architecture))"
        selection+=("$package")
    fi
done
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
    have sudo || die "installing packages needs root, and there is no sudo." \
        "As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
fi

say "Installing ${missing[*]}"
# One unreachable third-party source fails the update, yet leaves the distribution's lists usable.
"${apt[@]}" update || say "warning: apt-get update failed; trying with the package lists at hand"
"${apt[@]}" install -y --no-install-recommends "${selection[@]}" >/dev/null ||
    die "apt-get could not install: ${missing[*]}" "See its message above. On Ubuntu, enable the universe component."
