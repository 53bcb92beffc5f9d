"""One stream through a chain that ends in features."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _core, fx
from . import _engine as engine
from ._bank import StreamBank
from ._chain_stream import ChainStream
from ._core import SampleType

if TYPE_CHECKING:
    from ._chain import Chain

Audio = TypeVar("Audio")


class FeatureStream(ChainStream):
    """The engine gives audio at the recipe's rate, and a bank with a stream for each channel takes
    that on. Results are float32 of shape (frames, bands), or (channels, frames, bands)."""

    def push(self, block: Audio) -> Audio:
        with self._swap_lock:
            return self._push_checked(block)

    def flush(self, tail: bool | None = None) -> Any:
        with self._swap_lock:
            self._ending = True
            try:
                return super().flush(tail)
            except BaseException:
                self._bank.clear(self._ids)
                raise
            finally:
                self._ending = False

    def reset(self) -> None:
        with self._swap_lock:
            super().reset()

    def _audio_steps(self, chain: "Chain") -> "Chain":
        *effects, last = chain.steps
        assert isinstance(last, fx.Mel)
        self._mel = last
        return type(chain)([effects, fx.Resample(last.recipe.sample_rate)])

    def _open(
        self, chain: Sequence[_core.Processor], block: int, device: object, /, **others: Any
    ) -> None:
        rate = self._mel.recipe.sample_rate
        # OpenCL has no features, and the audio has come back to the host by then.
        place = None if str(device).startswith("opencl") else device
        self._bank = StreamBank(rate, chain=self._mel, device=place, step_seconds=1)
        channels = others["chain"].output_format(self._rate, self._channels).channels
        self._ids = self._bank.add([rate] * channels, "float32")
        self._ending = False
        super()._open(chain, block, device, **others)

    def _begin(self) -> None:
        super()._begin()
        if not self._ending:
            self._bank.clear(self._ids)

    def _deliver(self, rows: Any, side: engine.Side, type: SampleType, flat: bool) -> Any:
        try:
            frames = np.concatenate(list(self._frames_of(rows)), axis=1)
        except BaseException:
            with self._lock:
                self._ending = False
                self._begin()  # The engine has taken the block, and the bank an unknown part.
            raise
        frames = frames[0] if flat and len(frames) == 1 else frames
        if side == engine.NUMPY_HOST:
            return frames
        return engine.move(frames, frames.ndim - 1, engine.NUMPY_HOST, side, SampleType.float32)

    def _frames_of(self, rows: Any) -> Iterator[Any]:
        second = self._mel.recipe.sample_rate
        for first in range(0, max(rows.shape[1], 1), second):
            self._bank.push(self._ids, rows[:, first : first + second])
            yield self._bank.step().audio
        if self._ending:
            self._bank.flush(self._ids)
            yield self._bank.step().audio
