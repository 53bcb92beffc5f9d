"""One stream through an amp model and its cabinet, block by block."""

from typing import Any

from . import _arguments as arguments
from . import _core
from ._amp_model import AmpModel, compiled
from ._arguments import PhaseName, QualityName
from ._blocks import Blocks, Prepared
from ._core import Phase, Quality
from ._entry import entry
from ._errors import ConfigError


class Amplifier(Blocks):
    """Plays audio that arrives in blocks through an amp model, with the real-time engine.

    The results of `push` and then `flush`, joined, are what `amplify` gives for all of it, but
    that at another rate than the model's its offset rises over the first few frames. Blocks have
    shape (channels, time) or (time,). A block on a GPU is copied to the host and back. It can be
    copied and pickled until it has played, and again after `flush` or `reset`.

    Args:
        rate: Of the audio, in Hz.
        channels: Of the input, by default 1. Each plays through an instance of its own.
        response: A cabinet, which follows the amp at the model's rate, and adds its tail. Its
            channels are as for `convolve`.
        response_rate: In Hz. By default, the audio's.
        normalize: Level-matches each cabinet, as `normalize_response` does. Without it, a real one
            adds 15 to 42 dB.
        quality, phase, axis, in_dtype: As for `amplify`.
        block: The usual frames in a block. Any other number works too.
        room: The longest receptive field that `swap` may bring. By default, any stock model's.
        response_room, latency_room: As `room` and `latency_room` of `Convolver`, for
            `swap_response`, in frames at the model's rate.
        device: Where the work is done: "cpu", "cuda", "opencl", or such as "cuda:1".
    """

    @entry
    def __init__(
        self,
        model: AmpModel,
        rate: int,
        *,
        channels: int | None = None,
        response: Any = None,
        response_rate: int | None = None,
        normalize: bool = True,
        quality: QualityName = "high",
        phase: PhaseName = "linear",
        axis: int | None = None,
        in_dtype: object = None,
        block: int = 512,
        room: int = _core.amp_room,
        response_room: int = 0,
        latency_room: int = 0,
        device: object = None,
    ) -> None:
        super().__init__(rate, channels, axis, in_dtype, normalize)
        others: dict[str, Any] = {
            "room": arguments.integer("room", room),
            "normalize": self._normalize,
        }
        amp, cabinet, rooms = compiled(model), None, {"response_room": 0, "latency_room": 0}
        self._model_rate = model.rate
        self._amp_outputs = self._channels // model.inputs * model.outputs
        self._has_cabinet = response is not None
        if self._has_cabinet:
            cabinet, taps, taps_rate = self._cabinet(response, response_rate)
            self._flat_response = taps.ndim == 1
            rooms = {
                "response_room": arguments.integer("response_room", response_room),
                "latency_room": arguments.integer("latency_room", latency_room),
            }
            others |= {"response": taps, "response_rate": taps_rate, **rooms}
        rig = _core.Rig(
            self._rate,
            amp,
            others["room"],
            cabinet,
            rooms["response_room"],
            rooms["latency_room"],
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
        )
        self._amp_number, self._cabinet_number = rig.amp, rig.cabinet
        self._open(rig.chain, block, device, model=model, quality=quality, phase=phase, **others)

    def swap(self, model: AmpModel) -> None:
        """Warms up another model of the same rate, and crossfades to it. Any thread may call it."""
        self._swap(self._amp_number, compiled(model), "room", "swap", model)

    @entry
    def swap_response(self, response: Any, response_rate: int | None = None) -> None:
        """Crossfades to another cabinet, with the same outputs. Any thread may call it."""
        if not self._has_cabinet:
            raise ConfigError("there is no response to swap; begin with one, such as [1.0]")
        made, rooms = self._cabinet(response, response_rate), "response_room and latency_room"
        self._swap(
            self._cabinet_number, made.response, rooms, "swap_response", made.taps, made.rate
        )

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        Amplifier.__init__(self, **arguments)
        for name, *given in calls:
            if name == "swap":
                Amplifier.swap(self, *given)
            else:
                Amplifier.swap_response(self, *given)

    def _tail_frames(self) -> int:
        """An amp alone gives as many frames as it takes, as in `amplify`."""
        return super()._tail_frames() if self._has_cabinet else self.latency_frames

    def _cabinet(self, response: Any, rate: int | None) -> Prepared:
        return self._response(response, rate, self._model_rate, self._amp_outputs)
