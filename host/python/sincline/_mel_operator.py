"""`torch.ops.sincline.mel_features`."""

import bisect
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from . import _arguments as arguments
from . import _axes as axes
from . import _mel, _resample_operator
from . import _operator as operator
from ._core import SampleType
from ._mel_derivative import MelDerivative
from ._mel_recipe import MelRecipe
from ._operator import Operator, Tensors, are_known
from ._resample_operator import resample


class Options(NamedTuple):
    """The fields of a `MelRecipe`, and then as for `sincline.mel_features`."""

    sample_rate: int = MelRecipe.sample_rate
    bands: int = MelRecipe.bands
    hop: int = MelRecipe.hop
    offset: int = MelRecipe.offset
    window: int = MelRecipe.window
    fft_size: int = MelRecipe.fft_size
    low_hz: float = MelRecipe.low_hz
    high_hz: float = MelRecipe.high_hz
    floor: float = MelRecipe.floor
    style: str = MelRecipe.style
    rate: int | None = None
    axis: int | None = None
    dtype: str | None = None
    in_dtype: str | None = None
    device: str | None = None
    threads: int = 0

    def checked(self) -> "Options":
        """From a caller's values, which may have any type."""
        # A compiler may have made symbols of the recipe's numbers.
        recipe = {
            name: type(getattr(MelRecipe, name))(getattr(self, name)) for name in RECIPE_FIELDS
        }
        return Options(
            **recipe,
            rate=None if self.rate is None else arguments.integer("rate", self.rate),
            axis=axes.given(self.axis),
            dtype=operator.type_name("dtype", self.dtype),
            in_dtype=operator.type_name("in_dtype", self.in_dtype),
            device=arguments.device_name(self.device),
            threads=arguments.integer("threads", self.threads),
        )

    @property
    def recipe(self) -> MelRecipe:
        return _recipe_of(*self[: len(RECIPE_FIELDS)])

    @property
    def conversion(self) -> _resample_operator.Options:
        """To the recipe's rate, with time last."""
        rate = self.sample_rate if self.rate is None else self.rate
        return _resample_operator.Options(rate, self.sample_rate, axis=-1, threads=self.threads)


RECIPE_FIELDS = tuple(field.name for field in dataclasses.fields(MelRecipe))
_recipe_of = functools.lru_cache(maxsize=64)(MelRecipe)


@functools.lru_cache(maxsize=64)
def _least_samples(recipe: MelRecipe) -> int:
    """Of a clip that has a frame."""
    return bisect.bisect_left(range(1 << 20), 1, key=recipe.frames)


def _frames(recipe: MelRecipe, samples: Any) -> Any:
    least = _least_samples(recipe)
    frames = (samples - least + recipe.hop) // recipe.hop
    return frames if least <= recipe.hop else torch.sym_max(frames, 0)


def _channels_last(shape: Sequence[Any], options: Options) -> bool:
    if options.axis is None and are_known(*shape):
        axes.check_audio("audio", tuple(shape))
    return axes.channels_come_last(options.axis, tuple(shape))


@functools.cache
def _host_weights(recipe: MelRecipe, dtype: Any, pinned: bool) -> Any:
    """None is dropped, since a CUDA graph copies it again at each replay."""
    joined = np.concatenate([recipe.window_weights(), recipe.filters().ravel()])
    weights = torch.from_numpy(joined).to(dtype)
    return weights.pin_memory() if pinned else weights


class Weights(Operator[Options]):
    """The window and then the filters, like a given tensor. As constants of a traced graph, they
    would lie on the host, and keep it from becoming a CUDA graph."""

    def run(self, tensors: Tensors, options: Options) -> Any:
        like = tensors[0]
        weights = _host_weights(options.recipe, like.dtype, like.is_cuda)
        return weights.to(like.device, non_blocking=True, copy=True)

    def empty_result(self, tensors: Tensors, options: Options) -> Any:
        return tensors[0].new_empty(options.window + options.bands * (options.fft_size // 2 + 1))


class MelFeatures(Operator[Options]):
    def run(self, tensors: Tensors, options: Options) -> Any:
        return _mel.features_of_samples(options.recipe, tensors[0], *options[-6:])

    def empty_result(self, tensors: Tensors, options: Options) -> Any:
        audio = tensors[0]
        *rows, samples = (audio.mT if _channels_last(audio.shape, options) else audio).shape
        samples = _resample_operator.whole_frames(samples, options.conversion)
        shape = [*rows, _frames(options.recipe, samples), options.bands]
        return operator.new_result(
            audio, shape, SampleType[options.dtype or "float32"], options.device
        )

    def batched(self, tensors: Tensors, axes: Sequence[int | None], options: Options) -> Any:
        audio = tensors[0].movedim(axes[0], 0)
        last = _channels_last(audio.shape[1:], options)
        return self.dispatch([audio], options._replace(axis=-1 - last))

    def check_gradient(self, tensors: Tensors, options: Options) -> None:
        """Features are always floats."""

    def jvp(self, ctx: Any, tangents: Tensors, options: Options) -> Any:
        (audio,) = ctx.saved_tensors
        like = self.empty_result([audio], options)
        if 0 in like.shape:
            return like
        with torch.autocast(audio.device.type, enabled=False):
            derivative = _derivative(_heard(audio, options), options)
            change = derivative.forward(_heard(tangents[0], options))
        return change.to(like)

    def backward(
        self, ctx: Any, gradient: Any, wanted: Sequence[bool], options: Options
    ) -> Tensors:
        (audio,) = ctx.saved_tensors
        if 0 in gradient.shape:
            return [torch.zeros_like(audio)]
        with torch.autocast(audio.device.type, enabled=False):
            heard = _heard(audio, options)
            result = _derivative(heard, options).backward(gradient.to(heard))
        last = _channels_last(audio.shape, options)
        shape = audio.mT.shape if last else audio.shape
        result = resample.adjoint(result, shape, audio.dtype, audio.device, options.conversion)
        return [result.mT if last else result]


def _heard(audio: Any, options: Options) -> Any:
    """At the recipe's rate, with time last."""
    audio = audio.mT if _channels_last(audio.shape, options) else audio
    return resample([audio], options.conversion._replace(dtype=operator.widest(audio.dtype)))


def _derivative(heard: Any, options: Options) -> MelDerivative:
    recipe = options.recipe
    weights = _weights([torch.empty(0, dtype=heard.dtype, device=heard.device)], options)
    window, filters = weights[: recipe.window], weights[recipe.window :].view(recipe.bands, -1)
    return MelDerivative(recipe, window, filters, heard, _frames(recipe, heard.shape[-1]))


_weights = Weights("_mel_weights", ["like"], Options)
mel_features = MelFeatures("mel_features", ["audio"], Options)
