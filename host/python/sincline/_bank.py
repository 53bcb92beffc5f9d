"""Thousands of live streams, which advance together."""

import contextlib
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _core, _kinds
from . import _engine as engine
from . import _raw as raw
from ._arguments import PhaseName, QualityName
from ._core import Phase, Quality, SampleType
from ._engine import NUMPY_HOST
from ._entry import entry
from ._errors import ConfigError, FormatError
from ._kinds import HOST
from ._stateful import Stateful

Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

_INT64 = np.dtype(np.int64)


@dataclass(frozen=True, eq=False)
class Step:
    """What a step gave. It stays valid whatever the bank does next."""

    audio: Any
    """Shape (streams, frames): a row for each stream, padded with silence."""
    lengths: NDArray[np.int32]
    """The frames in each row that are not padding."""
    ids: NDArray[np.int64]
    """The stream of each row."""
    streams_behind: int
    """How many streams still have input waiting."""


def _integers(name: str, values: Any) -> tuple[NDArray[np.int64], bool]:
    """One value or many as an array, and whether it was one."""
    if type(values) is np.ndarray and values.dtype is _INT64 and values.strides == (8,):
        if values.flags.aligned:
            return values, False  # As `add` gave them.
    elif type(values) is int:
        return np.array([arguments.integer(name, values)]), True
    values = arguments.host_values(name, values)
    if not isinstance(values, np.ndarray):
        values = np.array(list(values) if isinstance(values, Iterable) else values)
    if values.ndim > 1:
        raise ConfigError(f"{name} must have one axis, but has shape {values.shape}")
    flat = values.reshape(-1)
    if values.dtype.kind not in "iu":
        flat = [arguments.integer(name, value) for value in flat.tolist()]
    return np.require(flat, np.int64, ["C", "A"]), values.ndim == 0


def _frames(name: str, values: Any, streams: int) -> NDArray[np.int64]:
    counts, one = _integers(name, values)
    if not one and len(counts) != streams:
        raise ConfigError(f"{name} has {len(counts)} values, but there are {streams} streams")
    ends = counts.tolist() if counts.size < 2 else [counts.min(), counts.max()]
    if ends and ends[0] < 0:
        raise ConfigError(f"{name} holds {ends[0]}, but cannot be negative")
    if ends and ends[-1] > 2**40:
        raise ConfigError(f"{name} holds {ends[-1]}, but a packet has at most 2^40 frames")
    return counts.repeat(streams) if one else counts


def _samples(packets: Any, axes: int) -> Any:
    """On the host, with each packet's samples together."""
    array, side = engine.take("StreamBank", "the packet", packets)
    if array.ndim != axes:
        wanted = "one stream takes (frames,)" if axes == 1 else "streams take (streams, frames)"
        raise ConfigError(f"{wanted}, but the array has shape {tuple(array.shape)}")
    type = arguments.sample_type("the type of the packet", array.dtype)
    wanted_type = SampleType.float32 if "float" in type.name else type
    if side.place != HOST or type is not wanted_type:
        array = engine.move(array, axes - 1, side, NUMPY_HOST, wanted_type)
    array = np.asarray(array)
    return array if array.strides[-1] == array.itemsize else np.ascontiguousarray(array)


def _packet(packet: Any) -> Any:
    if _kinds.is_bytes(packet):
        return bytes(packet)
    samples = _samples(packet, 1)
    return samples if samples.size else b""  # Which suits a stream of any type.


