"""Whole clips."""

import operator
from collections.abc import Iterable
from types import NoneType
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _axes as axes
from . import _core, _kinds
from . import _engine as engine
from . import _raw as raw
from ._arguments import Conversion, PhaseName, QualityName
from ._engine import Clip, Settings, Side
from ._entry import entry, operator_entry
from ._errors import ConfigError, Error

Audio = TypeVar("Audio")
Reals: TypeAlias = SupportsFloat | Iterable[SupportsFloat | None] | None
Counts: TypeAlias = SupportsIndex | Iterable[SupportsIndex | None] | None


@operator_entry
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
    device of `x` unless told otherwise. For PyTorch it is an operator, with a gradient.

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
    conversion = in_rate, out_rate, scale, length
    options = axis, start, stop, mono, dtype, in_dtype, device
    if out is None and _kinds.of(x).needs_operator(x):
        module = _kinds.operators("resample")
        given = module.Options(*conversion, quality, phase, *options, threads)
        return cast(Audio, module.resample([x], given.checked()))
    return cast(Audio, resample_samples(x, conversion, settings, *options, out))


def resample_samples(
    x: Any,
    conversion: tuple[Any, ...],
    settings: Settings,
    axis: int | None,
    start: Any,
    stop: Any,
    mono: bool,
    dtype: object,
    in_dtype: object,
    device: object,
    out: Any = None,
) -> Any:
    """`resample`, where no framework needs to see the call."""
    in_type, axis = raw.in_type(in_dtype), axes.given(axis)
    x = raw.typed("x", x, in_type)
    kind = _kinds.of(x)
    gradient = out is not None and kind.has_gradient(x)
    array: Any = x if gradient else kind.adopt(x)
    held = in_type or arguments.sample_type("the type of x", array.dtype)
    time = axes.time("x", array.shape, axis)
    if axis is None:
        axes.check_audio("x", array.shape, mono=mono, any_axis=True)
    clip = Clip(array, time, *_wanted(*conversion, start, stop), raw.law(in_type))
    target, made = engine.result_side("resample", out, dtype, held, gradient)
    placement = engine.place_work(Side(kind, kind.place(array)), arguments.place(device), target)
    return engine.run([clip], placement, settings, made, bool(mono), out)[0]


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
