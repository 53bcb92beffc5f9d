"""A C and a C++ program, outside the checkout, built against each way of getting Sincline."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from c_abi import STRICT
from linking import ROOT, VERSION, needed_libraries, run
from pages import samples

FIND, FETCH = samples("cmake").values()
EXPECTED = f"refused: channels is 0, but must be from 1 to 1024\n{VERSION}: peak at 1600\n"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(Path(__file__).with_name("consumer"), tmp_path / "project")


def build(project, sample, languages, *options):
    (project / "sample.cmake").write_text(sample)
    folder = project / "build"
    run("cmake", "-S", project, "-B", folder, "-GNinja", f"-DLANGUAGES={languages}", *options)
    run("cmake", "--build", folder, "--parallel", len(os.sched_getaffinity(0)))
    return folder


@pytest.mark.parametrize(("source", "languages"), [("prefix", "C"), ("deb_prefix", "C;CXX")])
def test_cmake_finds_it(request, project, source, languages):
    prefix = request.getfixturevalue(source)
    programs = list(build(project, FIND, languages, f"-DCMAKE_PREFIX_PATH={prefix}").glob("from-*"))
    assert len(programs) == len(languages.split(";"))
    for program in programs:
        assert str(prefix) in run("ldd", program)
        assert run(program) == EXPECTED


@pytest.mark.parametrize(
    ("source", "compiler", "file"),
    [("prefix", ["g++", "-std=c++20"], "main.cpp"), ("deb_prefix", ["gcc", *STRICT], "main.c")],
)
def test_pkg_config_finds_it(request, project, source, compiler, file):
    (folder,) = request.getfixturevalue(source).glob("lib*/**/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", f"sincline = {VERSION}", PKG_CONFIG_PATH=folder)
    run(*compiler, project / file, *shlex.split(flags), "-o", project / "program")
    assert run(project / "program", LD_LIBRARY_PATH=folder.parent) == EXPECTED


@pytest.mark.parametrize("source", ["prefix", "deb_prefix"])
def test_it_brings_the_command_line_and_shadows_no_other_library(request, source):
    prefix = request.getfixturevalue(source)
    assert run(prefix / "bin" / "sincline", "--version") == f"sincline {VERSION}\n"
    (library,) = prefix.glob("lib*/**/libsincline.so")
    assert all(file.name.startswith("libsincline.so") for file in library.parent.glob("*.so*"))
    assert [file.name for file in (prefix / "include").iterdir()] == ["sincline"]


def test_the_example_processor_is_short_and_builds_against_an_install(prefix, tmp_path):
    example = shutil.copytree(ROOT / "host/examples/ducker", tmp_path / "ducker")
    assert sum(len(file.read_text().splitlines()) for file in example.iterdir()) < 150
    run(
        "cmake", "-S", example, "-B", tmp_path / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run("cmake", "--build", tmp_path / "build")
    devices = json.loads(run(prefix / "bin" / "sincline", "devices", "--json"))["devices"]
    present = {device["backend"] for device in devices if device["available"]}
    for backend in present & {"cpu", "cuda"}:
        said = run(tmp_path / "build" / "ducker", backend)
        assert said == f"{backend}: 0.050\n{backend}: 0.025\n"


def test_the_deb_depends_on_the_owner_of_each_library_that_it_needs(deb, deb_prefix):
    assert deb.name.startswith(f"sincline_{VERSION}_")
    depends = re.findall(r"(?:^|[,|] )([^\s,]+)", run("dpkg-deb", "--field", deb, "Depends"))
    files = [deb_prefix / "bin" / "sincline", *deb_prefix.glob("lib*/**/libsincline.so")]
    needed = {name for file in files for name in needed_libraries(file)}
    assert any(name.startswith("libsndfile") for name in needed)
    assert not any(name.startswith("libav") for name in needed)
    ffmpeg = "libavformat.so." + run("pkg-config", "--modversion", "libavformat").split(".")[0]
    for name in [*needed, "libportaudio.so.2", ffmpeg]:  # Two are loaded on demand.
        owners = re.findall(r"^[^:]+", run("dpkg-query", "--search", f"*/{name}"), re.M)
        # Debian 12's TagLib comes in flavours, which programs ask for by their common name.
        assert {owner.removesuffix("-vanilla") for owner in owners} & set(depends), name
    assert run("dpkg-deb", "--info", deb, "shlibs") == f"libsincline 0 sincline (>= {VERSION})\n"
    assert "ldconfig" in run("dpkg-deb", "--info", deb, "triggers")
    assert set(re.findall(r"^\S+ (\S+)", run("dpkg-deb", "--contents", deb), re.M)) == {"root/root"}


def test_it_can_be_fetched_from_git(project, tmp_path):
    """FetchContent ends in add_subdirectory(), so this covers both."""
    # The files as they are now, since the checkout may have changes, or no history.
    repository = tmp_path / "sincline"
    for folder in ("cmake", "compat", "engine", "gpu", "models"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Sincline")

    # Unoptimised, merged and for one instruction set, to be quick.
    quick = [
        "-DSINCLINE_CUDA=OFF",
        "-DSINCLINE_MERGE=ON",
        "-DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC",
    ]
    folder = build(
        project, FETCH.replace("file:///path/to/sincline", repository.as_uri()), "C;CXX", *quick
    )
    for program in ("from-c", "from-cxx", "from-c-shared"):
        assert run(folder / program) == EXPECTED
        is_shared = "libsincline.so.0" in needed_libraries(folder / program)
        assert is_shared == program.endswith("shared")
    run("cmake", "--install", folder, "--prefix", tmp_path / "theirs")
    assert not (tmp_path / "theirs").exists(), "it added itself to another project's install"
