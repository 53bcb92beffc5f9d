"""What banks share, whichever way they work: their streams, and the input that waits for each."""

import contextlib
import math
import weakref
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _core, _kinds
from . import _engine as engine
from . import _settings as settings
from ._core import SampleType
from ._engine import NUMPY_HOST
from ._entry import entry
from ._errors import ConfigError, FormatError
from ._kinds import HOST
from ._stateful import Stateful

Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

_INT64 = np.dtype(np.int64)
_MOST_GAIN_DB = 120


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


def _require_count(packets: int, streams: NDArray[np.int64]) -> None:
    if packets != len(streams):
        raise ConfigError(f"there are {packets} packets, but {len(streams)} streams")


def _gains(name: str, values: Any, streams: int) -> list[float]:
    """One for all streams, or one for each."""
    given = settings.numbers(name, values)
    if given.per_clip and given.per_clip.clips != streams:
        raise ConfigError(
            f"{name} has {given.per_clip.clips} values, but there are {streams} streams"
        )
    if bad := [db for db in given.column if not db <= _MOST_GAIN_DB]:
        raise ConfigError(f"{name} holds {bad[0]}, but must be at most {_MOST_GAIN_DB}")
    return list(given.column)


class BankBase(Stateful):
    """A subclass sets the attributes below."""

    _bank: _core.StreamBank
    _worker: int

    def __init__(self) -> None:
        super().__init__()
        self._staged: list[weakref.ref[NDArray[Any]]] = []

    def _source(self) -> tuple[int, SampleType] | None:
        """The rate and type of all input, if the streams differ in their output."""
        return None

    def _replay(self, calls: list[tuple[Any, ...]]) -> None:
        for name, values, *rest in calls:
            if name != "add":
                getattr(BankBase, name)(self, values, *rest)
                continue
            type, ids, *options = rest
            added = None
            with contextlib.suppress(ConfigError):
                added = self._add(list(values), SampleType[type], *options).tolist()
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

    def _add(self, rates: Integers, type: SampleType, channels: int = 1, gain_db: Any = 0) -> Any:
        given, one = _integers("out_rate" if self._source() else "in_rate", rates)
        channels = arguments.integer("channels", channels, bits=32)
        gains = _gains("gain_db", gain_db, len(given))
        with self._lock:
            ids = None
            try:
                ids = self._bank.add(given, type, channels, gains, self._source())
            finally:
                if not self._played:  # Even a refusal may use up ids.
                    made = None if ids is None else ids.tolist()
                    each = gains[0] if len(gains) == 1 else gains
                    self._note("add", given.tolist(), type.name, made, channels, each)
        return int(ids[0]) if one else ids

    def remove(self, ids: Integers) -> None:
        """Drops streams at once, with whatever they hold."""
        streams, _ = _integers("ids", ids)
        with self._lock:
            self._bank.remove(streams)
            if not self._played:
                self._note("remove", streams.tolist())

    def flush(self, ids: Integers) -> None:
        """Ends an utterance of each. The coming steps give the rest of it, and then name the
        stream in `ended`. What is pushed next begins another, which may be at once."""
        self._play(self._bank.flush, ids)

    def finish(self, ids: Integers) -> None:
        """As `flush`, but they take no more input, and go after their last output."""
        self._play(self._bank.finish, ids)

    def clear(self, ids: Integers) -> None:
        """Drops all that they hold, as when a caller interrupts. They begin a new utterance."""
        self._play(self._bank.clear, ids)

    def _play(self, call: Callable[[NDArray[np.int64]], None], ids: Integers) -> None:
        streams, _ = _integers("ids", ids)
        with self._lock:
            call(streams)
            self._played = True

    def set_gain(self, ids: Integers, db: Any) -> None:
        """Scales their input, before the chain. Within an utterance it glides there over 20 ms."""
        streams, _ = _integers("ids", ids)
        gains = _gains("db", db, len(streams))
        with self._lock:
            self._bank.set_gain(streams, gains)
            if not self._played:
                self._note("set_gain", streams.tolist(), gains[0] if len(gains) == 1 else gains)

    def waiting_frames(self, ids: Integers) -> Any:
        """For each, the input that no step has taken yet."""
        return self._ask(self._bank.waiting_frames, ids)

    def latency_frames(self, ids: Integers) -> Any:
        """For each, the most output that the conversion holds back."""
        return self._ask(self._bank.latency_frames, ids)

    def _ask(self, call: Callable[[NDArray[np.int64]], NDArray[np.int64]], ids: Integers) -> Any:
        streams, one = _integers("ids", ids)
        with self._lock:
            answers = call(streams)
        return int(answers[0]) if one else answers

    @entry
    def push(self, ids: Integers, packets: Any, lengths: Integers | None = None) -> None:
        """Copies a packet for each stream. A packet is bytes, or an array of its stream's type.

        For many streams, give a packet for each, or an array of shape (streams, frames) with
        `lengths` if its rows are padded. Several channels are a last axis, or interleaved. Bytes
        are in the machine's order, and may end within a sample.

        One array on the bank's GPU stays there. The call waits until it has been computed.
        """
        if lengths is None and self._push(ids, packets, None):
            return
        streams, one = _integers("ids", ids)
        is_array = hasattr(packets, "__array__") or hasattr(packets, "__dlpack__")
        if (one or not is_array) and lengths is not None:
            raise ConfigError("lengths goes only with an array of shape (streams, frames)")
        if not one and _kinds.is_bytes(packets):
            raise TypeError("bytes are one packet, but several ids take a packet each")
        if is_array:
            self._push_rows(streams, one, packets, lengths)
            return
        given = [packets] if one else list(packets)
        _require_count(len(given), streams)
        given = [
            packet if type(packet) is bytes else self._packet(streams[at : at + 1], packet)
            for at, packet in enumerate(given)
        ]
        if streams.size and not self._push(streams, given, None):
            raise TypeError("the packets' samples cannot be read")

    def _packet(self, stream: NDArray[np.int64], packet: Any) -> Any:
        if _kinds.is_bytes(packet):
            return bytes(packet)
        rows, _, _ = self._rows(stream, True, packet, HOST)
        return rows[0] if rows.size else b""  # Which suits a stream of any type.

    def _rows(
        self, streams: NDArray[np.int64], one: bool, packets: Any, gpu: int
    ) -> tuple[Any, engine.Side, int]:
        """A row of samples for each stream, on the host or that GPU; where; and a row's frames."""
        array, side = engine.take(type(self).__name__, "the packet", packets)
        shape, axes = tuple(array.shape), 1 if one else 2
        has_channels = len(shape) == axes + 1 and shape[-1] > 1
        if len(shape) != axes and not (
            has_channels and (self._ask(self._bank.channels, streams) == shape[-1]).all()
        ):
            wanted = "one stream takes (frames,)" if one else "streams take (streams, frames)"
            raise ConfigError(
                f"{wanted} and then any channels that were added, but the array has shape {shape}"
            )
        array = array.reshape(1 if one else shape[0], math.prod(shape[axes - 1 :]))
        held = arguments.sample_type("the type of the packet", array.dtype)
        wanted_type = SampleType.float32 if "float" in held.name else held
        target = side if side.place == gpu != HOST and 0 not in shape else NUMPY_HOST
        if side.place != target.place or held is not wanted_type:
            array = engine.move(array, 1, side, target, wanted_type)
        if target == NUMPY_HOST:
            array = np.asarray(array)
            if array.strides[-1] == array.itemsize:
                return array, target, shape[axes - 1]
        return target.kind.contiguous(array), target, shape[axes - 1]

    def _push_rows(
        self, streams: NDArray[np.int64], one: bool, packets: Any, lengths: Integers | None
    ) -> None:
        rows, (kind, place), width = self._rows(streams, one, packets, self._worker)
        _require_count(len(rows), streams)
        frames = None if lengths is None else _frames("lengths", lengths, len(streams))
        if frames is not None and frames.size and frames.max() > width:
            raise ConfigError(f"lengths holds {frames.max()}, but a row has {width} frames")
        if place != HOST:
            kind.to_numpy(rows[:1, :1])  # It waits for the model, while other threads go on.
            with self._lock:
                self._bank.push_from_gpu(
                    streams, kind.export(rows), frames, place, kind.stream(place)
                )
                self._played = True
        elif streams.size and not self._push(
            streams, rows if rows.size else [b""] * len(rows), frames
        ):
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

        Its shape is (streams, frames), or (frames,) for one id, and then any channels. Fill all of
        it, from any thread, before the next `step` or `save`. The step makes it read-only.
        """
        streams, one = _integers("ids", ids)
        count = int(_frames("frames", arguments.integer("frames", frames), 1)[0])
        with self._lock:
            memory = self._bank.stage(streams, count)
            memory = memory.reshape(memory.shape[1:]) if one else memory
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

    def _stepped(self) -> None:
        """With the lock."""
        for staged in self._staged:
            if (memory := staged()) is not None:
                memory.flags.writeable = False
        self._staged.clear()
        self._played = True

    def save(self, id: SupportsIndex) -> bytes:
        """A stream's whole state, which another bank can restore, in any process or on any GPU."""
        with self._lock:
            return self._bank.save(arguments.integer("id", id))

    def restore(self, snapshot: bytes | bytearray | memoryview) -> int:
        """Adds the saved stream, and returns its new id. Raises FormatError if it is damaged."""
        contents = bytes(memoryview(snapshot))
        with self._lock:
            id = self._bank.restore(contents, self._source())
            self._played = True
        return id
