"""What `./dev windows` leaves in dist/, run under Wine beside this system's own build."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-windows"


def newest(pattern):
    found = sorted((ROOT / "dist").glob(pattern), key=os.path.getmtime)
    if not found or not shutil.which("wine") or not os.environ.get("SINCLINE_WINDOWS"):
        pytest.skip("`./dev windows` runs these")
    return found[-1]


@pytest.fixture(autouse=True)
def _in_wine_and_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WINEPREFIX", str(BUILD / "wine"))
    monkeypatch.setenv("WINEDEBUG", "-all")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip") / "Программы 音"
    zipfile.ZipFile(newest("*windows-x64.zip")).extractall(folder)
    return next(folder.iterdir())


@pytest.fixture
def python(monkeypatch):
    """Python for Windows, with the wheel that its own pip installed."""
    newest("*win_amd64.whl")
    monkeypatch.setenv("PYTHONPATH", f"Z:{BUILD}/site;Z:{ROOT}/tests/plugin")

    def run(*arguments):
        command = ["wine", BUILD / "conda" / "python.exe", *arguments]
        done = subprocess.run(command, input=b"", capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run
