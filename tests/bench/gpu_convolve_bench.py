"""256 clips of 10 s at 48 kHz, each with its own 1 s response, beside torchaudio, in one run.

    gpu_convolve_bench.py [--json PATH] [--clips N] [--device cpu]

Each figure is the median wall time of a call from Python, with a wait for the GPU after it. Beside
it is the error of the first and last clips, against a transform in double.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import sincline

RATE = 48000
SECONDS_EACH = 0.5


def by_transform(x: torch.Tensor, taps: torch.Tensor, size: int) -> torch.Tensor:
    spectrum = torch.fft.rfft(x, size) * torch.fft.rfft(taps, size)
    return torch.fft.irfft(spectrum, size)[:, : x.shape[1] + taps.shape[1] - 1]


def torchaudio(x: torch.Tensor, taps: torch.Tensor) -> Any:
    from torchaudio.functional import fftconvolve

    return fftconvolve(x, taps)


def median_ms(work: Callable[[], Any], wait: Callable[[], None]) -> float:
    times: list[float] = []
    while len(times) < 4 or sum(times[1:]) < SECONDS_EACH:
        wait()
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path)
    parser.add_argument("--clips", type=int, default=256)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    on_gpu = options.device != "cpu"
    if on_gpu and not torch.cuda.is_available():
        print("This needs a GPU, or --device cpu.", file=sys.stderr)
        return 1

    torch.manual_seed(1)
    x = torch.randn(options.clips, 10 * RATE, device=options.device)
    taps = torch.randn(options.clips, RATE, device=options.device)
    taps *= torch.logspace(0, -3, RATE, device=options.device)
    clips, responses = list(x), list(taps)
    expected = by_transform(x[[0, -1]].double(), taps[[0, -1]].double(), 11 * RATE).cpu()
    contenders: dict[str, Callable[[], Any]] = {
        "Sincline": lambda: sincline.convolve(x, taps),
        "Sincline, as lists": lambda: sincline.convolve_batch(clips, responses),
        "torchaudio fftconvolve": lambda: torchaudio(x, taps),
        # torchaudio transforms at the output's own length, which has large prime factors.
        "torch.fft at a smooth size": lambda: by_transform(x, taps, 540_000),
    }
    if on_gpu:
        host = x.cpu().numpy(), taps.cpu().numpy()
        out = torch.zeros(options.clips, 11 * RATE - 1)
        contenders |= {
            "Sincline, check_finite=False": lambda: sincline.convolve(x, taps, check_finite=False),
            "Sincline, host to host": lambda: sincline.convolve(*host, device="cuda", out=out),
        }

    print(torch.cuda.get_device_name() if on_gpu else "CPU")
    results = {}
    for name, work in contenders.items():
        try:
            y = work()
        except ImportError as error:
            print(f"{name:30} absent: {error}")
            continue
        error_share = (torch.stack([y[0], y[-1]]).cpu() - expected).norm() / expected.norm()
        error_db = 20 * float(error_share.log10())
        del y
        ms = median_ms(work, torch.cuda.synchronize if on_gpu else lambda: None)
        results[name] = {"ms": ms, "error_db": error_db}
        print(f"{name:30} {ms:9.2f} ms {error_db:7.1f} dB", flush=True)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
