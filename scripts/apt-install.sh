#!/usr/bin/env bash
# Usage: apt-install.sh PACKAGE...
# Installs those of the packages that are missing, from the system's own apt sources.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/..
source "$ROOT/scripts/common.sh"

have apt-get || die "this system has no apt-get." "Install your distribution's equivalents of: $*"

missing=()
for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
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
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
    die "apt-get could not install: ${missing[*]}" "See its message above. On Ubuntu, enable the universe component."
