"""Reads what the benchmarks in C++ report, and lays out tables."""

import json
import subprocess
from pathlib import Path
from typing import Any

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


def machine(programs: Path) -> str:
    listing = subprocess.check_output([programs / "sincline", "devices", "--json"])
    devices = [device for device in json.loads(listing)["devices"] if device["available"]]
    for device in devices:
        if device["backend"] == "opencl":
            device["detail"] = device["detail"].rsplit("; ", 1)[-1]
    return f"Measured on {' and '.join('{name} ({detail})'.format(**d) for d in devices)}.\n"
