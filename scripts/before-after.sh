#!/usr/bin/env bash
# Usage: before-after.sh PHOTO PICTURE [W:H:X:Y]
# Makes the README's picture, from a clip of a camera that drifts over PHOTO. In the top row the clip is halved, encoded
# and doubled again. In the bottom row it is given noise, encoded and denoised. W:H:X:Y is the part of the frame to show.
# The README's photograph is skimage/data/astronaut.png of the Python package scikit-image, which the default part suits.
# It needs no GPU, but an ffmpeg with libx264 and drawtext: that of BUILD, or else of build/.
set -euo pipefail

if (($# < 2 || $# > 3)); then
    echo "Usage: $0 PHOTO PICTURE [W:H:X:Y]" >&2
    exit 2
fi

photo=$1
picture=$2
part=${3:-144:160:132:40}
program=${BUILD:-$(dirname "${BASH_SOURCE[0]}")/../build}/bin/ffmpeg
frames=30
shown=20 # well after the key frame, with a full window on both sides

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

ffmpeg() { "$program" -hide_banner -nostdin -loglevel error -y "$@"; }

# Passes the original through the filters $2 and x264 at CRF $3, into clip $1. One thread makes it repeatable.
encode() { ffmpeg -i "$scratch/original.mkv" -vf "$2" -c:v libx264 -crf "$3" -threads 1 "$scratch/$1.mkv"; }

# Adds a panel: clip $1 through the filters $2, with the label $3. Its pixels are doubled, and not smoothed.
panels=()
panel() {
    local file=$scratch/panel-${#panels[@]}.png
    ffmpeg -i "$scratch/$1.mkv" -frames:v 1 -update 1 -vf "$2, select='eq(n,$shown)',
        scale=flags=lanczos+accurate_rnd+full_chroma_int, format=rgb24, crop=$part, scale=2*iw:2*ih:flags=neighbor,
        pad=iw:ih+28:0:28:white, drawtext=text='$3':font=Sans:fontsize=17:x=2:y=21-ascent" "$file"
    panels+=(-i "$file")
}

# The corners move by unlike fractions of a pixel, so that the picture also turns and zooms a little.
ffmpeg -loop 1 -framerate 30 -i "file:$photo" -frames:v "$frames" -vf "format=gbrp,
    perspective=eval=frame:interpolation=cubic:x0=0.73*in:y0=0.41*in:x1=W+0.61*in:y1=0.53*in:
        x2=0.61*in:y2=H+0.29*in:x3=W+0.49*in:y3=H+0.41*in,
    crop=trunc((iw-$frames)/4)*4:trunc((ih-$frames)/4)*4:0:0, scale=out_color_matrix=bt709, format=yuv420p" \
    -c:v ffv1 "$scratch/original.mkv"
encode small scale=iw/2:ih/2:flags=bicubic 30
encode noisy noise=c0s=18:c1s=9:c2s=9:allf=t 18 # a sigma of about 10 in luma

panel small scale=2*iw:2*ih:flags=lanczos 'Lanczos'
panel small lutsr 'lutsr'
panel small srcnn 'srcnn'
panel small mfsr 'mfsr'
panel original null 'Original'
panel noisy null 'Noisy input'
panel noisy uwtdenoise 'uwtdenoise'
panel noisy uwtdenoise=preset=veryslow 'uwtdenoise, veryslow'

ffmpeg "${panels[@]}" -filter_complex 'concat=n=8,tile=4x2:padding=6:color=white' -frames:v 1 -update 1 "file:$picture"
