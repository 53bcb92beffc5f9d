"""One stream through an amp model and its cabinet, block by block."""

from typing import Any

from . import _arguments as arguments
from . import _core
from ._amp_model import AmpModel, compiled
from ._arguments import PhaseName, QualityName
from ._blocks import Blocks
from ._core import Phase, Processor, Quality
from ._eager import eager
from ._errors import ConfigError

# Their numbers in the chain, which begins with a resampler.
_AMP, _CABINET = 1, 2


class Amplifier(Blocks):
    """Plays audio that arrives in blocks through an amp model, with the real-time engine.

    The results of `push` and then `flush`, joined, are what `amplify` gives for all of it, but
    that at another rate than the model's its offset rises over the first few frames. Blocks have
    shape (channels, time) or (time,). A block on a GPU is copied to the host and back.

    Args:
        rate: Of the audio, in Hz.
        channels: Of the input. Each plays through an instance of its own.
        response: A cabinet, which follows the amp at the model's rate, and adds its tail. Its
            channels are as for `convolve`.
        response_rate: In Hz. By default, the audio's.
        quality, phase, axis: As for `amplify`.
        block: The usual frames in a block. Any other number works too.
        room: The longest receptive field that `swap` may bring. By default, any stock model's.
        response_room, latency_room: As `room` and `latency_room` of `Convolver`, for
            `swap_response`, in frames at the model's rate.
        device: Where the work is done: "cpu", "cuda", "opencl", or such as "cuda:1".
    """

    def __init__(
        self,
        model: AmpModel,
        rate: int,
        *,
        channels: int = 1,
        response: Any = None,
        response_rate: int | None = None,
        quality: QualityName = "high",
        phase: PhaseName = "linear",
        axis: int = -1,
        block: int = 512,
        room: int = _core.amp_room,
        response_room: int = 0,
        latency_room: int = 0,
        device: object = None,
    ) -> None:
        super().__init__(rate, channels, axis)
        chain = [Processor.amp(compiled(model), arguments.integer("room", room))]
        self._model_rate = model.rate
        self._amp_outputs = self._channels // model.inputs * model.outputs
        self._has_cabinet = response is not None
        if self._has_cabinet:
            cabinet, self._flat_response = self._cabinet(response, response_rate)
            rooms = (
                arguments.integer("response_room", response_room),
                arguments.integer("latency_room", latency_room),
            )
            chain.append(Processor.convolver(cabinet, *rooms))
            self._allow_for(cabinet, model.rate)
        filter = (
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
        )
        self._open(Processor.at_rate(self._rate, chain, *filter), block, device)

    def swap(self, model: AmpModel) -> None:
        """Warms up another model of the same rate, and crossfades to it. Any thread may call it."""
        self._swap(_AMP, compiled(model), "room")

    @eager
    def swap_response(self, response: Any, response_rate: int | None = None) -> None:
        """Crossfades to another cabinet, with the same outputs. Any thread may call it."""
        if not self._has_cabinet:
            raise ConfigError(
                "there is no response to swap; begin with one, such as [1.0], and a response_room"
            )
        cabinet, _ = self._cabinet(response, response_rate)
        self._swap(_CABINET, cabinet, "response_room and latency_room")
        self._allow_for(cabinet, self._model_rate)

    def _cabinet(self, response: Any, rate: int | None) -> tuple[_core.Response, bool]:
        return self._response(response, rate, self._model_rate, self._amp_outputs)
