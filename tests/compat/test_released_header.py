"""Programs that were written for upres.h 1.0 work, whether or not they are compiled again."""

import re

import pytest
from released import HERE, RELEASE, run_c
from support.ffmpeg import execute
from support.settings import BUILD

CURRENT = BUILD / "include"


def without_comments(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


@pytest.mark.parametrize("headers", [RELEASE, CURRENT], ids=["linked again", "compiled again"])
def test_a_program_gives_what_it_gave(headers):
    assert run_c(HERE / "program.c", headers) == (RELEASE / "program.txt").read_text()


def test_constants_fields_and_functions_are_unchanged(tmp_path):
    types = without_comments(RELEASE / "upres_types.h")
    values = sorted(set(re.findall(r"\bUPRES_\w+", types)) - {"UPRES_TYPES_H"})
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", types, re.DOTALL):
        for field in re.findall(r"(\w+)(?:\[\d\])?;", body):
            values += [f"offsetof({struct}, {field})", f"sizeof((({struct} *)0)->{field})"]
    # The compiler refuses a second declaration that differs from the first.
    functions = re.findall(
        r"^\w[\w *]*\bupres_\w+\([^)]*\);", without_comments(RELEASE / "upres.h"), re.MULTILINE
    )
    assert len(values) > 150 and len(functions) > 15
    prints = [f'printf("{value} %ld\\n", (long){value});' for value in values]
    source = tmp_path / "values.c"
    source.write_text(
        "\n".join(["#include <stdio.h>", "#include <upres.h>", *functions, "int main(void) {", *prints, "}"])
    )
    assert run_c(source, CURRENT) == run_c(source, RELEASE)


def test_no_struct_ends_in_padding():
    """A field that a later release put there would not change the struct's size."""

    def padded(headers):
        log = execute(
            ["cc", "-fsyntax-only", "-Wpadded", "-xc", headers / "upres_types.h"], env={"LC_ALL": "C"}
        ).log
        return len(re.findall(r"to alignment boundary", log))

    assert (padded(RELEASE), padded(CURRENT)) == (1, 0)  # 1.0's was UpresFrame
