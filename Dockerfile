# upres on plain Ubuntu. NVIDIA's container runtime brings in the driver's libraries, and nothing else of CUDA is
# needed to run. The tests do not build this file.
#
#     docker build -t upres .                # or add: --build-arg OPTIONS='--redistributable --driver=570'
#     docker run --rm --gpus all -v "$PWD:/media" upres \
#         -hwaccel cuda -hwaccel_output_format cuda -i in.mp4 -vf lutsr_cuda=scale=2 -c:v hevc_nvenc out.mp4
#
# See docs/install.md for the options, and for which images may be handed on.

# The first that can compile for RTX 50 cards. Its kernels run on driver 525 and later.
ARG CUDA_VERSION=12.8.1

FROM nvidia/cuda:${CUDA_VERSION}-devel-ubuntu24.04 AS build
# The tarball carries this image's libraries, so they should have their security updates.
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get upgrade -y
WORKDIR /src
COPY . .
ARG OPTIONS
RUN ./configure.sh --install-deps --cuda-arch=all $OPTIONS \
    && make dist \
    && mkdir /opt/upres \
    && tar -xf build/upres-*-linux-*.tar.xz -C /opt/upres --strip-components=1

FROM ubuntu:24.04
# Certificates for HTTPS, and a font for drawtext and subtitles.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates fontconfig-config fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/upres /opt/upres
# "video" makes the container runtime bring in the driver's NVDEC and NVENC libraries.
ENV PATH=/opt/upres/bin:$PATH NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,video,utility
WORKDIR /media
ENTRYPOINT ["ffmpeg"]
