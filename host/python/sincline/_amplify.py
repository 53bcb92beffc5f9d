"""Whole clips through amp models."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeVar, cast

from . import _arguments as arguments
from . import _axes as axes
from . import _core
from . import _engine as engine
from . import _raw as raw
from ._amp_model import AmpModel, compiled
from ._arguments import PhaseName, QualityName
from ._convolve import common_type, exported, require_one_layout, result_type
from ._core import SampleType
from ._engine import Placement, Settings
from ._entry import entry
from ._errors import ConfigError, ModelWarning
from ._kinds import HOST

Audio = TypeVar("Audio")


class _Clip(NamedTuple):
    array: Any
    model: _core.AmpModel
    rate: int
    channels_last: bool
    start: int
    stop: int | None
    law: SampleType | None


@entry
def amplify(
    x: Audio,
    model: AmpModel,
    rate: SupportsIndex,
    *,
    quality: QualityName = "high",
    phase: PhaseName = "linear",
    axis: int | None = None,
    start: SupportsIndex = 0,
    stop: SupportsIndex | None = None,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    out: Any = None,
    threads: int = 0,
) -> Audio:
    """Plays a NumPy, PyTorch, CuPy or JAX array through an amp model.

    `x` has shape (..., channels, time) or (time,), and each channel plays through an instance of
    its own. The result has the rate, length, kind and device of `x`, and its type if that is a
    float. It is computed in float32, and carries no gradient. NaN comes through to the outputs
    that it touches.

    A model that a GPU cannot run plays on the CPU, with a ModelWarning, unless `device` names
    the GPU: that is a BackendError.

    Args:
        rate: Of `x`, in Hz. Unless it is the model's, `x` is resampled to that and back.
        quality, phase: Of that resampling.
        axis: The axis of time: the last, or the one before if channels come last. By default
            the last, and a shape that looks like (frames, channels) is refused.
        start, stop: Computes only this slice of the output.
        dtype, in_dtype, device, out, threads: As for `resample`.
    """
    settings = engine.settings(quality, phase, threads)
    if stop is dtype is in_dtype is device is out is None and engine.is_plain(x, axis, start, rate):
        batch = engine.kept(_core.BatchAmp, None, *settings)
        plain: Audio | None = _core.amplify_plain(batch, x, axis, compiled(model), rate)
        if plain is not None:
            return plain
    place = arguments.place(device)
    in_type = raw.in_type(in_dtype)
    array, source = engine.take("amplify", "x", raw.typed("x", x, in_type), None)
    clip = _clip(array, model, rate, axes.given(axis), start, stop, in_type)
    target, type = engine.result_side("amplify", out, dtype, result_type(array), False)
    placement = engine.place_work(source, place, target)
    return cast(Audio, _run([clip], placement, place, settings, type, out)[0])


@entry
def amplify_batch(
    clips: Iterable[Audio],
    models: AmpModel | Iterable[AmpModel],
    rate: SupportsIndex | Iterable[SupportsIndex],
    *,
    quality: QualityName = "high",
    phase: PhaseName = "linear",
    axis: int | None = None,
    start: SupportsIndex | Iterable[SupportsIndex | None] | None = 0,
    stop: SupportsIndex | Iterable[SupportsIndex | None] | None = None,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    threads: int = 0,
) -> list[Audio]:
    """As `amplify`, in one call, for clips that differ in model, rate, length and channels.

    `models`, `rate`, `start`, `stop` and `in_dtype` each take one value, or one for each clip. The
    clips must be of one kind and on one device. The results have one type, and may share an
    allocation.
    """
    settings = engine.settings(quality, phase, threads)
    place = arguments.place(device)
    axis = axes.given(axis)
    arrays = axes.listed("clips", clips, axis)
    given = {"models": models, "rate": rate, "start": start, "stop": stop}
    columns = [arguments.for_each(name, values, len(arrays)) for name, values in given.items()]

    def clip(index: int, array: Any, _: engine.Side, in_type: SampleType | None) -> _Clip:
        model, its_rate, first, last = (column[index] for column in columns)
        return _clip(array, model, its_rate, axis, first, last, in_type)

    checked, source = raw.each_clip("amplify_batch", None, arrays, in_dtype, clip)
    if source is None:
        return []
    type = common_type(checked, dtype)
    return _run(checked, engine.place_work(source, place), place, settings, type, name_clips=True)


def _clip(
    array: Any,
    model: object,
    rate: Any,
    axis: int | None,
    start: Any,
    stop: Any,
    in_type: SampleType | None,
) -> _Clip:
    if array.ndim == 0:
        raise ConfigError("the input needs an axis of time")
    last = axes.channels_come_last(axis, array.shape)
    if axis is None:
        axes.check_audio("x", array.shape)
    return _Clip(
        array,
        compiled(model),
        arguments.integer("rate", rate),
        last,
        0 if start is None else arguments.integer("start", start),
        None if stop is None else arguments.integer("stop", stop),
        raw.law(in_type),
    )


def named_gpu(
    placement: Placement, device: int | None, models: Iterable[_core.AmpModel]
) -> int | None:
    """Unless the caller has named one, a model that the GPU cannot run leaves it with a warning."""
    if device not in (None, HOST):
        return placement.worker
    if placement.worker != HOST:
        for why in {model.cpu_only() for model in models} - {None}:
            arguments.warn(f"a model runs on the CPU, not the GPU: {why}", ModelWarning)
    return None


def _run(
    clips: Sequence[_Clip],
    placement: Placement,
    device: int | None,
    settings: Settings,
    type: SampleType,
    out: Any = None,
    name_clips: bool = False,
) -> list[Any]:
    placement.target.kind.check_result(type)
    require_one_layout(clips)
    named = named_gpu(placement, device, (clip.model for clip in clips))
    requests = [clip._replace(array=exported(clip.array, placement.source.kind)) for clip in clips]
    places = placement.source.place, placement.target.place
    batch = engine.kept(_core.BatchAmp, named, *settings)
    job = _core.AmpJob(batch, requests, *places, type, name_clips)
    return engine.finish(job, placement, [type] * len(clips), type, out)
