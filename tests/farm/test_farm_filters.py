"""Every filter that the farm splits is exact. `tests/run --gpu tests/farm` runs the CUDA ones."""

import os
from dataclasses import replace

import pytest
from farm_support import (
    LOSSLESS_H264,
    assert_split_exactly,
    caption,
    captioned_clip,
    captions,
    farm,
    frames,
    make_clip,
    single_run,
)
from support.ffmpeg import NULL, NVDEC, ffmpeg
from support.filters import LUTSR
from support.standin import STANDINS, cuda_filter
from upres_farm.chain import SPLITTABLE, Chain, Overlap
from upres_farm.commands import Commands
from upres_farm.errors import CannotSplitError
from upres_farm.local import Gpu
from upres_farm.seams import Taps

CPU_CHAINS = [
    "null,crop=60:44:2:2,pad=iw+4:ih+4:2:2,scale=w=-2:h=40,format=yuv422p10,hflip,vflip,transpose,unsharp,"
    "setsar=2,setdar=16/9,setparams=range=tv",
    "deblock=filter=strong,zscale=w=48:h=36:dither=error_diffusion,fillborders=2:2:2:2,drawbox=4:4:8:8:t=fill,"
    "delogo=8:8:8:8,cas=0.5,gblur,deband,gradfun,nlmeans=r=3:p=3,median,chromashift=cbh=1,sidedata=delete",
    "colorspace=bt709:iall=bt601-6-625,eq=1.1,hue=h=9,negate,limiter=20:200,lutyuv=y=val+1,lut=c1=val-1,"
    "curves=vintage,colorlevels=rimin=0.1,colorbalance=rs=0.1,colorchannelmixer=rg=0.1,vibrance=0.2,"
    "lutrgb=r=val/2,lut1d,lut3d,tonemap=hable,format=yuv420p",
    "setfield=tff,bwdif,yadif=mode=1",
    "lutsr=2:preset=fast,srcnn=1.25:preset=fast",
    "uwtdenoise=preset=fast:radius=2:lookahead=1,mfsr=2:preset=fast:radius=1",
    "uwtdenoise=preset=veryslow:radius=1:lookahead=0,mfsr=1:restore=1:preset=fast:radius=0:lookahead=1",
]
CUDA_CHAINS = [
    "bwdif_cuda=send_field,uwtdenoise_cuda,lutsr_cuda=2,scale_cuda=96:64,hwdownload,format=nv12",
    "yadif_cuda,mfsr_cuda=2,hwdownload,format=nv12,hwupload,srcnn_cuda=2,hwdownload,format=nv12,"
    "hwupload_cuda,uwtdenoise_cuda",
]


@pytest.mark.parametrize(
    "vf",
    CPU_CHAINS,
    ids=["spatial", "repair", "colour", "deinterlacers", "upscalers", "temporal", "networks"],
)
def test_chain_is_exact(vf):
    assert_split_exactly(make_clip("in.mp4", frames=24), vf, chunk_frames=8)


@pytest.mark.gpu
@pytest.mark.parametrize("vf", CUDA_CHAINS, ids=["downloaded", "to-software-encoder"])
def test_cuda_chain_is_exact(vf):
    assert_split_exactly(make_clip("in.mp4", size="192x128"), vf, decoder=["-init_hw_device", "cuda", *NVDEC])


@pytest.mark.gpu
def test_cuts_are_proved_on_nvdecs_frames():
    """With captions, a deinterlacer's state and two outputs, every tap has CUDA frames to read."""
    interlaced = {"options": ["-bf", "2", "-flags", "+ildct"], "vf": "setfield=tff"}
    clip = captioned_clip("in.ts", list(map(caption, range(48))), size="192x128", **interlaced)
    vf, small = "bwdif_cuda=deint=interlaced,lutsr_cuda=2", "lutsr_cuda=w=96:h=64"
    encoder = [*LOSSLESS_H264, "--also", "small.mkv", "-vf", small, *LOSSLESS_H264]
    report = farm(clip, "farm.mkv", vf, encoder=encoder)
    assert (report["why_whole"], len(report["chunks"])) == (None, 4)
    for output, filters in (("farm.mkv", vf), ("small.mkv", f"{vf},{small}")):
        single_run(clip, "single.mkv", filters, *LOSSLESS_H264, decoder=NVDEC)
        assert frames(output) == frames("single.mkv")
        assert captions(output) == captions("single.mkv")


