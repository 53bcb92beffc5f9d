"""Log mel features of whole clips."""

import functools
from collections.abc import Iterable
from typing import Any, SupportsIndex

from . import fx
from ._chain import Chain
from ._entry import entry
from ._mel_recipe import MelRecipe, checked


@functools.lru_cache(maxsize=16)
def _chain_of(recipe: MelRecipe) -> Chain:
    recipe.frames(0)  # Its own errors name no step.
    return Chain(fx.Mel(recipe))


@entry
def mel_features(
    recipe: MelRecipe | None,
    audio: Any,
    rate: SupportsIndex | Iterable[SupportsIndex] | None = None,
    *,
    axis: int | None = None,
    dtype: object = None,
    in_dtype: object = None,
    device: object = None,
    out: Any = None,
    threads: int = 0,
) -> Any:
    """Shape (..., frames, bands), from a NumPy, PyTorch, CuPy or JAX array of shape (..., time).

    Each row is a clip of its own, and integers span -1 to 1. The result has the input's kind and
    device. A list of clips, which may differ in length and rate, gives a list.

    Args:
        rate: Of the audio, in Hz. By default the recipe's, and otherwise it is converted to that.
        dtype: Of the result: float32, or another type of float.
        axis, in_dtype, device, out, threads: As for a call of a `Chain`.
    """
    recipe = checked(recipe)
    return _chain_of(recipe)(
        audio,
        recipe.sample_rate if rate is None else rate,
        axis=axis,
        dtype=dtype,
        in_dtype=in_dtype,
        device=device,
        out=out,
        threads=threads,
    )
