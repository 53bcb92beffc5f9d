"""Times each CPU kernel through Python, on one thread: here, and in Windows's wheel under Wine.

Usage: windows_bench.py COMMAND..., which starts Python for Windows. The two take turns.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from timing import Work, least_seconds, timer
from wide_rows import AMPS, amp_model, noise

import sincline
from sincline import fx


def in_place(call: Callable[..., object], *arguments: object, **options: object) -> Work:
    """Into one array, since Wine's heap faults each new one in, as it does for NumPy itself."""
    work = partial(call, *arguments, threads=1, **options)
    return partial(work, out=work())


def kernels() -> dict[str, Work]:
    x = noise(2, 48_000)
    resample = partial(in_place, sincline.resample, x)

    def stream(frames: int) -> Work:
        return partial(sincline.Stream(44100, 48000, channels=2).push, x[:, :frames].copy())

    def chain(step: fx.Step) -> Work:
        return in_place(sincline.Chain([step]), x, 48000)

    return {
        "clip, 44.1 to 48 kHz": resample(44100, 48000),
        "clip, 48 to 16 kHz": resample(48000, 16000),
        "clip, coprime rates": resample(16000, 12347),
        "clip, best": resample(44100, 48000, quality="best"),
        "stream, 64 frames": stream(64),
        "stream, 4,096 frames": stream(4096),
        **{f"{taps:,} taps": in_place(sincline.convolve, x, noise(taps)) for taps in (31, 4096)},
        **{
            name: in_place(sincline.amplify, x[0, :12_000], amp_model(name), 48000) for name in AMPS
        },
        "filter": chain(fx.Filter("highpass", 80)),
        "gate": chain(fx.Gate(-20)),
        "compressor": chain(fx.Compressor(-20, 4)),
        "limiter": chain(fx.Limiter(-12)),
        "loudness": chain(fx.Loudness(-23)),
        "mel features": partial(
            sincline.mel_features, sincline.MelRecipe.whisper(80), x, rate=16000, threads=1
        ),
        "clip, into a new array": partial(sincline.resample, x, 44100, 48000, threads=1),
    }


def main(windows_python: list[str]) -> None:
    # Windows counts a thread's time in steps of 16 ms.
    timers = {name: timer(work, time.perf_counter, 0.02) for name, work in kernels().items()}
    if not windows_python:
        for name in sys.stdin:
            print(timers[name.strip()](), flush=True)
        return
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Cores differ in their neighbours.
    pipe = subprocess.PIPE
    with subprocess.Popen([*windows_python, __file__], stdin=pipe, stdout=pipe, bufsize=0) as wine:

        def under_wine(name: str) -> float:
            assert wine.stdin
            assert wine.stdout
            wine.stdin.write(f"{name}\n".encode())
            return float(wine.stdout.readline())

        times: dict[str, list[list[float]]] = {name: [] for name in timers}
        for name in 4 * list(timers):  # Apart, so that a noisy second meets only one of them.
            times[name].append(least_seconds([timers[name], partial(under_wine, name)], budget=0.5))
    print("| Kernel | Linux, us | Wine, us | Wine's speed |\n| --- | --- | --- | --- |")
    for name, pairs in times.items():
        linux, windows = map(min, zip(*pairs, strict=True))
        print(f"| {name} | {linux * 1e6:.1f} | {windows * 1e6:.1f} | {linux / windows:.0%} |")


if __name__ == "__main__":
    main(sys.argv[1:])
