"""Runs the benchmarks, and writes their tables and plots.

    run.py BIN OUT [cpu] [live] [response]

BIN holds the built programs. With no part named, all run.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import soundfile

Row = dict[str, Any]


def measure(program: Path, *flags: str) -> list[Row]:
    """One row for each repetition of each benchmark that could run here."""
    report = subprocess.run(
        [program, "--benchmark_format=json", *flags], check=True, stdout=subprocess.PIPE
    )
    rows = [
        row for row in json.loads(report.stdout)["benchmarks"] if row["run_type"] == "iteration"
    ]
    for row in rows:
        if row.get("error_occurred"):
            print(f"skipped {row['name']}: {row['error_message']}")
    return [row for row in rows if not row.get("error_occurred")]


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def plot_speeds(speeds: dict[str, dict[str, float]], unit: str, path: Path) -> None:
    """A group of bars for each load, with a bar for each contender."""
    names = list(next(iter(speeds.values())))
    figure, axes = plt.subplots(figsize=(11, 4), layout="constrained")
    width = 0.85 / len(names)
    for index, name in enumerate(names):
        places = np.arange(len(speeds)) + (index - (len(names) - 1) / 2) * width
        bars = axes.bar(places, [load[name] for load in speeds.values()], width, label=name)
        axes.bar_label(bars, fmt="%.0f", fontsize=7)
    axes.set_xticks(range(len(speeds)), [load.replace("/", "\n") for load in speeds], fontsize=8)
    axes.set_ylabel(unit)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def compare(program: Path, plot: Path) -> str:
    """Short repetitions in random order, so that a noisy moment hits all contenders alike."""
    runs: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    rows = measure(
        program,
        "--benchmark_min_time=0.02",
        "--benchmark_repetitions=31",
        "--benchmark_enable_random_interleaving=true",
    )
    for row in sorted(rows, key=lambda row: row["family_index"]):
        load, name = row["name"].rsplit("/", 1)
        runs[load][name].append(row)
    speeds = {
        load: {
            name: statistics.median(row["items_per_second"] for row in repeats) / 1e6
            for name, repeats in contenders.items()
        }
        for load, contenders in runs.items()
    }
    plot_speeds(speeds, "million input samples a second", plot)

    def describe(load: str, name: str) -> str:
        first = runs[load][name][0]
        delay = f", {first['delay_ms']:.1f} ms" if "delay_ms" in first else ""
        return f"{speeds[load][name]:.0f} ({first['junk_dB']:.0f} dB{delay})"

    names = list(next(iter(speeds.values())))
    body = [[load, *(describe(load, name) for name in names)] for load in speeds]
    return table(["Load", *names], body)


def cpu(programs: Path, out: Path) -> str:
    return compare(programs / "sincline-bench-cpu", out / "stream-speed.png")


def live(programs: Path, _: Path) -> str:
    columns = ["p50_us", "p99.9_us", "max_us", "on_time_%", "rescued", "lost", "worker_cpu_%"]
    body = [
        [row["name"].split("/iterations")[0], row["label"], *(f"{row[c]:.5g}" for c in columns)]
        for row in measure(programs / "sincline-bench-live", "--benchmark_filter=paced|idle")
    ]
    return table(["Run", "Chosen", *columns], body)


def response(programs: Path, out: Path) -> str:
    """Each preset's filter, as the command line applies it to an impulse."""
    factor, frames = 16, 2048
    figure, (whole, edge, ring) = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.wav"), Path(folder, "out.wav")
        soundfile.write(source, np.eye(1, frames, frames // 2)[0], 8000, subtype="DOUBLE")

        def filtered(*flags: str) -> np.ndarray[Any, Any]:
            command = [programs / "sincline", "resample", source, result, "--rate", "128k"]
            subprocess.run([*map(str, command), "--backend", "cpu", *flags], check=True)
            return np.asarray(soundfile.read(result)[0])

        for quality in ("fast", "high", "best"):
            spectrum = np.abs(np.fft.rfft(filtered("--quality", quality), 1 << 19)) / factor
            shares = np.linspace(0, factor, len(spectrum))
            for axes in (whole, edge):
                axes.plot(shares, 20 * np.log10(spectrum + 1e-15), label=quality, linewidth=0.9)
        for phase in ("linear", "minimum"):
            times = np.arange(frames * factor) / factor - frames // 2
            ring.plot(times, filtered("--phase", phase), label=phase, linewidth=0.9)
    whole.set(xlim=(0.7, 1.3), ylim=(-220, 5), title="Response", ylabel="dB")
    edge.set(xlim=(0.7, 1.0), ylim=(-0.3, 0.05), title="Edge of the passband", ylabel="dB")
    ring.set(xlim=(-20, 40), title="Impulse at high", xlabel="frames of the lower rate")
    for axes in (whole, edge):
        axes.set_xlabel("share of the lower Nyquist frequency")
    for axes in (whole, edge, ring):
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    figure.savefig(out / "response.png", dpi=100)
    return f"See {out / 'response.png'}\n"


def main() -> None:
    parts = {"cpu": cpu, "live": live, "response": response}
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(parts):
        sys.exit(__doc__)
    programs, out = Path(sys.argv[1]), Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or parts:
        text = parts[name](programs, out)
        (out / f"{name}.md").write_text(text)
        print(f"\n{name}\n\n{text}")


if __name__ == "__main__":
    main()
