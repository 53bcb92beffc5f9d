"""What is written: types, sample formats, dither, clipping, tags and channel layouts."""

import io
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    OPEN_SIZE,
    SINCLINE,
    channel_mask,
    chunk,
    decoded,
    error_db,
    noise,
    pcm16,
    refusal,
    resample,
    run,
    sweep,
    tone_numbers,
    tones,
    wav_bytes,
    wav_chunks,
    wav_samples,
)

TYPES = {
    "WAV": ("WAV", "PCM_16"),
    "rf64": ("RF64", "PCM_16"),
    "w64": ("W64", "PCM_16"),
    "Aif": ("AIFF", "PCM_16"),
    "au": ("AU", "PCM_16"),
    "caf": ("CAF", "PCM_16"),
    "sph": ("NIST", "PCM_16"),
    "FLAC": ("FLAC", "PCM_16"),
    "ogg": ("OGG", "VORBIS"),
    "opus": ("OGG", "OPUS"),
    "Mp3": ("MP3", "MPEG_LAYER_III"),
}
TAGS = {"title": "Café", "artist": "Someone", "album": "Odd", "date": "2001", "comment": "Hm"}


@pytest.mark.parametrize("extension", TYPES)
def test_the_type_follows_the_extension_in_any_case(source, extension):
    resample(source, f"out.{extension}", "16k")
    info = soundfile.info(f"out.{extension}")
    assert (info.format, info.subtype) == TYPES[extension]
    assert (info.samplerate, info.channels, info.frames) == (16000, 2, 16000)


@pytest.mark.parametrize("extension", ["wav", "aiff", "caf", "flac", "ogg"])
def test_empty_audio_gives_a_valid_file(extension):
    Path("in.wav").write_bytes(wav_bytes(b""))
    resample("in.wav", f"out.{extension}", "16k")
    resample(f"out.{extension}", "back.wav", "8k")
    assert soundfile.info("back.wav").frames == 0


@pytest.mark.parametrize(
    ("target", "rate", "flags", "cause"),
    [
        ("out.xyz", 16000, [], "extension"),
        ("out", 16000, [], "extension"),
        ("out.opus", 44100, [], "44100 Hz"),
        ("out.mp3", 96000, [], "96000 Hz"),
        ("out.ogg", 384000, [], "384000 Hz"),
        ("out.flac", 16000, ["--format", "float32"], "FLAC cannot hold float32"),
        ("out.mp3", 16000, ["--format", "pcm16"], "MP3 cannot hold pcm16"),
    ],
)
def test_what_a_type_cannot_hold_is_refused(source, target, rate, flags, cause):
    line = refusal(source, target, rate, *flags)
    assert f"{target}: " in line
    assert cause in line
    assert os.listdir() == ["in.wav"]


@pytest.mark.parametrize("flags", [[], ["--block", 100]])
@pytest.mark.parametrize("extension", ["wav", "aiff"])
@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]
)
def test_equal_rates_give_the_very_same_samples(subtype, extension, flags):
    samples = np.vstack([noise(5000, 1, level=1), [[-1], [1 - 2**-31], [0]]])
    soundfile.write("in.wav", samples, 8000, subtype)
    resample("in.wav", f"out.{extension}", 8000, *flags, warns="back end" if flags else None)
    output, _ = soundfile.read(f"out.{extension}")
    # libsndfile counts the padding after an odd number of bytes of AIFF as a sample.
    assert np.array_equal(output[: len(samples)], soundfile.read("in.wav")[0])
    assert soundfile.info(f"out.{extension}").subtype.replace("S8", "U8") == subtype


@pytest.mark.parametrize(
    ("name", "subtype"),
    [("pcm24", "PCM_24"), ("pcm32", "PCM_32"), ("float32", "FLOAT"), ("float64", "DOUBLE")],
)
def test_a_wider_format_changes_nothing(source, name, subtype):
    resample(source, "out.wav", 8000, "--format", name)
    assert soundfile.info("out.wav").subtype == subtype
    assert np.array_equal(soundfile.read("out.wav")[0], soundfile.read(source)[0])


