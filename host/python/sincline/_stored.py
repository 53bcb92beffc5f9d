"""Chains that the compiled module has read: the files that they name, and their steps."""

import enum
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import _core, _mel_recipe, fx
from ._amp_model import AmpModel, compiled, wrapped
from ._errors import ConfigError
from ._step import Step


def readers(folder: Path) -> tuple[Callable[[str], _core.Taps], Callable[[str], _core.AmpModel]]:
    """Of responses and models, whose paths begin at `folder`."""

    def taps(name: str) -> _core.Taps:
        try:
            import soundfile
        except ImportError:
            raise ConfigError(f"reading {name} needs the package soundfile") from None
        with open(folder / name, "rb") as file:
            try:
                samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
            except soundfile.SoundFileError:
                raise ConfigError(f"{name} is not audio that soundfile can read") from None
        return _core.Taps(samples.T, rate)

    return taps, lambda name: compiled(AmpModel(folder / name))


def steps_of(chains: _core.Chains) -> tuple[Step, ...]:
    steps = []
    for name, *values in chains.settings():
        make = getattr(fx, name)
        steps.append(make(**dict(zip(make.__dataclass_fields__, map(_plain, values), strict=True))))
    return tuple(steps)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(str(np.float32(value)))  # 0.7071, and not 0.707099974
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, _core.Chains):
        return steps_of(value)
    if isinstance(value, _core.MelRecipe):
        return _mel_recipe.wrapped(value)
    if isinstance(value, _core.Taps):
        return np.array(value.channels())
    return wrapped(value) if isinstance(value, _core.AmpModel) else value
