"""`sincline live` and `sincline devices`, on the stand-in devices of fake_portaudio.cpp."""

import ctypes
import json
import os
import pty
import re
import resource
import signal
import subprocess
import termios
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from frameworks import load
from live_support import live, outcome, recorded, recording_live, running, tone_level
from support import BIN, REPO, SINCLINE, assert_one_line, resample, run, wav_samples

# Enough slack for a busy machine, where the sound itself is checked.
STEADY = ["--latency", 200, "--seconds", 0.5]


@pytest.fixture(autouse=True)
def _fake_devices(monkeypatch):
    if not (BIN / "fake" / "libportaudio.so.2").exists():
        pytest.skip("the stand-in for PortAudio is not built")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BIN / "fake"), prepend=":")


def refused(*flags, status=1):
    result = run("live", "--seconds", 0.1, *flags)
    assert (result.returncode, result.stdout) == (status, b""), result.stderr
    assert_one_line(result.stderr, "sincline: ")
    return result.stderr


def test_the_default_microphone_feeds_both_default_speakers(backend):
    totals, said = live(*STEADY, "--record", "take.wav", "--backend", backend)
    assert "'Desk Mic' (44100 Hz, mono) to 'USB Speakers' (48000 Hz, stereo)" in said
    played = np.fromfile("played.raw", np.float32).reshape(-1, 2)
    assert np.array_equal(played[:, 0], played[:, 1])
    take = recorded()
    assert take.shape == (24000, 1)
    assert np.array_equal(np.trim_zeros(take[:, 0]), np.trim_zeros(played[:, 0]))
    assert tone_level(take[:, 0], 440) == pytest.approx(0.5, rel=0.01)
    assert totals["input"]["peak_db"] == pytest.approx(-6.02, abs=0.01)
    assert totals["recording"] == {"path": "take.wav", "frames": 24000, "dropped_frames": 0}
    assert (totals["backend"], totals["seconds"], totals["error"]) == (backend, 0.5, None)
    assert totals["latency_ms"] == pytest.approx(totals["own_latency_ms"] + 200, abs=0.01)
    assert totals["contended_blocks"] <= totals["rescued_blocks"] + totals["lost_blocks"]


def test_a_device_that_gives_all_its_channels_or_none_plays_on_the_first_two():
    totals, _ = live(*STEADY, "--input", "surround", "--output", "surround", "--record", "take.wav")
    played, take = np.fromfile("played.raw", np.float32).reshape(-1, 8), recorded()
    assert (totals["input"]["channels"], totals["output"]["channels"]) == (2, 2)
    assert not played[:, 2:].any()
    for channel, hz in enumerate([440, 6000]):
        assert tone_level(take[:, channel], hz) == pytest.approx(0.5, rel=0.01)
        assert np.array_equal(np.trim_zeros(take[:, channel]), np.trim_zeros(played[:, channel]))


@pytest.mark.frameworks
def test_blocks_that_another_process_makes_late_are_put_down_to_it():
    torch, ended = load("torch-cuda").module, threading.Event()

    def hold_the_gpu():
        while not ended.is_set():
            torch.cuda._sleep(10**8)
            torch.cuda.synchronize()

    torch.cuda.synchronize()  # It makes the context.
    holder = threading.Thread(target=hold_the_gpu)
    holder.start()
    try:
        totals, said = live(*STEADY, "--block", 32, "--backend", "cuda")
    finally:
        ended.set()
        holder.join()
    assert totals["contended_blocks"] > 0
    assert said.count("other work holds the GPU") == 1


def test_stereo_is_averaged_for_a_mono_output():
    totals, _ = live(*STEADY, "--input", "interface", "--output", "usb", "--record", "take.wav")
    assert totals["output"]["name"] == "USB"
    levels = [tone_level(recorded()[:, 0], hertz) for hertz in (440, 6000)]
    assert levels == pytest.approx([0.25, 0.25], rel=0.01)


def test_a_response_turns_a_mono_microphone_into_stereo(backend):
    soundfile.write("ir.wav", [[0.5, 0], [0, -0.25]], 44100, "FLOAT")
    live(
        *STEADY, "--ir", "ir.wav", "--no-normalize-ir", "--record", "take.wav", "--backend", backend
    )
    assert [tone_level(side, 440) for side in recorded().T] == pytest.approx(
        [0.25, 0.125], rel=0.01
    )
    assert "ir.wav: on a mono signal it gives 2 channels" in refused(
        "--ir", "ir.wav", "--output", 3
    )
    assert "absent.wav" in refused("--ir", "absent.wav")


