"""Files that other programs wrote, checked against decoders that sincline does not use for them."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    SHARED,
    converted_frames,
    needs_shared,
    refusal,
    resample,
    run,
    wav_chunks,
    wav_samples,
)

pytestmark = needs_shared

FOLDER = SHARED / "data" / "formats"

BROKEN = [
    "scipy_test-44100Hz-le-1ch-4bytes-early-eof-no-data.wav",
    "scipy_test-44100Hz-le-1ch-4bytes-incomplete-chunk.wav",
]
WARNINGS = {
    "scipy_test-44100Hz-le-1ch-4bytes-early-eof.wav": "is truncated",
    "scipy_test-8000Hz-le-3ch-5S-24bit-inconsistent.wav": "is inconsistent",
    "tinytag_test.opus": "is truncated",
}
PADDED = [
    "hound_pcmwaveformat-24bit-4byte-48kHz-stereo.wav",
    "hound_waveformatextensible-24bit-4byte-48kHz-stereo.wav",
]
OGG_FLAC = "tinytag_test_flac.oga"
READABLE = sorted({path.name for path in FOLDER.glob("*_*")} - {OGG_FLAC, *BROKEN})


def reference(name):
    """The samples and the rate."""
    path = FOLDER / name
    if name in PADDED:
        return np.array([[-96, 23052], [8388607, -8360672]]) / 2**23, 48000
    with soundfile.SoundFile(path) as file:
        if name.endswith(".wav") and file.subtype not in {"ULAW", "GSM610"}:
            return wav_samples(path.read_bytes()), file.samplerate
        return file.read(min(file.frames, 1 << 20), always_2d=True), file.samplerate


@pytest.mark.parametrize("name", READABLE)
def test_converts_correctly(name):
    expected, rate = reference(name)
    resample(FOLDER / name, "same.wav", rate, "--format", "float64", warns=WARNINGS.get(name))
    # Two builds of a lossy decoder round differently.
    tolerance = 1e-4 if name.endswith((".ogg", ".opus", ".mp3")) else 0
    samples = wav_samples(Path("same.wav").read_bytes())
    np.testing.assert_allclose(samples, expected, rtol=0, atol=tolerance)

    result = run("resample", FOLDER / name, "out.wav", "--rate", 32000)
    assert result.returncode == 0, result.stderr
    assert soundfile.info("out.wav").frames == converted_frames(len(expected), rate, 32000)


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_with_the_cause(name):
    assert f"{name}: is truncated" in refusal(FOLDER / name, "out.wav", 32000)


def test_flac_in_ogg_matches_its_own_checksum():
    resample(FOLDER / OGG_FLAC, "out.wav", 44100)
    audio = wav_chunks(Path("out.wav").read_bytes())[b"data"]
    assert hashlib.md5(audio).digest() in (FOLDER / OGG_FLAC).read_bytes()[:79]
