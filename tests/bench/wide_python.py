"""The rows of wide.py that go through Python, on one thread. A call allocates its result."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import chains_bench as chains
import numpy as np
from timing import timer
from wide_rows import (
    AMPS,
    OURS,
    RATES,
    REAL_TIME,
    SIZES,
    Bench,
    Contenders,
    Draw,
    Row,
    amp_model,
    conversion,
    goal,
    module,
    noise,
)
from wide_torch import amp_player, resamplers

import sincline

Rates = tuple[int, int]

# torchaudio's filter grows with the terms of the ratio.
PLAIN_RATES = [(48000, 16000), (8000, 16000), (44100, 48000), (44100, 16000)]

FIRST_CALL = """
import time, numpy, sincline
x, begin = numpy.zeros(1000, "float32"), time.process_time()
sincline.resample(x, {}, {}, quality="{}", phase="minimum", threads=1)
print(time.process_time() - begin)
"""


def interleaved(frames: int, channels: int, dtype: str) -> Any:
    return noise(frames, channels, dtype=dtype) if channels > 1 else noise(frames, dtype=dtype)


def one_thread_torch() -> Any:
    if torch := module("torch"):
        torch.set_num_threads(1)
    return torch


def stream(rates: Rates, channels: int, frames: int, dtype: str, **options: Any) -> Contenders:
    x = interleaved(frames, channels, dtype)
    yield OURS, timer(partial(sincline.Stream(*rates, axis=0, **options).push, x))
    if soxr := module("soxr"):
        theirs = soxr.ResampleStream(*rates, channels, dtype)
        yield "python-soxr", timer(partial(theirs.resample_chunk, x))


def empty_push(shape: tuple[int, ...], axis: int, dtype: str) -> Contenders:
    """With equal rates and one frame, only the call itself is left."""
    yield OURS, timer(partial(sincline.Stream(1, 1, axis=axis).push, noise(*shape, dtype=dtype)))
    yield goal("goal", 1e-6)


def best_stream(rates: Rates) -> Contenders:
    x = noise(4 * rates[0])
    yield OURS, timer(partial(sincline.Stream(*rates, quality="best", max_delay=1).push, x))
    yield "our batch", timer(partial(sincline.resample, x, *rates, quality="best", threads=1))


def clip(rates: Rates, channels: int, frames: int, dtype: str, quality: Any) -> Contenders:
    x = interleaved(frames, channels, dtype)
    yield OURS, timer(partial(sincline.resample, x, *rates, quality=quality, axis=0, threads=1))
    if soxr := module("soxr"):
        preset = {"fast": "MQ", "high": "HQ", "best": "VHQ"}[quality]
        yield "python-soxr", timer(partial(soxr.resample, x, *rates, preset))


def listed(rates: Rates, lengths: list[int]) -> Contenders:
    clips = [noise(length) for length in lengths]
    yield OURS, timer(partial(sincline.resample_batch, clips, *rates, threads=1))
    if soxr := module("soxr"):
        yield "python-soxr", timer(lambda: [soxr.resample(each, *rates) for each in clips])


def tensor(rates: Rates, rows: int, frames: int) -> Contenders:
    if torch := one_thread_torch():
        x = torch.from_numpy(noise(rows, frames))
        yield OURS, timer(partial(sincline.resample, x, *rates, axis=-1, threads=1))
        for name, resample in resamplers(torch, rates, "cpu"):
            yield name, timer(partial(resample, x))


def gradient(rates: Rates, rows: int, frames: int) -> Contenders:
    if torch := one_thread_torch():
        x = torch.from_numpy(noise(rows, frames)).requires_grad_()

        def there_and_back(resample: Any) -> object:
            return torch.autograd.grad(y := resample(x), x, y.detach())

        ours = partial(sincline.resample, in_rate=rates[0], out_rate=rates[1], axis=-1, threads=1)
        for name, resample in [(OURS, ours), *resamplers(torch, rates, "cpu")]:
            yield name, timer(partial(there_and_back, resample))


def first_call(rates: Rates, quality: str) -> Contenders:
    command = [sys.executable, "-c", FIRST_CALL.format(*rates, quality)]
    yield OURS, lambda: float(subprocess.check_output(command))
    yield goal("goal", 0.01)


def convolve(rows: int, frames: int, taps: int) -> Contenders:
    x, response = noise(rows, frames) if rows > 1 else noise(frames), noise(taps)
    yield OURS, timer(partial(sincline.convolve, x, response, axis=-1, threads=1))
    if rows == 1 and frames * taps < 10**9:
        yield "NumPy", timer(partial(np.convolve, x, response))
    if signal := module("scipy.signal"):
        yield "SciPy", timer(partial(signal.oaconvolve, np.atleast_2d(x), response[None], axes=1))
    if rows > 1 and (torch := one_thread_torch()):
        both = torch.from_numpy(x)[:, None], torch.from_numpy(response)[None, None]
        yield "PyTorch", timer(partial(torch.nn.functional.conv1d, *both, padding=taps - 1))


def convolve_listed(shapes: list[tuple[int, int]]) -> Contenders:
    clips, responses = ([noise(length) for length in each] for each in zip(*shapes, strict=True))
    yield OURS, timer(partial(sincline.convolve_batch, clips, responses, threads=1))
    if signal := module("scipy.signal"):
        yield "SciPy", timer(lambda: [*map(signal.convolve, clips, responses)])


def convolver(channels: int, frames: int, taps: int, dtype: str) -> Contenders:
    x, response = noise(channels, frames, dtype=dtype), chains.decaying_noise(taps)
    ours = sincline.Convolver(response, chains.RATE, channels=channels, block=frames)
    yield OURS, timer(partial(ours.push, x))
    if pedalboard := module("pedalboard"):
        theirs = pedalboard.Convolution(response, sample_rate=chains.RATE)

        def work() -> object:
            floats = x / np.float32(32768) if dtype == "int16" else x
            return theirs(floats, chains.RATE, reset=False)

        yield "pedalboard", timer(work)


def amp(name: str, frames: int, streamed: bool) -> Contenders:
    x, model = noise(1, frames), amp_model(name)
    if streamed:
        yield OURS, timer(partial(sincline.Amplifier(model, 48000, block=frames).push, x))
    else:
        yield OURS, timer(partial(sincline.amplify, x, model, 48000, threads=1))
    if torch := one_thread_torch():
        yield "PyTorch", timer(partial(amp_player(torch, name), torch.from_numpy(x)))


def chain(row: chains.Row, frames: int, streamed: bool) -> Contenders:
    ours, theirs = chains.contenders(row, chains.music(frames), streamed)
    yield OURS, timer(ours)
    yield "pedalboard", timer(theirs)


def bank(rates: Rates, streams: int, form: str) -> Contenders:
    x = noise(streams, rates[0] // 50, dtype="int16")
    ours = sincline.StreamBank(rates[1], dtype="int16", threads=1)
    ids, packets = ours.add([rates[0]] * streams), [row.tobytes() for row in x]
    pushes: Any = {
        "an array": [(ids, x)],
        "a list of bytes": [(ids, packets)],
        "bytes, one by one": [*zip(ids.tolist(), packets, strict=True)],
    }

    def step() -> object:
        for each in pushes[form]:
            ours.push(*each)
        return ours.step()

    yield OURS, timer(step)
    if soxr := module("soxr"):
        theirs = [(soxr.ResampleStream(*rates, 1, "int16").resample_chunk, row) for row in x]
        # It works once in several packets, so a turn has many.
        turn = timer(lambda: [push(row) for _ in range(8) for push, row in theirs])
        yield "python-soxr", lambda: turn() / 8


def generator(streams: int, frames: int) -> Contenders:
    ours = sincline.Generator(threads=1)
    ids, recipe = [ours.add() for _ in range(streams)], ours.model.mel or sincline.MelRecipe()
    yield OURS, timer(partial(ours.run, ids, noise(streams, frames, recipe.bands) - 5))
    yield goal(REAL_TIME, streams * frames * recipe.hop / recipe.sample_rate)


def row(name: str, case: Any, *given: Any, aim: float = 1) -> Row:
    return Row(f"Python: {name}", partial(case, *given), aim)


def stream_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for shape, axis in [((1,), 0), ((2, 1), 1), ((1, 2), 0)]:
        for dtype in ("int16", "float32"):
            name = f"Stream.push alone, {dtype} of shape {shape}"
            yield row(name, empty_push, shape, axis, dtype)
    first, second = draw.sample(RATES, 2)
    for rates in dict.fromkeys([(48000, 16000), (8000, 16000), (44100, 48000), (first, second)]):
        for channels in (1, 2):
            for packet, frames in [("20 ms", rates[0] // 50), ("1 s", rates[0])]:
                name = f"Stream {conversion(rates, channels)}, int16 packets of {packet}"
                yield row(name, stream, rates, channels, frames, "int16")
    for size in SIZES * 4:
        rates, channels, frames = draw.rates(), draw.channels(), draw.block(size)
        dtype = draw.choice(["int16", "float32", "float32", "float64"])
        name = f"Stream {conversion(rates, channels)}, {dtype} blocks of {frames}"
        yield row(name, stream, rates, channels, frames, dtype)
    for rates in ((44100, 48000), draw.rates()):
        yield row(
            f"Stream {conversion(rates, 1)}, best, blocks of 4 s", best_stream, rates, aim=0.5
        )


def clip_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for size in SIZES * 5:
        rates, channels = draw.rates(), draw.channels()
        frames = draw.frames(size, 4_000_000 // channels * min(rates) // rates[1])
        dtype = draw.choice(["int16", "float32", "float32", "float64"])
        quality = draw.choice(["fast", "high", "high", "best"])
        name = f"resample {conversion(rates, channels)}, {quality}, {frames} frames of {dtype}"
        yield row(name, clip, rates, channels, frames, dtype, quality)
    for count, most in [(draw.between(100, 1000), 1000), (draw.between(8, 64), 100_000)]:
        rates, lengths = draw.rates(), [draw.between(most / 10, most) for _ in range(count)]
        name = f"resample_batch {conversion(rates, 1)}, {count} clips of up to {most}"
        yield row(name, listed, rates, lengths)
    shapes = [(draw.between(1000, 8000), draw.between(160, 640)) for _ in range(4)]
    for rows, frames in [*shapes, (1, draw.frames("tiny")), (8, draw.frames("usual"))]:
        rates = draw.choice(PLAIN_RATES)
        name = f"resample {rates[0]}→{rates[1]}, a tensor of {rows} rows of {frames}"
        yield row(name, tensor, rates, rows, frames)
    for size in SIZES:
        rates, rows, frames = (
            draw.choice(PLAIN_RATES),
            draw.between(1, 8),
            draw.frames(size, 200_000),
        )
        name = f"resample {rates[0]}→{rates[1]}, {rows} rows of {frames}, forward and backward"
        yield row(name, gradient, rates, rows, frames)
    for rates, quality in [((44100, 48000), "high"), (draw.rates(), "best")]:
        name = f"resample {conversion(rates, 1)}, {quality}, first call at minimum phase"
        yield row(name, first_call, rates, quality)


def convolution_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for size in SIZES:
        short = [2, draw.between(3, 11), draw.between(12, 63), 64]
        for taps in [*short, draw.between(65, 2000), draw.between(2000, 200_000)]:
            frames = draw.frames(size, 2_000_000)
            yield row(f"convolve {frames} frames, {taps} taps", convolve, 1, frames, taps)
        rows, frames, taps = draw.between(1000, 4000), draw.between(160, 640), draw.between(2, 128)
        yield row(f"convolve {rows} rows of {frames}, {taps} taps", convolve, rows, frames, taps)
        for taps in (draw.between(2, 64), draw.between(256, 8192), draw.between(24000, 200_000)):
            channels, frames = draw.choice([1, 2]), max(draw.block(size), 3)
            dtype = draw.choice(["int16", "float32", "float32", "float64"])
            name = f"Convolver {channels} ch, {taps} taps, {dtype} blocks of {frames}"
            yield row(name, convolver, channels, frames, taps, dtype)
    for count, most in [(draw.between(100, 1000), 1000), (draw.between(8, 64), 100_000)]:
        shapes = [(draw.between(most / 10, most), draw.between(2, most / 4)) for _ in range(count)]
        yield row(f"convolve_batch, {count} clips of up to {most}", convolve_listed, shapes)


def amp_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for name in AMPS:
        for size in SIZES:
            frames, block = draw.frames(size, 100_000), draw.block(size)
            yield row(f"amplify {name}, {frames} frames", amp, name, frames, False)
            yield row(f"Amplifier {name}, blocks of {block}", amp, name, block, True)


def chain_rows(draw: Draw, bench: Bench) -> Iterator[Row]:
    for each in chains.cpu_rows(bench.scratch) if module("pedalboard") else []:
        for size in SIZES:
            streamed = draw.random() < 0.5
            frames = max(draw.block(size), 9) if streamed else draw.frames(size, 500_000)
            shape = f"blocks of {frames}" if streamed else f"{frames} frames"
            yield row(f"chain ({each.name}), stereo, {shape}", chain, each, frames, streamed)


def bank_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for streams in (1, draw.between(2, 8), draw.between(16, 200), draw.between(500, 1500)):
        for form in ("an array", "a list of bytes", "bytes, one by one"):
            rates = draw.choice([(48000, 16000), (8000, 16000), (44100, 16000), (24000, 48000)])
            name = f"StreamBank {rates[0]}→{rates[1]}, {streams} packets of 20 ms as {form}"
            yield row(name, bank, rates, streams, form)


def generator_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for streams, frames in [(1, 1), (1, draw.between(4, 16)), (draw.between(2, 8), 4)]:
        name = f"Generator, {streams} streams of {frames} mel frames"
        yield row(name, generator, streams, frames)
