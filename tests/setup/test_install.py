"""What leaves the checkout: the installation, the tarball, the C example and the demo. They need a build."""

import re
import shlex
import subprocess

import pytest
from setup_support import assert_refused, run, snapshot
from support.settings import BUILD, ROOT

FFMPEG = BUILD / "bin/ffmpeg"
SOURCE = ["-f", "lavfi", "-i", "testsrc2=s=64x48:r=10:d=0.3,format=yuv420p"]
TARGETS_OWN = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|pthread|rt|resolv|stdc\+\+|gcc_s))\.so")


def upscale(ffmpeg, folder):
    """The main job, run away from the checkout with an empty environment."""
    command = [ffmpeg, "-v", "error", *SOURCE, "-vf", "lutsr=2", "-f", "rawvideo", "-"]
    return subprocess.run(command, cwd=folder, env={}, check=True, stdout=subprocess.PIPE).stdout


def make(*arguments, check=True):
    """Runs a target on the build as it stands."""
    built = [f"--old-file={name}" for name in ("library", FFMPEG, FFMPEG.with_name("ffprobe"))]
    return run("make", f"BUILD={BUILD}", *built, *arguments, check=check)


def build_example(prefix, folder, package):
    flags = run(
        "pkg-config", "--cflags", "--libs", package, env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    )
    assert "-l:" not in flags.stdout  # which CMake's FindPkgConfig cannot resolve
    source = prefix / "share/doc/upres/examples/upscale.c"
    run("cc", "-std=c99", "-Wall", "-Werror", source, *shlex.split(flags.stdout), "-o", folder / "upscale")
    return folder / "upscale"


def assert_example_equals_the_filter(prefix, folder):
    frames = subprocess.check_output([FFMPEG, "-v", "error", *SOURCE, "-f", "rawvideo", "-"])
    for package, env in ("upres", {}), ("upres-shared", {"LD_LIBRARY_PATH": prefix / "lib"}):
        program = build_example(prefix, folder, package)
        assert ("[libupres.so.1]" in run("readelf", "--dynamic", program).stdout) == bool(env)
        result = subprocess.check_output([program, "64", "48"], input=frames, env=env)
        assert len(result) == 3 * 128 * 96 * 3 // 2
        assert result == upscale(FFMPEG, folder)


def is_redistributable():
    return "--enable-gpl" not in (BUILD / "ffmpeg.flags").read_text().split()


def test_ffmpeg_names_upres_and_its_terms():
    assert re.match(r"ffmpeg version \S+-upres-\d+\.\d+\.\d+ ", run(FFMPEG, "-version").stdout)
    assert ("Lesser General Public" in run(FFMPEG, "-L").stdout) == is_redistributable()


def test_ffmpeg_is_whole():
    """A sample of FFmpeg's own components, and those of each library that configure.sh chose."""
    by_library = {
        "libx264": "libx264",
        "libx265": "libx265",
        "libsvtav1": "libsvtav1",
        "libaom": "libaom-av1",
        "libvpx": "libvpx-vp9",
        "libmp3lame": "libmp3lame",
        "libass": "subtitles",
        "libharfbuzz": "drawtext",
        "libxml2": "imf",
        "libvmaf": "libvmaf",
    }
    flags = (BUILD / "ffmpeg.flags").read_text().split()
    expected = {"cinepak", "svq3", "xfade", "hevc_nvenc", "av1_nvenc", "hevc_cuvid", "scale_cuda"}
    expected |= {name for library, name in by_library.items() if f"--enable-{library}" in flags}
    expected |= set() if is_redistributable() else {"nnedi"}
    lists = [run(FFMPEG, f"-{kind}").stdout for kind in ("decoders", "encoders", "filters", "demuxers")]
    assert expected - set(" ".join(lists).split()) == set()


