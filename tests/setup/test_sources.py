"""How FFmpeg's sources are got and patched. Upstream and Debian's mirror are local folders."""

import hashlib
import shutil

import pytest
from setup_support import (
    ROOT,
    SERIES,
    Workspace,
    assert_refused,
    fake_codec_headers,
    fake_ffmpeg,
    pack,
    run,
    snapshot,
    write,
)
from support.descriptors import FILTER_NAMES


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path)


def test_named_tree_is_copied_and_followed(space):
    before = snapshot(space.ffmpeg)
    space.configure()
    assert snapshot(space.ffmpeg) == before
    assert "ff_vf_lutsr_cuda;" in (space.build / "ffmpeg/libavfilter/allfilters.c").read_text()

    write(space.ffmpeg / "RELEASE", "9.0.3\n")
    space.configure()
    assert space.config()["FFMPEG_VERSION"] == "9.0.3"


@pytest.mark.parametrize("series", SERIES)
def test_named_tarball(space, series):
    tarball = pack(
        fake_ffmpeg(space.folder / "other", f"{series}.1"), space.folder / "it's a: tarball.tar.xz"
    )
    space.configure("--ffmpeg", tarball)
    assert space.config()["FFMPEG_VERSION"] == f"{series}.1"


def test_bad_sources_are_refused_and_the_build_is_kept(space):
    space.configure()
    before = snapshot(space.build)
    modified = fake_ffmpeg(space.folder / "modified", "9.0.2")
    write(modified / "libavfilter/Makefile", "rewritten\n")
    cases = [
        ("--ffmpeg", fake_ffmpeg(space.folder / "old", "6.1.2"), "FFmpeg 6.1.2, which is not supported"),
        ("--ffmpeg", space.headers, "is not FFmpeg's source"),
        ("--ffmpeg", write(space.folder / "page.tar.xz", "<html>"), "is not a tarball"),
        ("--ffmpeg", modified, "does not apply"),
        ("--ffmpeg", space.folder, "contains the build folder"),
        ("--nv-codec-headers", fake_codec_headers(space.folder / "sdk11", "11.1.5.2"), "11.1.5.2 is too old"),
        ("--nv-codec-headers", space.ffmpeg, "is not nv-codec-headers"),
    ]
    for option, source, phrase in cases:
        assert_refused(space.configure(option, source, check=False), phrase)
    assert snapshot(space.build) == before


def test_a_folder_of_the_users_is_never_replaced(space):
    notes = write(space.build / "ffmpeg/notes.txt", "mine")
    assert_refused(space.configure(check=False), "holds other files")
    write(space.build / "nv-codec-headers/.upres-origin", "an earlier run")
    assert_refused(space.configure(check=False), "is in the way")
    assert notes.exists()


@pytest.mark.parametrize("place", ["cache", "upstream"])
def test_wrong_checksum_is_refused(space, place):
    pack(space.ffmpeg, space.folder / place / "ffmpeg-9.0.2.tar.xz")
    result = space.configure("--fetch=upstream", own_ffmpeg=False, check=False)
    assert_refused(result, "damaged ffmpeg-9.0.2.tar.xz", "could not get ffmpeg 9.0.2", "--ffmpeg=FILE")


@pytest.fixture(scope="module")
def gpg(tmp_path_factory):
    """Runs gpg with a key of the tests' own."""
    if not all(map(shutil.which, ["apt-get", "gpg", "gpg-agent"])):
        pytest.skip("needs apt-get, gpg and gpg-agent")
    home = tmp_path_factory.mktemp("gpg")

    def call(*arguments):
        run("gpg", "--homedir", home, "--batch", "--passphrase=", *arguments)

    call("--quick-generate-key", "mirror", "ed25519", "sign")
    yield call
    run("gpgconf", "--homedir", home, "--kill", "gpg-agent")


def checksum_line(path, name):
    return f" {hashlib.sha256(path.read_bytes()).hexdigest()} {path.stat().st_size} {name}\n"


