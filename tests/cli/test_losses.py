"""Joins, holes and cuts: audio is converted in time, or else its loss is named with its place."""

import json
import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from support import (
    decoded,
    error_db,
    ffmpeg,
    mirror,
    needs_ffmpeg,
    noise,
    pcm16,
    refusal,
    sweep,
    wav_bytes,
    wav_samples,
)

pytestmark = needs_ffmpeg

RATE = 44100
VIDEO = "-map 1:v "
OPUS = "-ar 48000 -c:a libopus "
TYPES = {
    "a.wav": "",
    "adpcm.wav": "-c:a adpcm_ms",
    "a.w64": "",
    "a.aiff": "-write_id3v2 1",
    "a.au": "",
    "a.caf": "",
    "a.flac": "",
    "a.mp3": "",
    "bare.mp3": "-id3v2_version 0 -write_xing 0",
    "a.aac": "",
    "a.ac3": "",
    "a.ogg": "-c:a libvorbis -page_duration 100000",
    "a.m4a": "",
    "opus.mp4": OPUS,
    "flac.mkv": "-c:a flac",
    "live.webm": OPUS + "-live 1 -cluster_time_limit 200",
    "a.wma": "",
    "a.wv": "",
    "a.tta": "",
    "a.flv": VIDEO + "-c:a libmp3lame",
    "aac.flv": "-c:a aac",
    "a.avi": VIDEO + "-c:a libmp3lame",
    "pcm.avi": VIDEO + "-c:a pcm_s16le",
    "a.mpg": "",
    "a.m2ts": "-c:a ac3",
}
# In milliseconds. A packet of Opus lasts 20.
STAMPS = {
    "jitter.webm": "TS+18*random(0)",
    "drift.webm": "TS*1.01",
    "gap.webm": r"TS+300*gte(N\,50)",
    "leap.webm": r"TS+9000000*gte(N\,50)",
}
# After these, more bytes are read as samples beyond a stale header.
OPEN_ENDED = {"a.wav", "adpcm.wav", "a.w64", "a.au", "a.caf"}
JUNK = b"Dear reader, this is a letter.\n" * 9


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two seconds in each type, by name."""
    folder = tmp_path_factory.mktemp("made")
    samples = sweep(2 * RATE, RATE, 2) + noise(2 * RATE, level=0.001)
    (folder / "source").write_bytes(wav_bytes(pcm16(samples), rate=RATE))
    stamped = {name: f"{OPUS} -live 1 -bsf:a setts=ts={time}" for name, time in STAMPS.items()}
    outputs = [
        word
        for name, options in (TYPES | stamped).items()
        for word in ["-map", "0:a", *options.split(), folder / name]
    ]
    ffmpeg("-i", folder / "source", "-f", "lavfi", "-i", "color=s=16x16:d=2:r=5", *outputs)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def convert(contents, folder=Path()):
    """The samples of each file, and the warnings on it if it counts as damaged. From one run."""
    (folder / "in").mkdir()
    for name, content in contents.items():
        (folder / "in" / f"{name}.mka").write_bytes(content)
    flags = ["--format", "float32", "--manifest", folder / "list"]
    mirror(*flags, source=folder / "in", target=folder / "out", rate="--scale=1")
    lines = map(json.loads, (folder / "list").read_text().splitlines())
    return {
        Path(line["input"]).stem: (
            wav_samples(Path(line["output"]).read_bytes()),
            " ".join(line["warnings"]) if line["damaged"] else None,
        )
        for line in lines
    }


@pytest.fixture(scope="module")
def whole(made, tmp_path_factory):
    results = convert({name: made[name] for name in TYPES}, tmp_path_factory.mktemp("whole"))
    assert {damage for _, damage in results.values()} == {None}
    return {name: samples for name, (samples, _) in results.items()}


def place(damage):
    return float(re.search(r" at ([\d.]+) s", damage)[1])


@pytest.mark.parametrize(
    "order", [("", ""), ("", "bare.mp3"), ("", "a.m4a"), ("a.flac", ""), ("a.wav", "")]
)
def test_files_of_any_types_that_are_joined_are_read_whole(made, whole, order):
    pairs = {name: [each or name for each in order] for name in TYPES}
    results = convert({name: made[first] + made[second] for name, (first, second) in pairs.items()})
    for name, (first, second) in pairs.items():
        samples, damage = results[name]
        assert damage is None
        if name in {"opus.mp4", "live.webm"} and first != second:
            other = len(whole[first if second == name else second])
            assert len(samples) == pytest.approx(len(whole[name]) + other * 48000 / RATE, abs=1)
        elif (first, second) == ("a.mp3", "bare.mp3"):
            # It might be one file whose header counts too little, so the padding stays.
            assert 0 <= len(samples) - len(whole[first]) - len(whole[second]) < 1152
        else:
            # A stream with no header goes on with the decoder's state, so its first frame differs.
            expected = np.vstack([whole[first], whole[second]])
            assert error_db(samples, expected) < (-15 if first == second else -100), name


def test_files_after_a_wav_file_in_a_pipe_are_read_too(made, whole):
    names = ["a.wav", "a.flac", "a.wav", "a.mp3"]
    samples = decoded("-", RATE, input=b"".join(made[name] for name in names))
    assert error_db(samples, np.vstack([whole[name] for name in names])) < -100


def test_a_file_is_found_after_one_that_is_cut_off(made, whole):
    names = ["a.wav", "a.flac", "a.mp3", "a.ogg", "flac.mkv", "a.flv", "a.wma", "a.avi"]
    results = convert({name: made[name][:-9001] + made["a.wv"] for name in names})
    for name, (samples, damage) in results.items():
        assert damage, name
        assert np.array_equal(samples[-2 * RATE :], whole["a.wv"]), name


def test_tags_and_padding_after_the_audio_are_no_damage(made, whole):
    ape = b"APETAGEX" + struct.pack("<IIII8x", 2000, 32, 0, 0)
    after = bytes(99) + ape + b"LYRICSBEGININD0000200000021LYRICS200" + b"TAG" + bytes(125)
    for name, (samples, damage) in convert({name: made[name] + after for name in TYPES}).items():
        assert damage is None
        assert np.array_equal(samples, whole[name]), name


def test_anything_else_after_the_audio_is_damage(made, whole):
    contents = {name: made[name] + JUNK for name in TYPES.keys() - OPEN_ENDED}
    contents["a.wav"] = made["a.wav"] + b"LIST\4\0\0\0INFO" + b"\1" + JUNK
    contents["a.caf"] = made["a.caf"] + made["a.m4a"][:999]
    for name, (samples, damage) in convert(contents).items():
        assert damage, name
        assert place(damage) == pytest.approx(2, abs=0.1)
        assert np.array_equal(samples[:80000], whole[name][:80000])


def test_in_place_nothing_that_was_joined_is_lost(made, whole):
    Path("a.m4a").write_bytes(made["a.m4a"] + JUNK)
    assert "is damaged at 2.000 s" in refusal("a.m4a", "a.m4a", RATE)
    assert Path("a.m4a").read_bytes() == made["a.m4a"] + JUNK
    Path("decoded.wav").write_bytes(made["a.wav"] + made["a.mp3"])
    assert len(decoded("decoded.wav", RATE)) == 4 * RATE


@pytest.mark.parametrize("kind", ["zeros", "noise"])
def test_after_a_hole_the_audio_is_still_in_time(made, whole, kind):
    names = ["a.flv", "aac.flv", "a.avi", "pcm.avi", "opus.mp4", "a.m4a", "a.wma", "a.mpg"]
    contents = {}
    for name in [*names, "a.m2ts", "a.ogg", "a.flac", "live.webm"]:
        start, size = len(made[name]) // 2, len(made[name]) // 16
        filling = bytes(size) if kind == "zeros" else np.random.default_rng(1).bytes(size)
        contents[name] = made[name][:start] + filling + made[name][start + size :]
    for name, (samples, damage) in convert(contents).items():
        assert damage, name
        assert 0.5 < place(damage) < 1.2, damage
        # Stamps may be in milliseconds.
        late = whole[name][-9000:-3000, 0]
        start = len(whole[name]) - 9000
        shift = np.correlate(samples[start - 2500 : start + 8500, 0], late).argmax() - 2500
        assert abs(shift) <= 96, name


def test_a_gap_in_the_stamps_is_filled_but_their_wander_is_not(made, whole):
    results = convert({name: made[name] for name in STAMPS})
    expected = whole["live.webm"]
    for name in ["jitter.webm", "drift.webm"]:
        assert results[name][1] is None
        assert np.array_equal(results[name][0], expected)
    samples, damage = results["gap.webm"]
    assert "at 0.994 s: 0.300 s of audio are missing" in damage
    assert np.array_equal(samples, np.insert(expected, [48000 - 312] * 14400, 0, axis=0))
    samples, damage = results["leap.webm"]
    assert "9000.000 s of audio are missing" in damage
    assert np.array_equal(samples, expected)


def test_a_cut_between_packets_is_noticed(made, whole):
    flv, wma = made["a.flv"], made["a.wma"]
    tag = 13
    while tag < len(flv) // 2:
        tag += 15 + int.from_bytes(flv[tag + 1 : tag + 4])
    header_bytes = int.from_bytes(wma[16:24], "little") + 50
    contents = {"a.flv": flv[:tag], "a.wma": wma[: header_bytes + 5 * 3200]}
    contents["a.mpg"] = made["a.mpg"][: 20 * 2048]
    for name, (samples, damage) in convert(contents).items():
        assert damage, name
        assert place(damage) == pytest.approx(len(samples) / RATE, abs=0.05)
        assert np.array_equal(samples[:-2048], whole[name][: len(samples) - 2048])


def test_a_folder_takes_a_cameras_streams_but_not_its_pictures_or_typescript(made):
    os.mkdir("in")
    for name in ["a.MTS", "a.m2ts", "a.ts"]:
        Path("in", name).write_bytes(made["a.m2ts"])
    Path("in/b.ts").write_text("Go();\n" * 999)
    Path("in/b.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    assert mirror()[0].startswith("3 converted, 0 up to date, 0 failed, 2 skipped")