def test_install(tmp_path):
    prefix = tmp_path / "my programs"
    make("install", f"PREFIX={prefix}", "SUFFIX=-upres")
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == ["ffmpeg-upres", "ffprobe-upres"]
    assert (prefix / "share/doc/upres/docs/install.md").is_file()
    assert str(BUILD) not in (prefix / "lib/pkgconfig/upres.pc").read_text()
    assert upscale(prefix / "bin/ffmpeg-upres", tmp_path) == upscale(FFMPEG, tmp_path)
    assert_example_equals_the_filter(prefix, tmp_path)


def test_library_alone_under_destdir(tmp_path):
    make("install-library", "PREFIX=/opt/upres", f"DESTDIR={tmp_path}")
    files = {str(path.relative_to(tmp_path / "opt/upres")) for path in snapshot(tmp_path)}
    libraries = [
        "libupres-static.a",
        "libupres.a",
        "libupres.so",
        "libupres.so.1",
        "pkgconfig/upres.pc",
        "pkgconfig/upres-shared.pc",
    ]
    assert files == {"include/upres.h", "include/upres_types.h", *(f"lib/{name}" for name in libraries)}


def test_tarball_runs_anywhere(tmp_path):
    # `make dist` would first compile every architecture; this packs the programs at hand.
    tarball = tmp_path / "upres-test.tar"
    run("scripts/package/dist.sh", BUILD, BUILD, tarball, env={"REDISTRIBUTABLE": 0, "SUFFIX": ""})
    run("tar", "-xf", tarball, "-C", tmp_path)
    prefix = (tmp_path / "upres-test").rename(tmp_path / "moved")

    libraries = dict(re.findall(r"(\S+) => (\S+)", run("ldd", prefix / "bin/ffmpeg").stdout))
    assert any(name.startswith("libzimg") for name in libraries)
    for name, path in libraries.items():
        assert path.startswith(str(prefix)) != bool(TARGETS_OWN.match(name)), name
    assert upscale(prefix / "bin/ffmpeg", tmp_path) == upscale(FFMPEG, tmp_path)
    assert_example_equals_the_filter(prefix, tmp_path)
    for licence in ["upres/LICENSE", "ffmpeg/COPYING.GPLv2", "nv-codec-headers/copyright", "README"]:
        assert (prefix / "share/licenses" / licence).stat().st_size > 0


@pytest.fixture
def demo_build(tmp_path):
    """A build folder for the demo to write in, with the real one's programs."""
    (tmp_path / "bin").symlink_to(BUILD / "bin")
    return tmp_path


def test_demo_takes_any_file_name(demo_build):
    clip = demo_build / "-it's $a: clip.mkv"
    run(FFMPEG, *SOURCE, "-f", "lavfi", "-i", "sine=d=0.3", "-c:v", "ffv1", f"file:{clip}")
    report = run(ROOT / "scripts/demo.sh", demo_build, env={"DEMO_INPUT": clip}).stdout
    assert re.search("Running (the CPU twin|lutsr_cuda on the GPU)", report)
    rows = re.findall(r"^(bicubic|lutsr)\S* +([\d.]+) dB +[1-9]\d* fps$", report, re.MULTILINE)
    assert [name for name, psnr in rows if 15 < float(psnr) < 60] == ["bicubic", "lutsr"]

    probe = [
        BUILD / "bin/ffprobe",
        "-v",
        "error",
        "-show_entries",
        "stream=codec_name,width",
        "-of",
        "csv=p=0",
    ]
    codec = "vp9" if is_redistributable() else "h264"
    assert run(*probe, demo_build / "demo/upscaled.mp4").stdout.split() == [f"{codec},128", "aac"]
    assert run(*probe, demo_build / "demo/side-by-side.png").stdout.split() == ["png,264"]


@pytest.mark.parametrize(("name", "phrase"), [("absent.mp4", "is not a file"), ("LICENSE", "could not read")])
def test_demo_refuses_bad_input(demo_build, name, phrase):
    assert_refused(run(ROOT / "scripts/demo.sh", demo_build, env={"DEMO_INPUT": name}, check=False), phrase)
