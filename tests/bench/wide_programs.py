"""The rows of wide.py that the benchmarks in C++ run, the drop-in's among them."""

import itertools
from collections.abc import Iterator, Sequence

from wide_rows import AMPS, RATES, REAL_TIME, SIZES, Bench, Draw, Load, Row, amp_model, conversion

from sincline import Chain, fx


def stream_row(
    rates: Sequence[int], channels: int, frames: int, avx2: int, peers: int = 1, delayed: int = 0
) -> Row:
    name = f"Resampler {conversion((rates[0], rates[1]), channels)}, blocks of {frames}"
    notes = ", AVX2" * avx2 + ", at soxr's delay" * delayed
    load = Load("cpu", [*rates, channels, frames, avx2, peers, delayed])
    return Row(f"C++: {name}{notes}", load, 1 + delayed)


def common_streams(avx2: int, delayed: int) -> Iterator[Row]:
    for channels, rates in itertools.product((1, 2), itertools.permutations(RATES, 2)):
        yield stream_row(rates, channels, 64, avx2, delayed=delayed)


def stream_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    yield from common_streams(0, 0)
    for size in SIZES * 4:
        # libsamplerate would take seconds over a huge block.
        peers = 2 if size == "huge" else 3
        yield stream_row(draw.rates(), draw.channels(), draw.block(size), 0, peers)


def avx2_stream_rows(*_: object) -> Iterator[Row]:
    return common_streams(1, 0)


def delayed_stream_rows(*_: object) -> Iterator[Row]:
    return common_streams(0, 1)


def other_rows(draw: Draw, bench: Bench) -> Iterator[Row]:
    for size in SIZES * 3:
        rates, channels, int16 = draw.rates(), draw.channels(), draw.randrange(2)
        frames = draw.frames(size, 2_000_000 // channels * min(rates) // rates[1])
        name = f"BatchResampler {conversion(rates, channels)}, {frames} frames{' of int16' * int16}"
        yield Row(f"C++: {name}", Load("clips", [*rates, channels, frames / rates[0], int16]))
    for least, most in [(2, 64), (256, 8192), (24000, 500_000)]:
        channels, taps = draw.choice([1, 2]), draw.between(least, most)
        name = f"convolver {channels} by {channels}, {taps} taps, 128 blocks of 64"
        yield Row(f"C++: {name}", Load("convolver", [channels, taps]))
    for streams in (draw.between(1, 8), draw.between(16, 200), draw.between(500, 2000)):
        name = f"StreamBank 48000→16000, {streams} packets of 10 ms"
        yield Row(f"C++: {name}", Load("bank", [streams], {REAL_TIME: 0.01}))
    stored = {f"amp ({name})": Chain(fx.Amp(amp_model(name))) for name in AMPS}
    strip = [fx.Filter("highpass", 80), fx.Gate(-30), fx.Compressor(-20, 4), fx.Limiter(-6)]
    stored["chain (high-pass, gate, compressor, limiter)"] = Chain(strip)
    for number, (name, chain) in enumerate(stored.items()):
        chain.save(path := bench.scratch / f"stored-{number}.json")
        for size, streamed in itertools.product(SIZES, (0, 1)):
            frames = draw.block(size) if streamed else draw.frames(size, 100_000)
            shape = f"blocks of {frames}" if streamed else f"{frames} frames"
            load = Load("chain", [str(path), 1, frames, streamed], {REAL_TIME: frames / 48000})
            yield Row(f"C++: {name}, {shape}", load)


def drop_in_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for type, preset in enumerate(["best", "medium", "fastest", "hold", "linear"]):
        for size in SIZES:
            rates, channels, drifts = draw.rates(), draw.channels(), draw.randrange(2)
            frames = min(draw.block(size), 8192 // channels)
            name = f"{preset}, {conversion(rates, channels)}, blocks of {frames}"
            load = Load("samplerate", [type, channels, rates[1] / rates[0], frames, drifts])
            yield Row(f"Drop-in: {name}{', drifting' * drifts}", load)
