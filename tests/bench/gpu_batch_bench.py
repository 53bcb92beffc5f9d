"""256 clips of 10 s at `high`, beside torchaudio and CuPy, in one run.

    gpu_batch_bench.py [--json PATH] [--clips N] [--seconds S]

It needs a GPU and PyTorch; a peer that is absent or fails is reported, and the rest go on. Each
figure is the median wall time of calls from Python: of a run of ten, or of fewer for slow ones,
and then a wait for the GPU. `one call at a time` waits after each, which adds the host's time to
the GPU's. The peers' filters are made beforehand. Beside each speed is how far that result lies
from ours on the CPU, for white noise: rounding if the filter is the same, and the filters'
difference if it is not.
"""

import argparse
import contextlib
import gc
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from reports import table

import sincline

PAIRS = [(44100, 48000), (48000, 44100), (48000, 16000), (44100, 16000), (16000, 12347)]
# The filter of `high`: frames to each side at the lower rate, Kaiser's beta, and the cutoff.
REACH, BETA, CUTOFF = 96, 13.1, 0.9564
SECONDS_EACH = 0.25

Rates = tuple[int, int]
Work = Callable[[], Any]
Contender = Callable[[torch.Tensor, Rates], Work]


def ours(x: torch.Tensor, rates: Rates) -> Work:
    return lambda: sincline.resample(x, *rates)


def ours_waiting(x: torch.Tensor, rates: Rates) -> Work:
    def work() -> Any:
        result = sincline.resample(x, *rates)
        torch.cuda.synchronize()
        return result

    return work


def ours_as_a_list(x: torch.Tensor, rates: Rates) -> Work:
    clips = list(x)
    return lambda: sincline.resample_batch(clips, *rates)


def ours_from_host(pinned: bool, device: str, stays: bool = False) -> Contender:
    def prepare(x: torch.Tensor, rates: Rates) -> Work:
        host = torch.empty(x.shape, pin_memory=pinned).copy_(x)
        if stays:
            return lambda: sincline.resample(host, *rates, device=device)
        # Into memory that is kept, so that page faults are not what is measured.
        frames = -(-x.shape[1] * rates[1] // rates[0])
        out = torch.empty(len(x), frames, pin_memory=pinned)
        return lambda: sincline.resample(host, *rates, device=device, out=out)

    return prepare


def torchaudio(same_filter: bool) -> Contender:
    def prepare(x: torch.Tensor, rates: Rates) -> Work:
        # The two halves of its Resample, which would design on the CPU: 200 million taps at worst.
        from torchaudio.functional import functional

        torch.backends.cudnn.allow_tf32 = not same_filter
        design = (REACH * CUTOFF, CUTOFF, "sinc_interp_kaiser", BETA) if same_filter else ()
        common = math.gcd(*rates)
        kernel, width = functional._get_sinc_resample_kernel(
            *rates, common, *design, device=x.device, dtype=torch.float64
        )
        kernel = kernel.float()
        return lambda: functional._apply_sinc_resample_kernel(x, *rates, common, kernel, width)

    return prepare


def cupy(x: torch.Tensor, rates: Rates) -> Work:
    import cupy
    from cupyx.scipy.signal import resample_poly

    down, up = (rate // math.gcd(*rates) for rate in rates)
    points = max(up, down)
    times = np.arange(-REACH * points, REACH * points + 1) / points
    taps = CUTOFF / points * np.sinc(CUTOFF * times) * np.kaiser(len(times), BETA)
    window, samples = cupy.asarray(taps.astype(np.float32)), cupy.from_dlpack(x)
    return lambda: resample_poly(samples, up, down, axis=1, window=window)


CONTENDERS: dict[str, Contender] = {
    "Sincline": ours,
    "Sincline, one call at a time": ours_waiting,
    "Sincline, as a list of clips": ours_as_a_list,
    "torchaudio, default filter": torchaudio(same_filter=False),
    "torchaudio, same filter, TF32 off": torchaudio(same_filter=True),
    "CuPy resample_poly, same filter": cupy,
    "Sincline, pinned host memory to the GPU": ours_from_host(True, "cuda", stays=True),
    "Sincline, pinned host memory and back": ours_from_host(True, "cuda"),
    "Sincline, pageable host memory and back": ours_from_host(False, "cuda"),
    f"Sincline, {len(os.sched_getaffinity(0))} CPU cores": ours_from_host(False, "cpu"),
}


def seconds_for(work: Work, calls: int) -> float:
    begin = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - begin) / calls


def measure(work: Work, x: torch.Tensor, expected: torch.Tensor) -> dict[str, float]:
    last = work()[-1]
    last = torch.from_numpy(last.get()) if hasattr(last, "get") else last.cpu()
    # torchaudio's length can be a frame off, from rounding in float32.
    frames = min(len(last), len(expected))
    error = (last[:frames] - expected[:frames]).norm() / expected.norm()
    torch.cuda.synchronize()
    calls = min(math.ceil(0.05 / seconds_for(work, 1)), 10)
    times: list[float] = []
    while len(times) < 3 or sum(times) * calls < SECONDS_EACH:
        times.append(seconds_for(work, calls))
    median = statistics.median(times)
    return {
        "billions_a_second": x.numel() / median / 1e9,
        "milliseconds": median * 1e3,
        "calls": len(times) * calls,
        "difference_dB": 20 * math.log10(max(float(error), 1e-15)),
    }


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    if "cupy" in sys.modules:
        with contextlib.suppress(Exception):
            sys.modules["cupy"].get_default_memory_pool().free_all_blocks()


def describe(result: dict[str, Any]) -> str:
    if "failed" in result:
        return str(result["failed"])
    speed, difference = result["billions_a_second"], result["difference_dB"]
    return f"{speed:.3g} ({f'{difference:.0f} dB' if difference > -299 else 'same'})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("--clips", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=10)
    args = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("PyTorch has no CUDA device")

    torch.manual_seed(0)
    gpu = torch.cuda.get_device_name()
    results: dict[str, dict[str, dict[str, Any]]] = {name: {} for name in CONTENDERS}
    for rates in PAIRS:
        pair = f"{rates[0]}→{rates[1]}"
        x = torch.rand(args.clips, round(args.seconds * rates[0]), device="cuda") - 0.5
        expected = sincline.resample(x[-1].cpu(), *rates)
        for name, prepare in CONTENDERS.items():
            try:
                results[name][pair] = measure(prepare(x, rates), x, expected)
            except Exception as error:  # Each peer has its own ways to run out of memory.
                print(f"{name}, {pair}: {error}", file=sys.stderr)
                results[name][pair] = {"failed": type(error).__name__}
            release_memory()
        if args.json:
            report = {"gpu": gpu, "clips": args.clips, "seconds": args.seconds, "results": results}
            args.json.write_text(json.dumps(report, indent=1))

    print(f"{gpu}, {args.clips} clips of {args.seconds:g} s; billions of input samples a second.\n")
    rows = [[name, *map(describe, pairs.values())] for name, pairs in results.items()]
    print(table(["", *results["Sincline"]], rows))


if __name__ == "__main__":
    main()
