import random

import pytest

pytest.importorskip("torch")

import torch
from support.settings import FFMPEG

from luts.train.footage.clips import FRAMES, Clips
from luts.train.footage.encoding import Ffmpeg, Pass, Recipe, random_recipe
from luts.train.footage.resize import resize


def test_recipes_cover_every_kind_of_source():
    encoders = ["libx264", "libx265", "mpeg2video", "mpeg4", "libvpx-vp9", "libaom-av1"]
    recipes = [random_recipe(random.Random(seed), encoders) for seed in range(440)]
    assert {each.encoder for recipe in recipes for each in recipe.passes} == set(encoders)
    assert {len(recipe.passes) for recipe in recipes} == {0, 1, 2}
    assert {recipe.bits for recipe in recipes} == {8, 10}
    assert {recipe.deinterlacer for recipe in recipes} == {None, "yadif", "bwdif"}
    assert all(recipe.label(2).abs().max() < 1 for recipe in recipes)


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe("area", (Pass("libx264", 15, shift=6),), bits=10),
        Recipe("area", (Pass("mpeg2video", 15, shift=4), Pass("mpeg4", 15)), deinterlacer="bwdif"),
    ],
)
def test_encoded_clips_line_up_with_their_source_in_space_and_time(recipe):
    try:
        ffmpeg = Ffmpeg(str(FFMPEG))
    except ValueError as lack:
        pytest.skip(str(lack))
    torch.manual_seed(0)
    pan = resize(torch.rand(3, 8, 12) * 160 + 40, 48, 48 + 2 * FRAMES)
    planes = pan.unfold(2, 48, 2)[:, :, :FRAMES].permute(2, 0, 1, 3)[None]
    source = planes[:, :, 0], planes[:, :, 1:, ::2, ::2]
    codes = Clips(*((part * 2 ** (recipe.bits - 8)).round().short() for part in source))
    result = ffmpeg.transmit(codes, recipe)
    for sent, received in zip(source, (result.luma, result.chroma), strict=True):
        assert 0.3 < (received - sent).abs().mean() < 0.5 * sent.diff().abs().mean()