@pytest.mark.gpu
@pytest.mark.parametrize("encoder", [["-c:v", "libaom-av1", "-cpu-used", "8"], ["-c:v", "ffv1"]])
def test_stock_cuda_filter_takes_what_nvdec_may_not(encoder):
    report = farm(make_clip("in.mkv", *encoder, size="192x128"), "out.mkv", "bwdif_cuda,lutsr_cuda=2")
    assert (report["frames"], report["why_whole"]) == (36, None)


@pytest.mark.parametrize("decoder", ["nvdec", "software"])
def test_hwupload_has_a_device_with_either_decoder(decoder, monkeypatch):
    """On the stand-in driver, where -hwaccel falls back to decoding in software."""
    vf = f"{cuda_filter(LUTSR)(format='nv12')},hwdownload,format=nv12,hwupload,uwtdenoise_cuda"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STANDINS / "driver"), prepend=os.pathsep)
    monkeypatch.setattr("upres_farm.cli.find_gpus", lambda: [Gpu("0", 2)])
    report = farm(make_clip("in.mp4"), "out.mkv", vf, "--decoder", decoder, chunk_frames=18)
    assert (report["frames"], report["why_whole"]) == (36, None)


def test_taps_read_cuda_frames(monkeypatch):
    """The stand-in driver has no NVDEC, so each graph uploads its frames first. It runs no kernels either."""
    gate, download = Commands.gate, Taps._download
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STANDINS / "driver"), prepend=os.pathsep)
    monkeypatch.setattr("upres_farm.cli.find_gpus", lambda: [Gpu("0", 2)])
    monkeypatch.setattr(Commands, "gate", lambda *each: Chain("hwupload_cuda") + gate(*each))

    def on_gpu(taps, options):
        return download(replace(taps, commands=replace(taps.commands, decodes_on_gpu=True)), options)

    monkeypatch.setattr(Taps, "_download", on_gpu)
    clip = captioned_clip("in.ts", [caption(number) * (number < 6) for number in range(24)])
    report = farm(
        clip, "out.mkv", f"{cuda_filter(LUTSR)(preset='fast')},format=yuv420p", "--decoder", "software"
    )
    assert (len(report["chunks"]), report["messages"]) == (2, [])


def test_every_splittable_filter_is_tried():
    assert {item.name for vf in CPU_CHAINS + CUDA_CHAINS for item in Chain(vf).filters} == SPLITTABLE


def test_overlaps_add_along_a_chain():
    log = (
        "[Parsed_mfsr_1 @ 0x1] [info] chunk overlap: 3 frames before, 0 after\n"
        "[Parsed_mfsr_2 @ 0x2] [info] chunk overlap: 2 frames before, 2 after\n"
    )
    assert Chain("bwdif,mfsr,mfsr").overlap(log) == Overlap(6, 3)
    with pytest.raises(CannotSplitError, match="did not log"):
        Chain("mfsr,mfsr,uwtdenoise").overlap(log)


