"""Audio from an autoregressive WaveNet, chunk by chunk."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, SupportsIndex

import numpy as np

from . import _arguments as arguments
from . import _core, _kinds
from . import _engine as engine
from ._bank_base import Integers, _integers
from ._core import Precision, SampleType
from ._entry import entry
from ._errors import ConfigError, GradientError
from ._kinds import HOST, Shape
from ._mel_recipe import wrapped
from ._stateful import Stateful


class GeneratorModel:
    """A WaveNet from a safetensors file or its bytes. By default, the vocoder that is built in.

    Attributes:
        mel: How to make its features, or None if it takes only conditioning in full.
    """

    def __init__(self, file: str | os.PathLike[str] | bytes | None = None) -> None:
        if file is None:
            self._model = _core.GeneratorModel.shipped()
        elif isinstance(file, bytes):
            self._model = _core.GeneratorModel.parse(file)
        else:
            self._model = _core.GeneratorModel.load(os.fspath(file))
            file = Path(file).read_bytes() if Path(file).is_file() else b""
        self._file = file
        facts = self._model.describe()
        self.layers, self.residual_channels, self.skip_channels, self.classes = facts[:4]
        self.max_dilation, self.sample_rate, recipe, self.credit = facts[4:]
        self.mel = None if recipe is None else wrapped(recipe)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._file == b"":
            raise TypeError("a model that was read from a pipe cannot be pickled; give its bytes")
        return type(self), (self._file,)


@dataclass(frozen=True, eq=False)
class Generated:
    """What a run gave. For a list of streams, each array has a first axis of streams."""

    audio: Any
    """Shape (steps,): the codes, decoded."""
    codes: Any
    """Shape (steps,), as int32."""
    logits: Any
    """Shape (steps, classes), or None."""
    activations: Any
    """Shape (steps, layers, residual_channels), or None: the input of each layer."""


def _unsigned(name: str, value: Any) -> int:
    whole = arguments.integer(name, value, bits=65)
    if whole < 0:
        raise ConfigError(f"{name} is {whole}, but cannot be negative")
    return whole


class Generator(Stateful):
    """Streams that join and leave between chunks. Any thread may call, and calls take turns.

    It can be copied and pickled, with its streams and their ids, until its first run.

    Args:
        model: By default, the vocoder that is built in.
        kind: The framework whose arrays `run` returns.
        device: Where the work runs, and where results lie unless they are NumPy's.
    """

    def __init__(
        self,
        model: GeneratorModel | None = None,
        *,
        precision: Literal["fp32", "fp16"] = "fp32",
        seed: int = 0,
        kind: Literal["numpy", "torch", "cupy", "jax"] = "numpy",
        device: object = None,
        threads: int = 0,
    ) -> None:
        if model is not None and not isinstance(model, GeneratorModel):
            raise TypeError(f"model must be a GeneratorModel, not {type(model).__name__}")
        super().__init__()
        self.model = model or GeneratorModel()
        self._target, worker = engine.workplace(kind, device)
        self._generator = _core.Generator(
            self.model._model,
            arguments.choice("precision", precision, Precision),
            _unsigned("seed", seed),
            self._target.place,
            worker,
            arguments.integer("threads", threads, bits=32),
        )
        self._made_from(
            model=self.model,
            precision=precision,
            seed=int(seed),
            kind=kind,
            device=arguments.device_name(device),
            threads=int(threads),
        )

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        Generator.__init__(self, **arguments)
        for name, value in calls:
            (Generator.add if name == "add" else Generator.remove)(self, value)

    def add(self, key: int | None = None) -> int:
        """The new id. Its random numbers follow from the seed and `key`, by default the id."""
        key = None if key is None else _unsigned("key", key)
        with self._lock:
            id = self._generator.add(key)
            self._note("add", key)
        return id

    def remove(self, id: SupportsIndex) -> None:
        id = arguments.integer("id", id)
        with self._lock:
            self._generator.remove(id)
            self._note("remove", id)

    def _take(self, name: str, given: Any, shape: tuple[int | None, ...]) -> tuple[Any, int]:
        """Contiguous, and where it lies. In the shape, None is any length."""
        kind = _kinds.of(given)
        wanted = "int32" if name == "forced_codes" else "float32"
        if kind.has_gradient(given):
            raise GradientError(f"{name} requires a gradient, which generation lacks; detach it")
        if kind.place(given) == HOST:
            if str(getattr(given, "dtype", "")).endswith("bfloat16"):
                given = kind.widen(given)  # NumPy lacks it
            array = np.asarray(arguments.host_values(name, given))
            if array.dtype.kind not in ("iu" if wanted == "int32" else "iuf"):
                raise TypeError(f"{name} holds {array.dtype}, which cannot stand for {wanted}")
            array, kind = np.require(array, wanted, ["C", "A"]), _kinds.NUMPY
        elif (kind, kind.place(given)) != self._target:
            raise ConfigError(f"{name} must lie on the host, or be {self._target} like the results")
        else:
            array = kind.adopt(given)
            array = kind.contiguous(kind.widen(array) if wanted == "float32" else array)
        if array.ndim != len(shape) or any(
            length not in (None, found) for length, found in zip(shape, array.shape, strict=True)
        ):
            axes = ", ".join("any" if length is None else str(length) for length in shape)
            raise ConfigError(f"{name} has shape {tuple(array.shape)}, but must have ({axes})")
        return array, kind.place(array)

    @entry
    def run(
        self,
        ids: Integers,
        mel: Any = None,
        *,
        conditioning: Any = None,
        selectors: Any = None,
        forced_codes: Any = None,
        logits: bool = False,
        activations: bool = False,
    ) -> Generated:
        """Advances one stream, or a list of them, for which each array has a first axis of streams.

        If it is interrupted, those streams are removed.

        Args:
            mel: Shape (frames, bands). Each frame makes a hop of steps.
            conditioning: Or else shape (steps, layers, 2 * residual_channels).
            selectors: Shape (steps,), in [0, 1), in place of the seed's random numbers.
            forced_codes: Shape (steps,). Later steps see these in place of the chosen codes.
        """
        model, (streams, one) = self.model, _integers("ids", ids)
        batch: Shape = () if one else (len(streams),)
        layers, channels = model.layers, model.residual_channels
        taken: list[tuple[Any, int]] = [(None, HOST)] * 4
        if (mel is None) == (conditioning is None):
            raise ConfigError("give exactly one of mel and conditioning")
        if mel is None:
            taken[1] = self._take(
                "conditioning", conditioning, (*batch, None, layers, 2 * channels)
            )
            steps = taken[1][0].shape[-3]
        elif model.mel is None:
            raise ConfigError("this model has no upsampler, so it cannot take mel frames")
        else:
            taken[0] = self._take("mel", mel, (*batch, None, model.mel.bands))
            steps = taken[0][0].shape[-2] * model.mel.hop
        if selectors is not None:
            taken[2] = self._take("selectors", selectors, (*batch, steps))
        if forced_codes is not None:
            taken[3] = self._take("forced_codes", forced_codes, (*batch, steps))

        kind, place = self._target
        kind.check_result(SampleType.float32)
        shapes: list[Shape] = [
            (*batch, steps, *rest) for rest in ((), (), (model.classes,), (layers, channels))
        ]
        asked = [True, True, bool(logits), bool(activations)]
        sizes = [math.prod(shape) * each for shape, each in zip(shapes, asked, strict=True)]
        out = kind.empty((sum(sizes),), SampleType.float32, place) if kind.allocates else None
        with self._lock:
            self._played = True
            pieces = self._generator.run(
                streams.tolist(),
                [None if array is None else _kinds.of(array).export(array) for array, _ in taken],
                [where for _, where in taken],
                asked[2],
                asked[3],
                None if out is None else kind.export(out),
                0 if place == HOST else kind.stream(place),
                shapes,
            )

        wanted = [i for i in range(4) if asked[i]]
        types = [SampleType.int32 if i == 1 else SampleType.float32 for i in wanted]
        if out is None:
            made = [
                kind.receive(pieces[i], shapes[i], types[n], place) for n, i in enumerate(wanted)
            ]
        else:
            offsets = [4 * sum(sizes[:i]) for i in wanted]
            made = kind.views(out, offsets, [shapes[i] for i in wanted], types)
        return Generated(*(made.pop(0) if each else None for each in asked))
