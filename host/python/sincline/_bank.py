"""Thousands of live streams, which advance together toward a model."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _core, _kinds, fx
from . import _engine as engine
from . import _raw as raw
from ._arguments import PhaseName, QualityName
from ._bank_base import BankBase, Integers
from ._core import Phase, Quality, SampleType
from ._entry import entry
from ._errors import ConfigError
from ._kinds import HOST
from ._step import Steps, for_every_stream


@dataclass(frozen=True, eq=False)
class Step:
    """What a step gave. It stays valid whatever the bank does next."""

    audio: Any
    """Shape (streams, frames), and with `fx.Mel` then bands. Rows are padded with silence."""
    lengths: NDArray[np.int32]
    """The frames in each row that are not padding."""
    ids: NDArray[np.int64]
    """The stream of each row."""
    streams_behind: int
    """How many streams have more to give with no more input."""
    ended: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """The streams whose row ends an utterance."""


class StreamBank(BankBase):
    """Streams at mixed rates, which join and leave while it runs.

    Each call takes one stream's id, or many. Any thread may call, and calls take turns. It can
    be copied and pickled, with its streams and their ids, until it has had input or a step.

    Args:
        out_rate: In Hz, for all streams.
        chain: Runs on each stream at that rate: gains, filters, gates and compressors, and at the
            end `fx.Mel`.
        steady: An utterance begins with `latency_frames` of silence, and a step gives exactly the
            frames that are due for its input.
        dtype: Of the results: any that `resample` takes, "mulaw" or "alaw".
        in_dtype: Of the packets, for streams that are added with no type of their own.
        kind: The framework whose arrays `step` returns.
        device: Where the work runs, and where results lie unless they are NumPy's.
        step_seconds: The most audio that a step takes from one stream. The rest waits, so that
            one stream's burst cannot widen every row. By default it is 60 ms, or more for a stream
            that needs it to keep up, with packets or steps of up to 250 ms.
    """

    def __init__(
        self,
        out_rate: int,
        *,
        chain: Steps = (),
        steady: bool = False,
        quality: QualityName = "high",
        phase: PhaseName = "linear",
        dtype: object = "float32",
        in_dtype: object = "int16",
        kind: Literal["numpy", "torch", "cupy", "jax"] = "numpy",
        device: object = None,
        threads: int = 0,
        step_seconds: float | None = None,
    ) -> None:
        super().__init__()
        self._target, self._worker = engine.workplace(kind, device)
        self._type = arguments.sample_type("dtype", dtype)
        self._target.kind.check_result(self._type)
        self._in_type = raw.in_type(in_dtype) or SampleType.int16
        steps, compiled = for_every_stream(chain)
        self._bands = steps[-1].recipe.bands if steps and isinstance(steps[-1], fx.Mel) else 0
        self._bank = _core.StreamBank(
            arguments.integer("out_rate", out_rate),
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
            self._type,
            self._target.place,
            self._worker,
            arguments.integer("threads", threads, bits=32),
            0 if step_seconds is None else arguments.real("step_seconds", step_seconds),
            compiled,
            bool(steady),
            0,
        )
        self._made_from(
            out_rate=int(out_rate),
            chain=steps,
            steady=bool(steady),
            quality=quality,
            phase=phase,
            dtype=self._type.name,
            in_dtype=self._in_type.name,
            kind=kind,
            device=arguments.device_name(device),
            threads=int(threads),
            step_seconds=None if step_seconds is None else float(step_seconds),
        )

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        StreamBank.__init__(self, **arguments)
        self._replay(calls)

    @overload
    def add(
        self,
        in_rate: int,
        dtype: object = None,
        *,
        in_dtype: object = None,
        channels: int = 1,
        gain_db: Any = 0,
    ) -> int: ...
    @overload
    def add(
        self,
        in_rate: Iterable[SupportsIndex],
        dtype: object = None,
        *,
        in_dtype: object = None,
        channels: int = 1,
        gain_db: Any = 0,
    ) -> NDArray[np.int64]: ...
    def add(
        self,
        in_rate: Integers,
        dtype: object = None,
        *,
        in_dtype: object = None,
        channels: int = 1,
        gain_db: Any = 0,
    ) -> Any:
        """Adds a stream for each rate, whose packets are int16, float32, "mulaw" or "alaw".

        Name that by `dtype` or, as in other calls, by `in_dtype`. By default it is the bank's.
        Several `channels` are averaged as they come. `gain_db` is one for all, or one for each.
        """
        if dtype is not None and in_dtype is not None:
            raise ConfigError("give one of dtype and in_dtype, which both name the packets' type")
        type = raw.in_type(in_dtype) or raw.in_type(dtype, "dtype") or self._in_type
        return self._add(in_rate, type, channels, gain_db)

    @entry
    def step(self, out: Any = None) -> Step:
        """Advances every stream by what it has brought.

        `out` is C-contiguous memory for the audio, of the bank's kind, type and device. It may be
        larger than is needed: the audio is a view of its beginning.
        """
        kind, place = self._target
        kind.check_result(self._type)
        if out is not None:
            side, held = engine.claim(out)
            if side != self._target or held.name != _kinds.stored_name(self._type):
                raise TypeError(
                    f"out must be a {kind.name} array of {_kinds.stored_name(self._type)} "
                    f"on {arguments.place_name(place)}"
                )
        with self._lock:
            if kind.allocates:
                if out is None:
                    out = engine.scratch(self._target, self._bank.step_bytes(), self._type)
                stream = 0 if place == HOST else kind.stream(place)
                piece, width, lengths, ids, behind, ended = self._bank.step_into(
                    kind.export(out), stream
                )
            else:
                piece, width, lengths, ids, behind, ended = self._bank.step(self._bands)
            self._stepped()
        shape = (len(ids), width // self._bands, self._bands) if self._bands else (len(ids), width)
        if piece is None:
            return Step(kind.view(out, 0, shape, self._type), lengths, ids, behind, ended)
        return Step(kind.receive(piece, shape, self._type, place), lengths, ids, behind, ended)
