"""The networks that fuse aligned frames: mfsr's and the denoiser's."""
