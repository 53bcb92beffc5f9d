"""Whole clips."""

import math
import operator
from collections.abc import Iterable
from fractions import Fraction
from types import NoneType
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _axes as axes
from . import _core, _kinds
from . import _engine as engine
from . import _raw as raw
from ._arguments import Conversion, PhaseName, QualityName
from ._core import Phase, SampleType
from ._engine import Clip, Settings, Side
from ._entry import entry
from ._errors import ConfigError, Error, GradientError

Audio = TypeVar("Audio")
Reals: TypeAlias = SupportsFloat | Iterable[SupportsFloat | None] | None
Counts: TypeAlias = SupportsIndex | Iterable[SupportsIndex | None] | None


@entry
def resample(
    x: Audio,
    in_rate: SupportsFloat | None = None,
    out_rate: SupportsFloat | None = None,
    *,
    scale: SupportsFloat | None = None,
    length: SupportsIndex | None = None,
    quality: QualityName = "high",
    phase: PhaseName = "linear",
    axis: int | None = None,
    start: SupportsIndex = 0,
    stop: SupportsIndex | None = None,
    mono: bool = False,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    out: Any = None,
    threads: int = 0,
) -> Audio:
    """Converts the sample rate of a NumPy, PyTorch, CuPy or JAX array of any rank.

    n frames give ceil(n * out_rate / in_rate), with no delay. The result has the kind, type and
    device of `x` unless told otherwise. A PyTorch gradient flows through it.

    Args:
        in_rate, out_rate: In Hz, and may be fractional. Give these, `scale` or `length`.
        scale: out_rate / in_rate.
        length: The frames that the whole output is to have.
        quality: "fast", "high" (as soxr HQ) or "best".
        phase: "minimum" has almost no pre-ringing.
        axis: The axis of time. By default the last, and a shape that looks like (frames, channels)
            is refused.
        start, stop: Computes only this slice of the output.
        mono: Averages the channels and drops their axis, which is the one before time if time
            is last, and otherwise all that follow time. Over 8 channels it needs `axis` too.
        dtype: Of the result. Integers span -1 to 1, and saturate.
        in_dtype: What `x` holds, if it is bytes, or "mulaw" or "alaw" in uint8.
        device: "cpu", "cuda" or "cuda:N", for the result. A NumPy array is computed there and
            comes back, as any array does from "opencl" or "opencl:N".
        out: A C-contiguous array of the result's shape, which is filled and returned.
        threads: For the CPU's work. 0 is one for each core, within OMP_NUM_THREADS and a
            container's quota, or just one in a DataLoader's worker.
    """
    settings = engine.settings(quality, phase, threads)
    if (
        scale is None
        and length is stop is dtype is in_dtype is device is out is None
        and mono is False
        and engine.has_plain_options(axis, start, in_rate, out_rate)
    ):
        plain: Audio | None = _plain(x, axis, (in_rate, out_rate), settings)
        if plain is not None:
            return plain
    in_type, axis = raw.in_type(in_dtype), axes.given(axis)
    x = raw.typed("x", x, in_type)
    kind = _kinds.of(x)
    gradient = kind.has_gradient(x)
    array: Any = x if gradient else kind.adopt(x)
    type = in_type or arguments.sample_type("the type of x", array.dtype)
    time = axes.time("x", array.shape, axis)
    if axis is None:
        axes.check_audio("x", array.shape, mono=mono, any_axis=True)
    clip = Clip(
        array, time, *_wanted(in_rate, out_rate, scale, length, start, stop), raw.law(in_type)
    )

    target, type = engine.result_side("resample", out, dtype, type, gradient)
    placement = engine.place_work(Side(kind, kind.place(array)), arguments.place(device), target)
    if gradient:
        return cast(Audio, _with_gradient(clip, placement, settings, type, bool(mono)))
    return cast(Audio, engine.run([clip], placement, settings, type, bool(mono), out)[0])


@entry
def resample_batch(
    clips: Iterable[Audio],
    in_rate: Reals = None,
    out_rate: Reals = None,
    *,
    scale: Reals = None,
    length: Counts = None,
    quality: QualityName = "high",
    phase: PhaseName = "linear",
    axis: int | None = None,
    start: Counts = 0,
    stop: Counts = None,
    mono: bool = False,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    threads: int = 0,
) -> list[Audio]:
    """As `resample`, in one call, for clips that differ in length, channels, type and rate.

    The rates, `scale`, `length`, `start`, `stop` and `in_dtype` each take one value, or one for
    each clip with None where it does not apply. The clips must be of one kind and on one device.
    The results may share an allocation, and carry no gradient.
    """
    settings = engine.settings(quality, phase, threads)
    type = None if dtype is None else arguments.sample_type("dtype", dtype)
    place = arguments.place(device)
    axis = axes.given(axis)
    arrays = axes.listed("clips", clips, axis)
    in_types = raw.in_types(in_dtype, len(arrays))
    names = ("in_rate", "out_rate", "scale", "length", "start", "stop")
    given = zip(names, (in_rate, out_rate, scale, length, start, stop), strict=True)
    columns = [arguments.for_each(name, values, len(arrays)) for name, values in given]
    if (
        arrays
        and length is stop is dtype is in_dtype is device is None
        and mono is False
        and engine.has_plain_options(axis, start)
        and (conversions := _plain_conversions(*columns[:3]))
        and (plain := engine.run_plain(arrays, axis, conversions, settings))
    ):
        return plain

    checked: list[Clip] = []
    previous: tuple[Any, ...] = ()
    source = None
    for index, (array, values) in enumerate(zip(arrays, zip(*columns, strict=True), strict=True)):
        try:
            if (law := in_types[index]) is not None:
                array, law = raw.typed("it", array, law), raw.law(law)
            array, side = engine.take("resample_batch", "it", array)
            if side != (source := source or side):
                raise ConfigError(f"it is {side}, but clip 0 is {source}")
            if not previous or not all(map(operator.is_, values, previous)):
                previous, wanted = values, _wanted(*values)
            shape = array.shape
            if axis is None and len(shape) > 1:
                axes.check_audio("it", shape, mono=mono, any_axis=True)
            checked.append(Clip(array, axes.time("it", shape, axis), *wanted, law))
        except (Error, TypeError) as error:
            raise error.__class__(f"clip {index}: {error}") from None
    if source is None:
        return []
    placement = engine.place_work(source, place)
    return engine.run(checked, placement, settings, type, bool(mono), name_clips=True)


