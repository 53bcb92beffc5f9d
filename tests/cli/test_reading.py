"""What can be read: every type, pipes, odd WAV files, and damage."""

import io
import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    OPEN_SIZE,
    SANITIZED,
    chunk,
    decoded,
    error_db,
    mirror,
    noise,
    pcm16,
    refusal,
    resample,
    run,
    sweep,
    tones,
    wav_bytes,
    wav_chunks,
    wav_samples,
)

AUDIO = pcm16(noise(20000))
SAMPLES = wav_samples(wav_bytes(AUDIO))

TYPES = [
    ("WAV", "PCM_U8"),
    ("WAV", "ULAW"),
    ("WAV", "ALAW"),
    ("WAV", "IMA_ADPCM"),
    ("WAVEX", "PCM_24"),
    ("RF64", "FLOAT"),
    ("W64", "DOUBLE"),
    ("AIFF", "PCM_32"),
    ("AU", "PCM_16"),
    ("CAF", "ALAC_24"),
    ("NIST", "PCM_16"),
    ("FLAC", "PCM_24"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


def encoded(kind, subtype, samples=SAMPLES, **options):
    file = io.BytesIO()
    soundfile.write(
        file, samples, 48000 if subtype == "OPUS" else 8000, subtype, format=kind, **options
    )
    return file.getvalue()


@pytest.fixture(params=["file", "pipe"])
def decode(request):
    """Gives the samples that sincline finds in some bytes, which come with a misleading name."""

    def samples_of(content, warns=None):
        flags = ["out.wav", "--scale=1", "--format", "float64"]
        if request.param == "pipe":
            resample("-", *flags, warns=warns, input=content)
        else:
            Path("in.aiff").write_bytes(content)
            resample("in.aiff", *flags, warns=warns)
        return wav_samples(Path("out.wav").read_bytes())

    return samples_of


@pytest.mark.parametrize(("kind", "subtype"), TYPES)
def test_contents_decide_the_type(decode, kind, subtype):
    content = encoded(kind, subtype)
    # Two builds of a lossy decoder round differently.
    tolerance = 1e-4 if kind in {"OGG", "MP3"} else 0
    expected, _ = soundfile.read(io.BytesIO(content))
    np.testing.assert_allclose(decode(content), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "DOUBLE"])
def test_big_endian_wav(decode, subtype):
    assert np.array_equal(decode(encoded("WAV", subtype, endian="BIG")), SAMPLES)


@pytest.mark.parametrize(
    ("riff_size", "data_size"),
    [
        (0, 0),
        (36, 0),
        (None, 0),
        pytest.param(OPEN_SIZE, OPEN_SIZE, id="ffmpeg"),
        pytest.param(0x7FFFF024, 0x7FFFF000, id="sox"),
        pytest.param(0x80000024, 0x80000000, id="arecord"),
    ],
)
def test_wav_of_unknown_length(decode, riff_size, data_size):
    content = wav_bytes(AUDIO, riff_size=riff_size, data_size=data_size)
    assert np.array_equal(decode(content), SAMPLES)


@pytest.mark.parametrize("size", [0, OPEN_SIZE])
def test_compressed_wav_of_unknown_length(decode, size):
    content = encoded("WAV", "IMA_ADPCM")
    at = content.index(b"data") + 4
    unknown = struct.pack("<I", size)
    streamed = content[:4] + unknown + content[8:at] + unknown + content[at + 4 :]
    assert np.array_equal(decode(streamed), decode(content))


@pytest.mark.parametrize("data", [b"", AUDIO], ids=["empty", "full"])
@pytest.mark.parametrize("after", [chunk(b"LIST", b"INFO" + chunk(b"INAM", b"x\0")), b""])
def test_chunks_round_the_audio_are_not_audio(decode, data, after):
    content = wav_bytes(data, before=chunk(b"odd ", b"abc"), after=after)
    assert np.array_equal(decode(content), SAMPLES[: len(data) // 4])


def test_any_byte_may_pad_the_audio(decode):
    content = wav_bytes(bytes(99), bits=8, channels=1, after=b"\x80" + chunk(b"odd ", bytes(99)))
    assert np.array_equal(decode(content), np.full((99, 1), -1))


def test_a_header_too_large_to_hold_in_memory(decode):
    content = wav_bytes(AUDIO, before=chunk(b"JUNK", bytes(9 << 20)))
    assert np.array_equal(decode(content), SAMPLES)


@pytest.mark.parametrize("header", [{"bits": 24}, {"bits": 32, "valid_bits": 24, "mask": 3}])
@pytest.mark.parametrize("padding", ["low", "high"])
def test_24_bits_in_4_bytes(decode, header, padding):
    values = np.array([0, 0, -96, 23052, 8388607, -8360672])
    words = values << 8 if padding == "low" else values & 0xFFFFFF
    content = wav_bytes(words.astype("<i4").tobytes(), sample_bytes=4, **header)
    assert np.array_equal(decode(content).ravel() * 2**23, values)


STALE = "never brought up to date"


@pytest.mark.parametrize(
    "after",
    [
        b"",
        chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Hi\0")) + chunk(b"odd ", b"abc"),
        b"TAG" + bytes(125),
        b"ID3\4\0\0\0\0\0\x20" + bytes(32),
    ],
    ids=["bare", "chunks", "ID3v1", "ID3v2"],
)
def test_audio_beyond_a_stale_header_is_read_and_what_follows_it_is_not(decode, after):
    content = wav_bytes(AUDIO, data_size=400, riff_size=436, after=after)
    assert np.array_equal(decode(content, warns=STALE), SAMPLES)


def test_compressed_wav_is_read_past_a_stale_header(decode):
    content = encoded("WAV", "IMA_ADPCM")
    at = content.index(b"data") + 4
    stale = content[:at] + struct.pack("<I", 512) + content[at + 4 :] + chunk(b"LIST", bytes(999))
    assert np.array_equal(decode(stale, STALE), decode(content))


def test_samples_that_spell_a_chunks_name_are_still_audio(decode):
    audio = AUDIO[:800] + b"LIST\x10\0\0\0" + AUDIO[808:]
    content = wav_bytes(audio, data_size=400, riff_size=436)
    assert np.array_equal(decode(content, warns=STALE), wav_samples(wav_bytes(audio)))


@pytest.mark.parametrize("size", [0, OPEN_SIZE])
def test_chunks_after_audio_of_unknown_length_are_not_audio(decode, size):
    audio = AUDIO[:800] + b"LIST\x10\0\0\0" + AUDIO[808:]
    after = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Hi\0")) + chunk(b"odd ", b"abc")
    content = wav_bytes(audio, data_size=size, riff_size=size, after=after)
    assert np.array_equal(decode(content), wav_samples(wav_bytes(audio)))


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [("AIFF", "PCM_S8"), ("AIFF", "PCM_24"), ("AU", "ULAW"), ("CAF", "FLOAT"), ("W64", "PCM_16")],
)
def test_other_types_are_read_past_a_stale_header(decode, kind, subtype):
    whole, start = encoded(kind, subtype), encoded(kind, subtype, SAMPLES[:100])
    content = start + whole[len(start) :]
    assert np.array_equal(decode(content, warns=STALE), decode(whole))


def test_joined_wav_files_are_read_one_after_the_other():
    first = wav_bytes(pcm16(SAMPLES[:, :1]), channels=1, after=chunk(b"odd ", b"abc"))
    Path("in.wav").write_bytes(first + wav_bytes(AUDIO))
    assert np.array_equal(decoded("in.wav", 8000), np.vstack([SAMPLES[:, [0, 0]], SAMPLES]))


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [(kind, "PCM_16") for kind in ["WAV", "RF64", "W64", "AIFF", "AU", "NIST", "VOC", "FLAC"]]
    + [("WAV", "IMA_ADPCM"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")],
)
def test_a_truncated_file_gives_what_it_has_and_a_warning(decode, kind, subtype):
    content = encoded(kind, subtype, noise(360000 if subtype == "OPUS" else 60000))
    whole = decode(content)
    part = decode(content[: len(content) * 3 // 4], warns="is truncated")
    assert len(whole) // 2 < len(part) < len(whole)
    # ADPCM fills up its last block.
    assert np.array_equal(part[:-505], whole[: len(part) - 505])


def test_damage_in_the_middle_is_named_with_its_place_and_the_rest_is_read(decode):
    whole = encoded("FLAC", "PCM_16", noise(100000))
    content = whole[:50000] + bytes(100) + whole[50100:]
    expected = decode(whole)
    # It is in the fourth frame of 4,096.
    expected[12288:16384] = 0
    assert np.array_equal(decode(content, warns="is damaged at 1.536 s"), expected)


def test_flac_frames_are_found_whatever_their_checksums_end_in():
    # The last frame has no next one to show its end. Some of these end in a zero, as padding does.
    os.mkdir("in")
    contents = (encoded("FLAC", "PCM_16", SAMPLES[:frames]) for frames in range(1, 1500))
    for number, content in enumerate(each for each in contents if each.endswith(b"\0")):
        Path("in", f"{number}.flac").write_bytes(content + bytes(9) + content)
    assert re.fullmatch(r"[1-9]\d* converted, 0 up to date, 0 failed", *mirror())


def test_flac_of_32_bits_is_read_or_named():
    def crc(data, polynomial, bits):
        value = int.from_bytes(data) << bits
        while value >> bits:
            value ^= polynomial << value.bit_length() - bits - 1
        return value.to_bytes(bits // 8)

    # One frame of 192, in which the only channel is constant.
    header = bytes.fromhex("fff8140e00")
    frame = header + crc(header, 0x107, 8) + b"\0" + (0x12345678).to_bytes(4)
    info = struct.pack(">HH6xQ16x", 192, 192, 8000 << 44 | 31 << 36 | 192)
    Path("in.flac").write_bytes(b"fLaC\x80\0\0\x22" + info + frame + crc(frame, 0x18005, 16))
    result = run("resample", "in.flac", "out.wav", "--rate=8k")
    if result.returncode == 0:
        assert wav_chunks(Path("out.wav").read_bytes())[b"data"] == b"\x78\x56\x34\x12" * 192
    else:
        assert "is FLAC of 32 bits, and more than 24 need FFmpeg 6" in result.stderr


def test_an_mp3_file_with_no_stated_length_is_read_to_its_end(decode):
    # A loud start has large frames, so a guess from the file's size falls far short.
    content = encoded("MP3", "MPEG_LAYER_III", np.vstack([noise(4000), np.zeros((60000, 2))]))
    first_audio_frame = content.index(content[:2], content.index(b"Xing"))
    assert len(decode(content[first_audio_frame:])) >= 64000


@pytest.mark.parametrize(("kind", "subtype"), TYPES[-3:])
def test_joined_files_are_read_whole_and_without_a_gap(decode, kind, subtype):
    first, second = encoded(kind, subtype), encoded(kind, subtype, SAMPLES[:7001])
    between = b"TAG" + bytes(125) if kind == "MP3" else b""
    expected = np.vstack([decode(first), decode(second)])
    assert len(expected) == 27001
    assert np.array_equal(decode(first + between + second), expected)


@pytest.mark.parametrize(("kind", "subtype"), TYPES[-3:])
def test_a_change_of_rate_and_channels_is_followed_and_loses_nothing(kind, subtype):
    with open("in", "wb") as file:
        for rate, channels in [(16000, 1), (48000, 2), (24000, 1)]:
            part = io.BytesIO()
            samples = sweep(rate // 2, rate, channels)
            soundfile.write(part, samples, rate, subtype, format=kind, compression_level=0.3)
            file.write(part.getvalue())
    samples = decoded("in", "--scale=1")
    stereo = sweep(24000, 48000, 2)
    assert error_db(samples, np.vstack([stereo[:, [0, 0]], stereo, stereo[:, [0, 0]]])) < -20


def test_sphere_with_shorten(decode):
    def rice(value, bits):
        return "0" * (value >> bits) + "1" + f"{value:032b}"[32 - bits :]

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    # 16-bit mono, in blocks of 256 with no prediction, and then the end.
    values = [int(value) for value in SAMPLES[:1024, 0] * 32768]
    bits = "".join(map(number, [5, 1, 256, 0, 0, 0]))
    for start in range(0, len(values), 256):
        bits += rice(0, 2) + rice(12, 3)
        bits += "".join(rice(2 * x if x >= 0 else -2 * x - 1, 13) for x in values[start:][:256])
    bits += rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    header = (
        b"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 1024\nsample_rate -i 8000\n"
        b"sample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        b"sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    content = header.ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)
    assert np.array_equal(decode(content), SAMPLES[:1024, :1])


def test_flac_is_read_among_tags_and_when_joined(decode):
    content = encoded("FLAC", "PCM_16")
    tagged = b"ID3\4\0\0\0\0\0\x20" + bytes(32) + content + b"TAG" + bytes(125)
    assert np.array_equal(decode(tagged), SAMPLES)
    assert np.array_equal(decode(content * 2), np.vstack([SAMPLES, SAMPLES]))
    assert np.array_equal(decode(tagged + content), np.vstack([SAMPLES, SAMPLES]))


def test_threads_decode_a_long_file_alike_and_find_the_same_damage():
    content = encoded("FLAC", "PCM_24", noise(800_000))
    Path("in.flac").write_bytes(content[:3_000_000] + bytes(100) + content[3_000_100:])
    said = [
        resample("in.flac", f"{n}.wav", 8000, "--threads", n, warns="is damaged at 66.56").stderr
        for n in (1, 3)
    ]
    assert said[0] == said[1]
    assert Path("1.wav").read_bytes() == Path("3.wav").read_bytes()


def test_opus_keeps_the_rate_that_it_was_made_from():
    soundfile.write("in.opus", sweep(8001, 8000), 8000, "OPUS", format="OGG", compression_level=0.3)
    assert error_db(decoded("in.opus", "--scale=1"), sweep(8001, 8000)) < -30


@pytest.mark.parametrize("junk", [bytes(3000), AUDIO[:3000]], ids=["zeros", "noise"])
def test_junk_inside_an_mp3_file_costs_only_the_frames_that_it_touches(decode, junk):
    content = encoded("MP3", "MPEG_LAYER_III")
    middle = len(content) // 2
    samples = decode(content[:middle] + junk + content[middle:], warns="is damaged at 1.")
    assert len(SAMPLES) - 2 * 576 <= len(samples) <= len(SAMPLES)
    np.testing.assert_allclose(samples[-4000:], decode(content)[-4000:], atol=1e-6)


def test_much_junk_round_an_mp3_file_may_have_been_audio(decode):
    content = encoded("MP3", "MPEG_LAYER_III")
    tag = b"ID3\4\0\0\0\0\0\0"
    assert len(decode(tag + AUDIO[:9000] + content, warns="at 0.000 s: 9000 bytes")) == 20000
    assert len(decode(content + AUDIO[:9000], warns="is damaged at 2.500 s")) == 20000


def test_a_length_of_zero_is_not_believed(decode):
    content = encoded("CAF", "PCM_16")
    at = content.index(b"data") + 4
    stale = content[:at] + struct.pack(">Q", 4) + content[at + 8 :]
    assert np.array_equal(decode(stale, STALE), SAMPLES)
    assert np.array_equal(decode(content[:at] + b"\xff" * 8 + content[at + 8 :]), SAMPLES)


@pytest.mark.parametrize(
    ("name", "subtype", "endian"),
    [
        ("pcm16", "PCM_16", "LITTLE"),
        ("pcm24be", "PCM_24", "BIG"),
        ("float32", "FLOAT", "LITTLE"),
        ("u8", "PCM_U8", "FILE"),
        ("s8", "PCM_S8", "FILE"),
        ("ulaw", "ULAW", "FILE"),
        ("alaw", "ALAW", "FILE"),
    ],
)
def test_plain_samples_are_read_as_the_options_say(name, subtype, endian):
    # In several formats this starts as an MPEG frame does.
    samples = np.vstack([np.full((9, 2), -(2.0**-15)), SAMPLES])
    soundfile.write("in.raw", samples, 8000, subtype, endian)
    expected, _ = soundfile.read(
        "in.raw", -1, samplerate=8000, channels=2, subtype=subtype, endian=endian
    )
    flags = ["--in-format", name, "--in-rate", "8k", "--in-channels", 2]
    assert np.array_equal(decoded("in.raw", 8000, *flags), expected)
    assert np.array_equal(decoded("-", 8000, *flags, input=Path("in.raw").read_bytes()), expected)
    assert "give --in-format, --in-rate and --in-channels" in refusal("in.raw", "out.wav", 8000)


def test_a_header_counts_for_more_than_the_options(source):
    flags = ["--in-format", "ulaw", "--in-rate", "16k"]
    assert np.array_equal(decoded(source, 8000, *flags), decoded(source, 8000))
    assert "--in-rate" in refusal(source, "out.wav", 8000, *flags[:2], status=2)


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nin.wav\n",
        "ffconcat version 1.0\nfile in.wav\n",
    ],
)
def test_a_playlist_opens_nothing(source, text):
    Path("list.m3u8").write_text(text)
    assert "is a playlist" in refusal("list.m3u8", "out.wav", 8000)


def test_a_name_is_never_a_url(source):
    assert "No such file" in refusal("file:in.wav", "out.wav", 8000)
    Path("concat:in.wav").write_bytes(encoded("FLAC", "PCM_16", SAMPLES[:99]))
    assert np.array_equal(decoded("concat:in.wav", 8000), SAMPLES[:99])


@pytest.mark.skipif(SANITIZED, reason="it is the usual build's loading that counts")
@pytest.mark.parametrize(("kind", "loads"), [("WAV", False), ("AIFF", False), ("FLAC", True)])
def test_ffmpeg_is_loaded_only_for_the_types_that_need_it(kind, loads):
    Path("in").write_bytes(encoded(kind, "PCM_16"))
    result = run("resample", "in", "out.flac", "--rate=8k", env=os.environ | {"LD_DEBUG": "files"})
    assert ("libavcodec" in result.stderr) == loads


def test_a_headerless_file_is_known_by_its_name():
    samples = wav_chunks(encoded("WAV", "ULAW", tones(800, 8000, 1)))[b"data"]
    Path("in.au").write_bytes(samples)
    resample("in.au", "out.wav", "16k", warns="has no header")
    assert soundfile.info("out.wav").frames == 1600


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Dear reader, this is a letter.\n" * 99, "is not audio"),
        (b"\0\0\0\x20ftypM4A " + bytes(99), "is damaged"),
        (b"\xff\xfb\x90\x00" + b"\x55" * 5000, "is damaged"),
        (wav_bytes(AUDIO)[:13], "is truncated"),
        (wav_bytes(AUDIO)[:30], "is truncated"),
        (wav_bytes(AUDIO)[:40], "is truncated"),
        (wav_bytes(AUDIO, channels=0), "0 channels"),
        (wav_bytes(AUDIO, channels=1025), "1025 channels"),
        (wav_bytes(AUDIO, rate=0), "0 Hz"),
        (wav_bytes(AUDIO, sample_bytes=4), "16-bit samples in 4 bytes"),
        (wav_bytes(AUDIO, code=0x1234), "cannot be decoded"),
        (wav_bytes(AUDIO, bits=40), "40-bit integer samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_one_line_with_its_name_and_the_cause(content, cause):
    Path("in.wav").write_bytes(content)
    line = refusal("in.wav", "out.wav", "16k")
    assert line.startswith("sincline: in.wav: ")
    assert cause in line
    assert os.listdir() == ["in.wav"]
