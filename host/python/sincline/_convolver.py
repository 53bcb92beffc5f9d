"""One stream through a response, block by block."""

import threading
from typing import Any, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _core
from . import _engine as engine
from ._convolve import channels_come_last, host_rows, output_count, result_type
from ._core import SampleType
from ._eager import eager
from ._engine import NUMPY_HOST
from ._errors import ConfigError

Audio = TypeVar("Audio")


class Convolver:
    """Convolves audio that arrives in blocks, with the real-time engine.

    The results of `push` and then `flush`, joined, are what `convolve` gives for all of it. Blocks
    and responses have shape (channels, time) or (time,). A block on a GPU is copied to the host
    and back.

    Args:
        rate: Of the audio, in Hz.
        channels: Of the input.
        outputs, response_rate, axis: As for `convolve`.
        block: The usual frames in a block. Any other number works too.
        room, latency_room: The longest response, and the most pre-ring, that `swap` may bring, in
            frames. By default, those of this response.
        device: Where the work is done: "cpu", "cuda" or "cuda:N".
    """

    def __init__(
        self,
        response: Any,
        rate: int,
        *,
        channels: int = 1,
        outputs: int | None = None,
        response_rate: int | None = None,
        axis: int = -1,
        block: int = 512,
        room: int = 0,
        latency_room: int = 0,
        device: object = None,
    ) -> None:
        self._rate = arguments.integer("rate", rate)
        self._channels = arguments.integer("channels", channels, bits=32)
        self._named_outputs = output_count(outputs)
        self._channels_last = channels_come_last(axis, (1, 1))
        first, self._flat_response = self._response(response, response_rate)
        self._engine = _core.Convolver(
            first,
            arguments.integer("block", block),
            arguments.integer("room", room),
            arguments.integer("latency_room", latency_room),
            engine.route(NUMPY_HOST, arguments.place(device)).worker,
        )
        self._outputs = first.outputs()
        self._tail = self._own_tail = self._tail_of(first)
        self._lock = threading.Lock()
        self._form = (NUMPY_HOST, SampleType.float32, self._channels == 1)
        self._begin()

    @eager
    def push(self, block: Audio) -> Audio:
        """Takes a block of any length, and returns the output that is ready."""
        array, side = engine.take("Convolver", "the block", block, "convolve")
        rows = self._rows("the block", array, side)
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
        """Returns the rest of the output, which is the tail, and begins a new stream."""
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

    @eager
    def swap(self, response: Any, response_rate: int | None = None) -> None:
        """Crossfades to another response, with the same outputs. Any thread may call it."""
        prepared, _ = self._response(response, response_rate)
        self._engine.swap(prepared)
        with self._lock:
            self._own_tail = self._tail_of(prepared)
            self._tail = max(self._tail, self._own_tail)

    @property
    def latency_frames(self) -> int:
        """The output that is held back: on the CPU, only a resampled response's pre-ring."""
        return self._engine.latency_frames()

    @property
    def bad_samples(self) -> int:
        """How many samples were taken as zero, being NaN, infinite or beyond 1e30."""
        return self._engine.bad_samples()

    def _rows(self, what: str, array: Any, side: engine.Side) -> Any:
        if array.ndim not in (1, 2):
            raise ConfigError(f"{what} has shape {tuple(array.shape)}, but needs 1 or 2 axes")
        return host_rows(array, side, self._channels_last)

    def _response(self, response: Any, rate: int | None) -> tuple[_core.Response, bool]:
        taps, side = engine.take("Convolver", "the response", response, "convolve")
        own = self._rate if rate is None else arguments.integer("response_rate", rate)
        rows = self._rows("the response", taps, side)
        made = _core.Response(rows, own, self._rate, self._channels, self._named_outputs)
        return made, taps.ndim == 1

    @staticmethod
    def _tail_of(response: _core.Response) -> int:
        return response.frames() - response.latency_frames() - 1

    def _begin(self) -> None:
        self._engine.reset()
        self._frames = 0
        self._tail = self._own_tail
        self._to_drop = self.latency_frames

    def _process(self, rows: Any) -> Any:
        out = np.empty((self._outputs, rows.shape[1]), np.float32)
        self._engine.process(rows, out)
        dropped = min(self._to_drop, rows.shape[1])
        self._to_drop -= dropped
        return out[:, dropped:]

    def _deliver(self, rows: Any, side: engine.Side, type: SampleType, flat: bool) -> Any:
        array = rows[0] if flat and self._flat_response else rows.T if self._channels_last else rows
        if side == NUMPY_HOST and type is SampleType.float32:
            return np.ascontiguousarray(array)
        return engine.move(array, array.ndim - 1, NUMPY_HOST, side, type)
