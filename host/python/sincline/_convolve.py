"""Convolution of whole clips."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias, TypeVar, cast

from . import _arguments as arguments
from . import _axes as axes
from . import _core, _kinds
from . import _engine as engine
from . import _raw as raw
from ._axes import channels_come_last, channels_of
from ._core import SampleType
from ._engine import NUMPY_HOST, Placement, Side
from ._entry import entry, operator_entry
from ._errors import ConfigError, GradientError
from ._kinds import HOST

Audio = TypeVar("Audio")

_FLOATS = (SampleType.float32, SampleType.float64, *engine.HALVES)


# The threads, and whether taps on a GPU are checked.
_Settings: TypeAlias = tuple[int, bool]


class _Clip(NamedTuple):
    array: Any
    taps: Any  # as the compiled module takes them, or None with
    response: _core.Response | None  # this
    channels_last: bool
    outputs: int
    start: int = 0
    stop: int | None = None
    law: SampleType | None = None


@operator_entry
def convolve(
    x: Audio,
    response: Any,
    *,
    outputs: SupportsIndex | None = None,
    rate: SupportsIndex | None = None,
    response_rate: SupportsIndex | None = None,
    axis: int | None = None,
    start: SupportsIndex = 0,
    stop: SupportsIndex | None = None,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    out: Any = None,
    threads: int = 0,
    check_finite: bool = True,
) -> Audio:
    """Convolves a NumPy, PyTorch, CuPy or JAX array with impulse responses.

    Both have shape (..., channels, time) or (time,), and their leading axes broadcast. A mono
    response serves every channel; one with a channel for each pairs up with them; a mono input
    feeds each channel of the response; and four channels on stereo are LL, LR, RL and RR.

    n frames and m taps give n + m - 1 frames. The result has the kind and device of `x`, and its
    type if that is a float. The CPU computes float64 in double, and all else is in float32. NaN
    comes through to the outputs around it. For PyTorch it is an operator, with gradients for both
    arguments.

    Args:
        response: On the host, or where `x` lies.
        outputs: The response's channels are inputs * outputs, input by input. Each output is the
            sum over the inputs.
        rate, response_rate: Of `x` and of the response, in Hz. If they differ, the response is
            resampled with its gain and timing kept. It then has no leading axes.
        axis: The axis of time in both: the last, or the one before if channels come last.
            By default the last, and a shape that looks like (frames, channels) is refused.
        start, stop: Computes only this slice of the output.
        dtype, in_dtype, device, out, threads: As for `resample`.
        check_finite: Refusing a response on a GPU that is not finite takes a wait for the
            stream. Without the check, such a response gives NaN.
    """
    unset = outputs is response_rate is stop is dtype is in_dtype is device is out is None
    if unset and engine.is_plain(x, axis, start):
        batch = engine.kept(_core.BatchConvolver, HOST, *_settings(threads, check_finite))
        plain: Audio | None = _core.convolve_plain(batch, x, axis, response)
        if plain is not None:
            return plain
    options = outputs, rate, response_rate, axis, start, stop, dtype, in_dtype, device, threads
    kind, taps_kind = _kinds.of(x), _kinds.of(response)
    if out is None and kind.name == "torch":
        if kind.needs_operator(x) or taps_kind.needs_operator(response):
            module = _kinds.operators("convolve")
            given = module.Options(*options, check_finite).checked()
            return cast(Audio, module.convolve([x, module.as_tensor(response)], given))
    elif out is None and taps_kind.has_gradient(response):
        raise GradientError("convolve carries a gradient only if x is a tensor too")
    return cast(Audio, convolve_samples(x, response, *options, check_finite, out))


def convolve_samples(
    x: Any,
    response: Any,
    outputs: Any,
    rate: Any,
    response_rate: Any,
    axis: int | None,
    start: Any,
    stop: Any,
    dtype: object,
    in_dtype: object,
    device: object,
    threads: int,
    check_finite: bool,
    out: Any = None,
) -> Any:
    """`convolve`, where no framework needs to see the call."""
    settings = _settings(threads, check_finite)
    in_type, axis = raw.in_type(in_dtype), axes.given(axis)
    x = raw.typed("x", x, in_type)
    kind = _kinds.of(x)
    gradient = out is not None and any(_kinds.of(a).has_gradient(a) for a in (x, response))
    array: Any = x if gradient else kind.adopt(x)
    target, type = engine.result_side("convolve", out, dtype, result_type(array), gradient)
    placement = engine.place_work(Side(kind, kind.place(array)), arguments.place(device), target)
    first = arguments.integer("start", start)
    last = None if stop is None else arguments.integer("stop", stop)
    rates = differing_rates(rate, response_rate)
    clip = _clip(array, placement.source, response, outputs, axis, rates, {})
    clip = _Clip(*clip[:5], first, last, raw.law(in_type))
    return _run([clip], placement, settings, type, out)[0]


@entry
def convolve_batch(
    clips: Iterable[Audio],
    responses: Iterable[Any],
    *,
    outputs: SupportsIndex | Iterable[SupportsIndex | None] | None = None,
    rate: SupportsIndex | Iterable[SupportsIndex | None] | None = None,
    response_rate: SupportsIndex | Iterable[SupportsIndex | None] | None = None,
    axis: int | None = None,
    start: SupportsIndex | Iterable[SupportsIndex | None] | None = 0,
    stop: SupportsIndex | Iterable[SupportsIndex | None] | None = None,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    threads: int = 0,
    check_finite: bool = True,
) -> list[Audio]:
    """As `convolve`, in one call, for clips and responses that differ in length and channels.

    There is a response for each clip. `outputs`, the rates, `start`, `stop` and `in_dtype` each
    take one value, or one for each clip. The clips must be of one kind and on one device. The
    results have one type, may share an allocation, and carry no gradient.
    """
    settings = _settings(threads, check_finite)
    place = arguments.place(device)
    axis = axes.given(axis)
    arrays, each_response = axes.listed("clips", clips, axis), list(responses)
    if len(each_response) != len(arrays):
        raise ConfigError(f"there are {len(each_response)} responses, but {len(arrays)} clips")
    unset = outputs is rate is response_rate is stop is dtype is in_dtype is device is axis is None
    if unset and arrays and engine.is_plain(arrays[0], axis, start):
        batch = engine.kept(_core.BatchConvolver, HOST, *settings)
        plain: list[Audio] | None = _core.convolve_each_plain(batch, arrays, each_response)
        if plain is not None:
            return plain
    names = ("outputs", "rate", "response_rate", "start", "stop")
    given = zip(names, (outputs, rate, response_rate, start, stop), strict=True)
    columns = [arguments.for_each(name, values, len(arrays)) for name, values in given]

    resampled: dict[object, _core.Response] = {}

    def clip(index: int, array: Any, side: Side, in_type: SampleType | None) -> _Clip:
        count, its_rate, taps_rate, first, last = (column[index] for column in columns)
        rates = differing_rates(its_rate, taps_rate)
        engine.refuse_gradient("convolve_batch", "the response", each_response[index], "convolve")
        return _clip(array, side, each_response[index], count, axis, rates, resampled)._replace(
            start=0 if first is None else arguments.integer("start", first),
            stop=None if last is None else arguments.integer("stop", last),
            law=raw.law(in_type),
        )

    checked, source = raw.each_clip("convolve_batch", "convolve", arrays, in_dtype, clip)
    if source is None:
        return []
    type = common_type(checked, dtype)
    return _run(checked, engine.place_work(source, place), settings, type, name_clips=True)


def _settings(threads: int, check_finite: bool) -> _Settings:
    return arguments.integer("threads", threads, bits=32), bool(check_finite)


def result_type(array: Any) -> SampleType:
    """Integers would clip."""
    type = arguments.sample_type("the type of x", array.dtype)
    return type if type in _FLOATS else SampleType.float32


def common_type(clips: Sequence[Any], dtype: object) -> SampleType:
    """Of a batch's results."""
    if dtype is not None:
        return arguments.sample_type("dtype", dtype)
    types = {result_type(clip.array) for clip in clips}
    if len(types) > 1:
        return SampleType.float64 if SampleType.float64 in types else SampleType.float32
    return types.pop()


