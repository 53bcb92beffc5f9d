"""Input that does not say what it holds: bytes, and G.711 in arrays of uint8."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _arguments as arguments
from . import _engine as engine
from . import _kinds
from ._core import SampleType
from ._errors import ConfigError, Error

Clip = TypeVar("Clip")


def in_type(in_dtype: Any, what: str = "in_dtype") -> SampleType | None:
    if in_dtype is None:
        return None
    type = arguments.sample_type(what, in_dtype)
    if (name := str(in_dtype)).startswith(">" if sys.byteorder == "little" else "<"):
        raise ConfigError(
            f"{what} is {name}, but bytes are read in the machine's order; "
            f"use numpy.frombuffer(data, {name!r})"
        )
    return type


def in_types(in_dtype: Any, count: int) -> list[SampleType | None]:
    """From one value, or one for each clip."""
    if isinstance(in_dtype, list | tuple):
        return [in_type(each) for each in arguments.for_each("in_dtype", in_dtype, count)]
    return [in_type(in_dtype)] * count


def law(type: SampleType | None) -> SampleType | None:
    """What the compiled module cannot learn from an array itself."""
    return type if type is not None and type in (SampleType.mulaw, SampleType.alaw) else None


def typed(what: str, given: Any, type: SampleType | None) -> Any:
    """Bytes as an array of that type, with no copy. An array must hold it already."""
    if type is None:
        return given
    if _kinds.is_bytes(given):
        data, dtype = np.asarray(memoryview(given)), _kinds.numpy_dtype(type)
        if data.shape[-1] % dtype.itemsize:
            raise ConfigError(
                f"{what} has {data.shape[-1]} bytes, which are not whole samples of {type.name}"
            )
        return np.ascontiguousarray(data).view(dtype)
    array = given if hasattr(given, "dtype") else np.asarray(given)
    held = arguments.sample_type(f"the type of {what}", array.dtype)
    if held.name == _kinds.stored_name(type):
        return array
    if _kinds.of(array) is _kinds.NUMPY and array.size == 0:
        return array.astype(_kinds.numpy_dtype(type))
    raise TypeError(f"in_dtype is {type.name}, but {what} holds {held.name}")


def each_clip(
    call: str,
    instead: str | None,
    arrays: Sequence[Any],
    in_dtype: Any,
    check: Callable[[int, Any, engine.Side, SampleType | None], Clip],
) -> tuple[list[Clip], engine.Side | None]:
    """What `check` makes of each, and where they all lie. An error names its clip."""
    checked, source = [], None
    for index, (given, type) in enumerate(
        zip(arrays, in_types(in_dtype, len(arrays)), strict=True)
    ):
        try:
            array, side = engine.take(call, "it", typed("it", given, type), instead)
            if side != (source := source or side):
                raise ConfigError(f"it is {side}, but clip 0 is {source}")
            checked.append(check(index, array, side, type))
        except (Error, TypeError) as error:
            raise error.__class__(f"clip {index}: {error}") from None
    return checked, source
