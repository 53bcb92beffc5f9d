"""Runs checked arrays through the batch resampler, into any framework's memory."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _arguments, _axes, _core, _kinds
from ._arguments import Conversion, choice, integer, place_name, sample_type
from ._core import Phase, Quality, SampleType
from ._errors import ConfigError, GradientError
from ._kinds import ANY_GPU, HOST, Kind


class Clip(NamedTuple):
    array: Any
    axis: int  # from 0
    conversion: Conversion = 1.0
    start: int = 0
    stop: int | None = None
    law: SampleType | None = None  # of G.711, for an array of uint8


class Side(NamedTuple):
    kind: Kind
    place: int

    def __str__(self) -> str:
        return f"a {self.kind.name} array on {place_name(self.place)}"


class Placement(NamedTuple):
    source: Side
    target: Side
    worker: int


class Settings(NamedTuple):
    quality: Quality = Quality.high
    phase: Phase = Phase.linear
    threads: int = 0


NUMPY_HOST = Side(_kinds.NUMPY, HOST)
HALVES = (SampleType.float16, SampleType.bfloat16)

Batch = TypeVar("Batch")

# They keep devices open and memory at hand. A forked child leaves its parent's alone, even to
# free them: another thread may have been inside one.
_batches: dict[tuple[object, ...], Any] = {}
_parents_batches: list[object] = []


def kept(make: Callable[..., Batch], *config: object) -> Batch:
    """The compiled module's batch of that class and these arguments, made once in a process."""
    key = (make, config)
    batch: Batch = _batches.get(key) or _batches.setdefault(key, make(*config))
    return batch


def _set_batches_aside() -> None:
    _parents_batches.extend(_batches.values())
    _batches.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_set_batches_aside)


def settings(quality: str, phase: str, threads: int) -> Settings:
    if type(quality) is type(phase) is str and type(threads) is int:
        return _usual_settings(quality, phase, threads)
    return _settings(quality, phase, threads)


def _settings(quality: str, phase: str, threads: int) -> Settings:
    return Settings(
        choice("quality", quality, Quality),
        choice("phase", phase, Phase),
        integer("threads", threads, bits=32),
    )


_usual_settings = functools.lru_cache(maxsize=64)(_settings)


def is_plain(x: object, axis: object, start: object, *rates: Any) -> bool:
    """Whether a call with no other options may try the compiled module's short way."""
    return type(x) is np.ndarray and has_plain_options(axis, start, *rates)


def has_plain_options(axis: object, start: object, *rates: Any) -> bool:
    if type(start) is not int or start:
        return False
    for rate in rates:
        if type(rate) is not int or rate >> 31:
            return False
    return axis is None or (type(axis) is int and -2 <= axis < 2)


def take(call: str, what: str, array: Any, instead: str | None = "resample") -> tuple[Any, Side]:
    """An array for a call that carries no gradient, and where it lies."""
    refuse_gradient(call, what, array, instead)
    return adopt(what, array)


def refuse_gradient(call: str, what: str, array: Any, instead: str | None) -> None:
    if _kinds.of(array).has_gradient(array):
        advice = "detach it" + (f", or use {instead}" if instead else "")
        raise GradientError(f"{call} carries no gradient, but {what} requires one; {advice}")


def adopt(what: str, array: Any) -> tuple[Any, Side]:
    """As `take`, where any gradient is seen to already."""
    kind = _kinds.of(array)
    array = kind.adopt(array)
    sample_type(f"the type of {what}", array.dtype)
    return array, Side(kind, kind.place(array))


def side_for(kind: Kind, place: int) -> Side:
    """The nearest that this kind of array comes to lying there."""
    place = HOST if place >= _kinds.OPENCL else place
    return Side(kind, place) if (kind.on_host if place == HOST else kind.on_gpu) else NUMPY_HOST


def workplace(kind: str, device: object) -> tuple[Side, int]:
    """Where an object's results lie and where it works, from the arguments that make it."""
    framework = _kinds.named(kind)
    worker = _arguments.place(device)
    if worker is None:
        worker = HOST if framework.on_host else ANY_GPU
    if worker == ANY_GPU:
        worker = framework.current_gpu()
    return side_for(framework, worker), worker


def place_work(source: Side, device: int | None, target: Side | None = None) -> Placement:
    """A GPU does the work if it holds either side, or is named."""
    gpus = {source.place, HOST if target is None else target.place} - {HOST}
    if device == ANY_GPU:
        device = min(gpus) if gpus else source.kind.current_gpu()
    if target is None:
        target = source if device is None else side_for(source.kind, device)
    if device is not None and device != HOST:
        gpus.add(device)
    if len(gpus) > 1:
        raise ConfigError(f"one call cannot span {' and '.join(map(place_name, sorted(gpus)))}")
    if HOST not in (source.place, target.place) and source.kind is not target.kind:
        raise TypeError(
            f"on a GPU, out must be a {source.kind.name} array like the input, "
            "as each framework has streams of its own"
        )
    return Placement(source, target, gpus.pop() if gpus else HOST)


def claim(out: Any) -> tuple[Side, SampleType]:
    kind = _kinds.of(out)
    if not kind.claim(out):
        raise ConfigError("out must be writable, aligned, C-contiguous and in native byte order")
    return Side(kind, kind.place(out)), sample_type("the type of out", out.dtype)


