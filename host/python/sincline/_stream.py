"""One stream, block by block."""

import math
from typing import Any, NamedTuple, TypeVar, cast, overload

import numpy as np

from . import _arguments as arguments
from . import _axes as axes
from . import _core
from . import _engine as engine
from . import _raw as raw
from ._arguments import PhaseName, QualityName
from ._core import Phase, Quality, SampleType
from ._device_stream import DeviceStream, Repeat
from ._engine import HALVES, NUMPY_HOST, Side
from ._entry import compiling, entry
from ._errors import ConfigError
from ._kinds import HOST, NUMPY, is_bytes, numpy_dtype
from ._stateful import Stateful

Audio = TypeVar("Audio")

_MAX_CHANNELS = 1024


class _Form(NamedTuple):
    """What a result is to look like. A flush repeats the last block's."""

    before: tuple[int, ...] = ()  # the axes before time
    after: tuple[int, ...] = ()
    side: Side = NUMPY_HOST
    type: SampleType = SampleType.float32
    is_packet: bool = False  # bytes, with the channels interleaved

    @property
    def around(self) -> tuple[int, ...]:
        return self.before + self.after

    @property
    def made_as(self) -> SampleType:
        """The type that the compiled module gives, for it has NumPy's alone."""
        direct = self.side == NUMPY_HOST and self.type not in HALVES
        return self.type if direct else _core.working_type(self.type)


