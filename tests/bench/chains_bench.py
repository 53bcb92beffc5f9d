"""Chains beside pedalboard and sox on one core, and on a GPU beside torchaudio, in one run.

    chains_bench.py PROGRAMS RESULTS [--part cpu|gpu|strips]... [--only WORD] [--clips N]

The CPU's figures are the least CPU time of runs that alternate between the contenders, on stereo
at 48 kHz. Those from Python include the call and its result's allocation. sox reads raw floats and
writes nothing, and the time of a run with no effects is taken off. The GPU's figures are the median
wall time of a call, with a wait for the GPU after it. A peer that is absent is left out.
"""

import argparse
import importlib.util
import resource
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from reports import table
from timing import Work, least_seconds, timer

from sincline import Chain, fx

RATE = 48000
# Each load's name, frames, and whether it is a stream's block.
LOADS = [
    ("20 ms", RATE // 50, False),
    ("10 s", 10 * RATE, False),
    ("Blocks of 20 ms", RATE // 50, True),
    ("Blocks of 1 s", RATE, True),
]


class Row(NamedTuple):
    name: str
    ours: list[fx.Step]
    pedalboard: list[Any]
    sox: str = ""
    out_rate: int = RATE  # pedalboard converts with a StreamResampler after its board.


def decaying_noise(frames: int) -> Any:
    noise = np.random.default_rng(frames).normal(size=frames) * np.logspace(0, -3, frames)
    return (noise / np.linalg.norm(noise)).astype(np.float32)


def music(frames: int) -> Any:
    """Its level swings by 40 dB, so that gates, compressors and limiters work and rest."""
    swell = 10 ** (np.cos(2 * np.pi * 3 * np.arange(frames) / RATE) - 1)
    return (np.random.default_rng(0).uniform(-0.9, 0.9, (2, frames)) * swell).astype(np.float32)


def cpu_rows(folder: Path) -> list[Row]:
    import pedalboard as pb

    def convolution(name: str, frames: int) -> Row:
        taps = decaying_noise(frames)
        np.savetxt(folder / f"{frames}.txt", taps)
        theirs = pb.Convolution(taps, sample_rate=RATE)
        return Row(name, [fx.Cabinet(taps, RATE)], [theirs], f"fir {folder}/{frames}.txt")

    def joined(name: str, *parts: Row) -> Row:
        ours = [step for part in parts for step in part.ours]
        theirs = [plugin for part in parts for plugin in part.pedalboard]
        return Row(name, ours, theirs, " ".join(part.sox for part in parts), parts[-1].out_rate)

    singles = [
        gain := Row("Gain", [fx.Gain(-3)], [pb.Gain(-3)], "gain -3"),
        high := Row(
            "High-pass", [fx.Filter("highpass1", 80)], [pb.HighpassFilter(80)], "highpass -1 80"
        ),
        Row("Low-pass", [fx.Filter("lowpass1", 8000)], [pb.LowpassFilter(8000)]),
        peak := Row(
            "Peak",
            [fx.Filter("peak", 1000, 1, 3)],
            [pb.PeakFilter(1000, 3, 1)],
            "equalizer 1k 1q 3",
        ),
        bass := Row(
            "Low shelf", [fx.Filter("lowshelf", 100, db=3)], [pb.LowShelfFilter(100, 3)], "bass 3"
        ),
        treble := Row(
            "High shelf",
            [fx.Filter("highshelf", 3000, db=-3)],
            [pb.HighShelfFilter(3000, -3)],
            "treble -3",
        ),
        gate := Row(
            "Gate", [fx.Gate(-30)], [pb.NoiseGate(-30)], "compand .001,.1 -30.1,-inf,-30,-30"
        ),
        compressor := Row(
            "Compressor",
            [fx.Compressor(-20, 4)],
            [pb.Compressor(-20, 4, 10, 100)],
            "compand .01,.1 6:-20,-20,0,-15",
        ),
        limiter := Row(
            "Limiter",
            [fx.Limiter(-6)],
            [pb.BrickwallLimiter(-6, true_peak=True)],
            "compand 0,.1 -6,-6,0,-6 0 -90 .005",
        ),
        Row("Limiter, beside one that does not look ahead", [fx.Limiter(-6)], [pb.Limiter(-6)]),
        cabinet := convolution("Cabinet of 2,048 taps", 2048),
        room := convolution("Room of 1 s", RATE),
        Row(
            "Parallel",
            [fx.Parallel([[], peak.ours])],
            [pb.Mix([pb.Gain(0), pb.PeakFilter(1000, 3, 1)])],
        ),
        to_16k := Row("Resample to 16 kHz", [fx.Resample(16000)], [], "rate -h 16k", 16000),
    ]
    return [
        *(row._replace(sox="") for row in singles),
        joined("Voice: high-pass, gate, peak, compressor", high, gate, peak, compressor),
        joined("Master: 3 filters, compressor, limiter", bass, peak, treble, compressor, limiter),
        joined("Guitar: gate, peak, cabinet, limiter", gate, peak, cabinet, limiter),
        joined("Augment: high-pass, room, gain, to 16 kHz", high, room, gain, to_16k),
    ]


def with_pedalboard(row: Row, x: Any, streamed: bool) -> Work:
    import pedalboard

    board = partial(pedalboard.Pedalboard(row.pedalboard), x, RATE, reset=not streamed)
    if row.out_rate == RATE:
        return board
    resampler = pedalboard.io.StreamResampler(RATE, row.out_rate, len(x))

    def work() -> object:
        y = resampler.process(board() if row.pedalboard else x)
        return y if streamed else (y, resampler.process(None))

    return work


def contenders(row: Row, x: Any, streamed: bool) -> tuple[Work, Work]:
    """Ours and pedalboard's."""
    chain = Chain(row.ours)
    ours: Work = partial(chain, x, RATE, threads=1)
    if streamed:
        ours = partial(chain.stream(RATE, len(x), block=x.shape[1]).push, x)
    return ours, with_pedalboard(row, x, streamed)


def sox_seconds(effects: str, x: Any, folder: Path) -> float:
    x.T.tofile(folder / "in.f32")

    def seconds(effects: str) -> float:
        source = ["-r", str(RATE), "-c", str(len(x)), str(folder / "in.f32")]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(["sox", "-V1", *source, "-n", *effects.split()], check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return min(seconds(effects) for _ in range(5)) - min(seconds("") for _ in range(5))


def cpu_cell(row: Row, frames: int, streamed: bool, folder: Path) -> str:
    x = music(frames)
    times = least_seconds([timer(each) for each in contenders(row, x, streamed)], budget=2)
    if row.sox and frames > RATE and shutil.which("sox"):
        times.append(sox_seconds(row.sox, x, folder))
    figures = " / ".join(f"{1e6 * each:,.{int(each < 1e-4)}f}" for each in times)
    return f"{figures} = {min(times[1:]) / times[0]:.1f}"


def cpu(options: argparse.Namespace) -> str:
    if not importlib.util.find_spec("pedalboard"):
        return "The CPU's part needs pedalboard.\n"
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            [row.name, *(cpu_cell(row, *load[1:], Path(folder)) for load in LOADS)]
            for row in cpu_rows(Path(folder))
            if options.only in row.name
        ]
    heading = "µs on one core: Sincline / pedalboard / sox = times as fast as the quicker peer."
    return f"{heading}\n\n{table(['Stereo', *(load[0] for load in LOADS)], lines)}"


def gpu(options: argparse.Namespace) -> str:
    if not importlib.util.find_spec("torch"):
        return "The GPU's part needs PyTorch.\n"
    import torch
    from gpu_convolve_bench import median_ms

    on_gpu = options.device != "cpu"
    if on_gpu and not torch.cuda.is_available():
        return "The GPU's part needs a GPU, or --device cpu.\n"
    lines = []

    def measure(name: str, work: Work) -> float:
        ms = median_ms(work, torch.cuda.synchronize if on_gpu else lambda: None)
        lines.append([name, f"{ms:.3f}"])
        return ms

    def play(name: str, steps: Any, audio: Any) -> float:
        return measure(name, partial(Chain(steps), audio, RATE))

    torch.manual_seed(1)
    x = torch.rand(options.clips, 1, 10 * RATE, device=options.device) - 0.5
    hz, db = np.random.default_rng(1).uniform((50, -12), (300, 0), (options.clips, 2)).T
    steps = {
        "Filter": fx.Filter("highpass", 80),
        "Room of 1 s": fx.Convolve(decaying_noise(RATE), RATE),
        "Gain": fx.Gain(-3),
        "Resample to 16 kHz": fx.Resample(16000),
    }
    alone = sum(play(name, step, x) for name, step in steps.items())
    lines.append(["The sum of those four", f"{alone:.3f}"])
    play("Those four as one chain", steps.values(), x)
    if importlib.util.find_spec("torchaudio"):
        from torchaudio.functional import highpass_biquad

        measure("Filter, by torchaudio", partial(highpass_biquad, x, RATE, 80))
    play("Filter, as a list", steps["Filter"], list(x))
    play("A filter for each clip", fx.Filter("highpass", hz), x)
    measure("The same, made anew", lambda: Chain(fx.Filter("highpass", hz))(x, RATE))
    rooms = [decaying_noise(RATE - clip) for clip in range(options.clips)]
    each = [fx.Filter("highpass", hz), fx.Convolve(rooms, RATE), fx.Gain(db), fx.Resample(16000)]
    play("The four, with a filter, room and gain for each clip", each, x)
    for step in (fx.Gate(-30), fx.Compressor(-20, 4), fx.Limiter(-6), fx.Loudness(-23)):
        play(type(step).__name__, step, x)
    device = torch.cuda.get_device_name() if on_gpu else "the CPU"
    return table([f"{options.clips} mono clips of 10 s, on {device}", "ms"], lines)


def strips(options: argparse.Namespace) -> str:
    program = options.programs / "sincline-bench-live"
    if not program.exists():
        return f"{program.name} is not built.\n"
    command = [program, "--benchmark_filter=strips"]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    failure = f"\nIt ended with status {report.returncode}.\n" if report.returncode else ""
    return f"```text\n{report.stdout}```\n{failure}"


def main() -> None:
    parts = {"cpu": cpu, "gpu": gpu, "strips": strips}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--only", default="", help="the CPU's rows with this in their name")
    parser.add_argument("--clips", type=int, default=256)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    texts = []
    for name in options.part or parts:
        texts.append(parts[name](options))
        print(texts[-1], flush=True)
        (options.results / "chains.md").write_text("\n".join(texts), encoding="utf-8")


if __name__ == "__main__":
    main()
