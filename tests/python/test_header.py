"""The binding's copy of upres.h is the header's, and libupres.so offers just that header."""

import ctypes
import re

import pytest
from support.ffmpeg import execute
from support.settings import BUILD, ROOT

import upres
from upres import _header

LIBRARY = BUILD / "lib/libupres.so.1"
STRUCTS = [each for name, each in vars(_header).items() if name.startswith("Upres")]
TABLES = {name: table for name, table in vars(_header).items() if name.isupper() and isinstance(table, dict)}
del TABLES["FUNCTIONS"]


def header():
    """Without its comments."""
    text = (ROOT / "core/upres_types.h").read_text() + (ROOT / "engine/upres.h").read_text()
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def holds(c_type, kind):
    """A C++ condition: that this type is what ctypes takes it for."""
    if kind is None:
        return f"std::is_void_v<{c_type}>"
    if issubclass(kind, ctypes.Array):
        element = holds(f"std::remove_extent_t<{c_type}>", kind._type_)
        return f"std::extent_v<{c_type}> == {kind._length_} && {element}"
    if issubclass(kind, ctypes.Structure):
        return f"std::is_same_v<std::remove_const_t<{c_type}>, {kind.__name__}>"
    if issubclass(kind, ctypes._Pointer):
        return f"std::is_pointer_v<{c_type}> && " + holds(f"std::remove_pointer_t<{c_type}>", kind._type_)
    if kind in (ctypes.c_void_p, ctypes.c_char_p, _header.LogCallback):
        return f"std::is_pointer_v<{c_type}>"
    test = f"std::is_integral_v<{c_type}> || std::is_enum_v<{c_type}>"
    test = f"std::is_floating_point_v<{c_type}>" if kind in (ctypes.c_float, ctypes.c_double) else test
    return f"({test}) && sizeof({c_type}) == {ctypes.sizeof(kind)}"


def test_types_offsets_and_values_are_the_headers(tmp_path):
    claims = [f"UPRES_AUTO == {_header.AUTO}"]
    for struct in STRUCTS:
        name = struct.__name__
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, kind in struct._fields_:
            claims.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            claims.append(holds(f"decltype({name}::{field})", kind))
    for prefix, table in TABLES.items():
        claims += [f"UPRES_{prefix}_{name.upper()} == {value}" for name, value in table.items()]
    for function, kinds in _header.FUNCTIONS.items():
        types = f"decltype(types({function}))"
        claims.append(f"std::tuple_size_v<{types}> == {len(kinds)}")
        claims += [holds(f"std::tuple_element_t<{n}, {types}>", kind) for n, kind in enumerate(kinds)]

    source = tmp_path / "claims.cpp"
    lines = ["#include <tuple>", '#include "upres.h"']
    lines += ["template <class R, class... A> std::tuple<R, A...> types(R (*)(A...));"]
    source.write_text("\n".join(lines + [f"static_assert({claim});" for claim in claims]))
    run = execute(
        ["c++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}/engine", f"-I{ROOT}/core", source], check=False
    )
    assert run.status == 0, run.log


@pytest.mark.parametrize("struct", STRUCTS, ids=lambda struct: struct.__name__)
def test_no_field_is_missing(struct):
    """A new field may hide in padding, where it moves nothing."""
    body = re.search(rf"struct {struct.__name__} {{(.*?)}}", header(), re.S)[1]
    assert re.findall(r"(\w+)(?:\[\w+\])?;", body) == [name for name, _ in struct._fields_]


def test_no_value_is_missing():
    known = {f"UPRES_{prefix}_{name.upper()}" for prefix, table in TABLES.items() for name in table}
    assert set(re.findall(rf"\bUPRES_(?:{'|'.join(TABLES)})_\w+", header())) == known


def test_the_library_has_a_soname_and_exports_only_the_header():
    assert b"soname: [libupres.so.1]" in execute(["readelf", "--dynamic", LIBRARY]).stdout
    exported = execute(["nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY]).stdout
    assert set(exported.decode().split()) == set(re.findall(r"\b(upres_\w+)\(", header()))
    assert upres.version() == ".".join(re.findall(r"#define UPRES_VERSION_[A-Z]+ (\d+)", header()))


def test_ffmpeg_keeps_the_library_inside():
    assert b"libupres" not in execute(["readelf", "--dynamic", BUILD / "bin/ffmpeg"]).stdout