def result_side(
    call: str, out: Any, dtype: object, type: SampleType, gradient: bool
) -> tuple[Side | None, SampleType]:
    """Where `out` lies, if there is one, and the result's type, which by default is `type`."""
    if dtype is not None:
        type = sample_type("dtype", dtype)
    if out is None:
        return None, type
    if gradient:
        raise GradientError(f"{call} carries no gradient into out; detach x, or drop out")
    target, held = claim(out)
    if dtype is None:
        return target, held
    if _kinds.stored_name(type) != held.name:
        raise TypeError(f"dtype is {type.name}, but out holds {held.name}")
    return target, type


def run(
    clips: Sequence[Clip],
    placement: Placement,
    settings: Settings,
    type: SampleType | None,
    mono: bool = False,
    out: Any = None,
    name_clips: bool = False,
) -> list[Any]:
    """With `out`, there is one clip, and `type` is that of `out`."""
    (source, source_place), (target, target_place), worker = placement
    dtypes = [clip.law.name if clip.law else clip.array.dtype for clip in clips]
    given = {dtype: sample_type("the input's type", dtype) for dtype in set(dtypes)}
    halves = {dtype for dtype, each in given.items() if each in HALVES}
    if type is None and len(given) == 1:
        type = given[dtypes[0]]
    if type is None and halves:
        raise TypeError("a batch that mixes 16-bit floats with other types needs a dtype")
    types = [type] * len(clips) if type else [given[dtype] for dtype in dtypes]
    for each in [type] if type else given.values():
        target.check_result(each)

    resampler = kept(_core.BatchResampler, worker, *settings)
    requests = []
    for array, axis, conversion, start, stop, law in clips:
        if halves and array.dtype in halves:
            array = source.widen(array)
        # The axes after time become a clip's channels, which have one stride.
        if array.ndim - axis > 2:
            array = source.contiguous(array)
        requests.append((source.export(array), axis, conversion, start, stop, law))
    job = _core.Job(resampler, requests, source_place, target_place, type, mono, name_clips)
    return finish(job, placement, types, type, out)


def run_plain(
    arrays: Sequence[Any],
    axis: int | None,
    conversions: Iterable[Conversion],
    settings: Settings,
    stop: int | None = None,
) -> list[Any] | None:
    """As `run`, for arrays that are alike, with time last, whose results are like them.

    Whatever is unusual or wrong gives None, and so is left to the general way, which explains it.
    """
    first = arrays[0]
    if len(arrays) > 1 and len(set(map(_class_and_type, arrays))) > 1:
        return None
    kind = _kinds.of(first)
    if (place := kind.plain_place(arrays)) is None:
        return None
    resampler = kept(_core.BatchResampler, place, *settings)
    try:
        type = sample_type("the input's type", first.dtype)
        requests = [
            (kind.export(array), array.ndim - 1, conversion, 0, stop, None)
            for array, conversion in zip(arrays, conversions, strict=True)
            if _axes.is_surely_last(array, axis)
        ]
        if type in HALVES or len(requests) < len(arrays):
            return None
        job = _core.Job(resampler, requests, place, place, type, False, False)
    except (ConfigError, TypeError, BufferError, RuntimeError):
        return None
    try:
        return finish(job, _in_place(kind, place), [type] * len(arrays), type, None)
    except ConfigError:
        return None


def _class_and_type(array: Any) -> tuple[type, object]:
    return type(array), getattr(array, "dtype", None)


@functools.cache
def _in_place(kind: Kind, place: int) -> Placement:
    return Placement(Side(kind, place), Side(kind, place), place)


def finish(
    job: _core.Job | _core.ConvolveJob | _core.AmpJob | _core.ChainJob,
    placement: Placement,
    types: list[SampleType],
    type: SampleType | None,
    out: Any,
) -> list[Any]:
    """Runs a job into the target's memory. `type` is that of all results, if they share one."""
    (source, source_place), (target, target_place), worker = placement
    shapes = job.shapes()
    if not target.allocates:
        results = zip(job.run(), shapes, types, strict=True)
        return [target.receive(*result, target_place) for result in results]

    stream = 0
    if target_place != HOST or source_place != HOST:
        stream = (source if target_place == HOST else target).stream(worker)
    if len(shapes) == 1:
        if out is None:
            out = target.empty(shapes[0], types[0], target_place)
        elif tuple(out.shape) != shapes[0]:
            raise ConfigError(f"out has shape {tuple(out.shape)}, but the result has {shapes[0]}")
        job.run_into(target.export(out), stream)
        return [out]
    memory = scratch(placement.target, job.bytes(), type or SampleType.uint8)
    return target.views(memory, job.run_into(target.export(memory), stream), shapes, types)


def scratch(side: Side, size: int, type: SampleType) -> Any:
    """At least `size` bytes, which can be seen as any type."""
    width = 2 if type in HALVES else _kinds.numpy_dtype(type).itemsize
    return side.kind.empty(((size // 8 + 1) * 8 // width,), type, side.place)


def move(
    array: Any,
    axis: int,
    source: Side,
    target: Side,
    type: SampleType | None,
    mono: bool = False,
    law: SampleType | None = None,
) -> Any:
    """The same audio as another kind, type or place. At equal rates nothing is filtered."""
    if source != target and HOST not in (source.place, target.place):
        # No stream orders the work of two frameworks, or of two GPUs.
        array = move(
            array, axis, source, NUMPY_HOST, _core.working_type(type) if type else None, mono, law
        )
        return move(array, min(axis, array.ndim - 1), NUMPY_HOST, target, type)
    placement = Placement(source, target, max(source.place, target.place))
    return run([Clip(array, axis, law=law)], placement, Settings(threads=1), type, mono)[0]
