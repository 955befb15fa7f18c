"""Learned upscaling and denoising of video, on a CUDA GPU or on the CPU."""