class StreamBank(Stateful):
    """Mono streams at mixed rates, which join and leave while it runs.

    Each call takes one stream's id, or many. Any thread may call, and calls take turns. It can
    be copied and pickled, with its streams and their ids, until it has had input or a step.

    Args:
        out_rate: In Hz, for all streams.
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
        self._target, worker = engine.workplace(kind, device)
        self._type = arguments.sample_type("dtype", dtype)
        self._target.kind.check_result(self._type)
        self._in_type = raw.in_type(in_dtype) or SampleType.int16
        self._staged: list[weakref.ref[NDArray[Any]]] = []
        self._bank = _core.StreamBank(
            arguments.integer("out_rate", out_rate),
            arguments.choice("quality", quality, Quality),
            arguments.choice("phase", phase, Phase),
            self._type,
            self._target.place,
            worker,
            arguments.integer("threads", threads, bits=32),
            0 if step_seconds is None else arguments.real("step_seconds", step_seconds),
        )
        self._made_from(
            out_rate=int(out_rate),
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
        for name, values, *rest in calls:
            if name == "remove":
                StreamBank.remove(self, values)
                continue
            type, ids = rest
            added = None
            with contextlib.suppress(ConfigError):
                added = StreamBank.add(self, list(values), type).tolist()
            if added != ids:
                raise FormatError(
                    "the bank was pickled by a release that gave its streams other ids"
                )

    def __len__(self) -> int:
        with self._lock:
            return self._bank.size()

    def __contains__(self, id: object) -> bool:
        if not isinstance(id, SupportsIndex):
            return False
        with self._lock:
            return self._bank.contains(arguments.integer("id", id))

    @overload
    def add(self, in_rate: int, dtype: object = None, *, in_dtype: object = None) -> int: ...
    @overload
    def add(
        self, in_rate: Iterable[SupportsIndex], dtype: object = None, *, in_dtype: object = None
    ) -> NDArray[np.int64]: ...
    def add(
        self, in_rate: Integers, dtype: object = None, *, in_dtype: object = None
    ) -> int | NDArray[np.int64]:
        """Adds a stream for each rate, whose packets are int16, float32, "mulaw" or "alaw".

        Name that by `dtype` or, as in other calls, by `in_dtype`. By default it is the bank's.
        """
        if dtype is not None and in_dtype is not None:
            raise ConfigError("give one of dtype and in_dtype, which both name the packets' type")
        rates, one = _integers("in_rate", in_rate)
        type = raw.in_type(in_dtype) or raw.in_type(dtype, "dtype") or self._in_type
        with self._lock:
            ids = None
            try:
                ids = self._bank.add(rates, type)
            finally:
                if not self._played:  # Even a refusal may use up ids.
                    self._note(
                        "add", rates.tolist(), type.name, None if ids is None else ids.tolist()
                    )
        return int(ids[0]) if one else ids

    def remove(self, ids: Integers) -> None:
        """Drops streams at once, with whatever they hold."""
        streams, _ = _integers("ids", ids)
        with self._lock:
            self._bank.remove(streams)
            if not self._played:
                self._note("remove", streams.tolist())

    def finish(self, ids: Integers) -> None:
        """Ends their input. The coming steps give the rest of their output, and then they go."""
        streams, _ = _integers("ids", ids)
        with self._lock:
            self._bank.finish(streams)
            self._played = True

    @entry
    def push(self, ids: Integers, packets: Any, lengths: Integers | None = None) -> None:
        """Copies a packet for each stream. A packet is bytes, or an array of its stream's type.

        For many streams, give a packet for each, or an array of shape (streams, frames) with
        `lengths` if its rows are padded. Bytes are in the machine's order.
        """
        if lengths is None and self._push(ids, packets, None):
            return
        streams, one = _integers("ids", ids)
        is_array = hasattr(packets, "__array__") or hasattr(packets, "__dlpack__")
        listed = one or not is_array
        if listed and lengths is not None:
            raise ConfigError("lengths goes only with an array of shape (streams, frames)")
        if not one and _kinds.is_bytes(packets):
            raise TypeError("bytes are one packet, but several ids take a packet each")
        given: Any = [packets] if one else packets
        if listed:
            given = [packet if type(packet) is bytes else _packet(packet) for packet in given]
        else:
            given = _samples(given, 2)
        if len(given) != len(streams):
            raise ConfigError(f"there are {len(given)} packets, but {len(streams)} streams")
        frames = None
        if lengths is not None:
            frames, width = _frames("lengths", lengths, len(streams)), given.shape[1]
            if frames.size and frames.max() > width:
                raise ConfigError(f"lengths holds {frames.max()}, but a row has {width} frames")
        if not listed and given.size == 0:
            given = [b""] * len(streams)
        if streams.size and not self._push(streams, given, frames):
            raise TypeError("the packets' samples cannot be read")

    def _push(self, ids: object, packets: object, lengths: NDArray[np.int64] | None) -> bool:
        """False, with nothing pushed, unless the compiled module can read them as they are."""
        with self._lock:
            taken = self._bank.push(ids, packets, lengths)
            self._played |= taken
        return taken

    @entry
    def stage(self, ids: Integers, frames: int) -> NDArray[Any]:
        """As `push` without the copy, for streams of one type: returns the memory to fill.

        Its shape is (streams, frames), or (frames,) for one id. Fill all of it, from any thread,
        before the next `step` or `save`. The step makes it read-only.
        """
        streams, one = _integers("ids", ids)
        count = int(_frames("frames", arguments.integer("frames", frames), 1)[0])
        with self._lock:
            memory = self._bank.stage(streams, count)
            memory = memory.reshape(count) if one else memory
            self._staged.append(weakref.ref(memory))
            self._played = True
        return memory

    def mark_lost(self, ids: Integers, frames: Integers) -> None:
        """A packet that never came becomes silence, and keeps its place in time."""
        streams, _ = _integers("ids", ids)
        counts = _frames("frames", frames, len(streams))
        with self._lock:
            self._bank.mark_lost(streams, counts)
            self._played = True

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
                piece, frames, lengths, ids, behind = self._bank.step_into(kind.export(out), stream)
            else:
                piece, frames, lengths, ids, behind = self._bank.step()
            for staged in self._staged:
                if (memory := staged()) is not None:
                    memory.flags.writeable = False
            self._staged.clear()
            self._played = True
        shape = (len(ids), frames)
        if piece is None:
            return Step(kind.view(out, 0, shape, self._type), lengths, ids, behind)
        return Step(kind.receive(piece, shape, self._type, place), lengths, ids, behind)

    def save(self, id: SupportsIndex) -> bytes:
        """A stream's whole state, which another bank can restore, in any process or on any GPU."""
        with self._lock:
            return self._bank.save(arguments.integer("id", id))

    def restore(self, snapshot: bytes | bytearray | memoryview) -> int:
        """Adds the saved stream, and returns its new id. Raises FormatError if it is damaged."""
        contents = bytes(memoryview(snapshot))
        with self._lock:
            id = self._bank.restore(contents)
            self._played = True
        return id
