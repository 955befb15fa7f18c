"""Denoises and enlarges a batch of frames that never leaves the GPU: python torch_upscale.py"""

import torch

import upres


def enhance(video: torch.Tensor) -> torch.Tensor:
    """From RGB in 0 to 1, of shape (frames, 3, height, width), to the same at twice the size."""
    codes = (video * 255).round().clamp(0, 255).to(torch.uint8)
    # Filters chain like any generators. Their work joins PyTorch's current stream.
    clean = upres.Filter("uwtdenoise")(codes, "rgbp")
    large = upres.Filter("srcnn", scale=2)(clean, "rgbp")
    return torch.stack(list(large)) / 255


if __name__ == "__main__":
    ramp = torch.linspace(0.2, 0.8, 640, device="cuda").expand(8, 3, 360, 640)
    noisy = ramp + 0.03 * torch.randn(ramp.shape, device="cuda")
    result = enhance(noisy)
    print(f"{tuple(noisy.shape)} -> {tuple(result.shape)} on {result.device}")
    print(f"noise: {noisy.std(dim=2).mean():.4f} -> {result.std(dim=2).mean():.4f}")