def require_one_layout(clips: Sequence[Any]) -> None:
    if len({clip.channels_last for clip in clips if clip.array.ndim > 1}) > 1:
        raise ConfigError("the clips differ in rank, so count axis from the end, as -1 or -2")


def differing_rates(rate: Any, response_rate: Any) -> tuple[int, int] | None:
    """From the response's to the input's, if they differ."""
    if response_rate is None:
        return None
    if rate is None:
        raise ConfigError("response_rate needs the rate of the input too")
    rates = arguments.integer("response_rate", response_rate), arguments.integer("rate", rate)
    return None if rates[0] == rates[1] else rates


def output_count(outputs: Any) -> int:
    count = 0 if outputs is None else arguments.integer("outputs", outputs, bits=32)
    if outputs is not None and count < 1:
        raise ConfigError(f"outputs is {count}, but must be at least 1")
    return count


def layout(shape: tuple[int, ...], taps_shape: tuple[int, ...], axis: int | None) -> bool:
    """Whether channels come last."""
    last = channels_come_last(axis, shape, taps_shape)
    if axis is None:
        axes.check_audio("x", shape)
        axes.check_response(taps_shape, channels_of(shape, last))
    return last


def host_rows(array: Any, side: Side, channels_last: bool, law: SampleType | None = None) -> Any:
    """An array of rank 1 or 2, as NumPy floats of shape (channels, frames)."""
    if side != NUMPY_HOST or array.dtype.char not in "fd":
        array = engine.move(array, array.ndim - 1, side, NUMPY_HOST, SampleType.float32, law=law)
    return array[None] if array.ndim == 1 else array.T if channels_last else array


