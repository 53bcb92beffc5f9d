"""The steps of a `Chain`.

A step never changes, and is checked when it is made. Any number, matrix, response or model may be
given for each clip of a batch, as a sequence, an array or a tensor. Where a step takes a chain,
that is a Chain, a list of steps or one step.
"""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias

from . import _axes as axes
from . import _settings as settings
from ._amp_model import AmpModel
from ._arguments import PhaseName, QualityName
from ._mel_recipe import MelRecipe, checked, compiled
from ._settings import Setting
from ._step import Step, Steps, flattened

__all__ = [
    "Amp",
    "Cabinet",
    "Compressor",
    "Convolve",
    "Filter",
    "Gain",
    "Gate",
    "Limiter",
    "Loudness",
    "Mel",
    "Mix",
    "Oversample",
    "Parallel",
    "Resample",
    "Step",
]

_Numbers: TypeAlias = SupportsFloat | Iterable[SupportsFloat]
_Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
_Model: TypeAlias = AmpModel | str | os.PathLike[str]


@dataclass(frozen=True, repr=False, eq=False)
class Gain(Step):
    """Scales every channel. Minus infinity mutes."""

    db: _Numbers


@dataclass(frozen=True, repr=False, eq=False)
class Mix(Step):
    """Pans, picks or downmixes. Its rows are the outputs, and its columns the inputs."""

    matrix: Any


@dataclass(frozen=True, repr=False, eq=False)
class Filter(Step):
    """One of the Audio EQ Cookbook, or of first order. `db` is the gain of a peak or a shelf."""

    kind: Literal[
        "lowpass",
        "highpass",
        "bandpass",
        "notch",
        "peak",
        "lowshelf",
        "highshelf",
        "lowpass1",
        "highpass1",
    ]
    hz: _Numbers
    q: _Numbers = 0.7071
    db: _Numbers = 0.0


@dataclass(frozen=True, repr=False, eq=False)
class Gate(Step):
    """Opens above the threshold, and closes `hysteresis_db` below it. The channels are linked.

    It listens before the steps `around`, and acts after them.
    """

    threshold_db: _Numbers
    _: KW_ONLY
    hysteresis_db: _Numbers = 6.0
    attack_ms: _Numbers = 1.0
    hold_ms: _Numbers = 50.0
    release_ms: _Numbers = 100.0
    around: Steps = ()

    def _inner(self) -> Iterable[Step]:
        return flattened(self.around)


@dataclass(frozen=True, repr=False, eq=False)
class Compressor(Step):
    """Divides the level above the threshold by the ratio. The channels are linked."""

    threshold_db: _Numbers
    ratio: _Numbers
    _: KW_ONLY
    knee_db: _Numbers = 6.0
    attack_ms: _Numbers = 10.0
    release_ms: _Numbers = 100.0


@dataclass(frozen=True, repr=False, eq=False)
class Limiter(Step):
    """Looks ahead and holds true peaks. Below the ceiling it changes nothing."""

    ceiling_db: _Numbers
    _: KW_ONLY
    release_ms: _Numbers = 100.0


@dataclass(frozen=True, repr=False, eq=False)
class Parallel(Step):
    """Sums its branches, lined up to the frame. An empty one is the dry sound."""

    branches: Iterable[Steps]

    def _inner(self) -> Iterable[Step]:
        return flattened(self.branches)


@dataclass(frozen=True, repr=False, eq=False)
class Oversample(Step):
    """Runs a chain at 2 to 16 times the rate. An amp within keeps its tone, and aliases less."""

    factor: _Integers
    chain: Steps
    _: KW_ONLY
    quality: QualityName = "high"
    phase: PhaseName = "linear"

    def _inner(self) -> Iterable[Step]:
        return flattened(self.chain)


@dataclass(frozen=True, repr=False, eq=False)
class Loudness(Step):
    """Brings each whole clip to this loudness, by ITU-R BS.1770. A stream refuses it."""

    lufs: _Numbers


@dataclass(frozen=True, repr=False, eq=False)
class Resample(Step):
    """Converts to this rate, in Hz."""

    rate: _Integers
    _: KW_ONLY
    quality: QualityName = "high"
    phase: PhaseName = "linear"


@dataclass(frozen=True, repr=False, eq=False)
class _WithTaps(Step):
    taps: Any
    rate: _Integers
    _: KW_ONLY
    outputs: _Integers | None = None
    axis: int | None = field(default=None, repr=False)

    def _checked(self) -> dict[str, Setting]:
        rates = settings.integers("rate", self.rate)
        taps = settings.responses(self.taps, rates, axes.given(self.axis), self.outputs is not None)
        return {
            "taps": taps,
            "rate": rates._replace(column=None),  # The compiled taps hold it.
            "outputs": settings.outputs("outputs", self.outputs),
            "axis": Setting(-1, None),
        }


class Convolve(_WithTaps):
    """Convolves with a response, which is resampled if `rate` is not the audio's.

    `taps` has shape (time,) or (channels, time), and is copied to the host. For each clip, give
    (clips, channels, time) or a list of arrays. `outputs` and `axis` are as for `convolve`.
    """


class Cabinet(_WithTaps):
    """As `Convolve`, but level-matched, so that a cabinet or a room keeps its input's level."""


@dataclass(frozen=True, repr=False, eq=False)
class Amp(Step):
    """Plays an AmpModel, or the file at a path, with conversions to its rate and back."""

    model: _Model | Iterable[_Model]
    _: KW_ONLY
    quality: QualityName = "high"
    phase: PhaseName = "linear"


@dataclass(frozen=True, repr=False, eq=False)
class Mel(Step):
    """Ends a chain with features, at the recipe's rate: (frames, bands) in place of time."""

    recipe: MelRecipe

    def _checked(self) -> dict[str, Setting]:
        return {"recipe": Setting(self.recipe, [compiled(checked(self.recipe))])}


Step.__module__ = __name__
