"""Puts libupres into the wheel: the file that UPRES_LIBRARY names, or else one that is built for the purpose.

UPRES_CONFIGURE holds more options for that build's configure.sh, such as --cuda-arch=all.
"""

import os
import re
import shlex
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SONAME = "libupres.so.1"


def header_version() -> str:
    header = (Path(__file__).parents[2] / "engine/upres.h").read_text()
    return ".".join(re.findall(r"#define UPRES_VERSION_[A-Z]+ (\d+)", header))


class LibraryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="upres-wheel-")
        library = os.environ.get("UPRES_LIBRARY") or self.build_library(Path(self.scratch.name))
        # The binding uses ctypes, so one wheel serves every version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["force_include"][str(library)] = f"upres/{SONAME}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def build_library(self, folder: Path) -> Path:
        options = shlex.split(os.environ.get("UPRES_CONFIGURE", ""))
        for command in (
            ["bash", "configure.sh", "--library-only", f"--build-dir={folder}", *options],
            ["make", f"BUILD={folder}", "shared-library"],
        ):
            if subprocess.run(command, cwd=self.root).returncode:
                raise SystemExit(f"upres: `{shlex.join(command)}` failed; its message is above")
        return folder / "lib" / SONAME
