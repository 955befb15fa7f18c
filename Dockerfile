# upres on NVIDIA's CUDA image. The tests do not build this file.
#
#     docker build -t upres .
#     docker run --rm --gpus all -v "$PWD:/media" upres \
#         -hwaccel cuda -hwaccel_output_format cuda -i in.mp4 -vf lutsr_cuda=scale=2 -c:v hevc_nvenc out.mp4
#
# The image is for your own machines: see the licence section of docs/install.md.

ARG CUDA_VERSION=12.8.1

FROM nvidia/cuda:${CUDA_VERSION}-devel-ubuntu24.04 AS build
WORKDIR /src
COPY . .
RUN ./configure.sh --install-deps \
    && make dist \
    && mkdir /opt/upres \
    && tar -xf build/upres-*-linux-*.tar.xz -C /opt/upres --strip-components=1

FROM nvidia/cuda:${CUDA_VERSION}-base-ubuntu24.04
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/upres /opt/upres
# "video" makes the container runtime bring in the driver's NVDEC and NVENC libraries.
ENV PATH=/opt/upres/bin:$PATH NVIDIA_DRIVER_CAPABILITIES=compute,video,utility
WORKDIR /media
ENTRYPOINT ["ffmpeg"]
