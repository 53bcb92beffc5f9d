"""The part of a `Stream` that stays on the GPU where its first block lay."""

import math
from typing import Any

from . import _core
from ._core import Phase, Quality, SampleType
from ._engine import Side
from ._kinds import Shape


class DeviceStream:
    """Its arrays all lie on `side`, and have axes before time or after it, but not both."""

    def __init__(self, spec: tuple[int, int, Quality, Phase], channels: int, side: Side) -> None:
        self.side, self.channels = side, channels
        self.resampler = _core.DeviceResampler(*spec, channels, side.place)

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
