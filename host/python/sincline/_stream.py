"""One stream, block by block."""

import math
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _axes as axes
from . import _core
from . import _engine as engine
from . import _raw as raw
from ._arguments import PhaseName, QualityName
from ._core import Phase, Quality, SampleType
from ._engine import HALVES, NUMPY_HOST, Side
from ._entry import compiling, entry
from ._errors import ConfigError
from ._kinds import HOST, NUMPY, numpy_dtype
from ._stateful import Stateful

Audio = TypeVar("Audio")

_MAX_CHANNELS = 1024


class _Form(NamedTuple):
    """What a result is to look like. A flush repeats the last block's."""

    before: tuple[int, ...] = ()  # the axes before time
    after: tuple[int, ...] = ()
    side: Side = NUMPY_HOST
    type: SampleType = SampleType.float32

    @property
    def made_as(self) -> SampleType:
        """The type that the compiled module gives, for it has NumPy's alone."""
        direct = self.side == NUMPY_HOST and self.type not in HALVES
        return self.type if direct else _core.working_type(self.type)


class Stream(Stateful):
    """Converts audio that arrives in blocks. The output is the same however it is cut.

    The first block that is not empty sets the channels: all axes but time, with up to 1,024 in
    all. Unless `axis` or `channels` is given, it is refused if it looks like (frames, channels).
    Rates are whole numbers, and the other arguments are as for `resample`. The history is kept on
    the host, so a block on a GPU is copied there and back; `StreamBank` is made for GPUs.

    It can be copied and pickled until it has played, and again after `reset`.
    """

    def __init__(
        self,
        in_rate: int,
        out_rate: int,
        *,
        quality: QualityName = "high",
        phase: PhaseName = "linear",
        axis: int | None = None,
        channels: int | None = None,
        mono: bool = False,
        dtype: object = None,
        in_dtype: object = None,
        device: object = None,
    ) -> None:
        super().__init__()
        self._spec = (
            arguments.integer("in_rate", in_rate),
            arguments.integer("out_rate", out_rate),
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
        )
        self._axis = axes.given(axis)
        self._given_channels = None if channels is None else arguments.integer("channels", channels)
        if self._given_channels is not None and self._given_channels < 1:
            raise ConfigError(f"channels is {channels}, but must be at least 1")
        self._in_type = raw.in_type(in_dtype)
        self._mono = bool(mono)
        self._type = None if dtype is None else arguments.sample_type("dtype", dtype)
        self._device = arguments.place(device)
        self._form = self._first_form()
        self._worker = engine.place_work(NUMPY_HOST, self._device).worker
        self._channels = 1
        self._resampler = _core.Resampler(*self._spec, self._channels, self._worker)
        self._earlier_bad_samples = 0
        self._made_from(
            in_rate=self._spec[0],
            out_rate=self._spec[1],
            quality=quality,
            phase=phase,
            axis=self._axis,
            channels=self._given_channels,
            mono=self._mono,
            dtype=self._type and self._type.name,
            in_dtype=self._in_type and self._in_type.name,
            device=arguments.device_name(device),
        )

    def push(self, block: Audio) -> Audio:
        """Takes a block of any length, and returns the output that is ready, which may be none.

        If it is interrupted, the stream forgets its input so far.
        """
        if not compiling():
            with self._lock:
                ready: Audio | None = self._run(block, None)
            if ready is not None:
                return ready
        return self._push_checked(block)

    @entry
    def _push_checked(self, block: Audio) -> Audio:
        """Checks a block that is unlike the last, and brings it to NumPy with 1 or 2 axes."""
        array, source = engine.take(
            "Stream", "the block", raw.typed("the block", block, self._in_type)
        )
        given = self._in_type or arguments.sample_type("the type of the block", array.dtype)
        target = source if self._device is None else engine.place_work(source, self._device).target
        if self._type or target != NUMPY_HOST:
            target.kind.check_result(self._type or given)
        if 0 in array.shape:
            if given is SampleType.float64 and array.shape == (0,) and not self._in_type:
                # That is what `[]` becomes, and joined to later output it would widen that.
                given = SampleType.int16
            return cast(Audio, self._nothing(array.shape, target, self._type or given))
        axis = axes.time("the block", array.shape, self._axis)
        if not self._played or self._given_channels is not None:
            self._check_channels(array.shape, axis)

        held, mono = given, self._mono
        readable = source.place == HOST and given not in HALVES
        as_given = readable and source == NUMPY_HOST and array.ndim <= 2
        repeats = as_given and (self._type or given) not in HALVES
        if not readable or (mono and array.ndim > 2):
            held, last = _core.working_type(given), axis == array.ndim - 1
            array = engine.move(array, axis, source, NUMPY_HOST, held, mono, raw.law(given))
            axis, mono = array.ndim - 1 if last else axis, False
        elif source != NUMPY_HOST:
            array = NUMPY.adopt(source.kind.to_numpy(array))
        before, after = ((), ()) if mono else (array.shape[:axis], array.shape[axis + 1 :])
        form = _Form(before, after, target, self._type or given)
        if array.ndim > 2:
            array, axis = np.moveaxis(array, axis, -1).reshape(-1, array.shape[axis]), 1
        channels_last, takes_bytes = axis < array.ndim - 1, self._in_type is not None
        format = _core.BlockFormat(held, form.made_as, channels_last, mono, takes_bytes, repeats)
        with self._lock:
            self._begin(form)
            self._form, self._played = form, True
            ready = self._run(array, format)
        return cast(Audio, self._deliver(form, ready))

    @entry
    def flush(self) -> Any:
        """Ends the input and returns the rest of the output. Call `reset` to begin again."""
        with self._lock:
            form = self._form
            form.side.kind.check_result(form.type)
            rest = self._resampler.flush() if self._played else self._empty(form)
        return self._deliver(form, rest)

    def reset(self) -> None:
        """Forgets all input, and the channels unless they were given."""
        with self._lock:
            self._resampler.reset()
            self._form, self._played = self._first_form(), False

    @property
    def latency_frames(self) -> int:
        """The most output that is held back after a push."""
        return self._resampler.latency_frames()

    @property
    def bad_samples(self) -> int:
        """How many samples were taken as zero, being NaN, infinite or beyond 1e30."""
        with self._lock:
            return self._earlier_bad_samples + self._resampler.bad_samples()

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        Stream.__init__(self, **arguments)

    def _first_form(self) -> _Form:
        type = self._type or self._in_type or SampleType.float32
        channels = self._given_channels or 1
        if self._mono or channels == 1:
            return _Form(type=type)
        if self._axis in (0, -2):
            return _Form(after=(channels,), type=type)
        return _Form(before=(channels,), type=type)

    def _nothing(self, shape: tuple[int, ...], side: Side, type: SampleType) -> Any:
        """The output for an empty block, which joins on to the rest without changing its form."""
        with self._lock:
            form = self._form
            if not self._played:
                # It is all there is to go by, for a flush too, until a block with samples comes.
                form = form._replace(side=side, type=type)
                if len(shape) > 1:
                    axis = axes.time("the block", shape, self._axis)
                    before, after = tuple(shape[:axis]), tuple(shape[axis + 1 :])
                    if self._mono:
                        before, after = before if after else before[:-1], ()
                    form = _Form(before, after, side, type)
                self._form = form
        return self._deliver(form, self._empty(form))

    def _check_channels(self, shape: tuple[int, ...], axis: int) -> None:
        if self._given_channels is None:
            if self._axis is None:
                axes.check_audio("the block", shape, mono=self._mono, any_axis=True)
        elif math.prod(shape) != self._given_channels * shape[axis]:
            raise axes.other_channels(shape, self._given_channels, self._axis)

    def _begin(self, form: _Form) -> None:
        if self._played:
            if form[:2] != self._form[:2]:
                raise ConfigError(
                    f"apart from time the block has shape {form.before + form.after}, "
                    f"but the stream began with {self._form.before + self._form.after}"
                )
            return
        channels = math.prod(form.before + form.after)
        if channels > _MAX_CHANNELS:
            raise ConfigError(
                f"with time along axis {len(form.before)} the block has {channels} channels, "
                f"but a Stream takes 1 to {_MAX_CHANNELS}"
            )
        # "cuda" can mean another GPU, now that a block has said where it lies.
        worker = self._worker if HOST in (self._worker, form.side.place) else form.side.place
        if (channels, worker) != (self._channels, self._worker):
            replacement = _core.Resampler(*self._spec, channels, worker)
            self._earlier_bad_samples += self._resampler.bad_samples()
            self._resampler, self._channels, self._worker = replacement, channels, worker

    def _run(self, block: Any, format: _core.BlockFormat | None) -> Any:
        """With no format, only a block like the last is taken, and any other gives None."""
        try:
            if format is None:
                return self._resampler.push_like_last(block)
            return self._resampler.push_as(block, format)
        except (ConfigError, MemoryError):
            raise
        except BaseException:
            self._resampler.reset()  # It has taken an unknown part of the block.
            raise

    @staticmethod
    def _empty(form: _Form) -> Any:
        return np.empty((*form.before, 0, *form.after), numpy_dtype(form.made_as))

    @staticmethod
    def _deliver(form: _Form, array: Any) -> Any:
        axis, around = len(form.before), form.before + form.after
        if array.ndim <= len(around):  # It has a row for each channel.
            array = array.reshape(*around, array.shape[1])
            array = np.ascontiguousarray(np.moveaxis(array, -1, axis))
        if form.side == NUMPY_HOST and form.type is form.made_as:
            return array
        return engine.move(array, axis, NUMPY_HOST, form.side, form.type)
