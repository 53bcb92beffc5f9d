"""`sincline convolve`, against convolution in double."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from effect_support import WAYS, put
from support import (
    OPEN_SIZE,
    SHARED,
    SINCLINE,
    assert_one_line,
    needs_shared,
    noise,
    pcm16,
    run,
    wav_bytes,
    wav_samples,
)


def convolve(*flags, ir="ir.wav"):
    result = run("convolve", "in.wav", "out.wav", "--ir", ir, *flags)
    assert result.returncode == 0, result.stderr
    assert result.stderr.endswith(" 0 lost\n") if "--block" in flags else result.stderr == ""
    return soundfile.read("out.wav", always_2d=True)[0]


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) < 1e-6 * np.linalg.norm(expected)  # -120 dB


def reference(x, taps, sums):
    """`sums` has, for each output, its pairs of an input and a channel of the response."""
    return np.transpose([sum(np.convolve(x[:, i], taps[:, c]) for i, c in each) for each in sums])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("inputs", "channels", "flags", "sums"),
    [
        (2, 1, [], [[(0, 0)], [(1, 0)]]),
        (2, 2, [], [[(0, 0)], [(1, 1)]]),
        (1, 3, [], [[(0, 0)], [(0, 1)], [(0, 2)]]),
        (2, 4, [], [[(0, 0), (1, 2)], [(0, 1), (1, 3)]]),
        (3, 6, ["--outputs", 2], [[(0, 0), (1, 2), (2, 4)], [(0, 1), (1, 3), (2, 5)]]),
    ],
)
def test_channels_follow_the_rules(backend, way, inputs, channels, flags, sums):
    x, taps = put("in.wav", noise(3000, inputs)), put("ir.wav", noise(777, channels)[::-1])
    assert_close(convolve(*flags, *way, "--backend", backend), reference(x, taps, sums))


@pytest.mark.parametrize("frames", [2**17, 2**18 + 5])
@pytest.mark.parametrize(("taps", "rate"), [(1, 8000), (50, 8000), (50, 7000)])
def test_pieces_join_without_a_seam(taps, rate, frames):
    put("in.wav", noise(frames, 1))
    put("ir.wav", noise(taps, 16), rate)
    assert_close(convolve(), convolve("--block", 4096))


@needs_shared
@pytest.mark.parametrize("way", WAYS)
def test_a_real_church_in_true_stereo(way):
    path = SHARED / "data" / "ir" / "church_st_margarets_4ch.wav"
    x, taps = put("in.wav", noise(500), 44100), soundfile.read(path)[0]
    assert_close(convolve(*way, ir=path), reference(x, taps, [[(0, 0), (1, 2)], [(0, 1), (1, 3)]]))


@pytest.mark.parametrize("way", WAYS)
def test_a_response_at_another_rate_keeps_its_gain_and_timing(way):
    tone = put("in.wav", 0.5 * np.sin(np.arange(4800) * 0.3), 48000)
    put("ir.wav", [0.5], 44100)
    assert np.abs(convolve(*way)[200:4600] - 0.5 * tone[200:4600]).max() < 1e-4


@pytest.mark.parametrize("way", WAYS)
def test_no_audio_gives_none(way):
    put("in.wav", np.zeros((0, 1)))
    put("ir.wav", noise(10))
    assert convolve(*way).shape == (0, 2)


def test_live_audio_is_not_held_back():
    put("ir.wav", [0, 0.5])
    samples = pcm16(noise(8192, 1))
    command = [SINCLINE, "convolve", "-", "-", "--ir", "ir.wav", "--format", "float32"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(wav_bytes(samples, channels=1, data_size=OPEN_SIZE))
        process.stdin.flush()
        early = process.stdout.read(4 * 4096)
        process.stdin.close()
        output = wav_samples(early + process.stdout.read())
    assert process.returncode == 0
    assert_close(output[1:, 0], np.frombuffer(samples, "<i2") / 65536)


def test_clipping_and_bad_samples_are_told():
    put("in.wav", [0.5, np.nan, 0.1])
    put("ir.wav", [4.0])
    result = run("convolve", "in.wav", "in.wav", "--ir", "ir.wav", "--format", "pcm24", "--clip")
    assert "took 1 sample as zero" in result.stderr
    assert "clipped 1 sample, by up to 6.02 dB" in result.stderr
    assert soundfile.read("in.wav")[0] == pytest.approx([1, 0, 0.4], abs=1e-5)


@pytest.mark.parametrize(
    ("taps", "flags", "status", "cause"),
    [
        (np.ones((5, 3)), [], 1, "ir.wav: a response of 3 channels does not fit 2 inputs: a mono"),
        (np.ones((5, 4)), ["--outputs", 3], 1, "input by input"),
        (np.ones((0, 1)), [], 1, "ir.wav: the response is empty"),
        ([1, np.nan], [], 1, "is not finite at tap 1"),
        (np.ones(480_001), [], 1, "60 s"),
        (np.full(4000, 3e38), [], 1, "too large for floats"),
        ([1.0], ["--outputs", 0], 2, "--outputs"),
        ([1.0], ["--type", "flac"], 1, "contradicts"),
    ],
)
def test_a_refusal_leaves_the_output_alone(source, taps, flags, status, cause):
    put("ir.wav", taps)
    Path("out.wav").write_text("kept")
    result = run("convolve", source, "out.wav", "--ir", "ir.wav", *flags)
    assert result.returncode == status
    assert_one_line(result.stderr, cause)
    assert Path("out.wav").read_text() == "kept"
    assert sorted(path.name for path in Path().iterdir()) == ["in.wav", "ir.wav", "out.wav"]
