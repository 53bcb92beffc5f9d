"""The part of a `Stream` that stays on the GPU where its first block lay."""

import math
from typing import Any, NamedTuple

from . import _core
from ._core import Phase, Quality, SampleType
from ._engine import Side
from ._errors import ConfigError
from ._kinds import Shape


class Repeat(NamedTuple):
    """A block with time last, which needed no change, and the type of its result."""

    array_class: object
    dtype: object
    before: Shape
    type: SampleType


class DeviceStream:
    """Its arrays all lie on `side`, and have axes before time or after it, but not both."""

    def __init__(
        self,
        spec: tuple[int, int, Quality, Phase],
        channels: int,
        side: Side,
        steady_latency: int | None,
    ) -> None:
        self.side, self.channels = side, channels
        self.resampler = _core.DeviceResampler(*spec, channels, side.place, steady_latency)
        self.repeat: Repeat | None = None

    def push_like_last(self, block: Any) -> Any:
        """Takes a block that differs from the last only in its length. Any other gives None."""
        if (repeat := self.repeat) is None or type(block) is not repeat.array_class:
            return None
        kind, place = self.side
        shape = block.shape
        if (
            block.dtype != repeat.dtype
            or len(shape) != len(repeat.before) + 1
            or shape[:-1] != repeat.before
            or not shape[-1]
            or kind.plain_place((block,)) != place
        ):
            return None
        try:
            return self.push(block, len(shape) - 1, None, False, repeat.before, (), repeat.type)
        except (ConfigError, TypeError, BufferError, RuntimeError):
            return None  # The general way explains it.

    def push(
        self,
        block: Any,
        axis: int,
        law: SampleType | None,
        mono: bool,
        before: Shape,
        after: Shape,
        type: SampleType,
    ) -> Any:
        kind, place = self.side
        frames, last = block.shape[axis], axis < block.ndim - 1
        if block.ndim > 2:
            block = block.reshape((frames, -1) if last else (-1, frames))
        out = kind.empty((*before, self.resampler.output_frames_for(frames), *after), type, place)
        self.resampler.push(
            kind.export(block), place, law, mono, kind.export(out), type, last, kind.stream(place)
        )
        return out

    def flush(self, before: Shape, after: Shape, type: SampleType) -> Any:
        kind, place = self.side
        out = kind.empty((*before, self.resampler.held_frames(), *after), type, place)
        self.resampler.flush(kind.export(out), type, math.prod(after) > 1, kind.stream(place))
        return out
