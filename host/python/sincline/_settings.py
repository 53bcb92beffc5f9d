"""Checks the settings of a chain's steps. Each is given once, or for each clip of a batch."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _arguments as arguments
from . import _axes as axes
from . import _core
from . import _engine as engine
from ._amp_model import AmpModel, compiled
from ._convolve import host_rows, output_count
from ._errors import ConfigError

_PLAIN = {float, int, np.float64, np.float32, np.int64}


class Count(NamedTuple):
    """The clips that a setting is given for."""

    setting: str
    clips: int

    def within(self, place: str) -> "Count":
        return Count(f"{place}: {self.setting}", self.clips)

    def __str__(self) -> str:
        return f"{self.setting} is given for {self.clips} clip{'s' * (self.clips != 1)}"


class Setting(NamedTuple):
    value: Any  # for the step to keep; it shares no memory with the caller's
    column: Any  # for the compiled module: one entry, or one for each clip
    per_clip: Count | None = None


def common_count(counts: Iterable[Count | None]) -> Count | None:
    first = None
    for count in counts:
        first = first or count
        if first and count and count.clips != first.clips:
            raise ConfigError(f"{count}, but {first}")
    return first


def _each(name: str, values: Sequence[Any], column: list[Any]) -> Setting:
    if not values:
        raise ConfigError(f"{name} has no values")
    return Setting(tuple(values), column, Count(name, len(values)))


def _listed(name: str, given: Any) -> Any:
    """An array or any other iterable as a list. Anything else is left alone."""
    if type(given) in _PLAIN or type(given) is list:
        return given
    given = arguments.host_values(name, given)
    if isinstance(given, np.ndarray):
        return given.tolist()
    return (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else given
    )


def _floats(name: str, given: Any, depth: int) -> Any:
    """As tuples that are nested so deep."""
    if depth == 0:
        return arguments.real(name, given)
    given = given if type(given) is list else _listed(name, given)
    if not isinstance(given, list):
        raise TypeError(f"{name} needs a row of numbers in place of {given!r}")
    if depth == 1 and set(map(type, given)) <= _PLAIN:
        return tuple(map(float, given))
    return tuple(_floats(name, each, depth - 1) for each in given)


def numbers(name: str, given: Any) -> Setting:
    given = _listed(name, given)
    if isinstance(given, list):
        values = _floats(name, given, 1)
        return _each(name, values, values)
    value = arguments.real(name, given)
    return Setting(value, [value])


def _one_or_each(
    name: str, given: Any, check: Callable[[Any], Any], convert: Callable[[Any], Any] = int
) -> Setting:
    given = _listed(name, given)
    if isinstance(given, list):
        values = list(map(check, given))
        return _each(name, values, list(map(convert, values)))
    value = check(given)
    return Setting(value, [convert(value)])


def integers(name: str, given: Any) -> Setting:
    return _one_or_each(name, given, lambda each: arguments.integer(name, each, bits=32))


def outputs(name: str, given: Any) -> Setting:
    return _one_or_each(name, given, lambda each: output_count(each) or None, lambda n: n or 0)


def choice(among: Any) -> Callable[[str, Any], Setting]:
    return lambda name, given: Setting(given, [arguments.choice(name, given, among)])


def models(name: str, given: Any) -> Setting:
    loaded: dict[Any, AmpModel] = {}

    def check(model: Any) -> AmpModel:
        if isinstance(model, AmpModel):
            return model
        if not isinstance(model, str | os.PathLike):
            raise TypeError(f"{name} must be an AmpModel or a path, not {type(model).__name__}")
        if model not in loaded:
            loaded[model] = AmpModel(model)
        return loaded[model]

    return _one_or_each(name, given, check, compiled)


def matrices(name: str, given: Any) -> Setting:
    first = given = _listed(name, given)
    depth = 0
    while isinstance(first, list) and depth < 3:
        first, depth = _listed(name, first[0]) if first else None, depth + 1
    values = _floats(name, given, max(depth, 2))
    return _each(name, values, values) if depth == 3 else Setting(values, [values])


def _host_taps(given: Any, axis: int | None, has_outputs: bool) -> Any:
    """As NumPy floats, with time last."""
    if isinstance(given, str | os.PathLike):
        raise TypeError("taps must be samples, not a path; read the file first, as with soundfile")
    if isinstance(given, list):
        given = np.array(given, float)  # Whole numbers in a list are not PCM.
    taps, side = engine.take("a chain", "the response", given, "convolve")
    if not 1 <= taps.ndim <= 3:
        raise ConfigError(f"taps has shape {tuple(taps.shape)}, but needs 1 to 3 axes")
    if axis is None and taps.ndim > 1:
        axes.check_response(taps.shape, 0)
        if taps.ndim == 2 and not has_outputs:
            axes.check_not_clips("taps", taps.shape, "taps[:, None]")
    if side != engine.NUMPY_HOST and str(taps.dtype).endswith(("float32", "float64")):
        taps, side = side.kind.to_numpy(taps), engine.NUMPY_HOST
    rows = host_rows(taps, side, False)
    last = taps.ndim > 1 and axes.channels_come_last(axis, taps.shape)
    return rows.swapaxes(-1, -2) if last else rows


def responses(given: Any, rates: Setting, axis: int | None, has_outputs: bool) -> Setting:
    """A list of arrays, or an array of three axes, has a response for each clip."""
    if not hasattr(given, "shape"):
        given = _listed("taps", given)
    each = isinstance(given, list) and bool(given) and bool(getattr(given[0], "shape", ()))
    checked = not each
    if checked:
        given = _host_taps(given, axis, has_outputs)
        each = given.ndim == 3
        given = list(given) if each else [given]
    count = Count("taps", len(given)) if each else None
    clips = (common_count([count, rates.per_clip]) or Count("", 1)).clips

    # Clips with one response then share its spectra.
    made: dict[tuple[int, int], tuple[Any, _core.Taps]] = {}
    pairs = []
    for clip in range(clips):
        taps, rate = given[clip % len(given)], rates.column[clip % len(rates.column)]
        if (key := (id(taps), rate)) not in made:
            try:
                made[key] = _compiled_taps(taps if checked else _host_taps(taps, axis, True), rate)
            except ConfigError as error:
                raise ConfigError(f"clip {clip}: {error}" if each else str(error)) from None
        pairs.append(made[key])
    values, column = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return _each("taps", values, column) if each else Setting(values[0], column)


def _compiled_taps(rows: Any, rate: int) -> tuple[Any, _core.Taps]:
    if rows.ndim > 2:
        raise ConfigError(f"taps has shape {rows.shape}, but one clip's needs 1 or 2 axes")
    taps = _core.Taps(rows, rate)
    channels = taps.channels()
    kept = channels[0] if len(channels) == 1 else np.array(channels)
    kept.flags.writeable = False
    return kept, taps