def test_a_response_may_be_plain_samples():
    # Only at 88 kHz are the left side's two taps half a cycle of 440 Hz apart.
    taps = np.zeros((201, 2), "<f4")
    taps[[0, 100], 0], taps[50, 1] = 0.5, 0.25
    taps.tofile("ir.raw")
    flags = [*STEADY, "--ir", "ir.raw", "--no-normalize-ir", "--ir-format", "float32"]
    live(*flags, "--ir-rate", "88k", "--ir-channels", 2, "--record", "take.wav")
    assert [tone_level(side, 440) for side in recorded().T] == pytest.approx([0, 0.125], abs=0.002)
    assert "--ir-rate" in run("live", *flags).stderr


def test_a_model_and_its_cabinet_run_at_the_models_rate(backend):
    # At 8 kHz it cannot pass the right side's 6 kHz.
    Path("amp.nam").write_text(
        '{"version": "0.5.0", "architecture": "Linear", "sample_rate": 8000, "weights": [20],'
        '"config": {"receptive_field": 1, "bias": false}, "metadata": {"loudness": 2}}'
    )
    soundfile.write("ir.wav", [0.25], 8000, "FLOAT")
    flags = [
        "--model",
        "amp.nam",
        "--normalize",
        "--ir",
        "ir.wav",
        "--no-normalize-ir",
        "--backend",
        backend,
    ]
    live(*STEADY, "--input", 2, *flags, "--record", "take.wav")
    left, right = recorded().T
    assert tone_level(left, 440) == pytest.approx(0.25, rel=0.01)
    assert np.abs(right[-12000:]).max() < 1e-5
    assert "absent.nam" in refused("--model", "absent.nam")
    assert "--size requires --model" in run("live", "--size", 0).stderr


def test_a_loud_cabinet_is_level_matched():
    soundfile.write("ir.wav", [30.0], 48000, "FLOAT")
    totals, said = live(*STEADY, "--ir", "ir.wav", "--record", "take.wav")
    assert tone_level(recorded()[:, 0], 440) == pytest.approx(0.5, rel=0.01)
    assert (totals["turned_down_db"], "turned down" in said) == (0, False)


def test_steps_follow_the_options_and_the_stored_chain():
    soundfile.write("ir.wav", [[1, 0.5]], 48000, "FLOAT")
    Path("rig.json").write_text('{"version": 1, "steps": [{"type": "mix", "matrix": [[0, 1]]}]}')
    flags = ["--ir", "ir.wav", "--no-normalize-ir", "--chain", "rig.json", "--record", "take.wav"]
    live(*STEADY, "mix=1/-0.5", "lowpass=440", "rate=8k", *flags)
    levels = [tone_level(side, 440) for side in recorded().T]
    assert levels == pytest.approx([0.25 * 0.7071, 0.125 * 0.7071], rel=0.01)


def test_every_response_among_the_steps_is_level_matched():
    soundfile.write("ir.wav", [30.0], 48000, "FLOAT")
    inner = {"type": "oversample", "factor": 2, "steps": [{"type": "convolve", "file": "ir.wav"}]}
    steps = [{"type": "parallel", "branches": [[{"type": "gate", "steps": [inner]}]]}]
    Path("rig.json").write_text(json.dumps({"version": 1, "steps": steps}))
    totals, _ = live(*STEADY, "--chain", "rig.json", "convolve=ir.wav", "--record", "take.wav")
    assert tone_level(recorded()[:, 0], 440) == pytest.approx(0.5, rel=0.01)
    assert totals["turned_down_db"] == 0


@pytest.mark.parametrize(
    "words", ["gain=40 limit=24", "gain=120 " * 6, "gain=120 " * 8 + "--clip", "mix=9/-9 --clip"]
)
def test_no_steps_play_above_full_scale(words):
    live("--latency", 50, "--seconds", 0.1, *words.split())
    assert np.abs(np.fromfile("played.raw", np.float32)).max() <= 1


def test_bad_steps_are_refused_before_a_device_is_opened():
    assert "loudness needs the whole recording" in refused("loudness=-14", status=2)
    assert "ratio" in refused("compress=-20,ratio=0", status=2)
    Path("rig.json").write_text('{"version": 1, "steps": []}')
    assert "is the --chain file" in refused("--chain", "rig.json", "--record", "rig.json")
    assert not Path("initialised").exists()
    assert "the chain: on a mono signal it gives 3 channels" in refused("mix=1/1/1")


