"""The demo program."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import BIN, assert_one_line, first_gpu, noise, run


def demo(*arguments):
    return run(*arguments, program=BIN / "sincline-demo")


def test_it_reports_back_end_latency_and_every_block():
    result = demo("--seconds", 0.3)
    assert (result.returncode, result.stderr) == (0, "")
    text = result.stdout.decode()
    assert "44100 to 48000 Hz" in text
    assert re.search(r"Back end +(\w+)", text)[1] == (first_gpu() or "cpu")
    assert re.search(r"Latency +\d+ frames \([\d.]+ ms\)", text)
    assert re.search(r"Guarantee +(exact|fade)", text)
    assert re.search(r"Round trip +median \d+ us", text)
    counts = re.search(r"(\d+) on time, (\d+) late \((\d+) rescued, (\d+) lost\)", text)
    on_time, late, rescued, lost = map(int, counts.groups())
    assert late == rescued + lost
    # The last blocks are still inside the engine.
    assert on_time + late == pytest.approx(0.3 * 44100 / 64, abs=4)


@pytest.mark.parametrize(("rate", "out_rate"), [(48000, 44100), (16000, 48000)])
def test_it_plays_a_file(rate, out_rate):
    soundfile.write("in.flac", noise(rate // 10, 3), rate)
    result = demo("in.flac")
    assert result.returncode == 0, result.stderr
    assert "0.1 s of in.flac" in result.stdout.decode()
    assert f"{rate} to {out_rate} Hz, 3 channels" in result.stdout.decode()


def test_an_mp3_file_with_no_stated_length_is_read_to_its_end():
    # As the plugin reads it. A loud start has large frames, so a guess from the size falls short.
    soundfile.write("in.mp3", np.vstack([noise(1000), np.zeros((7000, 2))]), 8000)
    content = Path("in.mp3").read_bytes()
    Path("in.mp3").write_bytes(content[content.index(content[:2], content.index(b"Xing")) :])
    result = demo("in.mp3")
    assert (result.returncode, result.stderr) == (0, "")
    assert "1.2 s of in.mp3" in result.stdout.decode()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["absent.wav"], 1, "absent.wav: cannot open"),
        (["--seconds", "0"], 2, "--seconds"),
        (["--seconds", "nan"], 2, "--seconds"),
        (["--seconds"], 2, "--seconds"),
        (["--loud"], 2, "--loud"),
    ],
)
def test_an_error_is_one_line(arguments, status, cause):
    result = demo(*arguments)
    assert result.returncode == status
    assert_one_line(result.stderr, cause)
