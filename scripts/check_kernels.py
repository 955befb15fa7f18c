"""`make check-kernels`: finds loops that lean on local memory, in the machine code (SASS) of fatbins.

Local memory holds the registers that a kernel spills, and the arrays that it indexes with a variable. It is
device memory behind a cache, so a loop that uses it much can be several times slower, and no test of results
notices.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# The percentage of a loop's instructions that may load or store local memory. A kernel's work is done in
# long, unrolled loops. Its short ones mostly stage a tile, and wait for device memory in any case.
LONG_LOOP = 200  # instructions
LONG_LOOP_LIMIT = 5
SHORT_LOOP_LIMIT = 10

INSTRUCTION = re.compile(r"^\s*/\*([0-9a-f]{4,})\*/\s+(@\S+\s+)?([A-Z0-9_]+)\S*\s*([^;]*);", re.MULTILINE)


@dataclass(frozen=True)
class Instruction:
    opcode: str
    next: int | None  # the address after it, if execution can go on there
    target: int | None  # the address that a branch goes to


@dataclass(frozen=True)
class Loop:
    address: int
    instructions: int
    accesses: int

    @property
    def share(self) -> float:
        return 100 * self.accesses / self.instructions

    @property
    def excess(self) -> float:
        """The share as a multiple of its limit."""
        return self.share / (LONG_LOOP_LIMIT if self.instructions >= LONG_LOOP else SHORT_LOOP_LIMIT)


def parse(sass: str) -> dict[int, Instruction]:
    """One kernel's instructions by address. Each is 16 bytes long."""
    code = {}
    for digits, guard, opcode, operands in INSTRUCTION.findall(sass):
        address = int(digits, 16)
        # A branch's condition is its guard, or an operand before its target.
        leaves = opcode in ("BRA", "EXIT", "RET") and not guard and "," not in operands
        target = int(operands.split()[-1], 16) if opcode == "BRA" else None
        code[address] = Instruction(opcode, None if leaves else address + 16, target)
    return code


def loops(code: dict[int, Instruction]) -> Iterator[Loop]:
    """A loop is a backward branch that its own target leads to. Others only return from out-of-line code."""
    for end, branch in code.items():
        start = branch.target
        if start is None or start >= end:
            continue
        body = set()
        pending: list[int | None] = [start]
        while pending:
            address = pending.pop()
            if address is not None and start <= address <= end and address not in body:
                body.add(address)
                pending += [code[address].next, code[address].target]
        if end in body:
            yield Loop(start, len(body), sum(code[address].opcode in ("LDL", "STL") for address in body))


def cuobjdump(*arguments: str | Path) -> str:
    return subprocess.run(["cuobjdump", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def stack_sizes(fatbin: Path) -> Iterator[tuple[str, str, int]]:
    """Each kernel's architecture, name and bytes of local memory."""
    for section in cuobjdump("-res-usage", fatbin).split("arch = ")[1:]:
        for name, stack in re.findall(r"Function (\S+):\s+REG:\d+ STACK:(\d+)", section):
            yield section.split()[0], name, int(stack)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fatbins", nargs="+", type=Path)
    parser.add_argument("--all", action="store_true", help="also show the loops that are within the limit")
    options = parser.parse_args()

    kernels = [(fatbin, *kernel) for fatbin in options.fatbins for kernel in stack_sizes(fatbin)]
    if not kernels:
        sys.exit("error: cuobjdump lists no kernel in these files.")
    failed = 0
    for fatbin, arch, name, stack in kernels:
        if stack == 0:
            continue
        code = parse(cuobjdump("-sass", "-arch", arch, "-fun", name, fatbin))
        if not code:
            sys.exit(f"error: cuobjdump shows no instruction of {name} for {arch} in {fatbin}.")
        worst = max(loops(code), key=lambda loop: loop.excess, default=Loop(0, 1, 0))
        failed += worst.excess > 1
        if worst.excess > (0 if options.all else 1):
            print(
                f"{'error' if worst.excess > 1 else 'note'}: {name} for {arch}, in {fatbin.name}: "
                f"{worst.accesses} of the {worst.instructions} instructions in the loop "
                f"at {worst.address:#x} use local memory ({worst.share:.1f}%, with a stack of {stack} bytes)"
            )
    archs = ", ".join(dict.fromkeys(arch for _, arch, _, _ in kernels))
    print(f"{failed} of {len(kernels)} kernels for {archs} lean on local memory in a loop")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
