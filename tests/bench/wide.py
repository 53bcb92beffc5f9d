"""Every feature through every interface, beside what a user would call instead. Worst first.

Shapes are drawn from the seed, for tiny, usual and huge input. Each time is for one call: the best
of turns that alternate among the contenders. It is one thread's CPU time, but for commands, banks
in C++ and the GPU, which go by the wall. A ratio is the quickest peer's time over ours. Work that
has no peer stands beside a goal, or beside real time.
"""

import argparse
import importlib
import random
import statistics
import sys
import tempfile
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from reports import machine, table
from timing import Timer, least_seconds
from wide_rows import OURS, OURS_ON, Bench, Draw, Load, Row, absent, run_loads

# Each one's module is imported only if it is chosen, so that its peers are needed only then.
PARTS = {
    "cpp-streams": "wide_programs.stream_rows",
    "cpp-streams-avx2": "wide_programs.avx2_stream_rows",
    "cpp-streams-delayed": "wide_programs.delayed_stream_rows",
    "cpp-rest": "wide_programs.other_rows",
    "drop-in": "wide_programs.drop_in_rows",
    "commands": "wide_commands.rows",
    "gpu": "wide_gpu.python_rows",  # before other rows hold PyTorch to one thread
    "gpu-live": "wide_gpu.live_rows",
    "gpu-mel": "wide_mel.gpu_rows",
    "streams": "wide_python.stream_rows",
    "clips": "wide_python.clip_rows",
    "convolution": "wide_python.convolution_rows",
    "amps": "wide_python.amp_rows",
    "chains": "wide_python.chain_rows",
    "banks": "wide_python.bank_rows",
    "mel": "wide_mel.cpu_rows",
    "generation": "wide_python.generator_rows",
}

failures: list[str] = []


class Result(NamedTuple):
    row: Row
    seconds: dict[str, float]

    @property
    def peers(self) -> list[tuple[float, str]]:
        return sorted((t, name) for name, t in self.seconds.items() if not name.startswith(OURS))

    @property
    def ratio(self) -> float:
        return self.peers[0][0] / self.seconds[OURS]


@contextmanager
def noting_failure(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        failures.append(f"{name}: {error!r}")


def run(rows: list[Row], bench: Bench) -> Iterator[Result]:
    loads: dict[str, dict[str, Load]] = defaultdict(dict)
    for row in rows:
        if isinstance(row.work, Load):
            loads[row.work.program][row.name] = row.work
            continue
        timers: dict[str, Timer] = {}
        with noting_failure(row.name):  # Those before the one that fails are still timed.
            timers.update(row.work())
        with noting_failure(row.name):
            yield Result(row, dict(zip(timers, least_seconds([*timers.values()]), strict=True)))
    named = {row.name: row for row in rows}
    for program, each in loads.items():
        with noting_failure(f"sincline-bench-{program}"):
            times = run_loads(bench.programs / f"sincline-bench-{program}", [*each.values()])
            yield from map(Result, map(named.__getitem__, each), times)


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def choices(results: list[Result], gpu: str) -> Iterator[list[str]]:
    """For rows that also ran on the device that `auto` passed over."""
    for row, seconds in results:
        for other, picked in {gpu: "cpu", "cpu": gpu}.items():
            if (theirs := seconds.get(OURS_ON + other)) is not None:
                ours = seconds[OURS]
                yield [f"{theirs / ours:.2f}", row.name, picked, duration(ours), duration(theirs)]


def report(parts: dict[str, list[Result]], gpu: str) -> str:
    def compared(results: list[Result]) -> list[Result]:
        return [each for each in results if OURS in each.seconds and each.peers]

    def line(result: Result) -> list[str]:
        peers = ", ".join(f"{name} {duration(time)}" for time, name in result.peers)
        figures = [f"{result.ratio:.2f}", f"{result.row.aim:g}"]
        return [*figures, result.row.name, duration(result.seconds[OURS]), peers]

    def summary(name: str, results: list[Result]) -> list[str]:
        ratios = [each.ratio for each in results]
        short = sum(each.ratio < each.row.aim for each in results)
        figures = (min(ratios), statistics.geometric_mean(ratios))
        return [name, str(len(results)), str(short), *(f"{each:.2f}" for each in figures)]

    def listing(title: str, names: list[str]) -> list[str]:
        return [f"{title}:\n" + "".join(f"- {name}\n" for name in names)] if names else []

    everything = [each for results in parts.values() for each in results]
    worst_first = sorted(compared(everything), key=lambda each: each.ratio / each.row.aim)
    summaries = [summary(name, kept) for name, each in parts.items() if (kept := compared(each))]
    sections = [
        table(["Ratio", "Aim", "Work", "Sincline", "Beside"], [*map(line, worst_first)]),
        table(["Part", "Rows", "Under their aim", "Least ratio", "Geometric mean"], summaries),
    ]
    if picks := sorted(choices(everything, gpu), key=lambda each: float(each[0])):
        header = ["Ratio", "Work", "`auto` picked", "There", "On the other device"]
        sections.append(table(header, picks))
    sections += listing("Absent, and left out", sorted(absent))
    sections += listing("Not compared", [one.row.name for one in everything if not compared([one])])
    return "\n".join(sections + listing("Failed", failures))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", type=Path)
    add("results", type=Path)
    add("--seed", type=int, default=random.randrange(10_000), help="by default, a new one")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="by default, all")
    add("--only", default="", metavar="WORD", help="the rows with this in their name")
    add("--device", default="cuda", help="cpu tries out the GPU's rows, 64 times smaller")
    add("--verbose", action="store_true", help="print each row's times as they come")
    return parser.parse_args()


def main() -> int:
    options = parse()
    options.results.mkdir(parents=True, exist_ok=True)

    def results(name: str, bench: Bench) -> Iterator[Result]:
        module, function = PARTS[name].split(".")
        # Each part has its own draws, so that a change to one leaves the others' shapes alone.
        rows = getattr(importlib.import_module(module), function)
        drawn = rows(Draw(f"{options.seed} {name}"), bench)
        for result in run([row for row in drawn if options.only in row.name], bench):
            if options.verbose:
                times = ", ".join(f"{who} {duration(t)}" for who, t in result.seconds.items())
                print(f"{result.row.name}: {times}", file=sys.stderr)
            yield result

    parts: dict[str, list[Result]] = {}
    with tempfile.TemporaryDirectory(dir=options.results) as scratch:
        inputs = options.results / "wide-inputs"
        bench = Bench(options.programs, inputs, Path(scratch), options.device)
        for name in (name for name in PARTS if name in options.parts):
            begin = time.perf_counter()
            with noting_failure(name):
                parts[name] = list(results(name, bench))
                seconds = time.perf_counter() - begin
                print(f"{name}: {len(parts[name])} rows in {seconds:.0f} s", file=sys.stderr)
    where = machine(options.programs) if (options.programs / "sincline").exists() else ""
    text = f"{where}The seed is {options.seed}.\n\n{report(parts, options.device)}"
    (options.results / "wide.md").write_text(text, encoding="utf-8")
    print(text)
    return 1 if failures or not any(parts.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
