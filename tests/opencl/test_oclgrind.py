"""Every OpenCL kernel, on a simulator that watches for races and stray accesses."""

import os
import re
import subprocess
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[2]
TESTS = Path(os.environ.get("SINCLINE_BIN", REPO / "build" / "bin")) / "sincline-tests"
SIMULATOR = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
CHOSEN = ["*.ChannelsAre*", "*.AMonoBranchIs*", "*.ReadsAndWritesOtherTypesAndStrides"]


@pytest.mark.skipif(not SIMULATOR.exists(), reason="Oclgrind is not installed")
@pytest.mark.parametrize("path", ["images", "buffers"])
def test_no_kernel_has_a_race_or_a_stray_access(path, tmp_path):
    (tmp_path / "oclgrind.icd").write_text(f"{SIMULATOR}\n")
    settings = {
        "OCL_ICD_VENDORS": tmp_path,
        "SINCLINE_CACHE_DIR": tmp_path,
        # So little local memory makes even short transforms go in tiles.
        "SINCLINE_OPENCL": "group=16,local_bytes=" + ("2048" if path == "images" else "32768"),
        "SINCLINE_SIMULATED": 1,
        "OCLGRIND_NUM_THREADS": 1,
        "OCLGRIND_DATA_RACES": 1,
        "OCLGRIND_UNIFORM_WRITES": 1,
        "OCLGRIND_CHECK_API": 1,
        "OCLGRIND_INST_COUNTS": 1,
    }
    names = [f"{name}/opencl_{path}" for name in CHOSEN] + ["OpenCl.GainsShareALaunchInClips"]
    done = subprocess.run(
        [TESTS, "--gtest_filter=" + ":".join(names)],
        env=os.environ | {name: str(value) for name, value in settings.items()},
        capture_output=True,
        text=True,
        timeout=1200,
    )
    # It exits with 0 whatever it finds, and reports on standard error.
    assert done.stderr == ""
    assert done.returncode == 0, re.findall(r".*Failure\n(?:.*\n){4}", done.stdout)
    sources = "".join(file.read_text() for file in (REPO / "gpu/opencl").rglob("*.cl"))
    counts = re.findall(r"for kernel '(\w+)':\n +([\d,]+)", done.stdout)
    worked = {kernel for kernel, most in counts if int(most.replace(",", "")) > 100}
    assert worked == set(re.findall(r"^KERNEL\((\w+),", sources, re.MULTILINE))
