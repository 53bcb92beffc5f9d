"""sincline generate."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import REPO, SANITIZED, assert_one_line, converted_frames, noise, run

TINY = REPO / "tests" / "fixtures" / "wavenet-v1.safetensors"  # 3 bands, and a hop of 4


def generate(*flags, **options):
    result = run("generate", "out.wav", "--format", "float32", *flags, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return soundfile.read("out.wav", dtype="float32")


@pytest.mark.skipif(SANITIZED, reason="it only repeats the small model's code paths, slowly")
def test_the_shipped_voice_follows_timing_level_and_pitch(backend):
    if backend == "opencl":
        pytest.skip("OpenCL has no generator")
    time = np.arange(11_025) / 22_050
    buzz = sum(np.sin(2 * np.pi * 200 * k * time) / k**1.5 for k in range(1, 30))
    soundfile.write("in.flac", 0.1 * buzz * ((time > 0.15) & (time < 0.4)), 22_050)
    audio, rate = generate("--like", "in.flac", "--backend", backend)
    assert (len(audio), rate) == (8000, 16_000)
    assert 0.04 < audio[2800:6000].std() < 0.15
    assert max(audio[:1900].std(), audio[7000:].std()) < 0.003
    assert np.abs(np.fft.rfft(audio[2800:6000])).argmax() * 5 == pytest.approx(200, abs=10)


@pytest.mark.parametrize("frames", [0, 1, 4410, 9001])
def test_the_output_is_as_long_as_the_recording(frames):
    soundfile.write("in.wav", noise(frames), 44_100)
    audio, rate = generate("--like", "in.wav", "--model", TINY, "--rate", "48k")
    assert (audio.shape, rate) == ((converted_frames(frames, 44_100, 48_000),), 48_000)


def test_a_recording_in_pieces_gives_what_its_whole_features_do():
    sincline = pytest.importorskip("sincline")
    speech = noise(13_002, 1)[:, 0].astype(np.float32)
    soundfile.write("in.wav", speech, 16_000, "FLOAT")
    generator = sincline.Generator(sincline.GeneratorModel(TINY), seed=5)
    wanted = generator.run(generator.add(), sincline.mel_features(generator.model.mel, speech))
    piped = {"input": Path("in.wav").read_bytes()}
    audio, _ = generate("--like", "-", "--model", TINY, "--seed", 5, "--backend", "cpu", **piped)
    np.testing.assert_array_equal(audio, wanted.audio[:13_002])


def test_features_are_taken_as_people_save_them():
    mel = noise(70, 3).astype(np.float32)
    flags = ["--features", "mel.npy", "--model", TINY]
    np.save("mel.npy", mel)
    wanted, _ = generate(*flags)
    assert len(wanted) == 280
    assert not np.array_equal(generate(*flags, "--seed", 1)[0], wanted)
    for saved in (mel.T, mel.T.copy()[None], np.asfortranarray(mel), mel.astype(">f8")):
        np.save("mel.npy", saved)
        np.testing.assert_array_equal(generate(*flags)[0], wanted)


@pytest.mark.parametrize(
    ("flags", "status", "why"),
    [
        ([], 2, "exactly one of --like and --features"),
        (["--features", "wide.npy", "--like", "x"], 2, "exactly one"),
        (["--features", "wide.npy", "--seed", "-1"], 2, "--seed"),
        (["--features", "wide.npy"], 1, "wide.npy: its shape is (2, 81), but the model takes"),
        (["--features", "nan.npy"], 1, "nan.npy: frame 0 is not finite"),
        (["--features", "whole.npy"], 1, "float32 or float64"),
        (["--features", "cut.npy"], 1, "cut.npy: it is cut short"),
        (["--features", "tiny"], 1, "not a NumPy file"),
        (["--like", "absent.wav"], 1, "absent.wav"),
        (["--like", "x", "--model", "wide.npy"], 1, "wide.npy: the model is not a safetensors"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(flags, status, why):
    np.save("wide.npy", np.zeros((2, 81)))
    np.save("nan.npy", np.full((2, 80), np.nan))
    np.save("whole.npy", np.zeros((2, 80), int))
    Path("cut.npy").write_bytes(Path("nan.npy").read_bytes()[:-1])
    shutil.copy(TINY, "tiny")
    Path("out.wav").write_text("kept")
    result = run("generate", "out.wav", *flags)
    assert result.returncode == status
    assert_one_line(result.stderr, why)
    assert Path("out.wav").read_text() == "kept"
