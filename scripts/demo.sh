#!/usr/bin/env bash
# Usage: [DEMO_INPUT=file] demo.sh BUILD
# `make demo`: doubles the size of a short clip with lutsr and with bicubic, and compares the two.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck source-path=SCRIPTDIR/..
source "$ROOT/scripts/common.sh"
export LC_ALL=C # a decimal point in EPOCHREALTIME

BUILD=$1
OUT=$BUILD/demo
CLIP=$OUT/clip.mkv
CLIP_SECONDS=3

ffmpeg() { "$BUILD/bin/ffmpeg" -hide_banner -nostdin -nostats -loglevel error -y "$@"; }

# Writes CLIP: lossless 8-bit 4:2:0, with sides that can be halved exactly.
make_clip() {
    if [[ -z ${DEMO_INPUT:-} ]]; then
        # A pan over a test chart, drawn at twice the size and shrunk so that its edges are smooth.
        local radius='hypot(X-W/2,Y-H/2)'
        local spokes='sin(18*atan2(Y-H/2,X-W/2))' rings="sin($radius/7)" tiles='sin((X+Y/3)/20)*sin((Y-X/3)/20)'
        local pattern="if(lt($radius,220),$spokes,if(lt($radius,325),$rings,$tiles))"
        local chart="geq=lum='125+75*sgn($pattern)':cb='100+60*X/W':cr='150-50*Y/H'"
        ffmpeg -filter_complex "color=s=1400x760:r=25:d=0.04,format=yuv444p,$chart,loop=49:1,
            crop=1280:720:60+n:20,scale=640:360,format=yuv420p" -c:v ffv1 "file:$CLIP"
        return
    fi
    [[ -f $DEMO_INPUT ]] || die "INPUT '$DEMO_INPUT' is not a file." "Name a video, or leave INPUT out."
    ffmpeg -i "file:$DEMO_INPUT" -map 0:V:0 -map '0:a:0?' -t "$CLIP_SECONDS" -c:v ffv1 -c:a aac \
        -vf 'format=yuv420p,crop=trunc(iw/4)*4:trunc(ih/4)*4' "file:$CLIP" ||
        die "could not read video from '$DEMO_INPUT'; FFmpeg's message is above."
}

# Sets the two filters, what goes before and after them, and how many frames a timing needs.
choose_device() {
    local reason='this build has no CUDA filters'
    if [[ $(ffmpeg -filters) == *' lutsr_cuda '* ]] &&
        reason=$(ffmpeg -f lavfi -i color=s=64x64 -vf lutsr_cuda -frames:v 1 -f null - 2>&1); then
        echo "Running lutsr_cuda on the GPU."
        DEVICE=(-init_hw_device cuda=gpu -filter_hw_device gpu)
        UPLOAD=format=nv12,hwupload DOWNLOAD=hwdownload,format=nv12,format=yuv420p
        LUTSR=lutsr_cuda=scale=2 BICUBIC='scale_cuda=2*iw:2*ih:interp_algo=bicubic' TIMED_FRAMES=10000
    else
        reason=${reason%%$'\n'*}
        echo "Running the CPU twin, lutsr, since the GPU cannot be used: ${reason##*] }"
        DEVICE=()
        UPLOAD=null DOWNLOAD=null
        LUTSR=lutsr=scale=2 BICUBIC='scale=2*iw:2*ih:flags=bicubic' TIMED_FRAMES=100
    fi
}

# Prints the luma PSNR, against the clip, of the clip halved and then doubled by filter $1.
psnr_of() {
    local halve=scale=iw/2:ih/2:flags=bicubic
    ffmpeg "${DEVICE[@]}" -i "file:$CLIP" -an -loglevel info -filter_complex \
        "split[in][original];[in]$halve,$UPLOAD,$1,${DOWNLOAD}[restored];[restored][original]psnr" -f null - 2>&1 |
        sed -n 's/.*PSNR y:\([^ ]*\).*/\1/p'
}

# Prints the seconds that $2 frames take through filter $1. Eight frames are decoded, and then repeated.
seconds_for() {
    local start=$EPOCHREALTIME
    ffmpeg "${DEVICE[@]}" -i "file:$CLIP" -an -vf "$UPLOAD,loop=-1:8,$1" -frames:v "$2" -f null - || return
    awk "BEGIN { print $EPOCHREALTIME - $start }"
}

# Prints the table's row for filter $2, named $1. Start-up cancels out between a short and a long run.
print_row() {
    local psnr short long
    psnr=$(psnr_of "$2")
    short=$(seconds_for "$2" 8)
    long=$(seconds_for "$2" $((8 + TIMED_FRAMES)))
    awk -v name="$1" -v psnr="$psnr" -v short="$short" -v long="$long" -v frames="$TIMED_FRAMES" 'BEGIN {
        printf "%-12s %9.2f dB %9.0f fps\n", name, psnr, frames / (long > short ? long - short : long)
    }'
}

write_results() {
    local middle='crop=min(iw\,800):min(ih\,800)'
    local encoder=(libx264 -preset veryfast -crf 16)
    # A redistributable build has no x264.
    [[ $(ffmpeg -encoders) == *' libx264 '* ]] || encoder=(libvpx-vp9 -deadline realtime -cpu-used 8 -crf 16 -b:v 0)
    ffmpeg "${DEVICE[@]}" -i "file:$CLIP" -vf "$UPLOAD,$LUTSR,$DOWNLOAD" -c:v "${encoder[@]}" \
        -c:a copy -movflags +faststart "file:$OUT/upscaled.mp4"
    ffmpeg "${DEVICE[@]}" -i "file:$CLIP" -frames:v 1 -update 1 -filter_complex "$UPLOAD,split[a][b];
        [a]$BICUBIC,$DOWNLOAD,$middle,pad=iw+8:ih:0:0:white[left];
        [b]$LUTSR,$DOWNLOAD,${middle}[right];
        [left][right]hstack" "file:$OUT/side-by-side.png"
}

[[ -z ${DEMO_INPUT:-} || $(realpath -m -- "$DEMO_INPUT") != "$(realpath -m -- "$OUT")"/* ]] ||
    die "INPUT '$DEMO_INPUT' lies in $OUT, which the demo overwrites." "Copy it elsewhere first."
mkdir -p "$OUT"
make_clip
choose_device
write_results

size=$("$BUILD/bin/ffprobe" -v error -select_streams v -show_entries stream=width,height -of default=nw=1:nk=1 \
    "file:$CLIP" | paste -sdx)
printf '\n%-12s %12s %13s\n' "$size x2" 'luma PSNR' speed
print_row bicubic "$BICUBIC"
print_row "${LUTSR%%=*}" "$LUTSR"
cat <<EOF

PSNR is that of the clip halved and doubled again. Speed is the filter's alone.
Video:   $OUT/upscaled.mp4
Picture: $OUT/side-by-side.png (bicubic on the left, ${LUTSR%%=*} on the right)
EOF
[[ -n ${DEMO_INPUT:-} ]] || echo 'This was a generated chart. For real footage: make demo INPUT=file'
