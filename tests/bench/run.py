"""Runs the benchmarks, and writes their tables and plots.

    run.py BIN OUT [PART...]

BIN holds the built programs. The parts are amp, amps, bank, clips, convolver, cpu, generator, live,
matrices, opencl, response, rig, samplerate, sharing and soak. With none named, all but amps,
matrices, rig, sharing and soak run. Each writes OUT/PART.md, in the form that docs/benchmarks.md
shows, and its plots under the names that docs/img has.
"""

import io
import statistics
import subprocess
import sys
import tempfile
import wave
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from reports import Row, machine, measure, table


def rounded(value: float) -> str:
    return f"{value:.0f}" if value >= 9.95 else f"{value:.1f}"


def save(figure: Figure, path: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    full = io.BytesIO()
    figure.savefig(full, format="png", dpi=100)
    with Image.open(full) as image:
        image.convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def plot_speeds(speeds: dict[str, dict[str, float]], unit: str, path: Path) -> None:
    """A group of bars for each load, with a bar for each contender."""
    names = list(next(iter(speeds.values())))
    figure = Figure(figsize=(12, 4), layout="constrained")
    axes = figure.subplots()
    width = 0.85 / len(names)
    for index, name in enumerate(names):
        places = np.arange(len(speeds)) + (index - (len(names) - 1) / 2) * width
        bars = axes.bar(places, [load[name] for load in speeds.values()], width, label=name)
        axes.bar_label(bars, fmt=rounded, fontsize=7)
    axes.set_xticks(range(len(speeds)), [load.replace("/", "\n") for load in speeds], fontsize=8)
    axes.set_ylabel(unit)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    save(figure, path)


def interleave(program: Path, repetitions: int = 31) -> dict[str, dict[str, list[Row]]]:
    """Short repetitions in random order, so that a noisy moment hits all contenders alike."""
    runs: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    rows = measure(
        program,
        "--benchmark_min_time=0.02",
        f"--benchmark_repetitions={repetitions}",
        "--benchmark_enable_random_interleaving=true",
    )
    for row in sorted(rows, key=lambda row: row["family_index"]):
        load, name = row["name"].removesuffix("/process_time").rsplit("/", 1)
        runs[load][name].append(row)
    return runs


def millions(repeats: list[Row]) -> float:
    return float(statistics.median(row["items_per_second"] for row in repeats)) / 1e6


def compare(program: Path, plot: Path | None = None, with_ratio: bool = False) -> str:
    runs = interleave(program)
    speeds = {
        load: {name: millions(repeats) for name, repeats in contenders.items()}
        for load, contenders in runs.items()
    }
    if plot:
        plot_speeds(speeds, "million input samples a second", plot)

    def describe(load: str, name: str) -> str:
        first = runs[load][name][0]
        delay = f", {first['delay_ms']:.1f} ms" if "delay_ms" in first else ""
        return f"{rounded(speeds[load][name])} ({first['junk_dB']:.0f} dB{delay})"

    names = list(next(iter(speeds.values())))
    body = [[load, *(describe(load, name) for name in names)] for load in speeds]
    if not with_ratio:
        return table(["Load", *names], body)
    for line, load in zip(body, speeds.values(), strict=True):
        line.append(f"{load[names[0]] / load[names[1]]:.1f}")
    return table(["Load", *names, "Ratio"], body)


def cpu(programs: Path, out: Path) -> str:
    return compare(programs / "sincline-bench-cpu", out / "stream-speed.png")


def clips(programs: Path, _: Path) -> str:
    return compare(programs / "sincline-bench-clips", with_ratio=True)


def convolver(programs: Path, _: Path) -> str:
    def line(load: str, pair: dict[str, list[Row]]) -> list[str]:
        ours, theirs = 1 / millions(pair["sincline"]), 1 / millions(pair["zita"])
        worst = statistics.median(row["worst_us"] for row in pair["sincline"])
        difference = f"{pair['zita'][0]['difference_dB']:.0f} dB"
        return [load, *map(rounded, (ours, theirs, theirs / ours, worst)), difference]

    runs = interleave(programs / "sincline-bench-convolver")
    header = ["Load", "Sincline, µs", "zita, µs", "Ratio", "Worst block, µs", "Difference"]
    return table(header, [line(*run) for run in runs.items()])


def matrices(programs: Path, _: Path) -> str:
    return paced(programs, "convolved")


def medians(program: Path, columns: dict[str, tuple[str, float]]) -> str:
    """A row for each benchmark, and a column for each of these counters, in that unit."""

    def cell(rows: list[Row], key: str, unit: float) -> str:
        return f"{statistics.median(row[key] for row in rows) / unit:.4g}" if key in rows[0] else ""

    runs: dict[str, list[Row]] = defaultdict(list)
    for row in measure(program, "--benchmark_min_time=0.1", "--benchmark_repetitions=5"):
        runs[row["name"].removesuffix("/real_time")].append(row)
    body = [
        [name, *(cell(rows, *each) for each in columns.values())] for name, rows in runs.items()
    ]
    return table(["Run", *columns], body)


def amp(programs: Path, _: Path) -> str:
    columns = {
        "Times real time": ("times_real_time", 1.0),
        "Share of peak, %": ("percent_of_peak", 1.0),
    }
    return medians(programs / "sincline-bench-amp", columns)


def amps(programs: Path, _: Path) -> str:
    return paced(programs, "amps/")


def generator(programs: Path, _: Path) -> str:
    return medians(programs / "sincline-bench-generator", {"kHz": ("steps_per_s", 1e3)})


def opencl(programs: Path, _: Path) -> str:
    return medians(
        programs / "sincline-bench-opencl", {"Billions a second": ("samples_per_s", 1e9)}
    )


def samplerate(programs: Path, _: Path) -> str:
    """The drop-in for libsamplerate, and the original."""
    runs = interleave(programs / "sincline-bench-samplerate", repetitions=15)

    def speeds(pair: dict[str, list[Row]]) -> str:
        ours, theirs = millions(pair["drop-in"]), millions(pair["original"])
        return f"{ours:.3g} / {theirs:.3g} = {rounded(ours / theirs)}"

    def line(load: str) -> list[str]:
        mono, stereo = runs[f"{load}/1"], runs[f"{load}/2"]
        junk = [f"{rows[0]['junk_dB']:.0f}" for rows in mono.values() if "junk_dB" in rows[0]]
        return [load, speeds(mono), speeds(stereo), " / ".join(junk)]

    loads = [load.removesuffix("/1") for load in runs if load.endswith("/1")]
    return table(["Load", "Mono", "Stereo", "Junk, dB"], [line(load) for load in loads])


def paced(programs: Path, pattern: str) -> str:
    columns = {
        "Median, µs": "{p50_us:.0f}",
        "99.9%, µs": "{p999_us:.0f}",
        "Worst, µs": "{max_us:.0f}",
        "On time": "{on_time_%:.3f}%",
        "Rescued": "{rescued:.0f}",
        "Lost": "{lost:.0f}",
        "process(), µs": "{real_time:.1f}",
        "Worker's core": "{worker_cpu_%:.2f}%",
    }

    def cells(row: Row) -> list[str]:
        values = [form.format_map(row) for form in columns.values()]
        if row["name"].startswith("idle"):
            values[:-1] = [""] * (len(values) - 1)
        return [row["name"].split("/iterations")[0], row["label"], *values]

    rows = measure(programs / "sincline-bench-live", f"--benchmark_filter={pattern}")
    return table(["Run", "Ran as", *columns], [cells(row) for row in rows])


def live(programs: Path, _: Path) -> str:
    return paced(programs, "paced|bridged|idle")


def soak(programs: Path, _: Path) -> str:
    return paced(programs, "soak/2ch/(cuda|resident)")


def counters(program: Path, columns: dict[str, str], places: int) -> str:
    """A row for each run. `columns` gives the counter under each heading."""
    rows = [
        [row["name"].split("/iterations")[0], *(f"{row[k]:.{places}f}" for k in columns.values())]
        for row in measure(program)
    ]
    return table(["Run", *columns], rows)


def sharing(programs: Path, _: Path) -> str:
    """Live audio beside matrix products. It is built only where the toolkit has cuBLAS."""
    columns = {
        "Median, µs": "p50_us",
        "Worst, µs": "max_us",
        "Blocks": "iterations",
        "Rescued": "rescued",
        "Lost": "lost",
        "Contended": "contended",
        "Kept": "kept",
        "Products a second": "products_per_s",
        "Alone": "products_alone_per_s",
    }
    return counters(programs / "sincline-bench-sharing", columns, places=0)


def bank(programs: Path, _: Path) -> str:
    columns = {
        "Step, median": "step_p50_ms",
        "Step, 99.9%": "step_p999_ms",
        "With intake, median": "whole_p50_ms",
        "With intake, 99.9%": "whole_p999_ms",
        "From step to step": "pace_ms",
    }
    return counters(programs / "sincline-bench-bank", columns, places=2)


def response(programs: Path, out: Path) -> str:
    """Each preset's filter, as the command line applies it to an impulse."""
    factor, frames = 16, 2048
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    whole, edge, ring = figure.subplots(1, 3)
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.wav"), Path(folder, "out.raw")
        with wave.open(str(source), "wb") as impulse:
            impulse.setparams((1, 2, 8000, frames, "NONE", ""))
            impulse.writeframes((np.eye(1, frames, frames // 2, dtype=np.int16) << 14).tobytes())

        def filtered(*flags: str) -> np.ndarray[Any, Any]:
            command = [programs / "sincline", "resample", source, result, "--rate", "128k"]
            options = ["--backend", "cpu", "--format", "float64", *flags]
            subprocess.run([*map(str, command), *options], check=True)
            return 2 * np.fromfile(result)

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
    save(figure, out / "response.png")
    return f"See {out / 'response.png'}\n"


def rig(programs: Path, _: Path) -> str:
    """It is built only with the plugin."""
    columns = {"Core, %": "mean_percent", "99.9%": "p999_percent", "Load, ms": "load_ms"}
    return counters(programs / "sincline-bench-rig", columns, places=1)


def main() -> None:
    parts = {
        "amp": amp,
        "amps": amps,
        "generator": generator,
        "opencl": opencl,
        "bank": bank,
        "convolver": convolver,
        "matrices": matrices,
        "cpu": cpu,
        "clips": clips,
        "live": live,
        "response": response,
        "rig": rig,
        "samplerate": samplerate,
        "sharing": sharing,
        "soak": soak,
    }
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(parts):
        sys.exit(__doc__)
    programs, out = Path(sys.argv[1]), Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or [
        name for name in parts if name not in ("amps", "matrices", "rig", "sharing", "soak")
    ]:
        text = f"{machine(programs)}\n{parts[name](programs, out)}"
        (out / f"{name}.md").write_text(text, encoding="utf-8")
        print(f"\n{name}\n\n{text}")


if __name__ == "__main__":
    main()
