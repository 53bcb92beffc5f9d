"""What makes a kind of mel features."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _core
from ._errors import ConfigError

Features = TypeVar("Features")

# Whisper keeps 80 dB below a clip's largest value.
WHISPER_RANGE = 2.0


@dataclass(frozen=True)
class MelRecipe:
    """The settings of log mel features. The defaults are those of nv-wavenet's trainer.

    Frame f is centred on sample `f * hop + offset`. `style` says whose conventions hold for the
    window's shape, the bands, the log and the ends of a clip.
    """

    sample_rate: int = 16000
    bands: int = 80
    hop: int = 200
    offset: int = 0
    window: int = 800
    fft_size: int = 800
    low_hz: float = 0.0
    high_hz: float = 8000.0
    floor: float = 1e-5
    style: Literal["vocoder", "whisper", "kaldi"] = "vocoder"

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            name, given = field.name, getattr(self, field.name)
            if field.type is int:
                object.__setattr__(self, name, arguments.integer(name, given, bits=32))
            elif field.type is float:
                object.__setattr__(self, name, arguments.real(name, given))
        arguments.choice("style", self.style, _core.MelStyle)

    @staticmethod
    def whisper(bands: int = 80) -> "MelRecipe":
        """That of `whisper.log_mel_spectrogram`. The large-v3 models take 128 bands."""
        return dataclasses.replace(wrapped(_core.MelRecipe.of(_core.MelStyle.whisper)), bands=bands)

    @staticmethod
    def kaldi(bands: int = 80) -> "MelRecipe":
        """That of Kaldi's filter bank, for audio at 16-bit scale and without dither."""
        return dataclasses.replace(wrapped(_core.MelRecipe.of(_core.MelStyle.kaldi)), bands=bands)

    def frames(self, samples: int) -> int:
        """How many frames a clip of so many samples gives, at the recipe's rate."""
        return compiled(self).frames(arguments.integer("samples", samples))

    def window_weights(self) -> NDArray[np.float64]:
        """Shape (window,)."""
        return np.array(compiled(self).window())

    def filters(self) -> NDArray[np.float64]:
        """Shape (bands, fft_size // 2 + 1)."""
        return np.array(compiled(self).filters()).reshape(self.bands, -1)

    def floored(self, features: Features) -> Features:
        """Makes an utterance's joined frames from a stream into those of the whole clip.

        They have shape (frames, bands), in any framework. Only Whisper's change: its floor depends
        on the clip's peak, which a stream cannot know.
        """
        given: Any = features
        if given.ndim != 2:
            raise ConfigError(f"features has shape {tuple(given.shape)}, but needs (frames, bands)")
        if self.style != "whisper" or 0 in given.shape:
            return features
        return cast(Features, given.clip(given.max() - WHISPER_RANGE, None))


def checked(recipe: object) -> MelRecipe:
    if not isinstance(recipe, MelRecipe):
        raise TypeError(f"recipe must be a MelRecipe, such as MelRecipe.whisper(), not {recipe!r}")
    return recipe


def compiled(recipe: MelRecipe) -> _core.MelRecipe:
    *numbers, style = dataclasses.astuple(recipe)
    return _core.MelRecipe(*numbers, _core.MelStyle[style])


def wrapped(recipe: _core.MelRecipe) -> MelRecipe:
    *numbers, style = recipe.fields()
    values: list[Any] = [*numbers, style.name]
    return MelRecipe(*values)
