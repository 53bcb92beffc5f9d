"""The drop-in as the dynamic linker sees it, and under Debian's own sndfile-resample."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

BIN = Path(os.environ.get("SINCLINE_BIN", Path(__file__).resolve().parents[2] / "build" / "bin"))
FOLDER = BIN.resolve().parent / "lib" / "samplerate"
DROP_IN = FOLDER / "libsamplerate.so.0"
PROGRAM = shutil.which("sndfile-resample")

pytestmark = pytest.mark.skipif(not PROGRAM, reason="sndfile-resample is not installed")


def output(*command, drop_in=False):
    environment = os.environ | {"LD_LIBRARY_PATH": str(FOLDER) if drop_in else ""}
    result = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def loaded(drop_in):
    """The libraries that the program gets, by name."""
    lines = [line.split() for line in output("ldd", PROGRAM, drop_in=drop_in).splitlines()]
    return {words[0]: Path(words[2]) for words in lines if "=>" in words}


def exports(library):
    return {line.split()[-1] for line in output("nm", "-D", "--defined-only", library).splitlines()}


def test_it_is_used_only_when_asked_for():
    assert loaded(drop_in=True)[DROP_IN.name] == DROP_IN
    assert loaded(drop_in=False)[DROP_IN.name] != DROP_IN


def test_it_exports_the_same_symbols_and_versions_and_nothing_else():
    ours = exports(DROP_IN)
    assert ours == exports(loaded(drop_in=False)[DROP_IN.name])
    assert sum(symbol.startswith("src_") for symbol in ours) == 20


def test_it_holds_no_cuda():
    assert "cuda" not in output("readelf", "-d", DROP_IN)
    assert b"libcuda" not in DROP_IN.read_bytes()


@pytest.mark.parametrize(
    ("converter", "limit_db"), [(0, -130), (1, -110), (2, -90), (3, -140), (4, -140)]
)
@pytest.mark.parametrize(
    ("goal", "channels"), [(("-to", 48_000), 2), (("-to", 8_000), 1), (("-by", 0.7071), 6)]
)
def test_sndfile_resample_gives_the_same_file(tmp_path, converter, limit_db, goal, channels):
    frames = 22_050
    tones = np.sin(np.outer(np.arange(frames), np.linspace(0.3, 0.05, channels)))
    source = tmp_path / "in.wav"
    soundfile.write(source, 0.9 * tones * np.hanning(frames)[:, None], 44_100, subtype="FLOAT")

    def convert(drop_in):
        target = tmp_path / f"{drop_in}.wav"
        output(PROGRAM, *goal, "-c", converter, source, target, drop_in=drop_in)
        return soundfile.read(target)

    (ours, our_rate), (theirs, their_rate) = convert(drop_in=True), convert(drop_in=False)
    assert our_rate == their_rate
    # Where the last frame fits exactly, rounding decides.
    assert len(ours) == pytest.approx(len(theirs), abs=1)
    ours, theirs = ours[: len(theirs)], theirs[: len(ours)]
    assert len(ours) == pytest.approx(frames * our_rate / 44_100, abs=2)
    # The original's own error is most of the difference.
    assert np.linalg.norm(ours - theirs) < np.linalg.norm(theirs) * 10 ** (limit_db / 20)
    if converter < 3:
        assert not np.array_equal(ours, theirs), "both runs used the same library"
