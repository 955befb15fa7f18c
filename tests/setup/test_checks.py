"""The build's own checks must fail when they should: local memory in a loop, and clang-tidy with a cache."""

import shutil
import sys

import pytest
from setup_support import ROOT, Workspace, run, write


def check_kernel(folder, *parts):
    """Checks a kernel of these instructions. `again` in one is the address of the second part."""
    lines = [line for part in parts for line in part]
    sass = "".join(
        f"  /*{16 * i:04x}*/  {line} ;  /* 0x00 */\n  /* 0x00 */\n" for i, line in enumerate(lines)
    )
    listing = write(folder / "listing", sass.replace("again", hex(16 * len(parts[0]))))
    usage = r"arch = sm_120\n Function sums:\n  REG:255 STACK:32 SHARED:0\n"
    space = Workspace(folder)
    space.add_tool("cuobjdump", f"if [ $1 = -sass ]; then cat '{listing}'; else printf '{usage}'; fi")
    command = [sys.executable, "scripts/check_kernels.py", "sums.fatbin"]
    return run(*command, env={"PATH": f"{space.tools}:/usr/bin:/bin"}, check=False)


def work(instructions, local=0):
    return ["@!P0 LDL.128 R4, [R1+0x10]"] * local + ["FFMA R0, R1, R2, R0"] * (instructions - local)


@pytest.mark.parametrize("branch", ["@P0 BRA again", "BRA.U !UP0, again", "BRA again"])
def test_local_memory_in_a_loop_fails(tmp_path, branch):
    result = check_kernel(tmp_path, work(900), work(299, local=18), [branch, "EXIT"])
    assert result.returncode == 1
    assert (
        "sums for sm_120, in sums.fatbin: 18 of the 300 instructions in the loop at 0x3840" in result.stdout
    )


@pytest.mark.parametrize(
    "parts",
    [
        [work(50, local=40), work(300), ["@P0 BRA again", "EXIT"]],
        [work(5), work(300, local=12), ["@P0 BRA again", "EXIT"]],
        [work(5), work(20, local=10), ["EXIT", "NOP", "BRA again"]],
    ],
    ids=["before the loop", "a little", "no loop but a return from out-of-line code"],
)
def test_other_local_memory_passes(tmp_path, parts):
    result = check_kernel(tmp_path, *parts)
    assert (result.returncode, result.stdout.split(" for ")[0]) == (0, "0 of 1 kernels")


def test_tidy_runs_again_when_a_header_or_flag_changes_or_it_failed(tmp_path):
    space = Workspace(tmp_path)
    tidy = space.add_tool("tidy", '[ "$1" = --version ] || { echo ran; ! grep -q fault header.h; }')
    shutil.copy(ROOT / ".clang-tidy", tmp_path)
    write(tmp_path / "file.c", '#include "header.h"\n')

    def lint(header, *flags):
        write(tmp_path / "header.h", f"/* {header} */\n")
        result = run(
            ROOT / "scripts/tidy.sh", "cache", "file.c", tidy, "--", *flags, cwd=tmp_path, check=False
        )
        return result.stdout.strip(), result.returncode

    assert [lint("good"), lint("good"), lint("good", "-DX")] == [("ran", 0), ("", 0), ("ran", 0)]
    assert [lint("fault"), lint("fault")] == [("ran", 1), ("ran", 1)]
