"""configure.sh's options, tool detection and refusals."""

import os
import re
import shutil

import pytest
from setup_support import Workspace, assert_refused, run, snapshot, write
from support.descriptors import FILTER_NAMES
from support.settings import ROOT


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--enable-libvpx"], "go after --"),
        (["--suffix"], "--suffix needs a value"),
        (["--suffix=a/b"], "'a/b'"),
        (["--fetch=torrent"], "'torrent'"),
        (["--driver=new"], "--driver 'new'"),
        (["--ffmpeg=6.1"], "9.0 8.1 7.1"),
        (["--nv-codec-headers=absent"], "'absent' does not exist"),
        (["--cuda-arch=89"], "contradicts --without-cuda"),
        (["--redistributable", "--", "--enable-gpl"], "--enable-gpl contradicts --redistributable"),
        (["--build-dir=/tmp/with space"], "make cannot handle"),
        ([f"--build-dir={ROOT}"], "contains the sources"),
        (["--", "--enable-unknown"], 'Unknown option "--enable-unknown"'),
    ],
)
def test_bad_option_is_refused(space, arguments, phrase):
    assert_refused(space.configure(*arguments, check=False), phrase)
    assert not (space.build / "config.mk").exists()


def test_missing_library_names_its_package(space):
    space.add_tool("pkg-config", '[ "$2" != x265 ] && [ "$2" != srt ]')
    assert_refused(space.configure(check=False), "missing: libx265-dev libsrt-gnutls-dev\n", "--install-deps")


def test_install_deps_asks_apt_for_only_what_is_missing(space):
    calls = space.folder / "apt-calls"
    space.add_tool("pkg-config", f"[ \"$2\" != dav1d ] || [ -f '{calls}' ]")
    space.add_tool("dpkg-query", "exit 1")
    space.add_tool("sudo", 'exec "$@"')
    space.add_tool("apt-get", f"echo \"$*\" >>'{calls}'")
    space.configure("--install-deps")
    space.configure("--install-deps")
    update, install = calls.read_text().splitlines()
    assert update.endswith(" update")
    assert install.endswith("--no-install-recommends libdav1d-dev")


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt-get")
def test_an_optional_package_is_installed_if_apt_knows_it_and_is_no_error_otherwise(space):
    """The real apt-get reads the request, and only says what it would do."""
    report = space.folder / "report"
    simulate = f"{shutil.which('apt-get')} --simulate --quiet=0"
    space.add_tool("dpkg-query", "exit 1")
    space.add_tool("sudo", 'exec "$@"')
    space.add_tool("apt-get", f'shift; [ "$3" = update ] || LC_ALL=C {simulate} "$@" >\'{report}\'')
    path = f"{space.tools}:{os.environ['PATH']}"
    run("scripts/apt-install.sh", "--optional", "absent-from-everywhere", "dpkg", env={"PATH": path})
    assert re.search("^(Inst dpkg|dpkg is already the newest)", report.read_text(), re.MULTILINE)


def test_without_cuda_says_so_and_drops_only_our_cuda_filters(space):
    assert "only the CPU twins" in space.configure().stdout
    assert space.config()["NVCC"] == ""
    assert "--disable-filter=" + ",".join(f"{name}_cuda" for name in FILTER_NAMES) in space.flags()
    assert "--enable-nonfree" not in space.flags()


@pytest.mark.parametrize(
    ("arguments", "gpus", "expected"),
    [
        ([], [], "75 80 90"),
        ([], ["8.9", "7.5", "8.9"], "75 89"),
        ([], ["6.1"], "75 80 90"),
        ([], ["12.0"], "90"),
        (["--cuda-arch", "sm_90,8.6"], ["7.5"], "86 90"),
        (["--cuda-arch=all"], [], "75 80 86 89 90"),
    ],
)
def test_architectures(space, arguments, gpus, expected):
    space.add_cuda(gpus=gpus)
    space.configure(*arguments, cuda=True)
    assert space.config()["CUDA_ARCHS"] == expected
    assert "--enable-nonfree" in space.flags()


def test_the_default_build_has_machine_code_for_every_card_with_nvenc(space):
    space.add_cuda("13.0")
    space.configure(cuda=True)
    fatbin = space.build / "obj/cuda/resample/resample.fatbin"
    commands = run("make", "-n", f"BUILD={space.build}", fatbin).stdout
    for code in ["sm_75", "sm_80", "sm_90a", "sm_120", "compute_75", "compute_120"]:
        assert f"code={code} " in commands


