"""Log mel features of whole clips."""

import functools
from collections.abc import Iterable
from typing import Any, SupportsIndex

from . import _kinds, fx
from ._chain import Chain
from ._entry import constant_for_compiler, operator_entry
from ._mel_recipe import MelRecipe, checked

# So that a compiled function can name its recipe.
constant_for_compiler(MelRecipe.whisper)
constant_for_compiler(MelRecipe.kaldi)


@functools.lru_cache(maxsize=16)
def _chain_of(recipe: MelRecipe) -> Chain:
    recipe.frames(0)  # Its own errors name no step.
    return Chain(fx.Mel(recipe))


@operator_entry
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
    device. A list of clips, which may differ in length and rate, gives a list. For one PyTorch
    tensor it is an operator, with a gradient.

    Args:
        rate: Of the audio, in Hz. By default the recipe's, and otherwise it is converted to that.
        dtype: Of the result: float32, or another type of float.
        axis, in_dtype, device, out, threads: As for a call of a `Chain`.
    """
    recipe, options = checked(recipe), (rate, axis, dtype, in_dtype, device, threads)
    if out is None and _kinds.of(audio).needs_operator(audio):
        module = _kinds.operators("mel")
        given = module.Options(*[getattr(recipe, name) for name in module.RECIPE_FIELDS], *options)
        return module.mel_features([audio], given.checked())
    return features_of_samples(recipe, audio, *options, out)


def features_of_samples(
    recipe: MelRecipe,
    audio: Any,
    rate: Any,
    axis: int | None,
    dtype: object,
    in_dtype: object,
    device: object,
    threads: int,
    out: Any = None,
) -> Any:
    """`mel_features`, where no framework needs to see the call."""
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
