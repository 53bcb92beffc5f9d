"""What streams through the real-time engine share."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _axes as axes
from . import _core
from . import _engine as engine
from . import _raw as raw
from ._convolve import host_rows, result_type
from ._core import SampleType
from ._engine import NUMPY_HOST
from ._entry import compiling, entry
from ._errors import ConfigError
from ._kinds import numpy_dtype
from ._response import take_response
from ._stateful import Stateful

Audio = TypeVar("Audio")


class Prepared(NamedTuple):
    response: _core.Response
    taps: NDArray[np.float32]  # a copy of what was given, for copies of the stream
    rate: int  # of those taps


class EngineStats(NamedTuple):
    """Since the stream was made. A chunk is the output for one `block` of input, or less."""

    chunks: int
    contended_chunks: int  # held up for most of a block's time by other work on a CUDA GPU
    device_failure: str | None  # why it has left its GPU for the CPU


class Blocks(Stateful):
    """A subclass prepares a chain, and then calls `_open`."""

    # The call on whole clips that carries a gradient, if there is one.
    _with_gradient: str | None = None

    def __init__(
        self,
        rate: int,
        channels: int | None,
        axis: int | None,
        in_dtype: object,
        normalize: bool = False,
    ) -> None:
        super().__init__()
        self._rate = arguments.integer("rate", rate)
        self._channels = 1 if channels is None else arguments.integer("channels", channels, bits=32)
        self._channels_given = channels is not None
        self._axis = axes.given(axis)
        self._channels_last = axes.channels_come_last(self._axis, (1, 1))
        self._in_type = raw.in_type(in_dtype)
        self._normalize = bool(normalize)
        self._flat_response = True
        self._swap_lock = threading.Lock()
        self._form = (NUMPY_HOST, SampleType.float32, self._channels == 1)
        self._form_is_known = False
        # The last block's form, if more like it need no checks.
        self._plain: tuple[SampleType, bool, int, int, bool, bool] | None = None

    def push(self, block: Audio) -> Audio:
        """Takes a block of any length, and returns the output that is ready.

        If it is interrupted, the stream begins again.
        """
        if not compiling():
            with self._lock:
                try:
                    ready = self._plain and self._engine.push_plain(block, *self._plain)
                except BaseException:
                    self._begin()
                    raise
            if ready is not None:
                return ready
        return self._push_checked(block)

    @entry
    def _push_checked(self, block: Audio) -> Audio:
        given = raw.typed("the block", block, self._in_type)
        array, side = engine.take(type(self).__name__, "the block", given, self._with_gradient)
        if array.ndim not in (1, 2):
            raise ConfigError(f"the block has shape {tuple(array.shape)}, but needs 1 or 2 axes")
        form = (side, result_type(array), array.ndim == 1 and self._channels == 1)
        if 0 in array.shape:
            with self._lock:
                if not self._form_is_known:
                    self._form = form  # It is all there is to go by, until samples come.
                form = self._form
            return cast(Audio, self._deliver(self._room(0, form[1]), *form))
        if axes.channels_of(array.shape, self._channels_last) != self._channels:
            if self._axis is None and not self._channels_given:
                axes.check_audio("the block", array.shape)
            raise axes.other_channels(array.shape, self._channels, self._axis)
        rows = host_rows(array, side, self._channels_last, raw.law(self._in_type))
        with self._lock:
            out = self._room(self._engine.output_frames_for(rows.shape[1]), form[1])
            self._form, self._form_is_known, self._played = form, True, True
            try:
                self._engine.process(rows, out)
            except BaseException:
                self._begin()  # It has taken an unknown part of the block.
                raise
            out = self._after_latency(out)
            self._plain = None
            held = self._in_type or arguments.sample_type("the type of the block", array.dtype)
            plain = side == NUMPY_HOST and _core.working_type(held) is form[1]
            if plain and not self._to_drop:
                flat = form[2] and self._flat_response and self._outputs == 1
                shape = (array.ndim, self._channels, self._channels_last, flat)
                self._plain = (held, self._in_type is not None, *shape)
        return cast(Audio, self._deliver(out, *form))

    @entry
    def flush(self) -> Any:
        """Returns the rest of the output, with a response's tail, and begins a new stream."""
        return self._flush(self._tail_frames)

    def reset(self) -> None:
        """Forgets all input."""
        with self._lock:
            self._begin()

    @property
    def latency_frames(self) -> int:
        """The output that is held back: on the CPU, only what resampling needs."""
        return self._engine.latency_frames()

    @property
    def bad_samples(self) -> int:
        """How many samples were taken as zero, being NaN, infinite or beyond 1e30."""
        return self._engine.bad_samples()

    def stats(self) -> EngineStats:
        """Tells whether other work on the GPU makes `push` late. Any thread may call it."""
        return EngineStats(*self._engine.stats())

    def _open(
        self, chain: Sequence[_core.Processor], block: int, device: object, /, **others: Any
    ) -> None:
        """`others` are the arguments that only the subclass knows."""
        worker = engine.place_work(NUMPY_HOST, arguments.place(device)).worker
        frames = arguments.integer("block", block)
        self._engine = _core.Engine(chain, self._channels, frames, worker)
        self._outputs = self._engine.output_channels()
        self._begin()
        self._made_from(
            rate=self._rate,
            channels=self._channels if self._channels_given else None,
            axis=self._axis,
            in_dtype=self._in_type and self._in_type.name,
            block=frames,
            device=arguments.device_name(device),
            **others,
        )

    def _response(
        self, response: Any, own_rate: int | None, rate: int, inputs: int, outputs: int = 0
    ) -> Prepared:
        """At `rate`."""
        call = type(self).__name__
        rows, given, _ = take_response(call, response, self._axis, inputs, self._with_gradient)
        own = self._rate if own_rate is None else arguments.integer("response_rate", own_rate)
        made = _core.Response(rows, own, inputs, outputs)
        made = made.normalized() if self._normalize else made
        taps = np.array(self._laid_out(rows, given.ndim == 1), np.float32)
        return Prepared(made.at_rate(rate), taps, own)

    def _swap(
        self, number: int, to: _core.Response | _core.AmpModel, rooms: str, *call: Any
    ) -> None:
        """`rooms` names the arguments that make room for it, and `call` is how to repeat it."""
        with self._swap_lock:
            try:
                self._engine.swap(number, to)
            except ConfigError as error:
                if "Room" not in str(error):
                    raise
                raise ConfigError(f"{error}; see {rooms}") from None
            with self._lock:
                self._calls = [*(each for each in self._calls if each[0] != call[0]), call]
                if not self._played:
                    self._engine.reset()  # With nothing to fade from, it takes over at once.

    def _flush(self, frames: Callable[[], int]) -> Any:
        """`frames` gives the most that is left, with the latency."""
        with self._lock:
            form = self._form
            form[0].kind.check_result(form[1])
            out = self._room(frames() if self._played else 0, form[1])
            try:
                out = self._after_latency(out[:, : self._engine.flush(out)])
            finally:
                self._begin()
        return self._deliver(out, *form)

    def _tail_frames(self) -> int:
        return self._engine.tail_frames()

    def _begin(self) -> None:
        self._engine.reset()
        self._played = False
        self._plain = None
        self._to_drop = self.latency_frames

    def _room(self, frames: int, type: SampleType) -> NDArray[Any]:
        return np.empty((self._outputs, frames), numpy_dtype(_core.working_type(type)))

    def _after_latency(self, out: Any) -> Any:
        dropped = min(self._to_drop, out.shape[1])
        self._to_drop -= dropped
        return out[:, dropped:]

    def _laid_out(self, rows: Any, flat: bool) -> Any:
        return rows[0] if flat else rows.T if self._channels_last else rows

    def _deliver(self, rows: Any, side: engine.Side, type: SampleType, flat: bool) -> Any:
        array = self._laid_out(rows, flat and self._flat_response and len(rows) == 1)
        if side == NUMPY_HOST and type is _core.working_type(type):
            return np.ascontiguousarray(array)
        return engine.move(array, array.ndim - 1, NUMPY_HOST, side, type)
