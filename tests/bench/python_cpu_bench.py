"""Whole clips from Python on one thread, beside python-soxr, in CPU time.

    python_cpu_bench.py [JSON]

Each figure is the median of runs that alternate between the two, and includes allocating the
result. `high` stands against HQ.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr
from run import table

import sincline

FIVE_PAIRS = [(44100, 48000), (48000, 44100), (48000, 16000), (44100, 16000), (16000, 12347)]
OTHER_PAIRS = [
    *[(8000, 16000), (16000, 8000), (16000, 48000), (22050, 16000), (24000, 16000)],
    *[(44100, 22050), (48000, 8000), (48000, 96000), (96000, 48000), (192000, 44100)],
]
# Rates, seconds, channels and type.
LOADS = [
    *[(rates, 10.0, 1, "float32") for rates in FIVE_PAIRS + OTHER_PAIRS],
    ((44100, 16000), 10.0, 2, "float32"),
    ((44100, 16000), 10.0, 1, "int16"),
    ((44100, 16000), 1.0, 1, "float32"),
    ((44100, 16000), 0.02, 1, "float32"),
]
ROUNDS = 41


def cpu_seconds(work: Callable[[], object], calls: int) -> float:
    begin = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - begin) / calls


def measure(rates: tuple[int, int], seconds: float, channels: int, dtype: str) -> list[float]:
    """Ours and soxr's, in millions of input samples a second."""
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (round(rates[0] * seconds), channels))
    x = (noise * (32767 if dtype == "int16" else 1)).astype(dtype).squeeze()
    contenders: list[Callable[[], object]] = [
        lambda: sincline.resample(x, *rates, axis=0, threads=1),
        lambda: soxr.resample(x, *rates, "HQ"),
    ]
    calls = min(max(round(10 / seconds), 1), 50)
    rounds = [[cpu_seconds(work, calls) for work in contenders] for _ in range(ROUNDS)]
    return [x.size / statistics.median(times) / 1e6 for times in zip(*rounds, strict=True)]


def main() -> None:
    results = {}
    for rates, seconds, channels, dtype in LOADS:
        load = f"{rates[0]}→{rates[1]}, {seconds:g} s, {channels} ch, {dtype}"
        results[load] = measure(rates, seconds, channels, dtype)
    print(f"Millions of input samples a second; python-soxr {soxr.__version__}.\n")
    rows = [[load, f"{a:.0f}", f"{b:.0f}", f"{a / b:.2f}"] for load, (a, b) in results.items()]
    print(table(["Load", "Sincline", "soxr HQ", "Ratio"], rows))
    if len(sys.argv) > 1:
        named = {load: {"sincline": a, "soxr": b} for load, (a, b) in results.items()}
        Path(sys.argv[1]).write_text(json.dumps(named, indent=1))


if __name__ == "__main__":
    main()