def test_loud_output_is_turned_down_cleanly_unless_it_may_clip():
    soundfile.write("ir.wav", [20.0], 48000, "FLOAT")
    flags = [*STEADY, "--block", 32, "--ir", "ir.wav", "--no-normalize-ir", "--record", "take.wav"]
    totals, said = live(*flags)
    assert np.abs(np.fromfile("played.raw", np.float32)).max() <= 1
    assert tone_level(recorded()[:, 0], 440) == pytest.approx(0.99, rel=0.005)
    assert tone_level(recorded()[:, 0], 3 * 440) < 1e-4
    assert totals["turned_down_db"] == pytest.approx(20.09, abs=0.05)
    assert "turned down by up to 20.0" in said

    clipped, _ = live(*flags, "--clip")
    assert np.abs(np.fromfile("played.raw", np.float32)).max() == 1
    assert np.mean(np.abs(recorded()[-12000:]) == 1) > 0.9
    assert clipped["turned_down_db"] == 0


def test_the_level_recovers_within_a_second():
    live("--input", "bursting", "--latency", 200, "--seconds", 2.4, "--record", "take.wav")
    take = recorded()[:, 0]
    loud = np.flatnonzero(np.abs(take) > 0.6)
    end = loud[loud < loud[0] + 1500][-1]
    assert np.abs(take).max() <= 1
    # A tone of 0.5 changes by no more than this in a frame, so the gain made no step.
    after = take[end + 300 : end + 48000]
    assert np.abs(np.diff(after)).max() < 0.0289
    assert np.abs(after[:2400]).max() == pytest.approx(0.5 * 0.99 / 20, rel=0.05)
    assert np.abs(after[-2400:-2200]).max() == pytest.approx(0.5, rel=0.001)


def test_a_wild_sample_is_taken_as_zero():
    totals, said = live(*STEADY, "--input", "spiky", "--record", "take.wav")
    assert np.abs(recorded()).max() == pytest.approx(0.5, rel=0.001)
    assert tone_level(recorded()[:, 0], 440) == pytest.approx(0.5, rel=0.01)
    assert totals["input"]["peak_db"] == pytest.approx(-6.02, abs=0.01)
    assert totals["bad_samples"] >= 4
    assert "as zero" in said


def test_an_amps_idle_offset_makes_no_bump():
    Path("amp.nam").write_text(
        '{"version": "0.5.0", "architecture": "Linear", "sample_rate": 48000, "weights": [0, 0.25],'
        '"config": {"receptive_field": 1, "bias": true}}'
    )
    live(*STEADY, "--model", "amp.nam", "--record", "take.wav")
    played = np.fromfile("played.raw", np.float32)[::2]
    assert played.max() == pytest.approx(0.25)
    assert np.diff(played).max() < 0.001

    # It passes no offset, but rings for 0.4 s at a step.
    soundfile.write("ir.wav", np.r_[1, np.zeros(19_200), -1], 48000, "FLOAT")
    live(*STEADY, "--model", "amp.nam", "--ir", "ir.wav", "--record", "take.wav")
    assert np.abs(recorded()).max() < 1e-5


