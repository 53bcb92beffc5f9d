"""End-to-end tests of the programs in $SINCLINE_BIN. Each runs in an empty folder of its own."""

import importlib
from pathlib import Path

import pytest

# It must be registered before it is imported.
pytest.register_assert_rewrite("support", "live_support")

support = importlib.import_module("support")
live_support = importlib.import_module("live_support")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _private_audio(monkeypatch):
    with live_support.private_audio() as settings:
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield


@pytest.fixture(params=["cpu", "cuda", "opencl"])
def backend(request):
    if not support.has(request.param):
        pytest.skip(f"no {request.param} device is available")
    return request.param


@pytest.fixture
def gpu():
    if not support.has("cuda"):
        pytest.skip("no CUDA device is available")


@pytest.fixture
def source():
    """One second of 16-bit stereo noise at 8 kHz."""
    path = Path("in.wav")
    path.write_bytes(support.wav_bytes(support.pcm16(support.noise(8000))))
    return path
