"""One stream, block by block."""

import math
import threading
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _core, _kinds
from . import _engine as engine
from ._arguments import PhaseName, QualityName
from ._core import Phase, Quality, SampleType
from ._eager import eager
from ._engine import NUMPY_HOST, Side
from ._errors import ConfigError
from ._kinds import HOST

Audio = TypeVar("Audio")

_NEED_DOUBLE = (SampleType.float64, SampleType.int32, SampleType.uint32)
_MAX_CHANNELS = 1024


class _Form(NamedTuple):
    """What a result is to look like. A flush repeats the last block's."""

    before: tuple[int, ...] = ()  # the axes before time
    after: tuple[int, ...] = ()
    side: Side = NUMPY_HOST
    type: SampleType = SampleType.float32


def _working_type(type: SampleType) -> SampleType:
    return SampleType.float64 if type in _NEED_DOUBLE else SampleType.float32


class Stream:
    """Converts audio that arrives in blocks. The output is the same however it is cut.

    The first block sets the channels: all axes but `axis`, with up to 1,024 in all. Rates are
    whole numbers, and the other arguments are as for `resample`. The history is kept on the host,
    so a block on a GPU is copied there and back; `StreamBank` is made for GPUs.
    """

    def __init__(
        self,
        in_rate: int,
        out_rate: int,
        *,
        quality: QualityName = "high",
        phase: PhaseName = "linear",
        axis: int = -1,
        mono: bool = False,
        dtype: object = None,
        device: object = None,
    ) -> None:
        self._spec = (
            arguments.integer("in_rate", in_rate),
            arguments.integer("out_rate", out_rate),
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
        )
        self._axis = arguments.integer("axis", axis)
        self._mono = bool(mono)
        self._type = None if dtype is None else arguments.sample_type("dtype", dtype)
        self._device = arguments.place(device)
        self._lock = threading.Lock()
        self._form: _Form | None = None
        self._worker = engine.route(NUMPY_HOST, self._device).worker
        self._channels = 1
        self._resampler = _core.Resampler(*self._spec, self._channels, self._worker)
        self._earlier_bad_samples = 0

    @eager
    def push(self, block: Audio) -> Audio:
        """Takes a block of any length, and returns the output that is ready, which may be none."""
        array, source = engine.take("Stream", "the block", block)
        axis = arguments.time_axis("the block", array.shape, self._axis)
        if self._form is None:
            arguments.warn_of_axis("the block", array.shape, axis)
        given = arguments.sample_type("the type of the block", array.dtype)
        target = source if self._device is None else engine.route(source, self._device).target
        target.kind.check_result(self._type or given)

        working = _working_type(given)
        if source != NUMPY_HOST or given is not working or self._mono:
            last = axis == array.ndim - 1
            array = engine.move(array, axis, source, NUMPY_HOST, working, self._mono)
            axis = array.ndim - 1 if last else axis
        form = _Form(array.shape[:axis], array.shape[axis + 1 :], target, self._type or given)
        with self._lock:
            self._begin(form)
            frames = array.shape[axis]
            rows = np.moveaxis(array, axis, -1) if form.after else array
            out = self._room(form, self._resampler.output_frames_for(frames))
            self._resampler.push(rows.reshape(self._channels, frames), out)
            self._form = form
        return cast(Audio, self._deliver(form, out))

    @eager
    def flush(self) -> Any:
        """Ends the input and returns the rest of the output. Call `reset` to begin again."""
        with self._lock:
            form = self._form or _Form(type=self._type or SampleType.float32)
            out = self._room(form, self._resampler.held_frames())
            if self._form is not None:
                self._resampler.flush(out)
        return self._deliver(form, out)

    def reset(self) -> None:
        """Forgets all input, and the channels."""
        with self._lock:
            self._resampler.reset()
            self._form = None

    @property
    def latency_frames(self) -> int:
        """The most output that is held back after a push."""
        return self._resampler.latency_frames()

    @property
    def bad_samples(self) -> int:
        """How many samples were taken as zero, being NaN, infinite or beyond 1e30."""
        with self._lock:
            return self._earlier_bad_samples + self._resampler.bad_samples()

    def _begin(self, form: _Form) -> None:
        if self._form is not None:
            if form[:2] != self._form[:2]:
                raise ConfigError(
                    f"apart from time the block has shape {form.before + form.after}, "
                    f"but the stream began with {self._form.before + self._form.after}"
                )
            return
        channels = math.prod(form.before + form.after)
        if not 1 <= channels <= _MAX_CHANNELS:
            raise ConfigError(
                f"with time along axis {self._axis} the block has {channels} channels, "
                f"but a Stream takes 1 to {_MAX_CHANNELS}"
            )
        # "cuda" can mean another GPU, now that a block has said where it lies.
        worker = self._worker if HOST in (self._worker, form.side.place) else form.side.place
        if (channels, worker) != (self._channels, self._worker):
            replacement = _core.Resampler(*self._spec, channels, worker)
            self._earlier_bad_samples += self._resampler.bad_samples()
            self._resampler, self._channels, self._worker = replacement, channels, worker

    @staticmethod
    def _room(form: _Form, frames: int) -> Any:
        channels = math.prod(form.before + form.after)
        return np.empty((channels, frames), _kinds.numpy_dtype(_working_type(form.type)))

    @staticmethod
    def _deliver(form: _Form, rows: Any) -> Any:
        array = rows.reshape(*form.before, *form.after, rows.shape[1])
        axis = len(form.before)
        if form.after:
            array = np.ascontiguousarray(np.moveaxis(array, -1, axis))
        if form.side == NUMPY_HOST and form.type is _working_type(form.type):
            return array
        return engine.move(array, axis, NUMPY_HOST, form.side, form.type)