@pytest.mark.parametrize(
    ("subtype", "target", "written", "warns"),
    [
        ("FLOAT", "out.flac", "PCM_24", "FLAC cannot hold float32 samples; wrote pcm24"),
        ("ULAW", "out.flac", "PCM_16", "FLAC cannot hold u-law samples; wrote pcm16"),
        ("IMA_ADPCM", "out.wav", "PCM_16", "IMA ADPCM cannot be kept; wrote pcm16"),
    ],
)
def test_a_format_that_cannot_be_kept_is_reported(subtype, target, written, warns):
    soundfile.write("in.wav", noise(1000), 8000, subtype)
    resample("in.wav", target, "16k", warns=warns)
    assert soundfile.info(target).subtype == written


@pytest.mark.parametrize("extension", ["wav", "aiff"])
@pytest.mark.parametrize("bits", [16, 24, 32])
def test_integers_saturate_and_clipping_is_counted(bits, extension):
    soundfile.write("in.wav", [2, -1.5, 1, -1, 1.25, 0.5], 8000, "DOUBLE")
    flags = ["--format", f"pcm{bits}", "--no-dither", "--clip"]
    resample("in.wav", f"o.{extension}", 8000, *flags, warns="clipped 3 samples, by up to 6.02 dB")
    top = 1 - 2.0 ** (1 - bits)
    assert list(soundfile.read(f"o.{extension}")[0]) == [top, -1, top, -1, top, 0.5]


def test_floating_point_keeps_what_is_over_full_scale():
    soundfile.write("in.wav", np.full(2000, 3.0), 8000, "FLOAT")
    resample("in.wav", "out.wav", "16k")
    assert soundfile.read("out.wav")[0][2000] == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("offset", [0, 0.25, 0.5])
def test_dither_is_triangular_white_and_independent(offset):
    soundfile.write("in.wav", np.full((100000, 2), offset / 32768), 8000, "DOUBLE")
    resample("in.wav", "out.wav", 8000, "--format", "pcm16")
    error = soundfile.read("out.wav")[0] * 32768 - offset
    # Only TPDF dither gives no bias and a power of 1/4, whatever the signal.
    assert error.mean() == pytest.approx(0, abs=0.01)
    assert error.var() == pytest.approx(0.25, abs=0.01)
    assert np.abs(error).max() <= 1.5
    assert abs(np.corrcoef(error.T)[0, 1]) < 0.02
    # The largest of 50,000 bins of white noise has about 11 times the mean power.
    power = np.abs(np.fft.rfft(error[:, 0])) ** 2
    assert power.max() < 20 * power.mean()


def test_dither_is_repeatable_and_can_be_turned_off(source):
    resample(source, "first.wav", "11k")
    resample("-", "second.wav", "11k", input=source.read_bytes())
    resample(source, "plain.wav", "11k", "--no-dither")
    resample(source, "exact.wav", "11k", "--format", "float64")
    assert Path("first.wav").read_bytes() == Path("second.wav").read_bytes()
    assert Path("first.wav").read_bytes() != Path("plain.wav").read_bytes()
    rounded = np.round(soundfile.read("exact.wav")[0] * 32768) / 32768
    assert np.array_equal(soundfile.read("plain.wav")[0], rounded)


@pytest.mark.parametrize("silent_frames", [0, 30000])
def test_stems_get_dither_that_does_not_add_up(silent_frames):
    # They start alike, if not in silence, and end in silence.
    errors = []
    for number in range(3):
        stem = np.zeros(60000)
        stem[silent_frames:40000] = tones(40000 - silent_frames, 8000, 3)[:, number]
        stem[: 0 if silent_frames else 100] = 0.1
        soundfile.write("in.wav", stem, 8000, "DOUBLE")
        resample("in.wav", "out.wav", 8000, "--format", "pcm16")
        errors.append(soundfile.read("out.wav")[0] - stem)
    for part in np.split(np.array(errors), [4000, 30000, 40000], axis=1)[1:]:
        assert np.abs(np.corrcoef(part) - np.eye(3)).max() < 0.05


