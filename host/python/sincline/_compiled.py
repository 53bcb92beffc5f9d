"""What torch.compile reads in place of the calls that are operators.

Each gives None if its arguments cannot be in a graph. Otherwise their checks go into the graph
whole, to run as plain Python, and not as something that the compiler must follow.
"""

from typing import Any

import numpy as np
import torch

from . import _convolve_operator, _mel_operator, _resample_operator
from ._mel_recipe import MelRecipe


def _resample(x: Any, **options: Any) -> Any:
    given = _resample_operator.Options(**options)
    return _resample_operator.resample.dispatch([x], given.checked())


def _convolve(x: Any, response: Any, **options: Any) -> Any:
    given = _convolve_operator.Options(**options)
    return _convolve_operator.convolve.dispatch([x, response], given.checked())


def _mel_features(audio: Any, *recipe: Any, **options: Any) -> Any:
    given = _mel_operator.Options(*recipe, **options)
    return _mel_operator.mel_features.dispatch([audio], given.checked())


torch.compiler.allow_in_graph([_resample, _convolve, _mel_features])


def _fit_a_graph(x: Any, out: Any, *values: Any) -> bool:
    if out is not None or not isinstance(x, torch.Tensor):
        return False
    plain = (int, float, str, torch.dtype, torch.device)
    return all(value is None or isinstance(value, plain) for value in values)


def resample(
    x: Any, in_rate: Any = None, out_rate: Any = None, *, out: Any = None, **options: Any
) -> Any:
    if not _fit_a_graph(x, out, in_rate, out_rate, *options.values()):
        return None
    return _resample(x, in_rate=in_rate, out_rate=out_rate, **options)


def convolve(x: Any, response: Any, *, out: Any = None, **options: Any) -> Any:
    if not _fit_a_graph(x, out, *options.values()):
        return None
    if isinstance(response, (list, tuple, np.ndarray)):
        response = torch.from_numpy(np.asarray(response))
    if not isinstance(response, torch.Tensor):
        return None
    return _convolve(x, response, **options)


def mel_features(
    recipe: Any, audio: Any, rate: Any = None, *, out: Any = None, **options: Any
) -> Any:
    if not isinstance(recipe, MelRecipe) or not _fit_a_graph(audio, out, rate, *options.values()):
        return None
    fields = [getattr(recipe, name) for name in _mel_operator.RECIPE_FIELDS]
    return _mel_features(audio, *fields, rate=rate, **options)
