"""`sincline amp`, against the reference player's output and a model simple enough for NumPy."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from effect_support import ECHO, LSTM, ONE_BLOCK, WAYS, echo, gain, model, put
from support import (
    OPEN_SIZE,
    SHARED,
    SINCLINE,
    assert_one_line,
    error_db,
    first_gpu,
    needs_shared,
    noise,
    pcm16,
    run,
    tones,
    wav_bytes,
    wav_samples,
)

REFERENCES = sorted(SHARED.glob("data/nam*/*.ref.wav"))


def amp(contents, *flags, source="in.wav", warns=None):
    path = contents
    if not isinstance(contents, Path):
        (path := Path("amp.nam")).write_text(json.dumps(contents))
    result = run("amp", source, "out.wav", "--model", path, *flags)
    assert result.returncode == 0, result.stderr
    lines = result.stderr.splitlines()
    if "--block" in flags:
        assert lines.pop().endswith(" 0 lost")
    assert [warns in line for line in lines] == [True] if warns else lines == []
    output, rate = soundfile.read("out.wav", always_2d=True)
    assert rate == soundfile.info(source).samplerate
    return output


@needs_shared
@pytest.mark.parametrize("reference", REFERENCES, ids=lambda path: path.name)
def test_it_matches_the_reference_player(backend, reference):
    name, _, size = reference.name.removesuffix(".ref.wav").partition(".size")
    if backend != "cpu" and name.startswith("lstm"):
        pytest.skip("a GPU runs no recurrent model")
    flags = ["--backend", backend, "--format", "float32", *(["--size", size] if size else [])]
    expected = soundfile.read(reference, always_2d=True)[0]
    for way in WAYS:
        path, source = reference.with_name(f"{name}.nam"), reference.with_name("input.wav")
        assert error_db(amp(path, *flags, *way, source=source), expected) < -90


@pytest.mark.parametrize("way", WAYS)
def test_each_channel_has_its_own_amp_and_nothing_is_added(backend, way):
    x = put("in.wav", noise(3000, 3))
    assert error_db(amp(ECHO, *way, "--backend", backend), echo(x)) < -110


@pytest.mark.parametrize("way", WAYS)
def test_a_response_follows_the_amp_from_its_idle_offset_and_keeps_its_tail(backend, way):
    x, taps = put("in.wav", noise(3000, 1)), put("ir.wav", noise(777, 2)[::-1])
    played = echo(np.pad(x, [(776, 0), (0, 0)]), tail=776)[:, 0]
    expected = np.transpose([np.convolve(played, side, "valid") for side in taps.T])
    flags = ["--ir", "ir.wav", "--no-normalize-ir", "--backend", backend]
    assert error_db(amp(ECHO, *flags, *way), expected) < -110


@pytest.mark.parametrize("way", ["file", "blocks", "pipe"])
@pytest.mark.parametrize("contents", [ECHO, LSTM], ids=["ConvNet", "LSTM"])
@pytest.mark.parametrize(("rate", "its_rate"), [(8000, 8000), (11025, 7000)])
def test_silence_does_not_begin_with_a_bump(way, contents, rate, its_rate):
    put("in.wav", np.zeros((2000, 1)), rate)
    put("ir.wav", noise(400, 1), its_rate)
    output = amp(contents, "--ir=ir.wav", "--backend=cpu", *(WAYS[1] if way == "blocks" else []))
    if way == "pipe":
        content = wav_bytes(bytes(8000), rate=rate, channels=1, bits=32, code=3, data_size=0)
        piped = run("amp", "-", "-", "--model", "amp.nam", "--ir", "ir.wav", input=content)
        output = wav_samples(piped.stdout)
    assert np.abs(output).max() > 0.01
    assert np.ptp(output) < 1e-4


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("rate", [7350, 32000, 8001])
def test_another_rate_gives_the_same_sound_with_no_edges(backend, way, rate):
    def swell(its_rate):
        return (
            0.5
            * tones(its_rate, its_rate, 1)
            * np.sin(np.arange(its_rate) / its_rate * np.pi)[:, None] ** 4
        )

    put("in.wav", swell(rate), rate)
    # It begins and ends at the model's offset, so its spectrum is that of one period.
    expected = np.fft.rfft(echo(swell(8000))[:, 0], norm="forward")[:3000]
    played = amp(ECHO, *way, "--backend", backend)
    assert len(played) == rate
    assert error_db(np.fft.rfft(played[:, 0], norm="forward")[:3000], expected) < -90
    assert np.abs(played[[0, 1, 2], 0] - echo(np.zeros((3, 1)))[:, 0]).max() < 1e-5


@pytest.mark.parametrize(("rate", "flags"), [(8000, []), (11025, ["--ir", "ir.wav"])])
def test_pieces_join_without_a_seam(backend, flags, rate):
    put("in.wav", noise(2**15 + 5, 128), rate)
    put("ir.wav", noise(50, 1))
    flags = [*flags, "--backend", backend]
    assert error_db(amp(ECHO, *flags), amp(ECHO, *flags, "--block", 4096)) < -100


@pytest.mark.parametrize(("rate", "flags"), [(8000, []), (11025, ["--ir", "ir.wav"])])
def test_a_recurrent_model_remembers_across_pieces(flags, rate):
    # Its cell forgets little, and the fades keep the two ways' edges alike.
    put("in.wav", noise(2**15 + 5, 128) * np.hanning(2**15 + 5)[:, None], rate)
    put("ir.wav", noise(50, 1))
    flags = [*flags, "--backend", "cpu"]
    assert error_db(amp(LSTM, *flags), amp(LSTM, *flags, "--block", 4096)) < -100


@pytest.mark.parametrize("way", WAYS)
def test_size_and_loudness(way):
    x = put("in.wav", noise(100))
    parts = [{"max_value": 0.5, "model": gain(2)}, {"max_value": 1, "model": gain(3)}]
    sizes = model("SlimmableContainer", {"submodels": parts}, [], metadata={"loudness": 2})
    assert amp(sizes, *way) == pytest.approx(3 * x)
    assert amp(sizes, *way, "--size", 0.4, "--normalize") == pytest.approx(0.2 * x)
    measured = amp(gain(0.01), *way, "--normalize")
    assert measured == pytest.approx(10 ** (8 / 20) * x, rel=1e-4)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("taps", [[20], [20, 20], [20, 0, 0, 20]])
def test_a_loud_cabinet_is_level_matched(way, taps):
    x = put("in.wav", noise(100))
    put("cab.wav", np.array([taps], float))
    for flags, factor in [([], 1), (["--normalize-ir"], 1), (["--no-normalize-ir"], 20)]:
        output = amp(gain(1), *way, "--ir", "cab.wav", *flags)
        assert output / factor == pytest.approx(x, abs=1e-6)


def test_a_loudness_out_of_reach_is_the_models_fault():
    put("in.wav", noise(100))
    Path("amp.nam").write_text(json.dumps(gain(1) | {"metadata": {"loudness": -200}}))
    result = run("amp", "in.wav", "out.wav", "--model", "amp.nam", "--normalize")
    assert result.returncode == 1
    assert_one_line(result.stderr, "sincline: amp.nam: ")


@pytest.mark.parametrize(
    ("contents", "flags", "warning"),
    [
        (gain(1) | {"version": "0.7.3"}, [], "warning: amp.nam: "),
        (gain(1), ["--size", 0], "amp.nam: has only one size"),
    ],
)
def test_warnings_are_shown(contents, flags, warning):
    x = put("in.wav", noise(100))
    assert amp(contents, *flags, warns=warning) == pytest.approx(x)


@pytest.mark.parametrize("way", WAYS)
def test_a_recurrent_model_goes_to_the_cpu(way):
    put("in.wav", noise(20_000))
    note = "amp.nam: runs on the CPU, not the GPU" if first_gpu() else None
    assert error_db(amp(LSTM, *way, warns=note), amp(LSTM, "--block", 7, "--backend", "cpu")) < -120


@pytest.mark.parametrize("contents", [ECHO, LSTM])
@pytest.mark.parametrize("bad", [np.nan, -1e6])
def test_a_bad_sample_is_silence(contents, bad):
    x = noise(2000, 1)
    x[500] = 0
    put("in.wav", x, 11025)
    expected = amp(contents, "--backend", "cpu")
    x[500] = bad
    put("in.wav", x, 11025)
    assert np.array_equal(amp(contents, "--backend", "cpu", warns="1 sample as zero"), expected)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("frames", [0, 1])
def test_the_shortest_files(way, frames):
    put("in.wav", np.zeros((frames, 1)), 44100)
    assert amp(ECHO, *way) == pytest.approx(echo(np.zeros((frames, 1))), abs=1e-5)


@pytest.mark.parametrize("name", ["amp.NAM", "Verstärker 1.nam"])
def test_a_model_loads_as_people_save_it(name):
    x = put("in.wav", noise(500))
    text = "\ufeff" + json.dumps(ECHO, indent=1).replace("\n", "\r\n") + "\r\n"
    Path(name).write_bytes(text.encode())
    assert error_db(amp(Path(name)), echo(x)) < -110


def test_live_audio_is_not_held_back():
    Path("amp.nam").write_text(json.dumps(ECHO))
    samples = pcm16(noise(8192, 1))
    command = [SINCLINE, "amp", "-", "-", "--model", "amp.nam", "--format", "float32"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(wav_bytes(samples, channels=1, data_size=OPEN_SIZE))
        process.stdin.flush()
        early = process.stdout.read(4 * 4000)
        process.stdin.close()
        output = wav_samples(early + process.stdout.read())
    assert process.returncode == 0
    assert error_db(output, echo(np.frombuffer(samples, "<i2")[:, None] / 32768)) < -110


THREE_INPUTS = model("ConvNet", ONE_BLOCK | {"in_channels": 3}, [0.1] * 9)


@pytest.mark.parametrize(
    ("contents", "flags", "status", "cause"),
    [
        ("", [], 1, "amp.nam: the model file is empty"),
        (ECHO | {"weights": []}, [], 1, "weights are too few: there are 0"),
        (LSTM | {"weights": LSTM["weights"][:-5]}, [], 1, "there are 11, and the config needs 16"),
        (None, [], 1, "sincline: cannot read the model amp.nam"),
        (THREE_INPUTS, [], 1, "amp.nam: takes 3 channels at a time, but the audio has 2"),
        (LSTM, ["--backend", "cuda"], 1, "amp.nam: cannot run on cuda"),
        (ECHO, ["--ir", "absent.wav"], 1, "absent.wav"),
        (ECHO, ["--size", 1.5], 2, "--size: '1.5' is not a number from 0 to 1"),
        (ECHO, ["--size", "nan"], 2, "--size"),
        (ECHO, ["--no-normalize-ir"], 2, "requires --ir"),
        (ECHO, ["--ir", "in.wav", "--normalize-ir", "--no-normalize-ir"], 2, "excludes"),
    ],
)
def test_a_refusal_leaves_the_output_alone(source, contents, flags, status, cause):
    if contents is not None:
        Path("amp.nam").write_text(contents and json.dumps(contents))
    Path("out.wav").write_text("kept")
    before = sorted(Path().iterdir())
    result = run("amp", source, "out.wav", "--model", "amp.nam", *flags)
    assert result.returncode == status
    assert_one_line(result.stderr, cause)
    assert Path("out.wav").read_text() == "kept"
    assert sorted(Path().iterdir()) == before