@pytest.mark.parametrize(
    ("listed", "taken"), [("2", [1]), ("2,1", [1, 0]), ("3,3,1,2", [2, 2, 0, 1])]
)
def test_channels_can_be_picked(listed, taken):
    write_surround(3, 0x7)
    resample("in.wav", "out.wav", 8000, "--channels", listed)
    old, new = (wav_samples(Path(name).read_bytes()) for name in ["in.wav", "out.wav"])
    assert np.array_equal(new, old[:, taken])
    mix = decoded("in.wav", 8000, "--channels", listed, "--mono")
    assert mix[:, 0] == pytest.approx(old[:, taken].mean(axis=1))


def test_a_channel_that_is_not_there_is_refused(source):
    assert "has 2 channels" in refusal(source, "out.wav", 8000, "--channels", "1,3")
    for listed in ["0", "1,", "left"]:
        refusal(source, "out.wav", 8000, "--channels", listed, status=2)


@pytest.mark.parametrize(
    ("right", "cancels"), [(-1, True), (-0.95, True), (-0.5, False), (0, False)]
)
def test_channels_that_cancel_are_not_mixed(right, cancels):
    Path("in.wav").write_bytes(wav_bytes(pcm16(noise(8000, 1) * [1, right])))
    result = run("resample", "in.wav", "out.wav", "--rate=16k", "--mono")
    assert (result.returncode, "--channels 1" in result.stderr) == (cancels, cancels)
    assert Path("out.wav").exists() != cancels


def kilobits(name, seconds):
    return os.path.getsize(name) / 125 / seconds


@pytest.mark.parametrize("extension", ["mp3", "ogg", "opus", "m4a"])
def test_lossy_output_has_a_generous_bit_rate_or_the_one_asked_for(extension):
    rng = np.random.default_rng(1)
    music = sweep(96000, 48000, 2) + rng.normal(0, 0.02, (96000, 2))
    soundfile.write("in.wav", music, 48000)
    resample("in.wav", f"usual.{extension}", "48k")
    resample("in.wav", f"small.{extension}", "48k", "--bitrate", "96k")
    assert kilobits(f"usual.{extension}", 2) > 170
    assert 70 < kilobits(f"small.{extension}", 2) < 125
    samples = decoded(f"usual.{extension}", "48k")
    assert samples.shape == music.shape
    assert error_db(samples, music) < -20
    assert "kb/s for 2 channels" in refusal("in.wav", f"o.{extension}", "48k", "--bitrate", 2000)


@pytest.mark.parametrize("bitrate", [8, 32, 48])
def test_mp3_records_its_delay_at_any_bit_rate(source, bitrate):
    resample(source, "out.mp3", "16k", "--bitrate", bitrate)
    assert len(decoded("out.mp3", "16k")) == 16000


def test_lossy_input_keeps_its_bit_rate():
    soundfile.write("in.wav", noise(96000), 48000)
    resample("in.wav", "in.mp3", "48k", "--bitrate", 320)
    resample("in.mp3", "out.mp3", "44.1k")
    assert kilobits("out.mp3", 2) == pytest.approx(320, abs=12)
    assert "is for lossy output" in refusal("in.wav", "out.flac", "48k", "--bitrate", 320)


@pytest.mark.parametrize("name", ["pcm16", "pcm24"])
def test_m4a_with_integer_samples_is_lossless_and_stays_so(source, name):
    resample(source, "first.m4a", 8000, "--format", name)
    resample("first.m4a", "second.m4a", 8000)
    assert np.array_equal(decoded("second.m4a", 8000), decoded(source, 8000))