def make_mirror(space, gpg, versions, signed=True):
    """Makes a mirror that has the suite sid alone, with these releases of FFmpeg."""
    mirror = space.folder / "mirror"
    entries = []
    for version in versions:
        name = f"ffmpeg_{version}.orig.tar.xz"
        tarball = pack(fake_ffmpeg(space.folder / version, version), mirror / "pool" / name)
        entries.append(
            f"Package: ffmpeg\nBinary: ffmpeg\nVersion: 7:{version}-1\nDirectory: pool\n"
            f"Checksums-Sha256:\n{checksum_line(tarball, name)}"
        )
    index = write(mirror / "dists/sid/main/source/Sources", "\n".join(entries))
    release = write(
        mirror / "dists/sid/Release",
        "Codename: sid\nComponents: main\nDate: Mon, 01 Jan 2024 00:00:00 UTC\n"
        f"SHA256:\n{checksum_line(index, 'main/source/Sources')}",
    )
    if signed:
        gpg("--output", release.with_name("InRelease"), "--clearsign", release)
    gpg("--output", space.folder / "keyring.gpg", "--export")


def configure_from_mirror(space, *arguments, check=True):
    return space.configure(
        "--fetch=upstream,debian",
        f"--mirror=copy:{space.folder / 'mirror'}",
        *arguments,
        own_ffmpeg=False,
        check=check,
        env={"UPRES_DEBIAN_KEYRING": space.folder / "keyring.gpg"},
    )


@pytest.mark.parametrize(
    ("versions", "expected"),
    [(["8.1.9", "9.0.9", "9.0.10", "10.0.1"], "9.0.10"), (["6.1.1", "7.1.9", "8.1.9"], "8.1.9")],
)
def test_release_gone_from_the_mirror_is_replaced_aloud(space, gpg, versions, expected):
    make_mirror(space, gpg, versions)
    assert f"9.0.2 is not on the mirror; using {expected}" in configure_from_mirror(space).stdout
    assert space.config()["FFMPEG_VERSION"] == expected


def test_named_series_is_never_replaced(space, gpg):
    make_mirror(space, gpg, ["8.1.9"])
    configure_from_mirror(space)
    assert_refused(configure_from_mirror(space, "--ffmpeg=9.0", check=False), "could not get ffmpeg 9.0.2")


def test_unsigned_mirror_is_refused(space, gpg):
    make_mirror(space, gpg, ["9.0.9"], signed=False)
    assert_refused(configure_from_mirror(space, check=False), "is not signed", "could not get ffmpeg")


def test_add_to_own_tree_and_again(space):
    stale = write(space.ffmpeg / "libavfilter/upres_of_an_older_release.c", "")
    run("scripts/add-to-ffmpeg.sh", space.ffmpeg)
    assert not stale.exists()
    for glue in (ROOT / "libavfilter_ext").iterdir():
        assert (space.ffmpeg / "libavfilter" / glue.name).read_bytes() == glue.read_bytes()
    assert (space.ffmpeg / "configure").read_text().count("require_pkg_config libupres") == 1
    for name in FILTER_NAMES:
        assert f'\n{name}_cuda_filter_deps="libupres ffnvcodec"\n' in (space.ffmpeg / "configure").read_text()
        assert (
            f"extern const FFFilter ff_vf_{name};" in (space.ffmpeg / "libavfilter/allfilters.c").read_text()
        )

    before = snapshot(space.ffmpeg)
    run("scripts/add-to-ffmpeg.sh", space.ffmpeg)
    assert snapshot(space.ffmpeg) == before


def test_tree_with_only_the_registration_gets_the_fixes(space):
    run("patch", "--directory", space.ffmpeg, "--strip=1", "--input", ROOT / "patches/ffmpeg-9.0.patch")
    run("scripts/add-to-ffmpeg.sh", space.ffmpeg)
    assert "nvenc_release_idle_pools" in (space.ffmpeg / "libavcodec/nvenc.c").read_text()


@pytest.mark.parametrize("name", ["libavfilter/allfilters.c", "libavcodec/nvenc.c"])
def test_tree_that_a_patch_does_not_fit_is_untouched(space, name):
    write(space.ffmpeg / name, "rewritten\n")
    before = snapshot(space.ffmpeg)
    assert_refused(run("scripts/add-to-ffmpeg.sh", space.ffmpeg, check=False), "does not apply")
    assert snapshot(space.ffmpeg) == before