def exported(array: Any, kind: _kinds.Kind) -> Any:
    is_half = arguments.sample_type("the type of x", array.dtype) in engine.HALVES
    return kind.export(kind.widen(array) if is_half else array)


def _clip(
    array: Any,
    side: Side,
    response: Any,
    outputs: Any,
    axis: int | None,
    rates: tuple[int, int] | None,
    resampled: dict[object, _core.Response],
) -> _Clip:
    taps, taps_side = engine.adopt("the response", response)
    count = output_count(outputs)
    last = layout(array.shape, taps.shape, axis)
    if rates is None:
        if taps_side.place != HOST and taps_side != side:
            raise ConfigError(f"the response is {taps_side}, but the input is {side}")
        return _Clip(array, exported(taps, taps_side.kind), None, last, count)
    if taps.ndim > 2:
        raise ConfigError("a response at another rate has two axes at most; use convolve_batch")
    inputs = channels_of(array.shape, last)
    if (key := (id(response), *rates, inputs, count)) not in resampled:
        own = _core.Response(host_rows(taps, taps_side, last), rates[0], inputs, count)
        resampled[key] = own.at_rate(rates[1])
    if array.ndim < taps.ndim:
        array = array[:, None] if last else array[None]
    return _Clip(array, None, resampled[key], last, count)


def _run(
    clips: Sequence[_Clip],
    placement: Placement,
    settings: _Settings,
    type: SampleType,
    out: Any = None,
    name_clips: bool = False,
) -> list[Any]:
    placement.target.kind.check_result(type)
    require_one_layout(clips)
    convolver = engine.kept(_core.BatchConvolver, placement.worker, *settings)
    requests = [clip._replace(array=exported(clip.array, placement.source.kind)) for clip in clips]
    places = placement.source.place, placement.target.place
    job = _core.ConvolveJob(convolver, requests, *places, type, name_clips)
    return engine.finish(job, placement, [type] * len(clips), type, out)
