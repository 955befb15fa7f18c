"""The tarball that may be handed on, packed from a miniature build: its licences and its sources."""

import shutil
from pathlib import Path

import pytest
from setup_support import Workspace, assert_refused, run, write
from support.settings import BUILD

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs dpkg")

PROGRAM = "#include <stdio.h>\nint main(void) { return puts(TERMS) < 0; }\n"
# Has the source of every version that matches APT_HAS, and the packages in APT_POOL.
APT = """
for last; do :; done
case " $* " in
*" download "*) cp "$APT_POOL/${last%%:*}.deb" . ;;
*" source "*) echo "$last" | grep -q "$APT_HAS" && touch "$last.dsc" ;;
esac
"""


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path)
    space.configure("--redistributable")
    space.add_tool("apt-get", APT)
    write(space.build / "ffmpeg/libavfilter/compiled.o", "")
    for name in "LICENSE.md", "COPYING.LGPLv2.1":
        write(space.build / "ffmpeg" / name, "terms")
    for built in [*BUILD.glob("include/*"), *BUILD.glob("lib/libupres*"), *BUILD.glob("lib/pkgconfig/*")]:
        write(space.build / built.relative_to(BUILD), "")
    return space


def dist(space, terms="GNU Lesser General Public License", check=True, **environment):
    """Runs `make dist` on programs that print `terms`, and link GnuTLS, which is under the LGPL, and Opus."""
    (space.build / "bin").mkdir(exist_ok=True)
    source = write(space.folder / "program.c", PROGRAM)
    libraries = ["-Wl,--no-as-needed", "-lgnutls", "-lopus"]
    run("cc", f'-DTERMS="{terms}"', source, *libraries, "-o", space.build / "bin/ffmpeg")
    shutil.copy(space.build / "bin/ffmpeg", space.build / "bin/ffprobe")
    built = [f"--old-file={name}" for name in ("library", *space.build.glob("bin/*"))]
    tarball = f"DIST_TARBALL={space.folder}/upres-test.tar"
    environment["PATH"] = f"{space.tools}:/usr/bin:/bin"
    return run("make", "dist", f"BUILD={space.build}", tarball, *built, env=environment, check=check)


def test_it_has_the_licences_and_sources_to_build_it_again(space):
    dist(space)
    run("tar", "-xf", "upres-test.tar", cwd=space.folder)
    licences, sources = (space.folder / "upres-test/share" / name for name in ("licenses", "sources"))
    assert "may be handed on, whole" in (licences / "README").read_text()
    assert list(licences.glob("libgnutls*/copyright")) and list(licences.glob("libopus*/copyright"))
    assert list(sources.glob("packages/gnutls*.dsc")) and not list(sources.glob("packages/opus*"))
    assert "libupres" in (sources / "ffmpeg/configure").read_text()
    assert not [path for path in sources.rglob("*") if path.suffix in (".o", ".pyc")]

    space.script, space.build = sources / "upres/configure.sh", space.folder / "again"
    space.ffmpeg, space.headers = sources / "ffmpeg", sources / "nv-codec-headers"
    space.configure("--redistributable")
    assert "libupres.a" in run("make", "-n", "library", f"BUILD={space.build}", cwd=sources / "upres").stdout


def test_a_library_whose_source_is_gone_gives_way_to_the_mirrors_version(space):
    """This machine's GnuTLS, with a mark added, stands for the update."""
    library = Path(run("cc", "-print-file-name=libgnutls.so.30").stdout.strip()).resolve()
    owners = run("dpkg-query", "--search", f"*/{library.name}").stdout
    package, tree = owners.split(":")[0], space.folder / "update"
    fields = "Source: gnutls28\nVersion: 99\nArchitecture: all\nMaintainer: none\nDescription: none\n"
    write(tree / "DEBIAN/control", f"Package: {package}\n{fields}")
    mark = write(space.folder / "mark", "the mirror's version")
    run("objcopy", f"--add-section=.mark={mark}", library, tree / "libgnutls.so.30")
    run("dpkg-deb", "--build", "-Znone", tree, space.folder / f"{package}.deb")

    dist(space, APT_HAS=r"^[^g]\|^gmp\|=99$", APT_POOL=space.folder)
    run("tar", "-xf", "upres-test.tar", cwd=space.folder)
    unpacked = space.folder / "upres-test"
    assert b"the mirror's version" in (unpacked / "lib/upres/libgnutls.so.30").read_bytes()
    assert [path.name for path in unpacked.glob("share/sources/packages/gnutls*")] == ["gnutls28=99.dsc"]


def test_an_ffmpeg_under_other_terms_is_refused(space):
    assert_refused(dist(space, terms="GNU General Public License", check=False), "is not under the LGPL")


def test_nothing_is_packed_without_a_source_that_must_go_along(space):
    assert_refused(dist(space, APT_HAS="nothing", check=False), "could not get the source of")
    assert not list(space.folder.glob("*.tar"))