@pytest.mark.parametrize(
    ("first", "second"),
    [("wav", "wav"), ("wav", "flac"), ("flac", "wav"), ("ogg", "mp3"), ("mp3", "opus")],
)
def test_tags_are_kept(first, second):
    with soundfile.SoundFile(f"in.{first}", "w", 8000, 2) as file:
        for name, text in TAGS.items():
            setattr(file, name, text)
        file.write(noise(4000))
    resample(f"in.{first}", f"out.{second}", "16k")
    with soundfile.SoundFile(f"in.{first}") as old, soundfile.SoundFile(f"out.{second}") as new:
        assert new.artist == TAGS["artist"]
        assert new.title.startswith("Caf")
        assert all(getattr(new, name) == getattr(old, name) for name in ["album", "date"])


def test_chunks_after_the_audio_are_kept_and_the_time_stamp_is_scaled():
    def bext(time):
        return b"Take 1".ljust(338, b"\0") + struct.pack("<Q", time) + bytes(256)

    after = chunk(b"bext", bext(8000 * 3600)) + chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Hi\0"))
    Path("in.wav").write_bytes(wav_bytes(bytes(400), after=after))
    resample("in.wav", "out.wav", "48k")
    assert wav_chunks(Path("out.wav").read_bytes())[b"bext"] == bext(48000 * 3600)
    with soundfile.SoundFile("out.wav") as file:
        assert file.title == "Hi"


@pytest.mark.parametrize(
    ("goal", "period"), [("12k", 83_333), ("--scale=1.5", 125_000), ("--length=1500", 125_000)]
)
def test_cue_points_regions_and_loops_keep_their_place_in_the_sound(goal, period):
    def markers(cue, region, first, last, nanoseconds):
        label = chunk(b"labl", struct.pack("<I", 7) + b"Hi\0")
        length = chunk(b"ltxt", struct.pack("<II4s8x", 7, region, b"rgn "))
        sampler = struct.pack("<9I", 0, 0, nanoseconds, 60, 0, 0, 0, 1, 24)
        return {
            b"cue ": struct.pack("<III4sIII", 1, 7, cue, b"data", 0, 0, cue),
            b"LIST": b"adtl" + label + length,
            b"smpl": sampler
            + struct.pack("<6I", 7, 0, first, last, 0, 0)
            + b"the maker's own data....",
            b"inst": bytes(range(7)),
        }

    after = b"".join(chunk(*each) for each in markers(100, 50, 200, 999, 125_000).items())
    Path("in.wav").write_bytes(wav_bytes(bytes(4000), after=after))
    resample("in.wav", "in.wav", goal)
    expected = markers(150, 75, 300, 1499, period)
    written = wav_chunks(Path("in.wav").read_bytes())
    assert {name: written.get(name) for name in expected} == expected
    assert soundfile.info("in.wav").frames == 1500


def write_surround(channels, mask, **options):
    audio = pcm16(tones(8000, 8000, channels))
    Path("in.wav").write_bytes(wav_bytes(audio, channels=channels, mask=mask, **options))


@pytest.mark.parametrize(
    ("channels", "mask"), [(1, 0x8), (2, 0x600), (4, 0x107), (8, 0x63F), (5, 3)]
)
def test_wav_keeps_its_channel_mask(channels, mask):
    write_surround(channels, mask)
    resample("in.wav", "out.wav", "16k")
    assert channel_mask(Path("out.wav").read_bytes()) == mask
    assert tone_numbers(soundfile.read("out.wav", always_2d=True)[0], 16000) == [*range(channels)]


