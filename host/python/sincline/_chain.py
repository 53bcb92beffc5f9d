"""A job of several steps, on whole clips."""

import functools
import math
import numbers
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, SupportsIndex, TypeVar, cast

import numpy as np

from . import _arguments as arguments
from . import _axes as axes
from . import _core, _stored, fx
from . import _engine as engine
from . import _raw as raw
from ._amp_model import compiled
from ._amplify import named_gpu
from ._chain_stream import ChainStream
from ._convolve import common_type, exported, require_one_layout, result_type
from ._core import SampleType
from ._engine import Placement
from ._entry import entry
from ._errors import ConfigError, FormatError
from ._feature_stream import FeatureStream
from ._kinds import HOST
from ._settings import Count
from ._step import Step, Steps, at_any_depth, printed, series

Audio = TypeVar("Audio")

_LINKING = (fx.Gate, fx.Compressor, fx.Limiter, fx.Loudness)


class Format(NamedTuple):
    rate: int
    channels: int


class _Clip(NamedTuple):
    array: Any
    rate: int
    channels_last: bool
    law: SampleType | None


class Chain:
    """Steps of `sincline.fx`, one after another. It runs on whole clips, or as a stream.

    It names no rate or channels, so it fits any audio. It never changes, so threads can share it,
    and it can be pickled. A Chain or a list among the steps stands for its own steps.
    """

    _chains: _core.Chains
    _count: Count | None = None

    def __init__(self, steps: Steps = ()) -> None:
        vars(self)["steps"], self._chains, self._count = series(steps)

    @entry
    def __call__(
        self,
        audio: Audio,
        rate: SupportsIndex | Iterable[SupportsIndex],
        tail: bool = False,
        *,
        axis: int | None = None,
        dtype: object = None,
        in_dtype: object = None,
        device: object = None,
        out: Any = None,
        threads: int = 0,
    ) -> Audio:
        """Plays a NumPy, PyTorch, CuPy or JAX array, or a list of them.

        An array has shape (..., channels, time) or (time,). Each item of its leading axes is a
        clip, and only one clip's channels are linked. If the chain has settings for each clip, the
        rows of a (clips, time) array are mono clips.

        The result is in time with its input and as long, at the rate that `output_format` gives.
        It has the input's kind and device, and its type if that is a float. It carries no
        gradient. A list of clips, which may differ in length and channels, gives a list. After
        `fx.Mel` it has shape (..., channels, frames, bands), and is float32.

        Args:
            rate: Of the audio, in Hz. A list may have one for each clip, and so may `in_dtype`.
            tail: Adds the ring of responses and filters.
            axis: The axis of time: the last, or the one before if channels come last. By default
                the last, and a shape that looks like (frames, channels) is refused.
            dtype, in_dtype, device, out, threads: As for `resample`. A list takes no `out`.
        """
        if (
            type(audio) is np.ndarray
            and type(rate) is type(threads) is int
            and axis is dtype is in_dtype is device is out is self._count is None
            and 0 <= rate | threads < 1 << 31
        ):
            batch = engine.kept(_core.BatchChain, None, threads)
            result: Audio | None = _core.play_plain(batch, audio, self._chains, rate, bool(tail))
            if result is not None:
                return result

        place, axis = arguments.place(device), axes.given(axis)
        threads = arguments.integer("threads", threads, bits=32)
        given: Any = list(audio) if isinstance(audio, Iterator) else audio
        if isinstance(given, list | tuple) and not (given and isinstance(given[0], numbers.Number)):
            if out is not None:
                raise ConfigError("a list of clips takes no out")
            clips, source = self._listed(given, rate, axis, in_dtype)
            if source is None:
                return cast(Audio, [])
            placement, kept = (
                engine.place_work(source, place),
                common_type(clips, self._type if dtype is None else dtype),
            )
            return cast(Audio, self._run(clips, placement, place, threads, kept, tail, listed=True))

        in_type = raw.in_type(in_dtype)
        array, source = engine.take("a chain", "audio", raw.typed("audio", given, in_type), None)
        clip = self._clip("audio", array, rate, axis, in_type)
        target, kept = engine.result_side(
            "a chain", out, self._type if dtype is out is None else dtype, result_type(array), False
        )
        placement = engine.place_work(source, place, target)
        return cast(Audio, self._run([clip], placement, place, threads, kept, tail, out)[0])

    def stream(
        self,
        rate: int,
        channels: int | None = None,
        *,
        tail: bool = False,
        axis: int | None = None,
        in_dtype: object = None,
        block: int = 512,
        device: object = None,
    ) -> ChainStream:
        """For audio that arrives in blocks. The arguments are those of `ChainStream`."""
        make = FeatureStream if self._chains.gives_features() else ChainStream
        return make(
            self,
            rate,
            channels,
            tail=tail,
            axis=axis,
            in_dtype=in_dtype,
            block=block,
            device=device,
        )

    def output_format(self, rate: SupportsIndex, channels: SupportsIndex = 1) -> Format:
        """The `rate` and `channels` that it makes of these. It raises if it cannot take them."""
        given = arguments.integer("rate", rate), arguments.integer("channels", channels, bits=32)
        formats = set(_core.output_formats(self._chains, *given))
        if len(formats) > 1:
            raise ConfigError(f"the clips differ in rate and channels: {sorted(formats)}")
        return Format(*formats.pop())

    @functools.cached_property
    def steps(self) -> tuple[Step, ...]:
        return _stored.steps_of(self._chains)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the stored form, with its responses and models, as `--chain FILE` reads it."""
        Path(path).write_bytes(self._for_all_clips("the stored form").save())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Chain":
        """Reads the stored form. The paths of any files that it names begin at its folder."""
        try:
            return cls._of(
                _core.Chains.load(Path(path).read_bytes(), *_stored.readers(Path(path).parent))
            )
        except FormatError as error:
            raise FormatError(f"{os.fspath(path)}: {error}") from None

    @classmethod
    def parse(cls, words: str | Iterable[str]) -> "Chain":
        """From the words of `sincline chain`, such as "highpass=80 amp=plexi.nam limit=-1".

        Reading a response needs the package soundfile.
        """
        each = words.split() if isinstance(words, str) else list(words)
        return cls._of(_core.Chains.parse(each, *_stored.readers(Path())))

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"Chain({printed(self.steps)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chain) and self._chains.equals(other._chains)

    def __hash__(self) -> int:
        return hash(self.steps)

    def __getstate__(self) -> dict[str, Any]:
        """The stored form describes one clip's chain, so settings for each go as steps."""
        own = {"steps": self.steps} if self._count else {"stored": self._chains.save()}
        ours = ("steps", "_chains", "_count", "_links", "_models")
        others = {name: each for name, each in vars(self).items() if name not in ours}
        return {"version": 1, "attributes": others, **own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != 1:
            raise FormatError("the chain was pickled by a later release")
        if "steps" in state:
            Chain.__init__(self, state["steps"])
        else:
            self._chains = _core.Chains.load(state["stored"], *_stored.readers(Path()))
        vars(self).update(state["attributes"])

    @classmethod
    def _of(cls, chains: _core.Chains) -> "Chain":
        made = object.__new__(cls)
        made._chains = chains
        return made

    def _for_all_clips(self, user: str) -> _core.Chains:
        if self._count:
            raise ConfigError(f"{self._count}, but {user} takes one value for each setting")
        return self._chains

    @property
    def _type(self) -> str | None:
        """Of its results, if that is not the input's."""
        return "float32" if self._chains.gives_features() else None

    @functools.cached_property
    def _links(self) -> bool:
        return any(isinstance(step, _LINKING) for step in at_any_depth(self.steps))

    @functools.cached_property
    def _models(self) -> set[_core.AmpModel]:
        given: list[Any] = [s.model for s in at_any_depth(self.steps) if isinstance(s, fx.Amp)]
        return {compiled(m) for each in given for m in (each if type(each) is tuple else [each])}

    def _require_count(self, clips: int, there_are: str) -> None:
        if self._count and self._count.clips != clips:
            raise ConfigError(f"{self._count}, but {there_are} {clips}")

    def _clip(
        self, what: str, array: Any, rate: Any, axis: int | None, in_type: SampleType | None
    ) -> _Clip:
        shape = array.shape
        if not shape:
            raise ConfigError(f"{what} needs an axis of time")
        if axis is None and len(shape) > 1:
            axes.check_audio(what, shape)
            many_rows = len(shape) == 2 and shape[0] > axes.USUAL_CHANNELS
            if many_rows and what == "audio" and not self._count and self._links:
                axes.check_not_clips(what, shape, "audio[:, None]")
        last = axis is not None and axes.channels_come_last(axis, shape)
        return _Clip(array, arguments.integer("rate", rate), last, raw.law(in_type))

    def _listed(
        self, arrays: Any, rate: Any, axis: int | None, in_dtype: object
    ) -> tuple[list[_Clip], engine.Side | None]:
        self._require_count(len(arrays), "the list has")
        rates = arguments.for_each("rate", rate, len(arrays))

        def clip(index: int, array: Any, _: engine.Side, in_type: SampleType | None) -> _Clip:
            if array.ndim > 2:
                raise ConfigError(f"it has shape {tuple(array.shape)}, but needs 1 or 2 axes")
            return self._clip("it", array, rates[index], axis, in_type)

        return raw.each_clip("a chain", None, arrays, in_dtype, clip)

    def _run(
        self,
        clips: list[_Clip],
        placement: Placement,
        device: int | None,
        threads: int,
        type: SampleType,
        tail: bool,
        out: Any = None,
        listed: bool = False,
    ) -> list[Any]:
        source, target, worker = placement
        target.kind.check_result(type)
        rows_are_clips = False
        if listed:
            require_one_layout(clips)
        elif self._count:
            shape = tuple(clips[0].array.shape)
            rows_are_clips = len(shape) == 2 and not clips[0].channels_last
            count = shape[0] if rows_are_clips else math.prod(shape[:-2])
            self._require_count(count, f"audio of shape {shape} has")
        gpu = None if worker == HOST else named_gpu(placement, device, self._models)
        requests = [(exported(x, source.kind), rate, last, law) for x, rate, last, law in clips]
        job = _core.ChainJob(
            engine.kept(_core.BatchChain, gpu, threads),
            self._chains,
            requests,
            source.place,
            target.place,
            type,
            bool(tail),
            listed,
            rows_are_clips,
        )
        return engine.finish(job, placement, [type] * len(clips), type, out)
