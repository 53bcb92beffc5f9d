"""What streams through the real-time engine share."""

import threading
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _core
from . import _engine as engine
from ._convolve import channels_come_last, host_rows, result_type, warn_of_response
from ._core import SampleType
from ._eager import eager
from ._engine import NUMPY_HOST
from ._errors import ConfigError

Audio = TypeVar("Audio")


class Blocks:
    """Its output has its input's rate. A subclass prepares a chain, and then calls `_open`."""

    # The call on whole clips that carries a gradient, if there is one.
    _with_gradient: str | None = None

    def __init__(self, rate: int, channels: int, axis: int) -> None:
        self._rate = arguments.integer("rate", rate)
        self._channels = arguments.integer("channels", channels, bits=32)
        self._channels_last = channels_come_last(axis, (1, 1))
        self._flat_response = True
        self._frames = self._tail = self._own_tail = 0
        self._lock = threading.Lock()
        self._form = (NUMPY_HOST, SampleType.float32, self._channels == 1)

    @eager
    def push(self, block: Audio) -> Audio:
        """Takes a block of any length, and returns the output that is ready."""
        rows, array, side = self._rows("the block", block)
        if len(rows) != self._channels:
            raise ConfigError(
                f"the block has shape {tuple(array.shape)}, but channels is {self._channels}"
            )
        form = (side, result_type(array), array.ndim == 1)
        with self._lock:
            self._form = form
            self._frames += rows.shape[1]
            out = self._process(rows)
        return cast(Audio, self._deliver(out, *form))

    @eager
    def flush(self) -> Any:
        """Returns the rest of the output, with a response's tail, and begins a new stream."""
        with self._lock:
            frames = self._tail + self.latency_frames if self._frames else 0
            out = self._process(np.zeros((self._channels, frames), np.float32))
            form = self._form
            self._begin()
        return self._deliver(out, *form)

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

    def _open(self, chain: Sequence[_core.Processor], block: int, device: object) -> None:
        worker = engine.route(NUMPY_HOST, arguments.place(device)).worker
        frames = arguments.integer("block", block)
        self._engine = _core.Engine(chain, self._channels, frames, worker)
        self._begin()

    def _rows(self, what: str, given: Any) -> tuple[Any, Any, engine.Side]:
        array, side = engine.take(type(self).__name__, what, given, self._with_gradient)
        if array.ndim not in (1, 2):
            raise ConfigError(f"{what} has shape {tuple(array.shape)}, but needs 1 or 2 axes")
        return host_rows(array, side, self._channels_last), array, side

    def _response(
        self, response: Any, own_rate: int | None, rate: int, inputs: int, outputs: int = 0
    ) -> tuple[_core.Response, bool]:
        """At `rate`, and whether it has one axis."""
        rows, taps, _ = self._rows("the response", response)
        warn_of_response(taps.shape, self._channels_last)
        own = self._rate if own_rate is None else arguments.integer("response_rate", own_rate)
        return _core.Response(rows, own, rate, inputs, outputs), taps.ndim == 1

    def _allow_for(self, response: _core.Response, rate: int) -> None:
        """The tail of the response before it may still be sounding."""
        frames = response.frames() - response.latency_frames() - 1
        with self._lock:
            self._own_tail = -(-frames * self._rate // rate)
            self._tail = max(self._tail if self._frames else 0, self._own_tail)

    def _swap(self, number: int, prepared: _core.Response | _core.AmpModel, rooms: str) -> None:
        """`rooms` names the arguments that make room for it."""
        try:
            self._engine.swap(number, prepared)
        except ConfigError as error:
            if "Room" not in str(error):
                raise
            raise ConfigError(f"{error}; see {rooms}") from None
        with self._lock:
            # With nothing to fade from, it takes over at once.
            if self._frames == 0:
                self._engine.reset()

    def _begin(self) -> None:
        self._engine.reset()
        self._frames = 0
        self._tail = self._own_tail
        self._to_drop = self.latency_frames

    def _process(self, rows: Any) -> Any:
        out = np.empty((self._engine.output_channels(), rows.shape[1]), np.float32)
        self._engine.process(rows, out)
        dropped = min(self._to_drop, rows.shape[1])
        self._to_drop -= dropped
        return out[:, dropped:]

    def _deliver(self, rows: Any, side: engine.Side, type: SampleType, flat: bool) -> Any:
        flat = flat and self._flat_response and len(rows) == 1
        array = rows[0] if flat else rows.T if self._channels_last else rows
        if side == NUMPY_HOST and type is SampleType.float32:
            return np.ascontiguousarray(array)
        return engine.move(array, array.ndim - 1, NUMPY_HOST, side, type)