def test_via_removes_what_that_rate_cannot_hold():
    flags = ["--input", 2, "--via", "8k", "--block", 100, "--phase", "minimum", "--record", "-"]
    result = run("live", *STEADY, *flags)
    assert result.returncode == 0, result.stderr
    left, right = wav_samples(result.stdout).T
    assert tone_level(left, 440) == pytest.approx(0.5, rel=0.01)
    assert np.abs(right[-12000:]).max() < 1e-5
    assert re.search(r"0\.5 s on \w+, latency [\d.]+ ms .* 0 lost", result.stderr)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--output", "usb "], "several outputs; give an index or more of the name: 1 'USB Sp"),
        (
            ["--input", "speakers"],
            "no input matches 'speakers'; give --input one of 0 'Desk Mic', 2",
        ),
        (["--input", 1], "no input matches '1'"),
        (["--input", "9" * 30], "no input matches"),
        (["--input", "held"], "input 'Held' is busy; close the program"),
        (["--output", "held"], "output 'Held' is busy; close the program"),
        (["--in-rate", "96k"], "96000 Hz; set --in-rate to a rate that it takes: 44100, 48000"),
        (["--out-rate", "8k"], "8000 Hz; set --out-rate to a rate that it takes: 44100, 48000"),
        (["--via", 10], "1024"),
    ],
)
def test_a_refusal_says_what_to_do_and_spares_an_old_recording(flags, cause):
    Path("take.wav").write_text("old")
    assert cause in refused("--record", "take.wav", *flags)
    assert Path("take.wav").read_text() == "old"


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--record", "take.flac"], 1, "take.flac: a recording must be a .wav file"),
        (["--record", "absent/take.wav"], 1, "absent/take.wav: cannot create"),
        (["--record", "-", "--json"], 2, "cannot both use standard output"),
        (["--latency", "nan"], 2, "not a number of milliseconds from 0 to 2000"),
        (["--latency", 2001], 2, "not a number of milliseconds"),
        (["--block", 0], 2, "not a number of frames"),
    ],
)
def test_bad_arguments(flags, status, cause):
    assert cause in refused(*flags, status=status)


def test_by_default_a_buffer_grows_until_the_device_holds():
    totals, _ = live("--output", "shaky", "--seconds", 0.2)
    assert (totals["output"]["latency_ms"], totals["output"]["xruns"]) == (40, 0)


def test_its_own_share_is_at_most_the_filter_and_three_periods():
    # Periods this long dwarf a busy machine's jitter.
    totals, _ = live("--input", 2, "--block", 4800, "--seconds", 0.2, "--backend", "cpu")
    assert 200 < totals["own_latency_ms"] < 2.3 + 300


def test_a_buffer_also_grows_later_and_the_recording_goes_on():
    totals, said = live("--output", "tiring", "--seconds", 1.5, "--record", "take.wav")
    assert totals["output"]["latency_ms"] == 20
    assert len(recorded()) == 72000
    assert ("its buffer is now larger" in said) == (totals["output"]["xruns"] > 0)


def test_a_stated_latency_is_kept_and_its_dropouts_are_counted():
    totals, said = live("--output", "shaky", "--latency", 5, "--seconds", 0.3)
    assert totals["output"]["latency_ms"] == 5
    assert totals["dropouts"] >= totals["output"]["xruns"] > 0
    assert "try a larger --latency" in said


def test_an_unplugged_device_ends_the_run_with_a_valid_recording():
    totals, said = live("--input", "loose", "--latency", 20, "--record", "take.wav", status=1)
    assert said.splitlines()[-1] == "sincline: " + totals["error"]
    assert "input 'Loose' has stopped; check that it is plugged in" in totals["error"]
    assert len(recorded()) == totals["recording"]["frames"] > 0


def test_a_device_that_cannot_be_stopped_is_left_and_its_name_stays_text():
    totals, said = live("--output", "sticky", "--latency", 20, "--seconds", 0.1)
    assert totals["output"]["name"] == 'Sticky \x1b"\ufffd'
    assert r'Sticky \x1b"\xff' in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_in_good_order(number):
    with recording_live("--latency", 20) as process:
        process.send_signal(number)
        totals, _ = outcome(process, 0)
    assert len(recorded()) == totals["recording"]["frames"]
    assert totals["seconds"] == pytest.approx(len(recorded()) / 48000, abs=0.001)


def test_the_recording_is_valid_after_a_kill():
    with recording_live("--latency", 20) as process:
        process.kill()
        process.wait()
    assert len(recorded(whole=False)) > 15000


def test_a_full_disk_ends_the_recording_but_not_the_audio():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_001, 50_001))

    flags = ["--latency", 20, "--seconds", 0.6, "--record", "take.wav"]
    totals, said = live(*flags, status=1, preexec_fn=limit)
    assert "take.wav: cannot write: File too large; the recording ends after" in said
    assert 0 < len(recorded()) == totals["recording"]["frames"] < 12_500
    assert totals["seconds"] == 0.6


def test_a_recording_that_blocks_does_not_hold_up_the_audio():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb"):
        totals, _ = live(*STEADY, "--record", "pipe", status=1)
    assert (totals["seconds"], totals["error"]) == (0.5, "pipe: takes no more data")
    assert totals["recording"]["frames"] < 24000


