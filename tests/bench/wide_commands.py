"""The rows of wide.py that go through the command line."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import chains_bench as chains
import files_bench as files
import soundfile
from wide_rows import (
    AMPS,
    OURS,
    RATES,
    REAL_TIME,
    SIZES,
    Bench,
    Contenders,
    Draw,
    Row,
    amp_file,
    goal,
    has_command,
    module,
    noise,
)

from sincline import Chain

# The name of a file that is kept, or the frames, channels and type of a new one.
Source = str | tuple[int, int, str]


def commands(each: dict[str, list[files.Command]], out: Path) -> Contenders:
    """On the wall, since each may use every core."""

    def seconds(lines: list[files.Command]) -> float:
        return files.timed(lines, out)[0]

    for name, lines in each.items():
        if name.lower() == OURS or has_command(name):
            yield name.lower(), partial(seconds, lines)


def made(bench: Bench, frames: int, channels: int, type: str = "wav") -> Path:
    path = bench.scratch / f"{frames}-{channels}.{type}"
    soundfile.write(path, noise(frames, channels) / 4, chains.RATE)
    return path


def resample(bench: Bench, source: Source, rate: int) -> Contenders:
    if isinstance(source, tuple):
        path = made(bench, *source)
    elif has_command("ffmpeg"):
        files.make_inputs(bench.inputs, minutes=5, clips=100)
        path = bench.inputs / source
    else:
        return
    out = bench.scratch / "out"
    yield from commands(files.contenders(bench.programs / OURS, path, out, rate), out)


def process(bench: Bench, frames: int, ours: Sequence[str | Path], effects: str) -> Contenders:
    """`ours` is a subcommand and its last arguments. With no `effects`, sox cannot do the same."""
    out = bench.scratch / "out"
    paths = [made(bench, frames, 2), out / "out.wav"]
    each: dict[str, list[files.Command]] = {
        OURS: [[bench.programs / OURS, ours[0], *paths, *ours[1:], "--backend", "cpu"]]
    }
    if effects:
        each["sox"] = [["sox", "-V1", "--buffer", "131072", *paths, *effects.split()]]
    else:
        yield goal(REAL_TIME, frames / chains.RATE)
    yield from commands(each, out)


def loudness(bench: Bench, frames: int) -> Contenders:
    """ffmpeg measures in one command, and applies a gain in another."""
    out, source = bench.scratch / "out", made(bench, frames, 2)
    yield from commands(
        {OURS: [[bench.programs / OURS, "chain", source, out / "out.wav", "loudness=-23"]]}, out
    )
    if has_command("ffmpeg"):
        start = [*files.FFMPEG, "-i", source, "-af"]
        passes = [*start, "ebur128", "-f", "null", "-"], [*start, "volume=-3dB", out / "out.wav"]
        yield "ffmpeg", lambda: sum(files.timed([each], out)[0] for each in passes)


def generate(bench: Bench, frames: int) -> Contenders:
    out = bench.scratch / "out"
    options: files.Command = ["--like", made(bench, frames, 1), "--backend", "cpu"]
    yield from commands(
        {OURS: [[bench.programs / OURS, "generate", out / "out.wav", *options]]}, out
    )
    yield goal(REAL_TIME, frames / chains.RATE)


def rows(draw: Draw, bench: Bench) -> Iterator[Row]:
    def row(name: str, rate: int, source: Source) -> Row:
        return Row(f"Command: resample {name}, to {rate}", partial(resample, bench, source, rate))

    rates = [rate for rate in RATES if rate not in (files.RATE, chains.RATE)]
    for size in SIZES:
        frames, channels = draw.frames(size), draw.channels()
        yield row(f"{frames} frames, {channels} ch", draw.choice(rates), (frames, channels, "wav"))
    for type in ("flac", "mp3"):
        frames = draw.frames("usual")
        yield row(f"{frames} frames of {type.upper()}", draw.choice(rates), (frames, 2, type))
    for type in ("wav", "flac", "mp3"):
        yield row(f"5 minutes of stereo {type.upper()}", draw.choice(rates), f"long.{type}")
    yield row("a folder of 100 clips", draw.choice(rates), "clips")

    jobs: dict[str, tuple[list[str | Path], str]] = {}
    for number, each in enumerate(chains.cpu_rows(bench.scratch) if module("pedalboard") else []):
        if each.sox:
            Chain(each.ours).save(path := bench.scratch / f"chain-{number}.json")
            jobs[f"chain ({each.name})"] = ["chain", "--chain", path], each.sox
    taps = chains.decaying_noise(draw.between(256, 48000))
    soundfile.write(response := bench.scratch / "taps.wav", taps, chains.RATE, "FLOAT")
    (text := bench.scratch / "taps.txt").write_text(" ".join(map(str, taps)))
    jobs[f"convolve {len(taps)} taps"] = ["convolve", "--ir", response], f"fir {text}"
    amp = draw.choice(list(AMPS))
    (model := bench.scratch / "amp.nam").write_bytes(amp_file(amp))
    jobs[f"amp ({amp})"] = ["amp", "--model", model], ""
    for (name, job), size in itertools.product(jobs.items(), SIZES):
        frames = draw.frames(size, 2_000_000 if job[1] else 500_000)
        if job[1] or size != "tiny":
            yield Row(f"Command: {name}, {frames} frames", partial(process, bench, frames, *job))
    for size in SIZES[1:]:
        frames = draw.frames(size)
        yield Row(f"Command: chain (loudness), {frames} frames", partial(loudness, bench, frames))
    frames = draw.between(24_000, 48_000)
    yield Row(f"Command: generate, like {frames} frames", partial(generate, bench, frames))
