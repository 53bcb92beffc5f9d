"""The rows of wide.py that need a GPU. Those in Python need only NumPy and PyTorch besides."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from reports import measure
from timing import Timer, Work, timer
from wide_rows import OURS, OURS_ON, Bench, Contenders, Draw, Row, absent, goal, module
from wide_torch import resamplers

import sincline

COMMON, DOWN = (44100, 48000), (48000, 16000)
H200 = "goal on an H200"

Rates = tuple[int, int]
# Takes options such as `device`, and gives the call for the audio.
Maker = Callable[..., Callable[..., Any]]


def as_it_is(result: Any) -> Any:
    return result


def call_of(function: Callable[..., Any], **options: Any) -> Maker:
    return partial(partial, function, **options)


def resampler(rates: Rates, **options: Any) -> Maker:
    return call_of(sincline.resample, in_rate=rates[0], out_rate=rates[1], axis=-1, **options)


class Gpu:
    """Times are on the wall. On a CPU, which only tries the rows, loads are 64 times smaller."""

    def __init__(self, torch: Any, device: str) -> None:
        self.torch, self.device, self.real = torch, device, device != "cpu"
        # torch.cuda.synchronize() would add its own switch of devices to each call.
        self.wait = torch.cuda.current_stream(device).synchronize if self.real else lambda: None

    def clips(self, rows: int, frames: int) -> Any:
        count = rows if self.real else -(-rows // 64)
        return self.torch.rand(count, frames, device=self.device) - 0.5

    def clock(self) -> float:
        self.wait()
        return time.perf_counter()

    def timer(self, work: Work, queued: bool = False) -> Timer:
        """It waits after each call, or if they are queued, after a turn of them."""
        return timer(work if queued else lambda: (work(), self.wait()), self.clock, turn=0.004)

    def moved(self, audio: Any, device: str) -> Any:
        if isinstance(audio, list | tuple):
            return [self.moved(each, device) for each in audio]
        return audio.to(device) if self.torch.is_tensor(audio) else audio

    def same(self, first: Any, second: Any) -> bool:
        if isinstance(first, list):
            return all(map(self.same, first, second))
        return bool(self.torch.equal(*map(self.torch.as_tensor, (first, second))))

    def ours(
        self, make: Maker, *audio: Any, queued: bool = False, then: Callable[[Any], Any] = as_it_is
    ) -> Contenders:
        """With no device named, and on the device that was not picked, copies included.

        Devices round differently, so the result's bits tell which was picked.
        """
        usual = make()
        yield OURS, self.timer(lambda: then(usual(*audio)), queued)

        def through_cpu(call: Callable[..., Any]) -> Any:
            return self.moved(call(*self.moved(audio, "cpu")), self.device)

        picked, on_cpu, begin = make()(*audio), make(device="cpu"), self.clock()
        result = through_cpu(on_cpu)
        seconds = self.clock() - begin
        if self.same(picked, result):
            on_gpu = make(device=self.device)
            yield OURS_ON + self.device, self.timer(lambda: then(on_gpu(*audio)), queued)
        elif seconds > 0.1:  # Once is enough.
            yield goal(OURS_ON + "cpu", seconds)
        else:
            yield OURS_ON + "cpu", self.timer(lambda: then(through_cpu(on_cpu)), queued)

    def throughput(self, billions: float, make: Maker, rate: int, taps: int = 0) -> Contenders:
        x = self.clips(256, 10 * rate)
        yield goal(H200, x.numel() / billions / 1e9)
        yield from self.ours(make, x, *(self.clips(1, taps) if taps else ()), queued=True)

    def from_numpy(self, named: bool) -> Contenders:
        x = self.clips(256, 10 * COMMON[0]).cpu().numpy()
        yield goal(H200, x.size / 8e9)
        if named:
            yield OURS, self.timer(partial(resampler(COMMON)(device=self.device), x))
        else:
            yield from self.ours(resampler(COMMON), x)

    def one_clip(self, make: Maker, frames: int, goal_us: float) -> Contenders:
        yield goal(H200, goal_us / 1e6)
        yield from self.ours(make, self.clips(1, frames)[0])

    def listed(self, lengths: list[int], scale: float | list[float]) -> Contenders:
        clips = [self.clips(1, length)[0] for length in lengths]
        yield goal(H200, 200e-6)
        yield from self.ours(call_of(sincline.resample_batch, scale=scale), clips)

    def resample(self, rows: int, frames: int, rates: Rates, back: bool = False) -> Contenders:
        x = self.clips(rows, frames).requires_grad_(back)

        def then(y: Any) -> object:
            return self.torch.autograd.grad(y, x, y.detach()) if back else y

        def theirs(call: Callable[[Any], Any]) -> object:
            return then(call(x))

        yield from self.ours(resampler(rates), x, then=then)
        for name, call in resamplers(self.torch, rates, self.device):
            yield name, self.timer(partial(theirs, call))

    def convolve(self, rows: int, frames: int, taps: int) -> Contenders:
        from gpu_convolve_bench import by_transform

        x, responses = self.clips(rows, frames), self.clips(rows, taps)
        whole = frames + taps - 1
        yield from self.ours(call_of(sincline.convolve, axis=-1), x, responses)
        for name, size in [("torch.fft", whole), ("torch.fft, padded", 1 << whole.bit_length())]:
            yield name, self.timer(partial(by_transform, x, responses, size))


def row(name: str, case: Any, *given: Any, aim: float = 1) -> Row:
    return Row(f"GPU: {name}", partial(case, *given), aim)


def has_gpu(bench: Bench) -> bool:
    torch = module("torch")
    if torch is not None and (bench.device == "cpu" or torch.cuda.is_available()):
        return True
    absent.add("a GPU in PyTorch, and so the GPU's rows")
    return False


def python_rows(draw: Draw, bench: Bench) -> Iterator[Row]:
    if not has_gpu(bench):
        return
    gpu = Gpu(module("torch"), bench.device)
    for rates, quality, billions in [
        (COMMON, "high", 250),
        (COMMON, "best", 25),
        ((16000, 12347), "high", 60),
    ]:
        name = f"resample 256 clips of 10 s, {rates[0]}→{rates[1]}, {quality}"
        yield row(name, gpu.throughput, billions, resampler(rates, quality=quality), rates[0])
    yield row("resample one clip of 1 s", gpu.one_clip, resampler(COMMON), COMMON[0], 30)
    lengths = [draw.between(16000, 160_000) for _ in range(64)]
    scales = [draw.uniform(0.9, 1.1) for _ in lengths]
    yield row("resample a list of 64 lengths and scales", gpu.listed, lengths, scales)
    yield row("resample a list of 64 lengths, at one scale", gpu.listed, lengths, 160 / 147)
    shapes = [(32, 3 * rates[0], rates) for rates in (DOWN, COMMON, (44100, 16000))]
    for rows, frames, rates in [*shapes, (200_000, 480, DOWN), (200_000, 480, COMMON)]:
        name = f"resample {rows} rows of {frames}, {rates[0]}→{rates[1]}"
        yield row(name, gpu.resample, rows, frames, rates, aim=2)
    for rows, frames, rates in shapes[:2]:
        name = f"resample {rows} rows of {frames}, {rates[0]}→{rates[1]}, forward and backward"
        yield row(name, gpu.resample, rows, frames, rates, True, aim=2)
    name = "convolve 256 clips of 10 s, 31 taps"
    yield row(name, gpu.throughput, 250, call_of(sincline.convolve), 48000, 31)

    def stream(**options: Any) -> Callable[[Any], Any]:
        return sincline.Stream(*DOWN, **options).push

    yield row("Stream.push of a tensor of 20 ms", gpu.one_clip, stream, DOWN[0] // 50, 40)
    name = "resample 256 clips of 10 s, from NumPy and back"
    yield row(f"{name}, with the GPU named", gpu.from_numpy, True)
    yield row(name, gpu.from_numpy, False)
    for samples in (10**4, 10**6, 2 * 10**7):
        frames = draw.between(200, min(samples, 10**6))
        rows, taps = samples // frames, draw.between(2, frames)
        rates = draw.choice([COMMON, DOWN, (44100, 16000), (8000, 16000)])
        name = f"{rows} rows of {frames}"
        yield row(f"resample {name}, {rates[0]}→{rates[1]}", gpu.resample, rows, frames, rates)
        yield row(f"convolve {name}, {taps} taps each", gpu.convolve, rows, frames, taps)


def live(bench: Bench, name: str, goal_us: float, *counters: str) -> Contenders:
    """The longest of these counters, in a paced run of ten seconds."""
    for run in measure(bench.programs / "sincline-bench-live", f"--benchmark_filter=^{name}/"):
        yield goal(OURS, max(run[counter] for counter in counters) / 1e6)
        yield goal(H200, goal_us / 1e6)


def live_rows(_: Draw, bench: Bench) -> Iterator[Row]:
    if bench.device == "cpu" or not has_gpu(bench):
        return
    yield row("process() for 1,024 channels", live, bench, "paced/1024ch/cuda", 60, "real_time")
    yield row("process() for 8,192 amps", live, bench, "amps/standard/8192", 500, "real_time")
    held = ("amps/standard/12288", 1333, "real_time", "p999_us")
    yield row("12,288 amps held live", live, bench, *held)
