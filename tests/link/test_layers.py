"""The folders of the library keep to the shape that docs/architecture.md shows."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import PurePosixPath

import pytest
from linking import ROOT

# A folder of engine/ includes only its own layer and those before it.
LAYERS = [
    "core",
    "fft",
    "device",
    "chain",
    "run",
    "processors",
    "rig",
    "spec",
    "generate",
    "cpu",
    "c_api",
]
SYSTEM_HEADERS = r"sys/|linux/|(unistd|pthread|dlfcn|fcntl|sched|signal|windows)\.h|csignal"


def sources():
    files = [file for top in ("engine", "gpu") for file in (ROOT / top).rglob("*")]
    code = [file for file in files if file.suffix in (".cpp", ".hpp", ".h", ".cu", ".cuh")]
    return {str(file.relative_to(ROOT)): file.read_text() for file in code}


@pytest.fixture(scope="module")
def includes():
    """Each file, and one of the library's private headers that it includes."""
    pairs = [
        (file, header)
        for file, text in sources().items()
        for header in re.findall(r'^#include "(.*)"', text, re.M)
    ]
    assert len(pairs) > 500
    assert [pair for pair in pairs if not re.fullmatch(r"(engine|gpu)(/\w[\w.-]*)+", pair[1])] == []
    return pairs


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_no_folders_form_a_cycle(includes, depth):
    """Cut to each depth, since a cycle may run through different subfolders of one folder."""
    needs = defaultdict(set)
    for pair in includes:
        user, used = (PurePosixPath(name).parent.parts[:depth] for name in pair)
        if user != used:
            needs[user].add(used)
    TopologicalSorter(needs).prepare()


def test_a_layer_includes_only_those_before_it(includes):
    def layer(name):
        top, folder = name.split("/")[:2]
        return len(LAYERS) if top == "gpu" else LAYERS.index(folder)

    assert [(file, header) for file, header in includes if layer(header) > layer(file)] == []


def test_no_runner_or_driver_includes_a_processor(includes):
    processors = "|".join(folder.name for folder in (ROOT / "engine/processors").iterdir())
    theirs = rf"engine/(processors|generate)/|gpu/\w+/({processors}|generate)/"
    ours = [pair for pair in includes if re.match(r"engine/run/|.*/driver/", pair[0])]
    assert {file.split("/")[1] for file, _ in ours} == {"run", "cpu", "cuda", "opencl"}
    assert [(file, header) for file, header in ours if re.match(theirs, header)] == []


def test_only_one_folder_calls_the_system():
    pattern = rf'#include <({SYSTEM_HEADERS})|"/(proc|sys)/'
    callers = [file for file, text in sources().items() if re.search(pattern, text)]
    assert {PurePosixPath(file).parts[:3] for file in callers} == {("engine", "core", "os")}


def test_the_programs_and_the_plugin_call_it_from_one_folder_too():
    files = [file for top in ("host", "plugins") for file in (ROOT / top).rglob("*.[ch]pp")]
    pattern = rf"#include <({SYSTEM_HEADERS.removesuffix('|csignal')})"
    callers = [file.relative_to(ROOT) for file in files if re.search(pattern, file.read_text())]
    assert [str(file) for file in callers if file.parts[1] != "os"] == ["host/python/gil.cpp"]
