"""What phones, browsers and video editors write, made here by ffmpeg."""

import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    BIN,
    decoded,
    error_db,
    ffmpeg,
    mirror,
    needs_ffmpeg,
    pcm16,
    refusal,
    resample,
    run,
    sweep,
    tone_numbers,
    tones,
    tree,
    wav_bytes,
    wav_samples,
)

pytestmark = needs_ffmpeg

RATE = 48000
SOURCE = wav_bytes(pcm16(sweep(50001, RATE, 2)), rate=RATE)
SAMPLES = wav_samples(SOURCE)

VIDEO = "-map 1:v -c:v mpeg4 "
LOSSLESS = {
    "alac.m4a": "-c:a alac",
    "alac.caf": "-c:a alac",
    "alac24.mov": "-c:a alac -sample_fmt s32p",
    "pcm.mov": VIDEO + "-c:a pcm_s24be",
    "flac.mkv": VIDEO + "-c:a flac",
    "flac.oga": "-c:a flac",
    "24.flac": "-sample_fmt s32",
    "a.wv": "",
    "float.wv": "-sample_fmt fltp",
    "a.tta": "",
    "float.w64": "-c:a pcm_f32le",
    "24.w64": "-c:a pcm_s24le",
    "pcm.avi": VIDEO + "-c:a pcm_s16le",
}
# These record their delay and their length.
GAPLESS = {
    "aac.m4a": "-b:a 192k",
    "aac.mp4": VIDEO + "-b:a 192k",
    "opus.webm": "-c:a libopus",
    "live.webm": "-c:a libopus -live 1",
    "mp3.mp4": "-c:a libmp3lame -q:a 2",
    "opus.mp4": "-c:a libopus",
    "a.opus": "",
    "a.ogg": "-c:a libvorbis",
    "vbr.mp3": "-q:a 2",
    "vorbis.webm": "-c:a libvorbis",
}
OTHERS = {
    "a.wma": "-b:a 192k",
    "a.aac": "-b:a 192k",
    "aac.mkv": "-c:a aac -b:a 192k",
    "a.ac3": "",
    "a.mp2": "",
    "mp3.wav": "-c:a libmp3lame",
    "aac.ts": "-c:a aac -b:a 192k",
    "parts.m4a": "-b:a 192k -movflags frag_keyframe+empty_moov -frag_duration 200000",
}
EXTRA = {
    "silent.mp4": VIDEO + "-an",
    "web.mov": "-c:a pcm_s16le -movflags faststart",
    "two.mkv": "-map 0:a -c:a flac",
    "bare.m4a": "-b:a 192k -use_editlist 0",
    "adpcm.wav": "-c:a adpcm_ms",
    "g722.wav": "-ar 16000 -ac 1 -c:a g722",
    "a.g722": "-ar 16000 -ac 1",
    "wide.spx": "-ar 16000 -ac 1",
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with all those files. ffmpeg is slow to start, so one run makes them."""
    folder = tmp_path_factory.mktemp("made")
    (folder / "source.wav").write_bytes(SOURCE)
    outputs = [
        word
        for name, options in (LOSSLESS | GAPLESS | OTHERS | EXTRA).items()
        for word in ["-map", "0:a", *options.split(), folder / name]
    ]
    ffmpeg("-i", folder / "source.wav", "-f", "lavfi", "-i", "color=s=16x16:d=1:r=5", *outputs)
    return folder


@pytest.fixture(scope="module")
def converted(made, tmp_path_factory):
    """Their samples by name, from one run that must have had nothing to say."""
    folder = tmp_path_factory.mktemp("converted")
    for name in LOSSLESS | GAPLESS | OTHERS:
        (folder / "in" / name).mkdir(parents=True)
        shutil.copy(made / name, folder / "in" / name)
    flags = ["--type", "wav", "--format", "float64"]
    lines = mirror(*flags, source=folder / "in", target=folder / "out", rate=RATE)
    assert lines == [f"{len(LOSSLESS | GAPLESS | OTHERS)} converted, 0 up to date, 0 failed"]
    return {path.split("/")[0]: wav_samples(data) for path, data in tree(folder / "out").items()}


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_audio_is_read_exactly(converted, name):
    assert np.array_equal(converted[name], SAMPLES)


@pytest.mark.parametrize("name", GAPLESS)
def test_delay_and_padding_are_removed(converted, name):
    samples = converted[name]
    # MP4 gives its length in milliseconds, and ffmpeg gives WebM none for Vorbis.
    assert abs(len(samples) - len(SAMPLES)) <= (
        1024 if name == "vorbis.webm" else 48 if "4" in name else 0
    )
    assert error_db(samples[:49000], SAMPLES[:49000]) < -25


def test_itunes_gives_its_delay_and_length_in_a_tag(made):
    def box(name, body):
        return struct.pack(">I", len(body) + 8) + name + body

    gaps = f" 00000000 00000400 000000AF {len(SAMPLES):016X}".encode()
    tag = box(b"mean", bytes(4) + b"com.apple.iTunes") + box(b"name", bytes(4) + b"iTunSMPB")
    tag = box(b"----", tag + box(b"data", struct.pack(">II", 1, 0) + gaps))
    content = bytearray((made / "bare.m4a").read_bytes() + tag)
    # The list of tags ends the file, so the new one joins it and the boxes round it.
    for name in [b"moov", b"udta", b"meta", b"ilst"]:
        at = content.rindex(name) - 4
        struct.pack_into(">I", content, at, len(content) - at)
    samples = decoded("-", RATE, input=bytes(content))
    assert error_db(samples, SAMPLES) < -25


@pytest.mark.parametrize("name", OTHERS)
def test_other_codecs_are_read_whole(converted, name):
    samples = converted[name]
    assert -2048 <= len(samples) - len(SAMPLES) < 4096
    middle = SAMPLES[10000:14000, 0]
    shift = np.correlate(samples[7000:17000, 0], middle).argmax() - 3000
    assert error_db(samples[5000 + shift : 45000 + shift], SAMPLES[5000:45000]) < -20


@pytest.mark.parametrize(("name", "warns"), [("a.g722", "G.722"), ("g722.wav", "G.722")])
def test_g722(made, name, warns):
    resample(made / name, "out.wav", "--scale=1", warns=warns)
    info = soundfile.info("out.wav")
    assert (info.samplerate, info.frames) == (16000, pytest.approx(16667, abs=1))


def test_wideband_speex_keeps_its_length(made):
    assert len(decoded(made / "wide.spx", 16000)) == pytest.approx(16667, abs=320)


@pytest.mark.parametrize("name", ["aac.mp4", "live.webm"])
def test_a_pipe_gives_the_same(made, converted, name):
    assert np.array_equal(decoded("-", RATE, input=(made / name).read_bytes()), converted[name])


def test_other_tracks_are_not_left_out_in_silence(made):
    assert np.array_equal(decoded(made / "two.mkv", RATE, warns="has 2 audio tracks"), SAMPLES)
    assert "has no audio track" in refusal(made / "silent.mp4", "out.wav", RATE)


@pytest.mark.parametrize("command", [["resample", "--rate=8k"], ["convolve", "--ir=ir.wav"]])
def test_a_video_is_never_replaced_by_its_sound(made, command):
    shutil.copy(made / "aac.mp4", "film.m4a")
    Path("ir.wav").write_bytes(SOURCE)
    result = run(command[0], "film.m4a", "film.m4a", command[1])
    assert result.returncode == 1
    assert "holds video" in result.stderr
    assert Path("film.m4a").read_bytes() == (made / "aac.mp4").read_bytes()


def test_a_folder_of_memos_and_videos_needs_no_options(made):
    os.mkdir("in")
    for name in ["aac.m4a", "alac.m4a", "aac.mp4", "silent.mp4", "live.webm"]:
        shutil.copy(made / name, "in")
    Path("in/aac.wav").write_bytes(SOURCE)
    assert mirror() == ["5 converted, 0 up to date, 0 failed, 1 skipped (1 with no audio track)"]
    assert sorted(tree()) == ["aac.m4a", "aac.mp4.wav", "aac.wav", "alac.m4a", "live.wav"]
    assert error_db(decoded("out/aac.m4a", "16k")[:16000], sweep(16667, 16000, 2)[:16000]) < -25


def test_a_response_and_a_recording_to_say_again_may_be_of_any_type(made):
    soundfile.write("click.wav", [1.0], RATE, "FLOAT")
    assert run("convolve", "click.wav", "out.wav", "--ir", made / "alac.m4a").returncode == 0
    assert error_db(soundfile.read("out.wav")[0], SAMPLES) < -100
    soundfile.write("short.wav", sweep(800, 16000), 16000)
    resample("short.wav", "short.m4a", "16k")
    assert run("generate", "said.wav", "--like", "short.m4a", "--rate=16k").returncode == 0
    assert soundfile.info("said.wav").frames == 800


def test_surround_channels_reach_the_same_loudspeakers_through_m4a():
    Path("in.wav").write_bytes(wav_bytes(pcm16(tones(8000, 8000, 6)), channels=6, mask=0x3F))
    resample("in.wav", "out.m4a", 8000)
    found = tone_numbers(decoded("out.m4a", 8000), 8000)
    assert found[:3] + found[4:] == [0, 1, 2, 4, 5]


@pytest.mark.parametrize(
    "name", ["alac.m4a", "flac.mkv", "a.wv", "a.tta", "a.wma", "live.webm", "mp3.wav"]
)
def test_a_file_that_is_cut_off_is_not_converted_in_silence(made, name):
    content = (made / name).read_bytes()
    Path(name).write_bytes(content[: len(content) * 3 // 4])
    said = run("resample", name, "out.wav", "--rate", RATE).stderr
    assert "is truncated" in said or "is damaged" in said


@pytest.mark.parametrize("name", ["web.mov", "pcm.avi"])
def test_a_cut_that_upsets_no_decoder_is_noticed(made, name):
    content = (made / name).read_bytes()
    samples = decoded("-", RATE, input=content[: len(content) // 8 * 4], warns="is truncated")
    assert len(samples) > 20000
    assert np.array_equal(samples, SAMPLES[: len(samples)])


@pytest.mark.parametrize("name", ["alac.m4a", "flac.mkv"])
def test_joined_files_are_read_whole(made, name):
    samples = decoded("-", RATE, input=(made / name).read_bytes() * 2)
    assert np.array_equal(samples, np.vstack([SAMPLES, SAMPLES]))


@pytest.mark.parametrize("name", ["a.wv", "a.tta", "a.wma", "g722.wav", "adpcm.wav"])
def test_joined_files_that_state_their_length_are_read_whole(made, name):
    once = decoded(made / name, "--scale=1")
    twice = decoded("-", "--scale=1", input=(made / name).read_bytes() * 2)
    assert np.array_equal(twice, np.vstack([once, once]))


def test_a_bad_first_page_is_not_passed_over(made):
    content = (made / "a.opus").read_bytes()
    decoded("-", RATE, input=content[:999] + bytes(9) + content[1008:], warns="damaged at 0.000 s")


def test_damage_of_any_kind_ends_in_an_output_or_an_error(made):
    rng = np.random.default_rng(1)
    os.mkdir("in")
    for path in sorted(made.iterdir()):
        for number in range(4):
            content = np.frombuffer(path.read_bytes(), np.uint8).copy()
            # In the header, anywhere, in the index at the end, or the end is gone.
            first, last = [(4, 200), (0, len(content)), (-600, 0), (0, 1)][number]
            content[rng.integers(first, last, 6)] = rng.integers(0, 256, 6)
            end = rng.integers(len(content)) if number == 3 else None
            Path("in", f"{number}{path.name}.mka").write_bytes(content[:end].tobytes())
    result = run("resample", "in", "out", "--scale=1", "--clip")
    assert result.returncode == 1
    assert all(line.startswith("sincline: ") for line in result.stderr.splitlines())
    assert " up to date, " in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["flac.oga", "vbr.mp3", "a.opus", "float.w64"])
def test_the_readers_that_the_plugin_shares_need_no_ffmpeg(made, name):
    settings = os.environ | {"LD_DEBUG": "files"}
    result = run(made / name, "--seconds", 0.01, program=BIN / "sincline-demo", env=settings)
    assert result.returncode == 0
    assert "libavcodec" not in result.stderr
    assert "libtag" not in result.stderr
