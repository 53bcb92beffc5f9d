"""A GPU that is there, but cannot build its kernels."""

import os

import pytest
from support import assert_one_line, devices, run


@pytest.mark.parametrize("command", [["resample", "--rate", "16k"], ["convolve", "--ir", "in.wav"]])
def test_naming_it_is_an_error(source, tmp_path, command):
    first = next((device for device in devices() if device["backend"] == "opencl"), None)
    if first is None or "pocl" not in first["detail"].lower():
        pytest.skip("only PoCL can be made to fail")
    spoilt = {"POCL_EXTRA_BUILD_FLAGS": "-Dkernel=@", "SINCLINE_CACHE_DIR": str(tmp_path)}
    result = run(*command, source, "out.wav", "--backend", "opencl", env=os.environ | spoilt)
    assert result.returncode == 1
    # Its compiler prints a count of errors.
    assert_one_line(result.stderr.splitlines(True)[-1], "building its kernels")
    assert not (tmp_path / "out.wav").exists()