def test_redistributable_keeps_cuda_and_needs_no_gpl_library(space):
    space.add_cuda()
    space.add_tool("pkg-config", '[ "$2" != x264 ]')
    assert "under the LGPL" in space.configure("--redistributable", cuda=True).stdout
    assert {"--enable-nvdec", "--enable-nvenc", "--enable-libupres", "--enable-libvpx"} <= set(space.flags())
    assert not [flag for flag in space.flags() if re.search("gpl|nonfree|x26[45]|disable-filter", flag)]


def test_a_library_that_is_too_old_or_an_extra_that_is_missing_is_left_out_aloud(space):
    """Ubuntu 22.04 has this dav1d."""
    space.add_tool(
        "pkg-config",
        """case "$*" in
        '--atleast-version=1.0.0 dav1d' | '--exists libass') exit 1 ;;
        '--modversion dav1d') echo 0.9.2 ;;
        esac""",
    )
    output = space.configure().stdout
    assert re.search("left out libdav1d .* 0.9.2, and FFmpeg needs 1.0.0", output)
    assert re.search("left out libass .* libass-dev is missing", output)
    assert not {"--enable-libdav1d", "--enable-libass"} & set(space.flags())
    assert {"--enable-libaom", "--enable-libvmaf"} <= set(space.flags())


def test_a_library_that_the_user_disables_is_not_needed(space):
    space.add_tool("pkg-config", '[ "$2" != srt ] && [ "$2" != libvmaf ]')
    assert "left out" not in space.configure("--", "--disable-libsrt").stdout
    assert not {"--enable-libsrt", "--enable-libvmaf"} & set(space.flags())


@pytest.mark.parametrize(
    ("version", "arguments", "phrase"),
    [
        ("11.8", [], "version 11.8; 12 or later"),
        ("12.4", ["--cuda-arch=75,70"], "'70' cannot be built"),
        ("12.4", ["--cuda-arch=120"], "choose from: 75 80 86 87 89 90"),
        ("12.4", ["--nvcc=/absent/nvcc"], "'/absent/nvcc' does not exist"),
    ],
)
def test_unusable_cuda_is_refused(space, version, arguments, phrase):
    space.add_cuda(version)
    assert_refused(space.configure(*arguments, cuda=True, check=False), phrase)


def test_library_only_needs_nothing_of_ffmpegs(space):
    space.add_tool("pkg-config", "exit 1")
    for _ in range(2):
        assert "warning" not in space.configure("--library-only", own_ffmpeg=False, own_headers=False).stdout
    assert [path.name for path in space.build.iterdir()] == ["config.mk"]
    assert "libupres.a" in run("make", "-n", f"BUILD={space.build}").stdout
    assert "without --library-only" in run("make", "-n", f"BUILD={space.build}", "demo", check=False).stdout


def test_full_changes_nothing(space):
    space.configure()
    flags = space.flags()
    space.configure("--full")
    assert space.flags() == flags


def test_flags_for_ffmpeg_come_last(space):
    space.configure("--", "--enable-known", "--extra-cflags=-DA='$(b c)'")
    assert space.flags()[-2:] == ["--enable-known", "--extra-cflags=-DA='$(b c)'"]


def test_repeating_changes_no_file(space):
    def times():
        return {path: path.stat().st_mtime_ns for path in space.build.rglob("*") if path.is_file()}

    space.configure()
    before = times()
    space.configure()
    assert times() == before


@pytest.mark.parametrize(
    ("flag", "phrase"),
    [("--enable-known", "left out the lutsr filter"), ("--enable-libabsent", "failed: ERROR: libabsent")],
)
def test_ffmpeg_configure_cannot_fail_quietly(space, flag, phrase):
    space.configure()
    (space.build / "ffmpeg.flags").write_text(flag + "\n")
    assert_refused(run("scripts/run-ffmpeg-configure.sh", space.build, "lutsr", check=False), phrase)


def test_clean_keeps_the_configuration(space):
    space.configure()
    before = snapshot(space.build)
    write(space.build / "bin/ffmpeg", "built")
    run("make", "clean", f"BUILD={space.build}")
    assert snapshot(space.build) == before


def test_make_before_configure_names_it(space):
    result = run("make", f"BUILD={space.build}", check=False)
    assert result.returncode != 0
    assert "run ./configure.sh" in result.stdout
