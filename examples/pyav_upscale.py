"""Doubles a video's size, with PyAV to decode and encode: python pyav_upscale.py IN OUT [FILTER]

FILTER is srcnn by default; srcnn_cuda runs it on the GPU. Only the video is written.
"""

import itertools
import sys

import av
from av.video.reformatter import ColorRange

import upres


def upscale(source: str, target: str, name: str = "srcnn") -> None:
    with av.open(source) as reader, av.open(target, "w") as writer:
        video = reader.streams.video[0]
        stream = writer.add_stream("libx264", video.guessed_rate, options={"crf": "18"})
        decoder, encoder = video.codec_context, stream.codec_context
        encoder.width, encoder.height = 2 * decoder.width, 2 * decoder.height
        encoder.time_base = video.time_base
        for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(encoder, tag, getattr(decoder, tag))
        if video.sample_aspect_ratio:
            encoder.sample_aspect_ratio = video.sample_aspect_ratio

        # A temporal filter reads ahead, so the frames wait in the tee until their results come.
        frames, originals = itertools.tee(reader.decode(video))
        arrays = (frame.to_ndarray(format="yuv420p") for frame in frames)
        colour = upres.Format(
            "yuv420p",
            matrix=decoder.colorspace,
            full_range=decoder.color_range == ColorRange.JPEG,
            transfer=decoder.color_trc,
        )
        for array, original in zip(upres.Filter(name, scale=2)(arrays, colour), originals, strict=True):
            frame = av.VideoFrame.from_ndarray(array, format="yuv420p")
            frame.pts, frame.time_base = original.pts, original.time_base
            writer.mux(stream.encode(frame))
        writer.mux(stream.encode())


if __name__ == "__main__":
    upscale(*sys.argv[1:])
