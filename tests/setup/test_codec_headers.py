"""The choice of nv-codec-headers, in a copy of configure.sh that pins the sums of miniature headers."""

import hashlib
import re
import shutil

import pytest
from setup_support import ROOT, Workspace, assert_refused, fake_codec_headers, pack, run

VERSIONS = ["13.0.19.0", "12.2.72.0", "12.1.14.0"]


@pytest.fixture
def space(tmp_path):
    """Upstream has every release."""
    space = Workspace(tmp_path)
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    for name in ["engine", "libavfilter_ext", "mk", "patches"]:
        (checkout / name).symlink_to(ROOT / name)
    space.script = shutil.copy(ROOT / "configure.sh", checkout)

    pins = checkout / "scripts/configure/fetch.sh"
    for version in VERSIONS:
        tree = fake_codec_headers(tmp_path / version, version)
        pack(tree, tarball(space, version))
        digest = hashlib.sha256((tree / "include/ffnvcodec/nvEncodeAPI.h").read_bytes()).hexdigest()
        pins.write_text(re.sub(rf'(?<=headers-{version}"]=)\w+', digest, pins.read_text()))
    return space


def tarball(space, version):
    return space.upstream / f"nv-codec-headers-{version}.tar.gz"


def configure(space, *arguments, check=True):
    return space.configure("--fetch=upstream", *arguments, own_headers=False, cuda=True, check=check)


def series_in_use(space):
    folder = space.build / "nv-codec-headers"
    version = run("pkg-config", "--modversion", folder / "lib/pkgconfig/ffnvcodec.pc").stdout.strip()
    assert version in (folder / "include/ffnvcodec/nvEncodeAPI.h").read_text()
    return version[:4]


@pytest.mark.parametrize(
    ("toolkit", "driver", "arguments", "expected"),
    [
        ("12.4", "570.86.15", [], "13.0"),
        ("12.4", "565.77", [], "12.2"),
        ("12.4", "535.183.01", [], "12.1"),
        ("12.4", "580.65.06", ["--driver=550.54.14"], "12.2"),
        ("12.4", None, [], "12.1"),
        ("12.4", None, ["--driver=570"], "13.0"),
        ("13.0", None, [], "13.0"),
        ("13.0", None, ["--nv-codec-headers=12.1"], "12.1"),
    ],
)
def test_the_newest_that_the_driver_allows_and_what_they_lose(space, toolkit, driver, arguments, expected):
    space.add_cuda(toolkit, gpus=["8.9"] if driver else [], driver=driver)
    output = configure(space, *arguments).stdout
    assert series_in_use(space) == expected
    assert ("HDR10" in output) == (expected != "13.0")
    assert ("-tune uhq" in output) == (expected == "12.1")


def test_older_ones_stand_in_aloud_until_the_newest_can_be_had(space):
    space.add_cuda("13.0")
    good = tarball(space, "13.0.19.0").read_bytes()
    shutil.copy(tarball(space, "12.1.14.0"), tarball(space, "13.0.19.0"))
    output = configure(space).stdout
    assert series_in_use(space) == "12.2"
    assert "damaged nv-codec-headers-13.0.19.0.tar.gz" in output
    assert re.search(r"12.2 lose HDR10.*\n.*put \S+13.0.19.0.tar.gz in \S+cache", output)

    (space.folder / "cache/nv-codec-headers-13.0.19.0.tar.gz").write_bytes(good)
    configure(space)
    assert series_in_use(space) == "13.0"


def test_a_named_series_is_never_replaced(space):
    space.add_cuda("13.0")
    tarball(space, "13.0.19.0").unlink()
    assert_refused(configure(space, "--nv-codec-headers=13.0", check=False), "get nv-codec-headers 13.0.19.0")


def test_a_driver_that_is_too_old_is_named(space):
    space.add_cuda("13.0", gpus=["8.9"], driver="550.54.14")
    cause = "driver 550 cannot load kernels from CUDA 13.0, which need 580"
    output = configure(space, "--nv-codec-headers=13.0").stdout
    assert f"warning: this machine's {cause}" in output
    assert "NVENC will not start on driver 550" in output
    assert_refused(configure(space, "--driver=550", check=False), cause)


def test_other_headers_make_the_library_stale(space):
    space.add_cuda()
    target = space.build / "obj/cuda/runtime/driver.o"
    make = ["make", f"BUILD={space.build}", target]
    configure(space)
    run(*make, "--dry-run")
    target.parent.mkdir(parents=True)
    target.touch()
    run(*make, "--question")
    configure(space, "--driver=570")
    assert run(*make, "--question", check=False).returncode == 1
