"""Running the build's scripts, and miniature source trees for them to work on."""

import os
import subprocess
import tarfile

from support.settings import ROOT

SERIES = ["9.0", "8.1", "7.1"]

# Knows the one flag --enable-known, and enables no filter.
FAKE_CONFIGURE = """#!/bin/sh
for flag; do
    case $flag in
    --enable-known) ;;
    --list-indevs) exit 0 ;;
    --enable-unknown) echo "Unknown option \\"$flag\\"."; exit 1 ;;
    --enable-libabsent) echo "WARNING: noise"; echo "ERROR: libabsent not found"; exit 1 ;;
    esac
done
mkdir -p ffbuild && echo '!CONFIG_LUTSR_FILTER=yes' >ffbuild/config.mak
exit 0
"""


def run(*command, env=None, check=True, cwd=ROOT):
    """Runs a command apart from the make that started the tests. Both its streams are in .stdout."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    result = subprocess.run(
        [str(word) for word in command],
        env=inherited | {name: str(value) for name, value in (env or {}).items()},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert not check or result.returncode == 0, result.stdout
    return result


def assert_refused(result, *phrases):
    assert result.returncode != 0, result.stdout
    assert "error: " in result.stdout
    for phrase in phrases:
        assert phrase in result.stdout


def write(path, text, executable=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if executable:
        path.chmod(0o755)
    return path


def fake_ffmpeg(tree, version):
    """Makes a tree that holds just the lines that its series' patches and the registration expect."""
    series = version.rsplit(".", 1)[0]
    patch = ROOT / "patches" / f"ffmpeg-{series if series in SERIES else SERIES[0]}.patch"
    files = {
        "configure": FAKE_CONFIGURE + 'libvmaf_filter_deps="libvmaf"\n',
        "libavfilter/allfilters.c": f"extern const {'AV' if series == '7.1' else 'FF'}Filter ff_vf_lutyuv;\n",
    }
    for each in patch, *sorted(ROOT.glob("patches/fix-*.patch")):
        for section in each.read_text().split("\n+++ b/")[1:]:
            name, *lines = section.splitlines()
            before = [line for line in lines if line.startswith((" ", "-")) and not line.startswith("--- a/")]
            files[name] = files.get(name, "") + "".join(line[1:] + "\n" for line in before)
    for name, text in files.items():
        write(tree / name, text, executable=name == "configure")
    write(tree / "RELEASE", version + "\n")
    return tree


def fake_codec_headers(tree, version="12.1.14.0"):
    write(tree / "ffnvcodec.pc.in", f"prefix=@@PREFIX@@\nVersion: {version}\n")
    write(tree / "include/ffnvcodec/nvEncodeAPI.h", f"/* {version} */\n")
    return tree


def pack(tree, tarball):
    tarball.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(tarball, "w:xz") as archive:
        archive.add(tree, arcname=tree.name)
    return tarball


def snapshot(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


class Workspace:
    """Runs configure.sh in a temporary folder, with no network, and with `tools` first on PATH."""

    def __init__(self, folder):
        self.folder = folder
        self.script = ROOT / "configure.sh"
        self.build = folder / "build"
        self.tools = folder / "tools"
        self.upstream = folder / "upstream"
        self.ffmpeg = fake_ffmpeg(folder / "my ffmpeg", "9.0.2")
        self.headers = fake_codec_headers(folder / "headers")

    def configure(self, *arguments, own_ffmpeg=True, own_headers=True, cuda=False, check=True, env=None):
        defaults = [f"--build-dir={self.build}", f"--cache={self.folder / 'cache'}", "--fetch=none"]
        defaults += [f"--nv-codec-headers={self.headers}"] if own_headers else []
        defaults += [f"--ffmpeg={self.ffmpeg}"] if own_ffmpeg else []
        defaults += [] if cuda else ["--without-cuda"]
        environment = {
            "PATH": f"{self.tools}:{os.environ['PATH']}",
            "UPRES_UPSTREAM": self.upstream.as_uri(),
            "PYTHON": "true",  # passes the checks for modules at once
            "NVCC": "",
        }
        return run(self.script, *defaults, *arguments, env=environment | (env or {}), check=check)

    def add_tool(self, name, script):
        return write(self.tools / name, f"#!/bin/sh\n{script}\n", executable=True)

    def add_cuda(self, version="12.4", gpus=(), driver="580.65.06"):
        blackwell = "100 120" if version >= "12.8" else ""
        self.add_tool(
            "nvcc",
            f"""case $1 in
            --version) echo 'Cuda compilation tools, release {version}, V{version}.0' ;;
            --list-gpu-code) printf 'sm_%s\\n' 70 75 80 86 87 89 90 {blackwell} ;;
            esac""",
        )
        answers = f"case $1 in *driver*) echo {driver} ;; *) printf '%s\\n' {' '.join(gpus)} ;; esac"
        self.add_tool("nvidia-smi", answers if gpus else "echo No devices; exit 6")

    def config(self):
        lines = (self.build / "config.mk").read_text().splitlines()
        return dict(line.split(" := ") for line in lines if " := " in line)

    def flags(self):
        return (self.build / "ffmpeg.flags").read_text().splitlines()
