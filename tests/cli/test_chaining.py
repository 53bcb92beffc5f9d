"""`sincline chain`, and the folders that `convolve` and `amp` take, against NumPy in double."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from effect_support import ECHO, WAYS, echo, gain, put
from support import (
    OPEN_SIZE,
    SINCLINE,
    assert_one_line,
    channel_mask,
    chunk,
    converted_frames,
    error_db,
    has,
    noise,
    pcm16,
    plant,
    resample,
    run,
    tree,
    wav_bytes,
    wav_chunks,
    wav_samples,
)

FLOATS = ["--format", "float32"]


@pytest.fixture(autouse=True)
def _files():
    Path("amp.nam").write_text(json.dumps(ECHO))
    put("ir.wav", noise(40, 1))


def said_by(*arguments, status=0, **options):
    result = run(*arguments, **options)
    assert result.returncode == status, result.stderr
    return [line.removeprefix("sincline: ") for line in result.stderr.splitlines()]


def chain(*words, source="in.wav"):
    lines = said_by("chain", source, "out.wav", *words)
    assert [line.endswith(" 0 lost") for line in lines] == [True] * ("--block" in words), lines
    return wav_samples(Path("out.wav").read_bytes())


def store(path, *steps):
    Path(path).write_text(json.dumps({"version": 1, "steps": steps}))


def highpass(x, hertz, rate=8000):
    """The Audio EQ Cookbook's, in its first direct form."""
    cosine, alpha = np.cos(2 * np.pi * hertz / rate), np.sin(2 * np.pi * hertz / rate) / 2 / 0.7071
    fed = (1 + cosine) / 2 * np.diff(x, 2, axis=0, prepend=np.zeros((2, x.shape[1])))
    y = np.zeros((len(x) + 2, x.shape[1]))
    for n, sample in enumerate(fed):
        y[n + 2] = (sample + 2 * cosine * y[n + 1] - (1 - alpha) * y[n]) / (1 + alpha)
    return y[2:]


def tone(level, channels=1, seconds=1):
    """At 997 Hz and 48 kHz, where a level of 1 in one channel is -3.01 LUFS."""
    wave = np.sin(2 * np.pi * 997 / 48000 * np.arange(int(48000 * seconds)))
    return np.outer(wave, level * np.ones(channels))


def level_db(samples):
    return 20 * np.log10(np.abs(samples[-4800:]).max())


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("tail", [0, 39])
def test_steps_run_in_order_and_the_tail_is_asked_for(way, tail):
    x, taps = put("in.wav", noise(3000)), soundfile.read("ir.wav")[0]
    played = echo(np.pad(x @ [[0.5], [-0.25]] * 10 ** (6 / 20), [(39, 0), (0, 0)]), tail)
    words = ["mix=0.5,-0.25", "gain=6", "amp=amp.nam", "convolve=ir.wav"]
    output = chain(*words, *way, *["--tail"] * bool(tail), "--backend", "cpu")
    assert error_db(output[:, 0], np.convolve(played[:, 0], taps, "valid")) < -110


@pytest.mark.parametrize("threads", [1, 3])
def test_a_filter_remembers_across_pieces(backend, threads):
    x = put("in.wav", noise(9000, 64))
    output = chain("highpass=30", "--threads", threads, "--backend", backend)
    assert error_db(output, highpass(x, 30)) < -100


@pytest.mark.parametrize(
    "words",
    [
        "highpass=80 compress=-30 gain=3 rate=11025",
        "gate=-20,around=1 amp=amp.nam limit=-12 rate=6k",
        "highpass=80 convolve=long.wav compress=-30",
        "lowpass=2k,oversample=2 mix=1,-1/0,1/1,0",
    ],
)
def test_files_pipes_threads_and_the_engine_agree(words):
    put("in.wav", noise(600_000))
    put("long.wav", 0.02 * noise(30_000, 1))
    words = [*words.split(), "--backend", "cpu"]
    whole = chain(*words, "--threads", 3)
    piped = run("chain", "-", "-", *words, "--threads", 1, input=Path("in.wav").read_bytes())
    assert np.array_equal(wav_samples(piped.stdout), whole)
    assert error_db(chain(*words, "--block", 4096), whole) < -90


@pytest.mark.parametrize("tail", [False, True])
def test_the_samples_are_pythons(tail):
    sincline = pytest.importorskip("sincline")
    fx = sincline.fx
    x = put("in.wav", noise(600_000)).T.astype(np.float32)
    steps = [fx.Filter("highpass", 80), fx.Compressor(-30, 3), fx.Resample(11025)]
    room = [fx.Amp("amp.nam"), fx.Cabinet(noise(900, 1)[:, 0], 8000)]
    # A loudness is measured in pieces here, and may round otherwise.
    for last, most_db in [(fx.Gain(20), -500), (fx.Loudness(-12), -120)]:
        made = sincline.Chain([*steps, fx.Parallel([[], room]), last, fx.Limiter(-3)])
        made.save("rig.json")
        output = chain("--chain", "rig.json", "--backend", "cpu", *["--tail"] * tail)
        assert error_db(output.T, made(x, 8000, tail=tail)) < most_db


