"""One stream through a response, block by block."""

from typing import Any

from . import _arguments as arguments
from . import _core
from ._blocks import Blocks, Prepared
from ._convolve import output_count
from ._entry import entry


class Convolver(Blocks):
    """Convolves audio that arrives in blocks, with the real-time engine.

    The results of `push` and then `flush`, joined, are what `convolve` gives for all of it. Blocks
    and responses have shape (channels, time) or (time,). A block on a GPU is copied to the host
    and back. It can be copied and pickled until it has played, and again after `flush` or `reset`.

    Args:
        rate: Of the audio, in Hz.
        channels: Of the input. By default, 1.
        outputs, response_rate, axis, in_dtype: As for `convolve`.
        normalize: Level-matches this response and those of `swap`, as `normalize_response` does.
        block: The usual frames in a block. Any other number works too.
        room, latency_room: The longest response, and the most pre-ring, that `swap` may bring, in
            frames. By default any cabinet fits, as does a response like this one.
        device: Where the work is done: "cpu", "cuda", "opencl", or such as "cuda:1".
    """

    _with_gradient = "convolve"

    @entry
    def __init__(
        self,
        response: Any,
        rate: int,
        *,
        channels: int | None = None,
        outputs: int | None = None,
        response_rate: int | None = None,
        normalize: bool = False,
        axis: int | None = None,
        in_dtype: object = None,
        block: int = 512,
        room: int = 0,
        latency_room: int = 0,
        device: object = None,
    ) -> None:
        super().__init__(rate, channels, axis, in_dtype, normalize)
        self._named_outputs = output_count(outputs)
        first = self._prepared(response, response_rate)
        self._flat_response = first.taps.ndim == 1
        rooms = arguments.integer("room", room), arguments.integer("latency_room", latency_room)
        self._open(
            [_core.Processor.convolver(first.response, *rooms)],
            block,
            device,
            response=first.taps,
            response_rate=first.rate,
            outputs=self._named_outputs or None,
            normalize=self._normalize,
            room=rooms[0],
            latency_room=rooms[1],
        )

    @entry
    def swap(self, response: Any, response_rate: int | None = None) -> None:
        """Crossfades to another response, with the same outputs. Any thread may call it."""
        made = self._prepared(response, response_rate)
        self._swap(0, made.response, "room and latency_room", "swap", made.taps, made.rate)

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        Convolver.__init__(self, **arguments)
        for _, *given in calls:
            Convolver.swap(self, *given)

    def _prepared(self, response: Any, rate: int | None) -> Prepared:
        return self._response(response, rate, self._rate, self._channels, self._named_outputs)
