"""What can be read: every type, pipes, odd WAV files, and damage."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    OPEN_SIZE,
    chunk,
    noise,
    pcm16,
    refusal,
    resample,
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
    soundfile.write(file, samples, 8000, subtype, format=kind, **options)
    return file.getvalue()


@pytest.fixture(params=["file", "pipe"])
def decode(request):
    """Gives the samples that sincline finds in some bytes, which come with a misleading name."""

    def samples_of(content, warns=None):
        flags = ["out.wav", 8000, "--format", "float64"]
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


def test_audio_beyond_a_stale_header_is_reported(decode):
    content = wav_bytes(AUDIO, data_size=400, riff_size=436)
    assert len(decode(content, warns="79600 bytes after the end")) == 100


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [(kind, "PCM_16") for kind in ["WAV", "RF64", "W64", "AIFF", "AU", "NIST", "VOC", "FLAC"]]
    + [("WAV", "IMA_ADPCM"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")],
)
def test_a_truncated_file_gives_what_it_has_and_a_warning(decode, kind, subtype):
    content = encoded(kind, subtype, noise(60000))
    whole = decode(content)
    part = decode(content[: len(content) * 3 // 4], warns="is truncated")
    assert len(whole) // 2 < len(part) < len(whole)
    # ADPCM fills up its last block.
    assert np.array_equal(part[:-505], whole[: len(part) - 505])


def test_damage_in_the_middle_is_not_passed_over():
    content = bytearray(encoded("FLAC", "PCM_16", noise(100000)))
    content[50000:50100] = bytes(100)
    Path("in.flac").write_bytes(content)
    assert "in.flac: is damaged" in refusal("in.flac", "out.wav", "16k")


def test_an_mp3_file_with_no_stated_length_is_read_to_its_end(decode):
    # A loud start has large frames, so a guess from the file's size falls far short.
    content = encoded("MP3", "MPEG_LAYER_III", np.vstack([noise(4000), np.zeros((60000, 2))]))
    first_audio_frame = content.index(content[:2], content.index(b"Xing"))
    assert len(decode(content[first_audio_frame:])) >= 64000


def test_joined_mp3_files_are_not_cut_short_in_silence():
    Path("in.mp3").write_bytes(encoded("MP3", "MPEG_LAYER_III") * 2)
    resample("in.mp3", "out.wav", 8000, warns="were left out")


def test_a_length_of_zero_is_not_believed_in_silence(decode):
    content = encoded("CAF", "PCM_16")
    at = content.index(b"data") + 4
    assert len(decode(content[:at] + struct.pack(">Q", 4) + content[at + 8 :], "left out")) == 0


def test_chained_ogg_is_refused():
    Path("in.ogg").write_bytes(encoded("OGG", "VORBIS") + encoded("OGG", "VORBIS"))
    assert "chain" in refusal("in.ogg", "out.wav", "16k")


def test_flac_in_ogg(decode):
    def page(flags, number, body):
        lacing = bytes([255] * (len(body) // 255) + [len(body) % 255])
        return struct.pack("<4sBBqIIIB", b"OggS", 0, flags, 0, 7, number, 0, len(lacing)) + (
            lacing + body
        )

    flac = encoded("FLAC", "PCM_16", SAMPLES[:5000])
    content = page(2, 0, b"\x7fFLAC\1\0\0\1" + flac[:42]) + page(4, 1, flac[42:])
    assert np.array_equal(decode(content), SAMPLES[:5000])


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
        (b"\0\0\0\x20ftypM4A " + bytes(99), "M4A"),
        (b"\xff\xfb\x90\x00" + b"\x55" * 5000, "is damaged"),
        (wav_bytes(AUDIO)[:13], "is truncated"),
        (wav_bytes(AUDIO)[:30], "is truncated"),
        (wav_bytes(AUDIO)[:40], "is truncated"),
        (wav_bytes(AUDIO, channels=0), "0 channels"),
        (wav_bytes(AUDIO, channels=1025), "1025 channels"),
        (wav_bytes(AUDIO, rate=0), "0 Hz"),
        (wav_bytes(AUDIO, sample_bytes=4), "16-bit samples in 4 bytes"),
        (wav_bytes(AUDIO, code=0x2000), "cannot be decoded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_one_line_with_its_name_and_the_cause(content, cause):
    Path("in.wav").write_bytes(content)
    line = refusal("in.wav", "out.wav", "16k")
    assert line.startswith("sincline: in.wav: ")
    assert cause in line
    assert os.listdir() == ["in.wav"]
