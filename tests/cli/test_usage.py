"""Arguments, help, messages and `devices`."""

import json
import os
import re
from pathlib import Path

import pytest
import soundfile
from support import REPO, assert_one_line, has, refusal, resample, run, wav_bytes


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("48000", 48000),
        ("48k", 48000),
        ("44.1kHz", 44100),
        ("22.05 KHZ", 22050),
        ("8.001k", 8001),
        ("32.001k", 32001),
        ("16000Hz", 16000),
        ("016000.00", 16000),
        ("2.8224MHz", 2822400),
    ],
)
def test_rates_are_parsed_exactly(text, rate):
    Path("in.wav").write_bytes(wav_bytes(bytes(40)))
    resample("in.wav", "out.wav", text)
    assert soundfile.info("out.wav").samplerate == rate


@pytest.mark.parametrize(
    "text", ["0", "-8000", "44.1", "44.1001k", "12000001", "9" * 30, "1e4", "k", ".", "48kk", "a"]
)
def test_a_bad_rate_is_named(source, text):
    assert f"--rate: '{text}'" in refusal(source, "out.wav", text, status=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--quality", "good"], "fast|high|best"),
        (["--phase", "0"], "linear|minimum"),
        (["--backend", "gpu"], "auto|cpu|cuda"),
        (["--format", "s16"], "pcm16|pcm24"),
        (["--block", "0"], "1 to 65536"),
        (["--block", "65537"], "1 to 65536"),
        (["--block", "6.4"], "1 to 65536"),
        (["--threads", "0"], "1 to 1024"),
        (["--type", "wma"], "wav, flac"),
        (["--scale", "2"], "only one of"),
        (["--length", "2"], "only one of"),
        (["--device", "-1"], "cuda:1"),
        (["--device", "cuda:"], "cuda:1"),
        (["--device", "cpu:1"], "cuda:1"),
        (["--device", "mps"], "cuda:1"),
        (["--device", "1", "--backend", "cpu"], "contradict"),
        (["--device", "cuda:0", "--backend", "cpu"], "contradict"),
        (["--device", "cpu", "--backend", "cuda"], "contradict"),
        (["--loud"], "--loud"),
        (["third.wav"], "third.wav"),
    ],
)
def test_a_bad_option_says_what_is_allowed(source, flags, cause):
    assert cause in refusal(source, "out.wav", "16k", *flags, status=2)
    assert os.listdir() == ["in.wav"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["resample", "a.wav", "b.wav"], "--rate is required"),
        (["resample", "a.wav", "b.wav", "--rat", "8k"], "'--rat'"),
        (["resampel"], "unknown command 'resampel'"),
    ],
)
def test_misuse_is_one_line(arguments, cause):
    result = run(*arguments)
    assert result.returncode == 2
    assert_one_line(result.stderr, cause)


@pytest.mark.parametrize("command", ["resample", "chain", "convolve", "amp", "generate"])
def test_help_lists_commands_and_options(command):
    assert b"devices" in run("--help").stdout
    assert run().stdout == run("--help").stdout
    result = run(command, "--help")
    assert result.returncode == 0
    manual = (REPO / "docs" / "cli.md").read_text()
    section = manual.split(f"\n## `sincline {command}`")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`--.*?) \|", section, re.MULTILINE))
    flags = set(re.findall(r"--[a-z-]+", result.stdout.decode()))
    assert flags == {"--help", *re.findall(r"--[a-z-]+", cells)}


def test_version():
    assert re.fullmatch(rb"sincline \d+\.\d+\.\d+\n", run("--version").stdout)


def test_devices_lists_the_cpu_first_and_explains_what_is_absent():
    devices = json.loads(run("devices", "--json").stdout)["devices"]
    assert (devices[0]["backend"], devices[0]["available"]) == ("cpu", True)
    assert all(device["available"] or device["detail"] for device in devices)
    lines = run("devices").stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == [*(each["backend"] for each in devices), "audio"]


@pytest.mark.parametrize("flags", [[], ["--block", 64]])
def test_an_absent_back_end_is_an_error(source, flags):
    if has("cuda"):
        pytest.skip("a CUDA device is available")
    assert "cuda" in refusal(source, "out.wav", "16k", "--backend", "cuda", *flags).lower()
    assert os.listdir() == ["in.wav"]


def test_a_machine_without_opencl_runs_as_before(source, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path_factory.mktemp("no_drivers")))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    assert re.search(r"^opencl +not available: ", run("devices").stdout.decode(), re.MULTILINE)
    assert "OpenCL is not available" in refusal(source, "out.wav", "16k", "--backend", "opencl")
    resample(source, "out.wav", "16k")


def test_an_opencl_device_is_listed_with_its_limits_and_can_be_named(source):
    if not has("opencl"):
        pytest.skip("no OpenCL device is available")
    listed = run("devices").stdout.decode()
    assert re.search(r"^opencl 0 .*images.*work groups to \d+; \d+ KB of local", listed, re.M)
    resample(source, "out.wav", "16k", "--device=opencl:0", "--block=64", warns="back end opencl")


@pytest.mark.parametrize("device", ["99", "cuda:99"])
@pytest.mark.parametrize("name", ["in.wav", "."])
def test_an_absent_gpu_is_an_error(source, name, device):
    assert "cuda" in refusal(name, "out.wav", "16k", "--device", device).lower()
    assert os.listdir() == ["in.wav"]


@pytest.mark.parametrize(
    "flags", [["cpu"], ["0", "--backend", "cpu"], ["99", "--backend", "auto"], ["auto"]]
)
def test_a_device_need_not_be_a_gpu(source, flags):
    resample(source, "out.wav", "16k", "--device", *flags)
    assert soundfile.info("out.wav").frames == 16000


@pytest.mark.parametrize("device", ["0", "cuda", "cuda:0"])
def test_a_gpu_that_is_named_is_used(source, gpu, device):
    resample(source, "out.wav", "16k", "--device", device, "--block", 64, warns="back end cuda")


def test_too_large_a_ratio_names_the_file_and_the_limit(source):
    line = refusal(source, "out.wav", 7)
    assert "in.wav" in line
    assert "1024" in line


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b"two\nlines.wav", r"two\x0alines.wav"),
        (b"\x1b[31m.wav", r"\x1b[31m.wav"),
        (b"caf\xe9.wav", r"caf\xe9.wav"),
        ("café 音 %s {0}.wav".encode(), "café 音 %s {0}.wav"),
    ],
)
def test_odd_names_work_and_stay_text(source, name, shown):
    path = os.fsdecode(name)
    assert f"{shown}: cannot open: No such file" in refusal(path, "out.wav", "16k")
    resample(source, path, "16k")
    resample(path, "out.wav", "8k")
    assert soundfile.info("out.wav").frames == 8000
