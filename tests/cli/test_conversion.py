"""The audio itself: length, timing and quality, directly and through the real-time engine."""

import re
import sys

import numpy as np
import pytest
import soundfile
from support import (
    SHARED,
    SINCLINE,
    converted_frames,
    needs_shared,
    noise,
    resample,
    rms_db,
    run,
    tones,
)

SUMMARY = (
    r"sincline: back end (\w+), latency (\d+) frames? \(([\d.]+) ms\), "
    r"chunks: (\d+) on time, (\d+) rescued, (\d+) lost\n"
)


def convert(source, rate, *flags):
    """The output's samples, and what was printed."""
    warns = "back end" if "--block" in flags else None
    result = resample(source, "out.wav", rate, "--format", "float64", *flags, warns=warns)
    return soundfile.read("out.wav", always_2d=True)[0], result.stderr


@pytest.mark.parametrize("flags", [[], ["--block", 64]])
@pytest.mark.parametrize(
    ("frames", "in_rate", "out_rate"),
    [
        (43779, 43779, 16000),
        (44100, 44100, 48000),
        (4096, 48000, 44100),
        (0, 8000, 48000),
        (1, 48000, 8000),
        (3, 100, 102400),
        (5000, 102400, 100),
    ],
)
def test_length_is_exact(frames, in_rate, out_rate, flags):
    soundfile.write("in.wav", noise(frames, 1), in_rate)
    output, _ = convert("in.wav", out_rate, *flags)
    assert len(output) == converted_frames(frames, in_rate, out_rate)
    assert soundfile.info("out.wav").samplerate == out_rate


@pytest.mark.parametrize(("quality", "limit"), [("fast", -60), ("high", -100), ("best", -140)])
def test_tones_keep_their_time_level_and_channel(backend, quality, limit):
    soundfile.write("in.wav", tones(50000, 44100, 3), 44100, "DOUBLE")
    output, _ = convert("in.wav", 48000, "--quality", quality, "--backend", backend)
    # The limits leave room for passband ripple.
    assert rms_db((output - tones(len(output), 48000, 3))[1000:-1000]) < limit


def test_minimum_phase_does_not_ring_beforehand():
    soundfile.write("in.wav", np.eye(1, 2000, 1000)[0], 24000, "DOUBLE")
    linear, _ = convert("in.wav", 48000)
    minimum, _ = convert("in.wav", 48000, "--phase", "minimum")
    assert np.abs(minimum[:1970]).max() < 1e-6 < np.abs(linear[:1970]).max()


@pytest.mark.parametrize("phase", ["linear", "minimum"])
@pytest.mark.parametrize(("block", "rate"), [(1, 16000), (64, 48000), (441, 12347), (65536, 96000)])
def test_blocks_give_the_same_audio_with_the_latency_trimmed(backend, block, rate, phase):
    soundfile.write("in.wav", noise(9001), 44100, "FLOAT")
    direct, _ = convert("in.wav", rate, "--backend", "cpu", "--phase", phase)
    played, line = convert("in.wav", rate, "--backend", backend, "--phase", phase, "--block", block)
    assert played.shape == direct.shape
    assert rms_db(played - direct) < -120

    name, latency, milliseconds, on_time, rescued, lost = re.fullmatch(SUMMARY, line).groups()
    assert (name, rescued, lost) == (backend, "0", "0")
    assert int(on_time) > 0
    assert float(milliseconds) == pytest.approx(1000 * int(latency) / rate, abs=0.006)


@pytest.mark.parametrize("flags", [[], ["--block", 64]])
def test_samples_that_are_not_finite_are_counted_and_stay_in_their_channel(flags):
    samples = noise(3000)
    soundfile.write("clean.wav", samples, 8000, "FLOAT")
    samples[[5, 900, 2999], 0] = [np.nan, np.inf, -np.inf]
    soundfile.write("in.wav", samples, 8000, "FLOAT")
    result = run("resample", "in.wav", "bad.wav", "--rate", "12k", *flags)
    assert result.returncode == 0
    assert "in.wav: took 3 samples as zero" in result.stderr
    output, _ = soundfile.read("bad.wav")
    assert np.isfinite(output).all()
    assert rms_db(output[:, 1] - convert("clean.wav", "12k")[0][:, 1]) < -120


@needs_shared
@pytest.mark.parametrize("phase", ["linear", "minimum"])
@pytest.mark.parametrize("quality", ["fast", "high", "best"])
def test_presets_pass_the_grader(backend, quality, phase):
    pairs = ["44100:48000", "48000:44100", "48000:16000", "44100:16000", "16000:12347"]
    result = run(
        *[SHARED / "tools" / "grade.py", "--quality", quality, "--pairs", *pairs, "192000:8000"],
        *(["--minimum-phase"] if phase == "minimum" else []),
        *["--", SINCLINE, "resample", "{in}", "{out}", "--rate", "{rate}", "--format", "float64"],
        *["--quality", quality, "--phase", phase, "--backend", backend],
        program=sys.executable,
    )
    assert result.returncode == 0, result.stdout.decode() + result.stderr


@needs_shared
@pytest.mark.parametrize(
    ("name", "rate"),
    [("music_44k_stereo.wav", 48000), ("speech_16k.wav", 44100), ("speech_48k.wav", 16000)],
)
def test_recordings_played_in_blocks_match_the_cpu(backend, name, rate):
    path = SHARED / "data" / "real" / name
    expected, _ = convert(path, rate, "--backend", "cpu")
    played, line = convert(path, rate, "--backend", backend, "--block", 64)
    used, _, _, _, rescued, lost = re.fullmatch(SUMMARY, line).groups()
    assert (used, rescued, lost) == (backend, "0", "0")
    assert rms_db(played - expected) - rms_db(expected) < -120