def test_a_step_that_a_gpu_lacks_is_named_before_any_output(source):
    if not has("opencl"):
        pytest.skip("no OpenCL device is available")
    result = run("chain", source, "-", "gain=1", "compress", "--backend", "opencl")
    assert (result.returncode, result.stdout) == (1, b"")
    assert_one_line(result.stderr, "in.wav: step 1: opencl cannot run this")


def test_pieces_grow_to_hold_a_long_response_after_a_filter():
    x = put("in.wav", noise(30_000, 128))
    put("delay.wav", np.r_[np.zeros(20_000), 1])
    delayed = np.pad(highpass(x, 100), [(20_000, 0), (0, 0)])[:30_000]
    assert error_db(chain("highpass=100", "convolve=delay.wav", "--threads", 1), delayed) < -100


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("frames", [0, 1, 1001])
def test_a_result_is_as_long_as_its_input(way, frames):
    put("in.wav", noise(frames))
    output = chain("highpass=80", "rate=3k", "limit", "rate=11025", *way)
    assert output.shape == (converted_frames(frames, 8000, 11025), 2)


def test_live_audio_is_not_held_back():
    samples = pcm16(noise(8192, 1))
    command = [SINCLINE, "chain", "-", "-", "highpass=100", "limit=0", *FLOATS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(wav_bytes(samples, channels=1, data_size=OPEN_SIZE))
        process.stdin.flush()
        early = process.stdout.read(4 * 4000)
        process.stdin.close()
        output = wav_samples(early + process.stdout.read())
    assert error_db(output, highpass(np.frombuffer(samples, "<i2")[:, None] / 32768, 100)) < -100


def test_a_stored_chain_has_branches_names_files_beside_it_and_comes_first():
    x = put("in.wav", noise(500))
    os.mkdir("rig")
    put("rig/ir.wav", [0, 0.5])
    wet = [{"type": "convolve", "file": "ir.wav"}]
    store("rig/chain.json", {"type": "parallel", "branches": [[], wet]})
    os.symlink("rig/chain.json", "link.json")
    expected = echo(x + 0.5 * np.pad(x, [(1, 0), (0, 0)])[:-1])
    for path in ["rig/chain.json", "link.json"]:
        assert error_db(chain("amp=amp.nam", "--chain", path), expected) < -110


def test_saved_steps_need_their_files_no_more():
    put("in.wav", noise(500))
    words = ["highpass=80", "amp=amp.nam,oversample=2", "cabinet=ir.wav", "loudness=-30"]
    expected = chain(*words)
    assert said_by("chain", "--save", "rig.json", *words) == []
    os.remove("amp.nam")
    os.remove("ir.wav")
    assert np.array_equal(chain("--chain", "rig.json"), expected)
    assert (
        run("chain", "--save", "-", "--chain", "rig.json").stdout == Path("rig.json").read_bytes()
    )


def test_amp_oversamples_with_the_same_tone_and_less_aliasing():
    put("in.wav", np.sin(2 * np.pi * 1500 / 8000 * np.arange(16000)))

    def spectrum(factor):
        said_by("amp", "in.wav", "out.wav", "--model", "amp.nam", "--oversample", factor)
        output = soundfile.read("out.wav")[0]
        assert len(output) == 16000
        return np.abs(np.fft.rfft(output[4000:12000]))

    plain, raised = spectrum(1), spectrum(8)
    assert raised[[1500, 3000]] == pytest.approx(plain[[1500, 3000]], rel=0.05)
    assert raised[8000 - 3 * 1500] < 0.01 * plain[8000 - 3 * 1500]


def test_markers_and_tags_follow_the_rate_as_in_resample():
    chunks = {
        b"smpl": struct.pack("<15I", 0, 0, 125_000, 57, 0, 0, 0, 1, 0, 0, 1, 200, 999, 0, 0),
        b"cue ": struct.pack("<III4sIII", 1, 1, 100, b"data", 0, 0, 100),
        b"LIST": b"INFO" + chunk(b"INAM", b"song\0"),
    }
    after = b"".join(chunk(*each) for each in chunks.items())
    Path("in.wav").write_bytes(wav_bytes(bytes(4000), after=after))
    resample("in.wav", "plain.wav", "12k")
    chain("rate=11025", "highpass=80", "rate=12k")
    plain, made = (wav_chunks(Path(name).read_bytes()) for name in ["plain.wav", "out.wav"])
    assert all(made[name] == plain[name] for name in chunks)
    assert struct.unpack_from("<24xI", made[b"cue "]) == (150,)


def test_a_layout_is_kept_dropped_or_taken_from_the_response():
    Path("in.wav").write_bytes(wav_bytes(pcm16(noise(100, 3)), channels=3, mask=0x103))
    chain("highpass=80")
    assert channel_mask(Path("out.wav").read_bytes()) == 0x103
    chain("mix=1,0,0/0,1,0/0,0,1/1,1,1")
    assert len(wav_chunks(Path("out.wav").read_bytes())[b"fmt "]) == 16  # It has no mask.
    Path("room.wav").write_bytes(wav_bytes(pcm16(noise(10, 3)), channels=3, mask=0xB))
    chain("mix=1,0,0", "convolve=room.wav", "gain=-3")
    assert channel_mask(Path("out.wav").read_bytes()) == 0xB


@pytest.mark.parametrize("way", ["file", "blocks", "pipe"])
def test_loudness_measures_the_steps_before_it(way):
    put("in.wav", tone(0.01), 48000)
    words = ["loudness=-40", "gain=7", "mix=1/1", "loudness=-20", "gain=-1"]
    if way == "pipe":
        content = wav_bytes(pcm16(tone(0.25)), rate=48000, channels=1, data_size=OPEN_SIZE)
        output = wav_samples(run("chain", "-", "-", *words, input=content).stdout)
    else:
        output = chain(*words, *WAYS[way == "blocks"])
    assert level_db(output) == pytest.approx(-21, abs=0.02)


@pytest.mark.parametrize(("mask", "weight"), [(0x7, 3), (0xB, 2), (0x603, 4.82)])
def test_loudness_weighs_channels_by_the_layout(mask, weight):
    channels = mask.bit_count()
    content = wav_bytes(pcm16(tone(0.1, channels)), rate=48000, channels=channels, mask=mask)
    Path("in.wav").write_bytes(content)
    expected = -20 - 10 * np.log10(weight / 2)
    assert level_db(chain("loudness=-20", *FLOATS)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("source", ["in.wav", "-"])
def test_a_loudness_that_does_not_fit_is_missed_by_one_gain_and_says_so(source):
    content = wav_bytes(pcm16(tone(0.1)), rate=48000, channels=1)
    Path("in.wav").write_bytes(content)
    turned, missed = said_by("chain", source, "out.wav", "loudness=-1", input=content)
    assert "out.wav: turned down by 2.0" in turned
    assert "along the way" not in turned
    assert "dB below the loudness that was asked for; end the chain with limit=-1" in missed
    assert level_db(chain("loudness=-1", *FLOATS)) == pytest.approx(2.01, abs=0.02)
    assert level_db(chain("loudness=-1", "limit=-1")) == pytest.approx(-1, abs=0.2)
    (turned,) = said_by("chain", "in.wav", "out.wav", "gain=30", "limit=3")
    assert "turned down by" in turned


def test_silence_has_no_loudness_and_says_so():
    put("in.wav", np.zeros(8000))
    (warning,) = said_by("chain", "in.wav", "out.wav", "loudness=-14")
    assert "in.wav: is too quiet to measure" in warning
    assert not soundfile.read("out.wav")[0].any()


def test_an_amps_idle_offset_has_no_loudness():
    put("in.wav", np.zeros((8000, 2)))
    words = ["amp=amp.nam", "mix=1,0/0,-0.5"]
    (warning,) = said_by("chain", "in.wav", "out.wav", *words, "loudness=-14", *FLOATS)
    assert "in.wav: is too quiet to measure" in warning
    output = soundfile.read("out.wav")[0]
    assert np.abs(output).min() > 0.05
    np.testing.assert_array_equal(output, chain(*words, *FLOATS))


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("in.wav", 2, "IN and OUT are required"),
        ("in.wav out.wav", 2, "a step is required"),
        ("in.wav cabinet=ir.wav limit=-1", 2, "OUT is missing"),
        ("in.wav out.wav hipass=80", 2, "hipass"),
        ("in.wav out.wav gain=1 compress=-20,ratio=0", 2, "ratio"),
        ("in out limit=99", 2, "24"),
        ("in out cabinet=absent.wav", 1, "absent.wav: cannot open"),
        ("in out amp=ir.wav", 1, "ir.wav"),
        ("in out --chain ir.wav", 1, "ir.wav: "),
        ("in out --chain in", 1, "in: is a folder, not a chain"),
        ("- out.wav --chain -", 2, "cannot both be standard input"),
        ("in.wav out.wav lowpass=5k", 1, "in.wav: step 0"),
        ("in.wav out.wav rate=2k loudness", 1, "in.wav: step 1 (loudness): the rate in Hz is 2000"),
        ("in.wav out.wav mix=1,1,1", 1, "a column for each channel"),
        ("in.wav ./in.wav gain=1", 1, "is the input"),
        ("in.wav ir.wav convolve=ir.wav --overwrite", 1, "is a response"),
        ("in.wav ir.wav --chain rig.json", 1, "is a response"),
        ("in.wav amp.nam amp=amp.nam --type wav", 1, "is a model"),
        ("in.wav rig.json --chain rig.json --type wav", 1, "is the --chain file"),
        ("--save amp.nam amp=amp.nam", 1, "is a model"),
        ("--save rig.json --chain rig.json gain=1", 1, "is the --chain file"),
        ("--save new.json gain=1 --tail", 2, "--tail cannot go with it"),
        ("--save in.wav gain=1", 1, "is no name for a chain"),
        ("--save new.json in.wav out.wav gain=1", 2, "in.wav"),
    ],
)
def test_a_refusal_changes_nothing(source, words, status, cause):
    plant("a.wav")
    store("rig.json", {"type": "cabinet", "file": "ir.wav"})
    Path("out.wav").write_text("kept")
    before = tree("."), os.listdir()
    result = run("chain", *words.split())
    assert result.returncode == status, result.stderr
    assert_one_line(result.stderr, cause)
    assert (tree("."), os.listdir()) == before


