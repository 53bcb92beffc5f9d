"""The example host's program."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import BIN, assert_one_line, noise, run


def daw(*arguments):
    return run(*arguments, program=BIN / "sincline-daw")


def report_of(*arguments):
    result = daw(*arguments, "--json")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def test_playback_keeps_to_the_clock_and_counts_every_chunk(backend):
    options = ["--tracks", 5, "--block", 64, "--varispeed", "0.1:1.005", "--backend", backend]
    report = report_of(*options, "--seconds", 0.2)
    assert (report["tracks"], report["backend"], report["latency_frames"]) == (5, backend, 128)
    assert report["callbacks"] == (9600 + 128) / 64
    chunks = report["on_time_chunks"] + report["rescued_chunks"] + report["lost_chunks"]
    assert chunks == 3 * report["callbacks"], "an engine for each rate"
    assert report["wall_seconds"] >= 0.2
    assert 0 < report["callback_median_us"] <= report["callback_max_us"]


def test_playback_goes_on_under_a_load_that_loses_chunks():
    report = report_of("--tracks", 1024, "--block", 16, "--speed", 1.1, "--seconds", 0.01)
    assert report["callbacks"] == (480 + 32) / 16


def test_a_bounce_is_the_sum_of_the_files_in_time(backend):
    def tone(rate, frames):
        return 0.2 * np.sin(2 * np.pi * 1000 * np.arange(frames) / rate)

    soundfile.write("mono.wav", tone(44100, 44100), 44100, "FLOAT")
    soundfile.write("left.wav", np.outer(tone(48000, 48000), [1, 0]), 48000, "FLOAT")
    soundfile.write("both.wav", np.outer(tone(96000, 96001), [1, 1]), 96000, "FLOAT")
    files = ["mono.wav", "left.wav", "both.wav"]
    report_of(*files, "--start", 0.5, "--bounce", "mix.wav", "--backend", backend)
    mix, rate = soundfile.read("mix.wav")
    assert (rate, len(mix)) == (48000, 24001)
    expected = np.outer(tone(48000, 24001), [3, 2])
    assert np.abs(mix - expected)[:-200].max() < 1e-5


def test_effects_leave_a_reverb_and_hold_the_ceiling():
    soundfile.write("burst.wav", 400 * noise(4800, 2), 48000, "FLOAT")
    report_of("burst.wav", "--effects", "--seconds", 0.6, "--bounce", "mix.wav")
    mix = np.abs(soundfile.read("mix.wav")[0])
    assert 0.5 < mix.max() <= 10 ** (-1 / 20)
    assert mix[-4800:].max() > 1e-3


def test_the_transport_follows_its_options_in_any_order():
    soundfile.write("ramp.wav", np.arange(16000) / 16000, 8000, "FLOAT")
    options = ["--seek", "0.5:1.45", "--loop=1:1.5", "--start", 0.2, "--speed", 2, "--seconds", 1]
    result = daw("ramp.wav", *options, "--rate", "16k", "--block", 16, "--bounce", "mix.wav")
    assert "1.000 s in" in result.stdout.decode()
    heard = 2 * soundfile.read("mix.wav")[0][:, 0]  # The time in the file.
    for played, expected in [(0.1, 0.4), (0.5 - 0.01, 1.18), (0.6, 1.13), (0.9, 1.23)]:
        assert heard[round(played * 16000)] == pytest.approx(expected, abs=0.005)


def test_every_seek_counts_and_the_last_of_any_other_option():
    soundfile.write("ramp.wav", np.arange(16000) / 16000, 8000, "FLOAT")
    options = ["--seek", "0.2:1.5", "--seconds", 9, "--seek", "0.1:1", "--seconds", 0.3]
    report_of("ramp.wav", *options, "--rate", "8k", "--block", 8, "--bounce", "mix.wav")
    heard = 2 * soundfile.read("mix.wav")[0][:, 0]
    assert len(heard) == 2400
    assert heard[[400, 1200, 2000]] == pytest.approx([0.05, 1.04, 1.54], abs=0.005)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["absent.wav"], 1, "absent.wav: cannot open"),
        (["wide.wav"], 1, "wide.wav: it has 3 channels"),
        (["wide.wav", "--bounce", "./wide.wav"], 1, "cannot replace"),
        (["wide.wav", "--start", "9"], 1, "past the end"),
        (["--loop", "2:1"], 2, "--loop"),
        (["--seek", "2"], 2, "--seek"),
        (["--speed", "nan"], 2, "--speed"),
        (["--tracks"], 2, "--tracks: 1 required N missing"),
        (["--loud"], 2, "--loud"),
    ],
)
def test_an_error_is_one_line(arguments, status, cause):
    soundfile.write("wide.wav", noise(100, 3), 8000)
    before = Path("wide.wav").read_bytes()
    result = daw(*arguments)
    assert result.returncode == status
    assert_one_line(result.stderr, cause)
    assert Path("wide.wav").read_bytes() == before
