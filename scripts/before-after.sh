#!/usr/bin/env bash
# Usage: before-after.sh PHOTO PICTURE [CROP]
# Makes the README's picture: PHOTO is shrunk to a quarter, then enlarged again by bicubic, lutsr and srcnn, left
# to right. CROP is the part to show, as W:H:X:Y; the README has 300:330:140:10 of coffee.png. It needs no GPU.
set -euo pipefail

if (($# < 2)); then
    echo "Usage: $0 PHOTO PICTURE [W:H:X:Y]" >&2
    exit 2
fi

ffmpeg=${BUILD:-$(dirname "${BASH_SOURCE[0]}")/../build}/bin/ffmpeg
part=crop=${3:-iw:ih}
gap=pad=iw+6:ih:0:0:white

"$ffmpeg" -hide_banner -nostdin -loglevel error -y -i "file:$1" -frames:v 1 -update 1 -filter_complex "
    format=gbrp,scale=iw/4:ih/4:flags=bicubic:param0=0:param1=0.5,split=3[a][b][c];
    [a]scale=4*iw:4*ih:flags=bicubic,format=gbrp,$part,${gap}[bicubic];
    [b]lutsr=scale=4:source=clean,$part,${gap}[lutsr];
    [c]srcnn=scale=4:source=clean,${part}[srcnn];
    [bicubic][lutsr][srcnn]hstack=3,format=rgb24" "file:$2"
