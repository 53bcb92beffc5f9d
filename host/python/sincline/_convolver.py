"""One stream through a response, block by block."""

from typing import Any

from . import _arguments as arguments
from . import _core
from ._blocks import Blocks
from ._convolve import output_count
from ._eager import eager


class Convolver(Blocks):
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
        device: Where the work is done: "cpu", "cuda", "opencl", or such as "cuda:1".
    """

    _with_gradient = "convolve"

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
        super().__init__(rate, channels, axis)
        self._named_outputs = output_count(outputs)
        first, self._flat_response = self._prepared(response, response_rate)
        rooms = arguments.integer("room", room), arguments.integer("latency_room", latency_room)
        self._allow_for(first, self._rate)
        self._open([_core.Processor.convolver(first, *rooms)], block, device)

    @eager
    def swap(self, response: Any, response_rate: int | None = None) -> None:
        """Crossfades to another response, with the same outputs. Any thread may call it."""
        prepared, _ = self._prepared(response, response_rate)
        self._swap(0, prepared, "room and latency_room")
        self._allow_for(prepared, self._rate)

    def _prepared(self, response: Any, rate: int | None) -> tuple[_core.Response, bool]:
        return self._response(response, rate, self._rate, self._channels, self._named_outputs)