@pytest.mark.parametrize(
    ("vf", "reason"),
    [
        ("lutsr,hqdn3d", "hqdn3d is not known"),
        ("uwtdenoise=5:enable='between(t,1,2)'", "enable="),
        ("sendcmd=f=commands,lutsr@up", "commands"),
        ("split[a][b];[a][b]hstack", "branches"),
        ("crop=32:32:x='mod(n,8)'", "frame to frame"),
        ("crop=32:32:if(isnan(x)\\,0\\,x+1):0", "frame to frame"),
        ("scale=w=64+2*t:h=64:eval=frame", "frame to frame"),
        ("scale=/w=width.txt", "from a file"),
        ("yadif=0:-1:1,bwdif", "one deinterlacer"),
        ("curves=plot=curves.plt", "writes one plot"),
        ("sidedata=select:A53_CC", "drops frames"),
        ("scale=sws_dither=ed,format=monob", "error diffusion"),
        ("format=rgb8,format=yuv444p", "error diffusion"),
    ],
)
def test_chain_is_refused(vf, reason):
    with pytest.raises(CannotSplitError, match=reason):
        Chain(vf).check()


def test_quoted_text_is_not_syntax():
    chain = Chain(r"lutsr_cuda@a=model='t;[1],lutsr_cuda\:n.gz', mfsr_cuda,srcnn=model=srcnn_cuda,scale_cuda")
    chain.check()
    assert chain.files() == ["t;[1],lutsr_cuda:n.gz", "srcnn_cuda"]
    twins = r"lutsr@a=model='t;[1],lutsr_cuda\:n.gz', mfsr,srcnn=model=srcnn_cuda,scale_cuda"
    assert chain.with_twins().text == twins


@pytest.mark.parametrize(
    ("graph", "twins"),
    [
        ("[in]lutsr_cuda=2[out]", "[in]lutsr=2[out]"),
        ("lutsr_cuda[out]", "lutsr[out]"),
        (
            "split[a_cuda][b]; [a_cuda] bwdif_cuda [c];[b]hwupload[d];[c][d]hstack",
            "split[a_cuda][b]; [a_cuda] bwdif=mode=send_frame[c];[b]null[d];[c][d]hstack",
        ),
    ],
)
def test_labels_do_not_hide_a_gpu_filter(graph, twins):
    assert Chain(graph).uses_gpu()
    assert Chain(graph).with_twins().text == twins
    assert not Chain(twins).uses_gpu()


def test_unknown_filter_runs_whole():
    clip = make_clip("in.mp4")
    assert "tmix" in farm(clip, "out.mkv", "tmix")["why_whole"]
    single_run(clip, "single.mkv", "tmix")
    assert frames("out.mkv") == frames("single.mkv")


def test_dither_for_the_encoder_runs_whole():
    report = farm(
        make_clip("in.mp4"), "out.mov", "null", "--dry-run", encoder=["-c:v", "png", "-pix_fmt", "pal8"]
    )
    assert "dither" in report["why_whole"]


def test_twins_run_where_there_is_no_gpu(capsys):
    report = farm(make_clip("in.mp4", frames=4), "out.mkv", "lutsr_cuda=2:preset=fast")
    assert "the CPU twins run: lutsr=2:preset=fast" in capsys.readouterr().err
    assert report["frames"] == 4


def test_stock_cuda_filters_give_way_too():
    vf = "hwupload_cuda,bwdif_cuda=parity=tff,uwtdenoise_cuda=preset=fast:radius=1,hwdownload"
    report = farm(make_clip("in.mp4", frames=9), "out.mkv", vf)
    assert report["frames"] == 9
    assert report["messages"] == []  # the rehearsal drops its look-ahead, but the job does not


@pytest.mark.parametrize("label", ["", "@mine"])
def test_a_later_filter_of_upres_is_known_by_its_log(label):
    source = ["-f", "lavfi", "-i", "color=s=16x16:d=0.04"]
    log = ffmpeg(*source, "-vf", f"lutsr{label}=2", *NULL, level="info").log.replace("lutsr", "later_cuda")
    Chain(f"later_cuda{label}=2").check(log)
    with pytest.raises(CannotSplitError, match="hqdn3d"):
        Chain(f"later_cuda{label}=2,hqdn3d").check(log)