COMMANDS = [
    "chain IN OUT highpass=80 amp=amp.nam cabinet=ir.wav loudness=-30 rate=6k",
    "chain IN OUT --chain rig.json",
    "amp IN OUT --model amp.nam --ir ir.wav",
    "convolve IN OUT --ir ir.wav",
]


def on(command, source="in", target="out", **options):
    store("rig.json", {"type": "amp", "file": "amp.nam"}, {"type": "convolve", "file": "ir.wav"})
    return said_by(*command.replace("IN OUT", f"{source} {target}").split(), **options)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_file_of_a_folder_has_its_own_rate_and_channels(command):
    plant("a.wav", "sub/b.wav")
    put("in/c.wav", noise(500, 1), 11025)
    assert on(f"{command} --manifest made.jsonl") == ["3 converted, 0 up to date, 0 failed"]
    for name, content in tree().items():
        on(command, f"in/{name}", "one.wav")
        assert Path("one.wav").read_bytes() == content

    assert on(f"{command} --manifest kept.jsonl") == ["0 converted, 3 up to date, 0 failed"]
    made, kept = (
        {entry["output"]: entry | {"status": ""} for entry in map(json.loads, text.splitlines())}
        for text in (Path(name).read_text() for name in ["made.jsonl", "kept.jsonl"])
    )
    assert made == kept
    for name, entry in made.items():
        info = soundfile.info(name)
        shape = info.samplerate, info.frames, info.channels
        assert (entry["out_rate"], entry["out_frames"], entry["channels"]) == shape


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_is_redone_when_the_chain_differs_in_content(command):
    redone = ["1 converted (1 redone for new settings or input), 0 up to date, 0 failed"]
    plant("a.wav")
    on(command)
    shutil.copy("ir.wav", "same.wav")
    assert on(command.replace("ir.wav", "same.wav")) == ["0 converted, 1 up to date, 0 failed"]
    put("ir.wav", noise(40, 1)[::-1])
    assert on(command) == redone
    if not command.startswith("convolve"):
        Path("amp.nam").write_text(json.dumps(gain(0.5)))
        assert on(command) == redone
    more = {"chain": ["--tail", "gain=-1"], "amp": ["--oversample 2", "--no-normalize-ir"]}
    for setting in more.get(command.split()[0], ["--outputs 1 --channels 1"]):
        command += f" {setting}"
        assert on(command) == redone


def test_in_a_folder_one_file_may_not_fit_and_a_response_is_not_replaced():
    plant("a.wav", "ir.wav")
    put("in/mono.wav", noise(100, 1))
    os.mkdir("out")
    shutil.copy("ir.wav", "out/ir.wav")
    unfit, spared, summary = on("chain IN OUT mix=1,1 convolve=out/ir.wav --overwrite", status=1)
    assert unfit.startswith("in/mono.wav: step 0")
    assert spared.startswith("out/ir.wav: is a response")
    assert summary == "1 converted, 0 up to date, 2 failed"
    assert tree()["ir.wav"] == Path("ir.wav").read_bytes()
    (line,) = on("chain IN OUT amp=amp.nam --manifest amp.nam", status=1)
    assert line.startswith("amp.nam: is a model")
