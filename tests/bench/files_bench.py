"""Whole commands beside sox and ffmpeg with soxr, by the clock on the wall.

    files_bench.py PROGRAMS RESULTS [--minutes N] [--clips N] [--rounds N] [--only WORD]

All write 16-bit WAV with triangular dither, through a filter whose errors stay below -125 dB:
`high`, sox's `rate -h`, and soxr at a precision of 20 bits. Each may use every core. The inputs are
made once, and lie in the page cache. Each figure is the least of runs that alternate between them.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from reports import machine, table

RATE = 44100
CORES = len(os.sched_getaffinity(0))
# ffmpeg is slow to start, so each of its processes gets this many clips.
CLIPS_PER_FFMPEG = 100

Command = Sequence[str | Path]
FFMPEG: Command = ["ffmpeg", "-nostdin", "-v", "error", "-y"]


def music(seconds: int, channels: int) -> np.ndarray:
    """Noise that falls with frequency, which FLAC packs about as well as it does music."""
    rng = np.random.default_rng(1)
    spectrum = np.fft.rfft(rng.normal(size=(seconds * RATE, channels)), axis=0)
    hertz = np.arange(len(spectrum))[:, None] / seconds
    samples = np.fft.irfft(spectrum / (1 + hertz / 300) / (1 + (hertz / 8000) ** 2), axis=0)
    return np.asarray(0.5 * samples / np.abs(samples).max())


def make_inputs(folder: Path, minutes: int, clips: int) -> None:
    if folder.is_dir():
        return
    work = Path(tempfile.mkdtemp(dir=folder.parent))
    minute = music(60, 2)
    with soundfile.SoundFile(work / "long.wav", "w", RATE, 2) as file:
        for _ in range(minutes):
            file.write(minute)
    outputs: Command = [work / "long.flac", "-b:a", "192k", work / "long.mp3"]
    subprocess.run([*FFMPEG, "-i", work / "long.wav", *outputs], check=True)
    (work / "clips").mkdir()
    for number in range(clips):
        start = number * 401 % (57 * RATE)
        soundfile.write(work / "clips" / f"{number}.wav", minute[start : start + 3 * RATE, 0], RATE)
    work.rename(folder)


def sox(source: Path, target: Path, rate: int) -> Command:
    return ["sox", "-V1", "--buffer", "131072", source, "-b", "16", target, "rate", "-h", str(rate)]


def ffmpeg(pairs: Sequence[tuple[Path, Path]], rate: int) -> Command:
    effect = f"aresample={rate}:resampler=soxr:precision=20:osf=s16:dither_method=triangular"
    command = [*FFMPEG, *(word for source, _ in pairs for word in ["-i", str(source)])]
    for index, (_, target) in enumerate(pairs):
        command += ["-map", str(index), "-af", effect, target]
    return command


def contenders(program: Path, source: Path, out: Path, rate: int) -> dict[str, list[Command]]:
    """The commands of each, which may run side by side."""
    sources = sorted(source.iterdir()) if source.is_dir() else [source]
    pairs = [(each, out / f"{each.stem}.wav") for each in sources]
    target = out if source.is_dir() else pairs[0][1]
    options = ["--rate", str(rate), "--format", "pcm16", "--backend", "cpu"]
    starts = range(0, len(pairs), CLIPS_PER_FFMPEG)
    return {
        "Sincline": [[program, "resample", source, target, *options]],
        "sox": [sox(*pair, rate) for pair in pairs],
        "ffmpeg": [ffmpeg(pairs[start : start + CLIPS_PER_FFMPEG], rate) for start in starts],
    }


def timed(commands: list[Command], out: Path) -> tuple[float, float]:
    """Seconds on the wall, and of all cores."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    run: Callable[[Command], object] = partial(subprocess.run, check=True, capture_output=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    begin = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(run, commands))
    wall = time.perf_counter() - begin
    return wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--clips", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    inputs = options.results / f"files-{options.minutes}-{options.clips}"
    make_inputs(inputs, options.minutes, options.clips)

    long = f"{options.minutes} minutes of stereo"
    loads = [
        *[(f"{long} {kind}", f"long.{kind.lower()}", 48000) for kind in ["WAV", "FLAC", "MP3"]],
        (f"{options.clips:,} mono WAV clips of 3 s", "clips", 16000),
    ]
    rows = []
    load_before = os.getloadavg()[0]
    out = options.results / "files-out"
    for title, name, rate in (load for load in loads if options.only in load[0]):
        commands = contenders(options.programs / "sincline", inputs / name, out, rate)
        runs = [[timed(each, out) for each in commands.values()] for _ in range(options.rounds)]
        ours, *peers = best = [min(each) for each in zip(*runs, strict=True)]
        times = [f"{wall:.2f} ({cpu:.2f})" for wall, cpu in best]
        rows.append([f"{title}, to {rate // 1000} kHz", *times, f"{ours[0] / min(peers)[0]:.2f}"])
    shutil.rmtree(out, ignore_errors=True)

    header = ["From 44.1 kHz", "Sincline", "sox", "ffmpeg", "Share of the quicker's time"]
    text = (
        f"{machine(options.programs)}\nSeconds on the wall, and in brackets of all {CORES} cores. "
    )
    text += f"The load was {load_before:.1f} at the start.\n\n{table(header, rows)}"
    (options.results / "files.md").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
