"""Checks what callers pass, and puts it in the terms of the compiled module."""

import enum
import functools
import math
import numbers
import operator
import re
import sys
import warnings
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from . import _kinds
from ._core import SampleType
from ._errors import ConfigError, GradientError
from ._kinds import ANY_GPU, HOST, OPENCL

QualityName: TypeAlias = Literal["fast", "high", "best"]
PhaseName: TypeAlias = Literal["linear", "minimum"]
# Two rates, a scale or a length.
Conversion: TypeAlias = tuple[float, float] | float | int
Choice = TypeVar("Choice", bound=enum.Enum)


def choice(name: str, value: object, among: type[Choice]) -> Choice:
    if isinstance(value, str) and value in (members := among.__members__):
        return members[value]
    raise ConfigError(f"{name} is {value!r}, but must be one of {', '.join(among.__members__)}")


def integer(name: str, value: Any, bits: int = 64) -> int:
    """A whole float will do, as 48e3 for a rate."""
    if type(value) is int and value.bit_length() < bits:
        return value
    if isinstance(value, float | np.floating) and math.isfinite(value) and value == int(value):
        value = int(value)
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if whole.bit_length() >= bits:
        raise ConfigError(f"{name} is far out of range")
    return whole


def host_values(name: str, values: Any) -> Any:
    """Numbers that a framework holds, as a NumPy array. Anything else is left alone."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__dlpack__"):
        return values
    if (kind := _kinds.of(values)).has_gradient(values):
        raise GradientError(f"{name} requires a gradient, but only samples can have one")
    return kind.to_numpy(values)


def for_each(name: str, values: Any, count: int) -> list[Any]:
    values = host_values(name, values)
    if isinstance(values, np.ndarray):
        # A float32 must stay one, to stand for the fraction that it was rounded from.
        values = values[()] if values.dtype == np.float32 else values.tolist()
    if not isinstance(values, Iterable) or isinstance(values, str):
        return [values] * count
    each = list(values)
    if len(each) != count:
        raise ConfigError(f"{name} has {len(each)} values, but there are {count} clips")
    return each


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def simplest(value: float | np.float32) -> Fraction:
    """The simplest fraction that rounds to it, which is what a rate or a scale stands for."""
    if value == int(value):
        return Fraction(int(value))
    ends = (np.nextafter(value, type(value)(end)) for end in (0, np.inf))
    return _simplest_between(*((Fraction(float(end)) + Fraction(float(value))) / 2 for end in ends))


def real(name: str, value: Any) -> float:
    if type(value) is not float and type(value) is not int:
        value = host_values(name, value)
        if isinstance(value, np.ndarray):
            value = value[()]
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            raise TypeError(f"{name} must be a number, not {value!r}")
        if isinstance(value, np.float32) and 2**-11 < value < 2**23:
            # Widened as it is, a float32 of 1.1 would no longer stand for 11/10.
            value = simplest(value)
    try:
        return float(value)
    except OverflowError:
        raise ConfigError(f"{name} is far out of range") from None


def conversion(in_rate: Any, out_rate: Any, scale: Any, length: Any) -> Conversion:
    no_rates = in_rate is None and out_rate is None
    if scale is None and length is None and in_rate is not None and out_rate is not None:
        return real("in_rate", in_rate), real("out_rate", out_rate)
    if no_rates and length is None and scale is not None:
        return real("scale", scale)
    if no_rates and scale is None and length is not None:
        return integer("length", length)
    raise ConfigError("give exactly one of: in_rate with out_rate, scale, or length")


@functools.lru_cache(maxsize=256)
def _named_type(dtype: Any) -> SampleType | None:
    name = str(dtype).removeprefix("torch.")
    if name not in SampleType.__members__ and not str(dtype).startswith("torch."):
        name = np.dtype(dtype).name
    return SampleType.__members__.get(name)


def sample_type(what: str, dtype: object) -> SampleType:
    """From a name, or any framework's dtype."""
    try:
        if (found := _named_type(dtype)) is not None:
            return found
    except TypeError:
        pass
    raise TypeError(
        f"{what} is {dtype}, but samples must be floats of 16, 32 or 64 bits, "
        "or integers of 8, 16 or 32 bits" + (", or 'mulaw' or 'alaw'" if "dtype" in what else "")
    )


def place(device: Any) -> int | None:
    """From a name, or any framework's device."""
    if device is None:
        return None
    name = str(device)
    if type(device).__module__.startswith("cupy"):
        name = f"cuda:{device.id}"
    elif getattr(device, "platform", None) in ("gpu", "cuda"):
        name = f"cuda:{device.local_hardware_id}"
    if re.fullmatch(r"cpu(:\d+)?", getattr(device, "platform", name)):
        return HOST
    if match := re.fullmatch(r"cuda(?::(\d{1,4}))?", name):
        return ANY_GPU if match[1] is None else int(match[1])
    if match := re.fullmatch(r"opencl(?::(\d{1,4}))?", name):
        return OPENCL + int(match[1] or 0)
    raise ConfigError(
        f"device is {device!r}, but must be 'cpu', 'cuda', 'opencl' or such as 'cuda:1'"
    )


def place_name(where: int) -> str:
    if where == ANY_GPU:
        return "cuda"
    if where >= OPENCL:
        return f"opencl:{where - OPENCL}"
    return "cpu" if where == HOST else f"cuda:{where}"


def device_name(device: Any) -> str | None:
    """For a pickle, which a framework's own object may not suit."""
    return None if (where := place(device)) is None else place_name(where)


def warn(message: str, category: type[Warning]) -> None:
    """Warns the caller of a public call. PyTorch's compiler may have put its own frames between."""
    frame, levels = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") in (__package__, "torch._dynamo"):
        frame, levels = frame.f_back, levels + 1
    warnings.warn(message, category, stacklevel=levels)
