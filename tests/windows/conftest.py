"""What `./dev windows` leaves in dist/, run under Wine beside this system's own build."""

import os
import shutil
import subprocess
import sys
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


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """What the wheel and the tests need, for Python on Windows. Its own pip installs the wheel."""
    wheel, folder = newest("*win_amd64.whl"), tmp_path_factory.mktemp("site")
    # Later releases of NumPy call functions that Wine 8 lacks.
    wanted = ["numpy==1.26.4", "pedalboard==0.9.26", "pip"]
    platform = ["--platform", "win_amd64", "--python-version", "3.12", "--only-binary", ":all:"]
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-warn-conflicts",
        "--target",
        folder,
    ]
    subprocess.run([*command, *platform, *wanted], check=True)
    # Python 3.12 asks WMI for the system's version, which Wine 8 cannot answer.
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['_wmi'] = None\n")
    return folder, wheel


@pytest.fixture
def python(site, monkeypatch):
    folder, wheel = site
    monkeypatch.setenv("PYTHONPATH", f"Z:{folder};Z:{ROOT}/tests/plugin")

    def run(*arguments):
        command = ["wine", BUILD / "conda" / "python.exe", *arguments]
        done = subprocess.run(command, input=b"", capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    if not (folder / "sincline").exists():
        run(
            "-m",
            "pip",
            "install",
            "--no-index",
            "--no-deps",
            "--target",
            f"Z:{folder}",
            f"Z:{wheel}",
        )
    return run
