"""What the parts of wide.py share: rows, peers that may be absent, and shapes drawn from a seed."""

import importlib
import json
import math
import os
import random
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from reports import measure
from timing import Timer

import sincline

OURS = "sincline"
# As a contender, with a device's name after it: ours, where `auto` did not choose to run.
OURS_ON = f"{OURS} on "
REAL_TIME = "real time"
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
RATES = (8000, 16000, 24000, 32000, 44100, 48000, 96000)
ODD_RATES = (11025, 12347, 22050, 88200, 192000)
SIZES = ("tiny", "usual", "huge")
# Each amp's layers and hidden size, where it is an LSTM.
AMPS = {"standard WaveNet": None, "LSTM 1 by 12": (1, 12), "LSTM 2 by 16": (2, 16)}
DILATIONS = [1 << power for power in range(10)]

Contenders = Iterator[tuple[str, Timer]]

# The peers that were asked for and not found.
absent: set[str] = set()


class Load(NamedTuple):
    """Work for a benchmark in C++, which takes turns among its contenders itself."""

    program: str
    fields: Sequence[object]
    goal: dict[str, float] | None = None  # its name and seconds, where it has no peer


class Row(NamedTuple):
    name: str
    work: Callable[[], Contenders] | Load
    aim: float = 1  # the ratio to reach


class Bench(NamedTuple):
    programs: Path
    inputs: Path  # a folder that lasts from run to run
    scratch: Path
    device: str


class Draw(random.Random):
    def between(self, least: float, most: float) -> int:
        """Each octave is as likely as the next."""
        return round(math.exp(self.uniform(math.log(least), math.log(most))))

    def frames(self, size: str, most: int = 4_000_000) -> int:
        """Of a clip."""
        ranges = {"tiny": (16, 1000), "usual": (most / 200, most / 10), "huge": (most / 2, most)}
        return self.between(*ranges[size])

    def block(self, size: str) -> int:
        """The frames of a stream's block."""
        ranges = {"tiny": (1, 32), "usual": (64, 1024), "huge": (8192, 65536)}
        return self.between(*ranges[size])

    def rates(self) -> tuple[int, int]:
        first, second = self.sample(RATES * 3 + ODD_RATES, 2)
        return (first, second) if first != second else self.rates()

    def channels(self) -> int:
        return self.choice([1, 1, 1, 2, 2, 6])


def run_loads(program: Path, loads: Sequence[Load]) -> list[dict[str, float]]:
    """For each load, its contenders' seconds: their best of short runs in random order."""
    lines = (" ".join(map(json.dumps, [number, *load.fields])) for number, load in enumerate(loads))
    os.environ["SINCLINE_BENCH_LOADS"] = "\n".join(lines)
    try:
        flags = ["min_time=0.003", "repetitions=7", "enable_random_interleaving=true"]
        runs = measure(program, *(f"--benchmark_{flag}" for flag in flags))
    finally:
        del os.environ["SINCLINE_BENCH_LOADS"]
    times: list[dict[str, list[float]]] = [defaultdict(list) for _ in loads]
    for run in runs:
        number, name, *rest = run["name"].split("/")
        time = run["real_time" if "manual_time" in rest else "cpu_time"]
        times[int(number)][name].append(time * SECONDS[run["time_unit"]])
    return [
        {name: min(each) for name, each in contenders.items()} | (load.goal or {})
        for load, contenders in zip(loads, times, strict=True)
    ]


def module(name: str) -> Any:
    """A peer, or None."""
    try:
        return importlib.import_module(name)
    except (ImportError, OSError):  # The latter, if its own library does not load.
        absent.add(name.partition(".")[0])
        return None


def has_command(name: str) -> bool:
    if shutil.which(name) is None:
        absent.add(name)
    return name not in absent


def goal(name: str, seconds: float) -> tuple[str, Timer]:
    return name, lambda: seconds


def noise(*shape: int, dtype: str = "float32") -> Any:
    samples = np.random.default_rng(0).random(shape, np.float32) - 0.5
    return (samples * (32767 if dtype == "int16" else 1)).astype(dtype)


def conversion(rates: tuple[int, int], channels: int) -> str:
    return f"{rates[0]}→{rates[1]}, {channels} ch"


def amp_file(name: str) -> bytes:
    """A stock shape at 48 kHz, with weights that are made up."""
    config: dict[str, Any]
    if shape := AMPS[name]:
        layers, hidden = shape
        config = {"input_size": 1, "hidden_size": hidden, "num_layers": layers}
        inputs = [1] + [hidden] * (layers - 1)
        count = sum(4 * hidden * (each + hidden + 1) + 2 * hidden for each in inputs) + hidden + 1
    else:
        both = {"condition_size": 1, "kernel_size": 3, "activation": "Tanh", "dilations": DILATIONS}
        arrays = [
            {"input_size": 1, "channels": 16, "head_size": 8, "head_bias": False},
            {"input_size": 16, "channels": 8, "head_size": 1, "head_bias": True},
        ]
        config, count = {"layers": [each | both for each in arrays], "head_scale": 1}, 13_802
    keys = {"version": "0.7.0", "architecture": "LSTM" if shape else "WaveNet", "config": config}
    weights = [*(0.4 * noise(count - 1)).tolist(), 1]
    return json.dumps(keys | {"sample_rate": 48000, "weights": weights}).encode()


def amp_model(name: str) -> sincline.AmpModel:
    return sincline.AmpModel(amp_file(name))