@pytest.mark.parametrize(
    ("extension", "stored"),
    [(name, [0, 1, 2, 3, 4, 5]) for name in ["flac", "caf", "aiff"]]
    + [(name, [0, 2, 1, 4, 5, 3]) for name in ["ogg", "opus"]],
)
def test_surround_channels_reach_the_same_loudspeakers(extension, stored):
    write_surround(6, 0x3F)
    resample("in.wav", f"out.{extension}", "16k")
    # Opus passes only bass in the LFE channel, so that one is not judged.
    found = tone_numbers(soundfile.read(f"out.{extension}")[0], 16000)
    assert found[:5] == stored[:5]
    resample(f"out.{extension}", "back.wav", "8k")
    assert channel_mask(Path("back.wav").read_bytes()) == 0x3F
    found = tone_numbers(soundfile.read("back.wav")[0], 8000)
    assert found[:3] + found[4:] == [0, 1, 2, 4, 5]


def test_a_layout_that_cannot_be_kept_is_reported():
    write_surround(4, 0x107)
    resample("in.wav", "out.flac", "16k", warns="cannot record this channel layout")
    assert tone_numbers(soundfile.read("out.flac")[0], 16000) == [0, 1, 2, 3]


def test_ambisonic_wav_stays_ambisonic():
    guid_tail = bytes.fromhex("2107d3118644c8c1ca000000")
    write_surround(4, 0, guid_tail=guid_tail)
    resample("in.wav", "out.wav", "16k")
    assert wav_chunks(Path("out.wav").read_bytes())[b"fmt "].endswith(guid_tail)


@pytest.mark.parametrize("size", [None, OPEN_SIZE])
def test_a_pipe_gets_the_same_audio_as_a_file(source, size):
    resample(source, "out.wav", "11k")
    content = wav_bytes(source.read_bytes()[44:], data_size=size, riff_size=size)
    piped = resample("-", "-", "11k", input=content).stdout
    # Live audio is filtered by another method, which may round the other way.
    difference = wav_samples(piped) - wav_samples(Path("out.wav").read_bytes())
    assert np.abs(difference).max() <= (0 if size is None else 2**-15)
    assert piped[40:44] == struct.pack("<I", size or 44000)
    assert soundfile.info(io.BytesIO(piped)).frames == 11000


def test_a_type_can_be_named_for_a_pipe(source):
    resample(source, "out.flac", "16k", "--type", "flac")
    assert resample(source, "-", "16k", "--type", ".FLAC").stdout == Path("out.flac").read_bytes()
    assert "contradicts --type flac" in refusal(source, "out.wav", "16k", "--type", "flac")


def test_redirected_output_gets_its_true_length():
    with open("out.wav", "wb") as file:
        resample("-", "-", "16k", input=wav_bytes(bytes(400), data_size=0), stdout=file)
    content = Path("out.wav").read_bytes()
    assert struct.unpack_from("<I", content, 4)[0] == len(content) - 8
    assert content[-804:-800] == struct.pack("<I", 800)


def test_wav_past_4_gb_becomes_rf64():
    # A sparse input and a pipe that is closed after the header keep this cheap.
    frames = 600_000_000
    with open("in.wav", "wb") as file:
        file.write(wav_bytes(b"", data_size=4 * frames, riff_size=4 * frames + 36))
        file.truncate(44 + 4 * frames)
    command = [SINCLINE, "resample", "in.wav", "-", "--rate", "16k", "--backend", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        start = process.stdout.read(1000)
        process.kill()
    assert start[:8] == b"RF64\xff\xff\xff\xff"
    sizes = struct.unpack_from("<QQQ", wav_chunks(start)[b"ds64"])
    assert sizes == (8 * frames + 72, 8 * frames, 2 * frames)
    assert soundfile.info(io.BytesIO(start)).format == "RF64"


@pytest.mark.parametrize(
    ("rate", "bitrate"), [(8000, 24), (44100, 128), (44100, 192), (44100, 224), (44100, 256)]
)
def test_mp3_keeps_the_level_at_any_bit_rate(rate, bitrate):
    samples = tones(rate // 2, rate, 1)
    soundfile.write("in.wav", samples, rate)
    resample("in.wav", "out.mp3", rate, "--bitrate", bitrate)
    assert np.std(soundfile.read("out.mp3")[0]) == pytest.approx(np.std(samples), rel=0.005)