def _plain(x: Any, axis: int | None, rates: tuple[Any, Any], settings: Settings) -> Any:
    """The result by a short way, or None."""
    if type(x) is np.ndarray:
        batch = engine.kept(_core.BatchResampler, _kinds.HOST, *settings)
        return _core.resample_plain(batch, x, axis, *rates)
    results = engine.run_plain([x], axis, [rates], settings)
    return results[0] if results else None


def _plain_conversions(
    in_rates: list[Any], out_rates: list[Any], scales: list[Any]
) -> list[Conversion] | None:
    """If they are Python's own numbers, and all given in the same way."""
    rates, factors = set(map(type, in_rates + out_rates)), set(map(type, scales))
    if rates == {NoneType} and factors == {float}:
        return scales
    if rates <= {int, float} and factors == {NoneType}:
        return list(zip(in_rates, out_rates, strict=True))
    return None


def _wanted(*values: Any) -> tuple[Conversion, int, int | None]:
    *conversion, start, stop = values
    return (
        arguments.conversion(*conversion),
        0 if start is None else arguments.integer("start", start),
        None if stop is None else arguments.integer("stop", stop),
    )


def _inverse(conversion: Conversion, frames: int) -> tuple[Conversion, float]:
    """The conversion that leads back to at least `frames` frames, and this one's out / in."""
    if isinstance(conversion, tuple):
        return (conversion[1], conversion[0]), conversion[1] / conversion[0]
    if isinstance(conversion, int):
        return frames, conversion / frames
    # 1 / 1.1 need not round to the same float as 10 / 11.
    fraction = Fraction(conversion).limit_denominator(1 << 24)
    return float(1 / fraction) if float(fraction) == conversion else 1 / conversion, conversion


def _with_gradient(
    clip: Clip, placement: engine.Placement, settings: Settings, type: SampleType, mono: bool
) -> Any:
    """The filter is symmetric, so the adjoint is the conversion back, times out / in."""
    if settings.phase is not Phase.linear:
        raise GradientError("resample carries no gradient at phase='minimum'; detach x")
    if "float" not in type.name:
        raise GradientError(f"resample carries no gradient into {type.name}; detach x")
    kind, axis = placement.source.kind, clip.axis
    shape, dtype, device = tuple(clip.array.shape), clip.array.dtype, clip.array.device
    channel_axes = range(axis + 1, len(shape)) or range(max(axis - 1, 0), axis)
    bare = Clip(None, *clip[1:])  # The graph need not keep the input alive.
    last = axis == len(shape) - 1
    plain = (
        last
        and not mono
        and placement.source == placement.target
        and placement.worker == placement.source.place
        and type is arguments.sample_type("the type of x", dtype)
    )

    def apply(samples: Any) -> Any:
        if kind.has_gradient(samples):
            return cast(Any, kind).linear(samples, apply, adjoint)
        if plain and (
            results := engine.run_plain(
                [samples], axis, [bare.conversion], settings, bare.start, bare.stop
            )
        ):
            return results[0]
        clips = [bare._replace(array=kind.adopt(samples))]
        return engine.run(clips, placement, settings, type, mono)[0]

    def adjoint(gradient: Any) -> Any:
        if gradient.numel() == 0:
            return gradient.new_zeros(shape, dtype=dtype, device=device)
        back, gain = _inverse(bare.conversion, shape[axis])
        if mono:
            gain /= math.prod(shape[each] for each in channel_axes)
            for each in channel_axes:
                gradient = gradient.unsqueeze(each)
        # Time goes last, where it can be padded.
        gradient = gradient if last else gradient.movedim(axis, -1)
        if bare.start or bare.stop is not None:
            padded = gradient.new_zeros((*gradient.shape[:-1], _whole(bare, shape[axis])))
            padded[..., bare.start : bare.start + gradient.shape[-1]] = gradient
            gradient = padded
        reverse = Clip(gradient, len(shape) - 1, back, 0, shape[axis])
        wide = SampleType.float64 if dtype.itemsize == 8 else SampleType.float32
        backward_placement = engine.Placement(placement.target, placement.source, placement.worker)
        result = _with_gradient(reverse, backward_placement, settings, wide, False) * gain
        if result.dtype is not dtype:
            result = result.to(dtype)
        result = result if last else result.movedim(-1, axis)
        return result.expand(shape) if mono else result

    return apply(clip.array)


def _whole(clip: Clip, frames: int) -> int:
    """The length of the whole output, from an array that has no samples to convert."""
    empty = Clip(np.empty((0, frames), np.int8), 1, clip.conversion)
    placement = engine.place_work(engine.NUMPY_HOST, None)
    return int(engine.run([empty], placement, Settings(), None)[0].shape[1])
