"""One stream through a chain, block by block."""

from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat

import numpy as np

from . import _arguments as arguments
from . import _core
from ._blocks import Blocks
from ._entry import entry
from ._errors import ConfigError
from ._step import place_of, printed

if TYPE_CHECKING:
    from ._chain import Chain


class Parameter(NamedTuple):
    initial: float
    least: float
    most: float


class ChainStream(Blocks):
    """Plays audio that arrives in blocks through a chain, with the real-time engine.

    The results of `push` and then `flush`, joined, are what the chain gives for all of it. Blocks
    have shape (channels, time) or (time,). A block on a GPU is copied to the host and back. It can
    be copied and pickled until it has played, and again after `flush` or `reset`.

    Args:
        rate: Of the input, in Hz.
        channels: Of the input, by default 1. They are linked.
        tail: Whether `flush` adds the ring of responses and filters.
        axis, in_dtype: As for a call of the chain.
        block: The usual frames in a block. Any other number works too.
        device: Where the work is done: "cpu", "cuda", "opencl", or such as "cuda:1".
    """

    def __init__(
        self,
        chain: "Chain",
        rate: int,
        channels: int | None = None,
        *,
        tail: bool = False,
        axis: int | None = None,
        in_dtype: object = None,
        block: int = 512,
        device: object = None,
    ) -> None:
        super().__init__(rate, channels, axis, in_dtype)
        chain._for_all_clips("a stream")
        chains = self._audio_steps(chain)._chains
        self._chain, self._tail = chain, bool(tail)
        self._processors = chains.build(self._rate, self._channels)
        self._parameters = [
            {name: (index, Parameter(*rest)) for index, (name, *rest) in enumerate(p.parameters())}
            for p in self._processors[: len(chain)]
        ]
        self._ring_frames = _core.tail_frames(chains, self._rate, self._channels)
        self._latest: dict[tuple[int, str], float] = {}
        self._open(self._processors, block, device, chain=chain, tail=self._tail)

    @entry
    def flush(self, tail: bool | None = None) -> Any:
        """Returns the rest of the output, and begins a new stream. `tail` overrides its own."""
        with_ring = self._tail if tail is None else tail
        return self._flush(lambda: self.latency_frames + (self._ring_frames if with_ring else 0))

    def set_parameter(
        self,
        step: int,
        name: str,
        value: SupportsFloat,
        *,
        frame: int | None = None,
        glide_frames: int | None = None,
    ) -> None:
        """Glides to another value, which later streams keep too. Any thread may call it.

        Args:
            step: Its place in the chain.
            name: One of `parameters[step]`.
            frame: Of the input, where the glide begins. By default, as soon as it can.
            glide_frames: By default 20 ms, but none before the first block.
        """
        steps = len(self._parameters)
        if not -steps <= (step := arguments.integer("step", step)) < steps:
            raise ConfigError(f"step is {step}, but the chain has {steps}")
        step, value = step % steps, arguments.real(name, value)
        place, known = place_of(step, self._chain.steps[step]), self._parameters[step]
        if name not in known:
            raise ConfigError(
                f"{place} has no parameter {name!r}; it has {', '.join(known) or 'none'}"
            )
        index, (_, least, most) = known[name]
        with np.errstate(over="ignore"):
            if not least <= float(np.float32(value)) <= most:
                allowed = f"from {printed(least)} to {printed(most)}"
                raise ConfigError(f"{place}: {name} is {value:g}, but must be {allowed}")
        times = [
            None if frames is None else arguments.integer(what, frames)
            for what, frames in (("frame", frame), ("glide_frames", glide_frames))
        ]
        with self._lock:
            self._engine.set_parameter(step, index, value, times[0], times[1])
            self._latest[step, name] = value
            self._note(step, name, value, *times)

    @property
    def parameters(self) -> list[dict[str, Parameter]]:
        """For each step, by name: the `initial`, `least` and `most` values."""
        return [{name: each for name, (_, each) in step.items()} for step in self._parameters]

    @property
    def out_rate(self) -> int:
        return self._processors[-1].out_rate()

    @property
    def out_channels(self) -> int:
        return self._outputs

    def _audio_steps(self, chain: "Chain") -> "Chain":
        """What the engine runs, with a step for each of the chain's."""
        return chain

    def _begin(self) -> None:
        """A change that was still waiting for its frame counts too, whatever the engine's delay."""
        super()._begin()
        self._calls = [(*key, value, None, None) for key, value in self._latest.items()]
        for (step, name), value in self._latest.items():
            self._engine.set_parameter(step, self._parameters[step][name][0], value, None, None)

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        ChainStream.__init__(self, **arguments)
        for step, name, value, frame, glide in calls:
            ChainStream.set_parameter(self, step, name, value, frame=frame, glide_frames=glide)
