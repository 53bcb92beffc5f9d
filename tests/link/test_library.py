"""What the shared library exports, and the record of its C interface."""

import re
import sys
from pathlib import Path

import c_abi
from linking import BUILD, LIBRARY, ROOT, VERSION, needed_libraries, run

RECORD = Path(__file__).with_name("c_abi.txt").read_text().splitlines()
CXX_VERSION = "SINCLINE_CXX_" + VERSION.rpartition(".")[0]


def exports():
    """Each symbol's version, by its readable name."""
    lines = run("nm", "--dynamic", "--defined-only", "--demangle", LIBRARY)
    found = (name.partition("@@") for name in re.findall(r"^\w+ [^A] (.*)", lines, re.M))
    return {name: version for name, _, version in found}


def test_the_c_interface_is_as_recorded():
    # Programs rely on every line. A release may add lines, and lengthen structs that have a size.
    assert c_abi.describe() == RECORD


def test_it_exports_the_recorded_c_functions():
    recorded = re.findall(r"^function (\w+)", "\n".join(RECORD), re.M)
    found = {name: version for name, version in exports().items() if version != CXX_VERSION}
    assert found == dict.fromkeys(recorded, "SINCLINE_C")
    assert "soname: [libsincline.so.0]" in run("readelf", "--dynamic", LIBRARY)


def test_every_other_export_is_declared_in_a_public_header():
    headers = "".join(path.read_text() for path in ROOT.glob("engine/include/sincline/*.hpp"))
    headers = re.sub(r"//.*", "", headers)
    names = [name for name, version in exports().items() if version == CXX_VERSION]
    for name in names:
        assert not re.search(r"detail|Impl|hwy", name)
        parts = re.match(r"(?:(?:typeinfo|typeinfo name|vtable) for )?sincline::([\w:~]+)", name)
        assert parts, name
        for part in parts[1].split("::"):
            assert re.search(rf"\W{part}\b", headers), name
    for error in ("Error", "ConfigError", "BackendError", "FormatError"):
        assert f"typeinfo for sincline::{error}" in names


def test_no_public_function_is_left_out():
    lines = run("nm", "--defined-only", "--demangle", BUILD / "lib" / "libsincline.a")
    defined = re.findall(r"^\w+ T (sincline::(?!.*(?:detail::|::Impl)).*)", lines, re.M)
    assert any(name.startswith("sincline::Engine::process(") for name in defined)
    assert set(defined) <= set(exports())


def test_it_needs_nothing_of_cuda_and_can_be_loaded_late():
    assert not [name for name in needed_libraries(LIBRARY) if "cu" in name]
    script = (
        "import ctypes, sys; version = ctypes.CDLL(sys.argv[1]).sincline_version;"
        "version.restype = ctypes.c_char_p; print(version().decode())"
    )
    assert run(sys.executable, "-c", script, LIBRARY) == VERSION + "\n"
