"""From a model's speech to each caller's packets."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _core
from . import _engine as engine
from . import _raw as raw
from ._arguments import PhaseName, QualityName
from ._bank_base import BankBase, Integers
from ._core import Phase, Quality, SampleType
from ._entry import entry
from ._errors import ConfigError
from ._kinds import HOST
from ._step import Steps, for_every_stream

# Every stream is added with a rate of its own.
_ANY_RATE = 8000


@dataclass(frozen=True, eq=False)
class OutwardStep:
    """What a step gave. It stays valid whatever the bank does next."""

    data: NDArray[np.uint8]
    """A row for each stream, which begins with its packet. Silence in its own type follows."""
    lengths: NDArray[np.int32]
    """The bytes of each row's packet, or 0 if it has none."""
    ids: NDArray[np.int64]
    """The stream of each row."""
    streams_behind: int
    """How many streams have another packet to give with no more input."""
    ended: NDArray[np.int64]
    """The streams whose packet ends an utterance."""

    @functools.cached_property
    def packets(self) -> dict[int, bytes]:
        """By id, for the streams that have one."""
        return _core.packets_of(self.data, self.lengths, self.ids)


class OutwardBank(BankBase):
    """Takes speech in bursts of any length, and gives each stream one whole packet a step.

    Each stream has its own rate and codec. Calls, threads and copies are as for `StreamBank`.

    Args:
        in_rate: Of the speech, in Hz.
        packet_seconds: The length of a packet, and so the time between steps.
        chain: Runs on each stream at its own rate: gains, filters, gates and compressors.
        steady: A stream with nothing to say gets a packet of silence, and otherwise none.
        dtype: Of the packets, for streams that are added with no type of their own.
        in_dtype: Of the speech. By default it takes floats of any width.
        device: Where the work runs. Speech that lies on that GPU stays there until it is due.
    """

    def __init__(
        self,
        in_rate: int,
        packet_seconds: float = 0.02,
        *,
        chain: Steps = (),
        steady: bool = False,
        quality: QualityName = "high",
        phase: PhaseName = "linear",
        dtype: object = "int16",
        in_dtype: object = "float32",
        device: object = None,
        threads: int = 0,
    ) -> None:
        super().__init__()
        _, self._worker = engine.workplace("numpy", device)
        self._in_rate = arguments.integer("in_rate", in_rate)
        if self._in_rate < 1:
            raise ConfigError(f"in_rate is {self._in_rate}, but must be at least 1")
        self._type = raw.in_type(dtype, "dtype") or SampleType.int16
        self._in_type = raw.in_type(in_dtype) or SampleType.float32
        if (seconds := arguments.real("packet_seconds", packet_seconds)) == 0:
            raise ConfigError("packet_seconds must be from 0.001 to 1")
        steps, compiled = for_every_stream(chain)
        self._bank = _core.StreamBank(
            _ANY_RATE,
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
            self._type,
            HOST,
            self._worker,
            arguments.integer("threads", threads, bits=32),
            0,
            compiled,
            bool(steady),
            seconds,
        )
        self._made_from(
            in_rate=self._in_rate,
            packet_seconds=seconds,
            chain=steps,
            steady=bool(steady),
            quality=quality,
            phase=phase,
            dtype=self._type.name,
            in_dtype=self._in_type.name,
            device=arguments.device_name(device),
            threads=int(threads),
        )

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        OutwardBank.__init__(self, **arguments)
        self._replay(calls)

    def _source(self) -> tuple[int, SampleType]:
        return self._in_rate, self._in_type

    @overload
    def add(self, out_rate: int, dtype: object = None, *, gain_db: Any = 0) -> int: ...
    @overload
    def add(
        self, out_rate: Iterable[SupportsIndex], dtype: object = None, *, gain_db: Any = 0
    ) -> NDArray[np.int64]: ...
    def add(self, out_rate: Integers, dtype: object = None, *, gain_db: Any = 0) -> Any:
        """Adds a stream for each rate, whose packets are int16, float32, "mulaw" or "alaw"."""
        return self._add(out_rate, raw.in_type(dtype, "dtype") or self._type, 1, gain_db)

    @entry
    def step(self) -> OutwardStep:
        """Gives the next packet of every stream that has one. It waits for no other GPU work."""
        with self._lock:
            memory = np.empty(self._bank.step_bytes() // 4, np.float32).view(np.uint8)
            _, width, lengths, ids, behind, ended = self._bank.step_into(memory, 0)
            self._stepped()
        return OutwardStep(memory.reshape(len(ids), width), lengths, ids, behind, ended)
