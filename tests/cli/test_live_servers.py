"""`sincline live` through the real PortAudio, on private PulseAudio and JACK servers."""

import ctypes.util
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soxr
from live_support import (
    jack_server,
    live,
    need,
    outcome,
    pulse_server,
    recorded,
    recording_live,
    running,
    tone_level,
    wait_until,
)
from support import TIMEOUT, assert_one_line, rms_db, run, wav_bytes, wav_samples

pytestmark = pytest.mark.skipif(
    ctypes.util.find_library("portaudio") is None, reason="PortAudio is not installed"
)

# The speech ends at 11 kHz. A steady tone above it shows gaps that fall between words, and
# anything above that is a click.
PILOT_HERTZ = 14_000
PILOT_LEVEL = 0.02


@pytest.fixture
def speech():
    """Mono, at 44.1 kHz."""
    need("espeak-ng")
    words = "Pack my box with five dozen liquor jugs."
    subprocess.run(["espeak-ng", "-w", "speech.wav", words], check=True, timeout=TIMEOUT)
    voice = soxr.resample(wav_samples(Path("speech.wav").read_bytes())[:, 0], 22050, 44100, "VHQ")
    voice = np.pad(0.5 * voice, 8820)
    index = np.arange(len(voice))
    fade = np.sin(np.pi / 2 * np.minimum(np.minimum(index, index[::-1]) / 2205, 1)) ** 2
    return voice + PILOT_LEVEL * fade * np.sin(2 * np.pi * PILOT_HERTZ * index / 44100)


def band(samples, rate, low, high):
    """The analytic signal between two frequencies, with soft edges 1 kHz wide outside them."""
    hertz = np.fft.fftfreq(len(samples), 1 / rate)
    inside = np.clip(np.minimum(hertz - low, high - hertz) / 1000 + 1, 0, 1)
    return np.fft.ifft(np.fft.fft(samples) * 2 * np.sin(np.pi / 2 * inside) ** 2 * (hertz > 0))


def faults(heard, speech):
    """How `heard`, at 48 kHz, falls short of `speech`."""
    pilot = np.abs(band(heard, 48000, PILOT_HERTZ - 500, PILOT_HERTZ + 500)) / PILOT_LEVEL
    first, last = np.flatnonzero(pilot > 0.5)[[0, -1]]
    energy_db = rms_db(heard) + 10 * np.log10(len(heard) / 48000)
    wanted_db = rms_db(speech) + 10 * np.log10(len(speech) / 44100)
    checks = {
        "gap": np.abs(pilot[first + 2400 : last - 2400] - 1).max() > 0.02,
        "click": np.abs(band(heard, 48000, 17_000, 24_000)).max() > 1e-4,
        "level": abs(energy_db - wanted_db) > 0.1,
        # The ratio may be trimmed by 0.3%.
        "length": (last - first) / 48000 != pytest.approx(len(speech) / 44100 - 0.05, rel=0.003),
    }
    return {name for name, failed in checks.items() if failed}


def test_the_check_notices_each_fault(speech):
    ideal = np.pad(soxr.resample(speech, 44100, 48000, "VHQ"), 4800)
    assert faults(ideal, speech) == set()
    assert "level" in faults(ideal * 10 ** (0.11 / 20), speech)
    assert "click" in faults(np.delete(ideal, 10_000), speech)
    assert "length" in faults(np.delete(ideal, slice(10_000, 11_440)), speech)
    ideal[10_000:10_096] *= 1 - np.hanning(96)
    assert "gap" in faults(ideal, speech)


def test_speech_crosses_a_pulseaudio_server_whole(speech):
    need("paplay", "parec")
    data = speech.astype("<f4").tobytes()
    Path("said.wav").write_bytes(wav_bytes(data, rate=44100, channels=1, bits=32, code=3))
    devices = ["--input", "vmic", "--output", "vspk", "--in-rate", 44100, "--out-rate", 48000]
    listen = ["parec", "-d", "spk.monitor", "--latency-msec=20", "--rate=48000", "--channels=2"]
    heard = Path("heard.raw")
    with (
        pulse_server(),
        heard.open("wb") as file,
        running(*listen, "--format=float32le", stdout=file) as listener,
        recording_live(*devices, "--latency", 200) as process,
    ):
        subprocess.run(["paplay", "-d", "mic", "said.wav"], check=True, timeout=TIMEOUT)
        enough = heard.stat().st_size + 48000 * 8
        wait_until(lambda: heard.stat().st_size > enough, listener)
        process.send_signal(signal.SIGINT)
        totals, _ = outcome(process, 0)

    samples = np.fromfile(heard, "<f4")
    left, right = samples[: len(samples) // 2 * 2].reshape(-1, 2).T.astype(float)
    assert np.array_equal(left, right)
    assert faults(left, speech) == set(), totals
    assert faults(recorded()[:, 0], speech) == set()


def test_with_no_flags_it_joins_the_default_devices():
    with pulse_server():
        totals, _ = live("--seconds", 0.5)
    assert (totals["input"]["name"], totals["output"]["name"]) == ("default", "default")
    assert totals["seconds"] == 0.5
    assert totals["on_time_blocks"] > 0


@pytest.mark.parametrize(
    ("start", "number"),
    [(pulse_server, signal.SIGTERM), (pulse_server, signal.SIGSTOP), (jack_server, signal.SIGTERM)],
)
def test_a_server_that_stops_ends_the_run_with_a_valid_recording(start, number):
    with start() as server, recording_live("--latency", 50) as process:
        server.send_signal(number)
        totals, said = outcome(process, 1)
        server.send_signal(signal.SIGCONT)
    assert "has stopped; check that it is plugged in and that its sound server runs" in said
    assert len(recorded()) == totals["recording"]["frames"] > 0


def test_it_runs_on_jack():
    def names():
        return [
            each["name"] for each in json.loads(run("devices", "--json").stdout)["audio"]["devices"]
        ]

    need("jack_simple_client")
    # That client plays a sine of 200 frames a cycle, at 0.2.
    with jack_server(), running("jack_simple_client", "tone") as client:
        wait_until(lambda: "tone" in names(), client)
        flags = ["--input", "tone", "--latency", 200, "--seconds", 1, "--record", "take.wav"]
        totals, _ = live(*flags)
        refusal = run("live", "--in-rate", "44.1k")
    assert (totals["output"]["api"], totals["output"]["block_frames"]) == ("JACK", 1024)
    assert tone_level(recorded()[:, 0], 240) == pytest.approx(0.2, rel=0.1)
    assert_one_line(refusal.stderr, "set --in-rate to a rate that it takes: 48000\n")


def test_with_no_device_there_is_one_line_and_no_chatter():
    result = run("live")
    assert result.returncode == 1
    assert_one_line(result.stderr, "there is no audio input; plug one in or start the sound server")
    assert run("devices").stdout.endswith(b"audio    not available: no device was found\n")


def test_a_configuration_on_which_portaudio_aborts_is_explained():
    Path(os.environ["ALSA_CONFIG_PATH"]).write_text("")
    result = run("live")
    assert result.returncode != 0
    assert_one_line(result.stderr, "sincline: ")