def forbid_realtime():
    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    drop_from_bounding_set, cap_sys_nice = 24, 23  # Which would let root past the limit.
    ctypes.CDLL(None).prctl(drop_from_bounding_set, cap_sys_nice, 0, 0, 0)


@pytest.mark.parametrize("prepare", [None, forbid_realtime])
def test_real_time_priority_is_taken_if_it_is_allowed(prepare):
    allowed = run("-f", 1, "true", program="chrt", preexec_fn=prepare).returncode == 0
    totals, _ = live("--latency", 20, "--seconds", 0.01, preexec_fn=prepare)
    assert totals["realtime_priority"] == allowed


def test_a_terminal_gets_one_refreshing_line():
    ours, theirs = pty.openpty()
    wanted = rb"\rin #{11}\.  -6  out #{11}\.  -6  dropouts \d+[^\r]*  [\d.]+ ms  \w+  [+-]\d+ ppm"
    with running(SINCLINE, "live", "--seconds", 60, stderr=theirs), open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        while len(re.findall(wanted, shown)) < 2:
            shown += screen.read(4096)
    assert shown.count(b"\n") == 1


@pytest.mark.parametrize("steps", [["gain=-12"], ["rate=16k", "gain=-12", "mix=1/1"]])
def test_keys_bypass_the_steps_and_turn_the_gains(steps):
    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    command = [SINCLINE, "live", *steps, "limit=-12", "--latency", 200]
    with running(*command, stdin=theirs, stderr=theirs) as process, open(ours, "r+b", 0) as screen:

        def press(keys, wanted):
            screen.write(keys)
            shown, deadline = b"", time.monotonic() + 60
            while not re.search(wanted, shown):
                assert time.monotonic() < deadline, shown[-200:]
                shown += screen.read(4096)

        up, down, right, left = b"\x1b[A", b"\x1b[B", b"\x1bOC", b"\x1b[D"
        press(b"", rb"(?s)keys: Space bypass.*out #{8}\.{4} -18  dropouts")
        press(b" ", rb"out [#.]+  -6  BYPASS")
        press(b"b" + 4 * up + down, rb"out [#.]+ -15  gain \+3  dropouts")
        # The limiter shows that this gain comes before the steps, and the other after them.
        press(13 * right + left, rb"out [#.]+  -9  drive \+12  gain \+3")
        press(b"\x1b[15~0", rb"out [#.]+ -18  dropouts")
        if len(steps) > 1:
            process.send_signal(signal.SIGQUIT)
        press(b"" if len(steps) > 1 else b"q", rb"s on \w+, latency")
        assert process.wait(60) == 0
        assert termios.tcgetattr(theirs) == before
    os.close(theirs)


def test_devices_lists_them():
    result = run("devices")
    assert result.stderr == ""
    assert b"audio 0  Desk Mic, Fake, 1 input, 44100 Hz, default input\n" in result.stdout
    audio = json.loads(run("devices", "--json").stdout)["audio"]
    assert audio["available"]
    assert audio["devices"][1] == {
        **{"index": 1, "name": "USB Speakers", "api": "Fake", "inputs": 0, "outputs": 2},
        **{"rate": 48000, "default_input": False, "default_output": True},
    }


def test_the_drivers_can_be_heard_on_request(monkeypatch):
    monkeypatch.setenv("SINCLINE_AUDIO_LOG", "1")
    assert run("devices").stderr == "ALSA lib chatter\n"


def test_resample_leaves_the_devices_alone(source):
    resample(source, "out.wav", "16k")
    assert not Path("initialised").exists()
    run("devices")
    assert Path("initialised").exists()


def test_all_else_works_without_portaudio(source, monkeypatch):
    Path("libportaudio.so.2").write_text("not a library")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd(), prepend=":")
    resample(source, "out.wav", "16k")
    assert b"audio    not available: PortAudio" in subprocess.check_output([SINCLINE, "devices"])
    assert "install the package libportaudio2" in refused()


def test_the_manual_covers_each_option_and_total():
    manual = (REPO / "docs" / "live.md").read_text()
    flags = set(re.findall(r"--[a-z-]+", run("live", "--help").stdout.decode()))
    assert flags == {"--help", *re.findall(r"^\| `(--[a-z-]+)", manual, re.MULTILINE)}
    totals, _ = live("--latency", 20, "--seconds", 0.01, "--record", "take.wav")
    keys = [*totals, *totals["input"], *totals["recording"]]
    assert [key for key in keys if f"`{key}`" not in manual] == []