class Stream(Stateful):
    """Converts audio that arrives in blocks. The output is the same however it is cut.

    The first block that is not empty sets the channels: all axes but time, with up to 1,024 in
    all. Unless `axis` or `channels` is given, it is refused if it looks like (frames, channels).
    Rates are whole numbers, and the other arguments are as for `resample`. If the first block is
    PyTorch's or CuPy's and lies on a GPU, the stream stays there, and no push waits.

    With `in_dtype`, bytes give bytes. They may be cut anywhere, and hold `channels` interleaved,
    by default one.

    With `steady`, the output begins with `latency_frames` of silence, and each push gives exactly
    the frames that are due for it.

    `max_delay` is the most delay in seconds, which the CPU spends on quicker methods. Zero gives
    the least, and by default it is up to 1.2 ms more than that.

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
        max_delay: float | None = None,
        steady: bool = False,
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
        self._max_delay = None if max_delay is None else arguments.real("max_delay", max_delay)
        self._steady = bool(steady)
        self._joiner = _core.PacketJoiner(
            self._in_type or SampleType.uint8, self._given_channels or 1
        )
        self._resampler = self._make_resampler(1, self._worker)
        self._on_gpu: DeviceStream | None = None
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
            max_delay=self._max_delay,
            steady=self._steady,
        )

    @overload
    def push(self, block: "bytes | bytearray | memoryview") -> bytes: ...
    @overload
    def push(self, block: Audio) -> Audio: ...
    def push(self, block: Any) -> Any:
        """Takes a block of any length, and returns the output that is ready, which may be none.

        If it is interrupted, the stream forgets its input so far.
        """
        if not compiling():
            with self._lock:
                gpu = self._on_gpu
                ready = self._run(block, None) if gpu is None else gpu.push_like_last(block)
            if ready is not None:
                return ready
        return self._push_checked(block)

    @entry
    def _push_checked(self, block: Audio) -> Audio:
        """For a block that is unlike the last, or is not NumPy's."""
        if self._in_type and is_bytes(block):
            return cast(Audio, self._push_packet(bytes(cast(bytes, block)), self._in_type))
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

        form = self._form_of(array.shape, axis, target, self._type or given)
        with self._lock:
            if held := self._joiner.held_bytes():
                raise ConfigError(
                    f"the last packet ended {held} bytes into a frame; push the rest of it as "
                    "bytes, or call flush or clear"
                )
            self._begin(form, source)
            return cast(Audio, self._push_array(array, axis, source, given, form))

    def _push_packet(self, packet: bytes, given: SampleType) -> Any:
        form, channels = self._packet_form(), self._given_channels or 1
        NUMPY.check_result(form.type)
        ready = b""
        with self._lock:
            if packet:
                self._begin(form, NUMPY_HOST)
            if whole := packet and self._joiner.whole_frames(packet):
                frames = np.frombuffer(whole, numpy_dtype(given))
                frames = frames.reshape(-1, channels) if channels > 1 else frames
                ready = self._push_array(frames, 0, NUMPY_HOST, given, form)
            elif not self._played:
                self._form, self._played = form, bool(packet)
            self._joiner.advance(packet)
            if self._on_gpu is not None:
                self._on_gpu.repeat = None  # The next array must be checked for a broken frame.
        return ready

    def _push_array(
        self, array: Any, axis: int, source: Side, given: SampleType, form: _Form
    ) -> Any:
        if self._on_gpu is not None:
            return self._push_on_gpu(self._on_gpu, array, axis, source, given, form)
        return self._deliver(form, self._push_on_host(array, axis, source, given, form))

    def _push_on_host(
        self, array: Any, axis: int, source: Side, given: SampleType, form: _Form
    ) -> Any:
        """Brings the block to NumPy, with 1 or 2 axes."""
        held, mono = given, self._mono
        readable = source.place == HOST and given not in HALVES
        repeats = readable and source == NUMPY_HOST and array.ndim <= 2 and form.type not in HALVES
        if not readable or (mono and array.ndim > 2):
            array, axis, held, mono = self._as_floats(array, axis, source, NUMPY_HOST, given)
        elif source != NUMPY_HOST:
            array = NUMPY.adopt(source.kind.to_numpy(array))
        if array.ndim > 2:
            array, axis = np.moveaxis(array, axis, -1).reshape(-1, array.shape[axis]), 1
        last = axis < array.ndim - 1
        format = _core.BlockFormat(held, form.made_as, last, mono, form.is_packet, repeats)
        self._form, self._played = form, True
        return self._run(array, format)

    def _push_on_gpu(
        self, gpu: DeviceStream, array: Any, axis: int, source: Side, given: SampleType, form: _Form
    ) -> Any:
        mono = self._mono
        plain = source == form.side == gpu.side and given not in HALVES
        plain = plain and axis == array.ndim - 1 and not (mono or self._in_type)
        if source != gpu.side or given in HALVES or (mono and array.ndim > 2):
            array, axis, given, mono = self._as_floats(array, axis, source, gpu.side, given)
        made = form.type if form.side == gpu.side else _core.working_type(form.type)
        ready = gpu.push(array, axis, raw.law(given), mono, form.before, form.after, made)
        self._form, self._played = form, True
        gpu.repeat = Repeat(type(array), array.dtype, form.before, made) if plain else None
        return self._deliver_from(gpu.side, form, ready)

    def _as_floats(
        self, array: Any, axis: int, source: Side, target: Side, given: SampleType
    ) -> tuple[Any, int, SampleType, bool]:
        """The block, its axis of time, its type, and whether it is still to be mixed."""
        held, last = _core.working_type(given), axis == array.ndim - 1
        array = engine.move(array, axis, source, target, held, self._mono, raw.law(given))
        return array, array.ndim - 1 if last else axis, held, False

    @entry
    def flush(self) -> Any:
        """Returns the rest of the output. The next push begins a new utterance.

        Bytes that fall short of a frame are dropped.
        """
        with self._lock:
            form = self._form
            form.side.kind.check_result(form.type)
            if self._played and (gpu := self._on_gpu) is not None:
                made = form.type if form.side == gpu.side else _core.working_type(form.type)
                rest = self._deliver_from(gpu.side, form, gpu.flush(form.before, form.after, made))
            else:
                rest = self._resampler.flush()
                rest = self._deliver(form, self._empty(form) if rest is None else rest)
            self._restart()
        return rest

    def clear(self) -> None:
        """Drops all that is held, as when a caller interrupts. The next push begins anew."""
        with self._lock:
            self._restart()

    def reset(self) -> None:
        """As `clear`, but it also forgets the channels unless they were given."""
        with self._lock:
            self._restart()
            self._resampler.forget_format()
            if self._on_gpu is not None:
                self._on_gpu.repeat = None
            self._form, self._played = self._first_form(), False

    @property
    def latency_frames(self) -> int:
        """The most output that is held back after a push, and a steady stream's first silence."""
        return self._resampler.latency_frames()

    @property
    def bad_samples(self) -> int:
        """How many samples were taken as zero, being NaN, infinite or beyond 1e30."""
        with self._lock:
            on_gpu = 0 if self._on_gpu is None else self._on_gpu.resampler.bad_samples()
            return self._earlier_bad_samples + self._resampler.bad_samples() + on_gpu

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        Stream.__init__(self, **arguments)

    def _restart(self) -> None:
        self._joiner.clear()
        self._resampler.reset()
        if self._on_gpu is not None:
            self._on_gpu.resampler.reset()

    def _make_resampler(self, channels: int, worker: int) -> _core.Resampler:
        options = self._max_delay, self._steady, self._joiner
        return _core.Resampler(*self._spec, channels, worker, *options)

    def _first_form(self) -> _Form:
        return self._packet_form() if self._in_type else self._array_form()

    def _packet_form(self) -> _Form:
        form = self._array_form()
        return _Form(after=form.around, type=form.type, is_packet=True)

    def _array_form(self) -> _Form:
        type = self._type or self._in_type or SampleType.float32
        channels = self._given_channels or 1
        if self._mono or channels == 1:
            return _Form(type=type)
        if self._axis in (0, -2):
            return _Form(after=(channels,), type=type)
        return _Form(before=(channels,), type=type)

    def _form_of(self, shape: tuple[int, ...], axis: int, side: Side, type: SampleType) -> _Form:
        if len(shape) == 1:
            return _Form((), (), side, type)
        before, after = tuple(shape[:axis]), tuple(shape[axis + 1 :])
        if self._mono:
            before, after = before if after else before[:-1], ()
        return _Form(before, after, side, type)

    def _nothing(self, shape: tuple[int, ...], side: Side, type: SampleType) -> Any:
        """The output for an empty block, which joins on to the rest without changing its form."""
        with self._lock:
            form = self._array_form() if self._form.is_packet else self._form
            if not self._played:
                # It is all there is to go by, for a flush too, until a block with samples comes.
                form = form._replace(side=side, type=type)
                if len(shape) > 1:
                    form = self._form_of(
                        shape, axes.time("the block", shape, self._axis), side, type
                    )
                self._form = form
        return self._deliver(form, self._empty(form))

    def _check_channels(self, shape: tuple[int, ...], axis: int) -> None:
        if self._given_channels is None:
            if self._axis is None:
                axes.check_audio("the block", shape, mono=self._mono, any_axis=True)
        elif math.prod(shape) != self._given_channels * shape[axis]:
            raise axes.other_channels(shape, self._given_channels, self._axis)

    def _begin(self, form: _Form, source: Side) -> None:
        if self._played:
            if form.around != self._form.around:
                raise ConfigError(
                    f"apart from time the block has shape {form.around}, "
                    f"but the stream began with {self._form.around}"
                )
            return
        channels = math.prod(form.around)
        if channels > _MAX_CHANNELS:
            raise ConfigError(
                f"with time along axis {len(form.before)} the block has {channels} channels, "
                f"but a Stream takes 1 to {_MAX_CHANNELS}"
            )
        stays = source == form.side and source.place != HOST and source.kind.allocates
        stays = stays and not (form.before and form.after)
        gpu = self._on_gpu
        if gpu is not None and not (stays and (gpu.side, gpu.channels) == (source, channels)):
            self._earlier_bad_samples += gpu.resampler.bad_samples()
            self._on_gpu = None
        if stays:
            # Its filter's delay may be less, but the caller may have read the host's already.
            latency = self.latency_frames if self._steady else None
            self._on_gpu = self._on_gpu or DeviceStream(self._spec, channels, source, latency)
            return
        # "cuda" can mean another GPU, now that a block has said where it lies.
        worker = self._worker if HOST in (self._worker, form.side.place) else form.side.place
        if (channels, worker) != (self._channels, self._worker):
            replacement = self._make_resampler(channels, worker)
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
            self._restart()  # It has taken an unknown part of the block.
            raise

    @staticmethod
    def _empty(form: _Form) -> Any:
        return np.empty((*form.before, 0, *form.after), numpy_dtype(form.made_as))

    @staticmethod
    def _deliver(form: _Form, array: Any) -> Any:
        axis, around = len(form.before), form.around
        if array.ndim <= len(around):  # It has a row for each channel.
            array = array.reshape(*around, array.shape[1])
            array = np.ascontiguousarray(np.moveaxis(array, -1, axis))
        if form.side != NUMPY_HOST or form.type is not form.made_as:
            array = engine.move(array, axis, NUMPY_HOST, form.side, form.type)
        return array.tobytes() if form.is_packet else array

    @staticmethod
    def _deliver_from(gpu: Side, form: _Form, array: Any) -> Any:
        if form.side != gpu:
            array = engine.move(array, len(form.before), gpu, form.side, form.type)
        return array.tobytes() if form.is_packet else array
