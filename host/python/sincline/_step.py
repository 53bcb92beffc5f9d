"""What the steps of a chain share."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np

from . import _core
from . import _settings as settings
from ._errors import ConfigError, FormatError, GradientError
from ._settings import Count, Setting, common_count

# A step, a Chain, or a list of those.
Steps: TypeAlias = "Step | Iterable[Steps]"

# More numbers than this are printed as their shape.
_MOST_PRINTED = 16


class Step:
    """The base of the steps in `sincline.fx`, which are frozen data classes."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]
    _chains: _core.Chains
    _count: Count | None

    def __post_init__(self) -> None:
        name = type(self).__name__
        try:
            checked = self._checked()
            count = common_count([each.per_clip for each in checked.values()])
            columns = [each.column for each in checked.values() if each.column is not None]
            chains = _compiled(name, columns)
        except (ConfigError, GradientError, TypeError) as error:
            raise type(error)(f"fx.{name}: {error}") from None
        own = vars(self)
        for field, each in checked.items():
            own[field] = each.value
        own["_chains"], own["_count"] = chains, count

    def _checked(self) -> dict[str, Setting]:
        """In the order that the compiled module takes them."""
        own = vars(self)
        return {
            name: _CHECKS.get(name, settings.numbers)(name, own[name])
            for name in self.__dataclass_fields__
        }

    def _inner(self) -> Iterable["Step"]:
        return ()

    def __repr__(self) -> str:
        words = []
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.default is dataclasses.MISSING:
                words.append(printed(value))
            elif field.repr and printed(value) != printed(field.default):
                words.append(f"{field.name}={printed(value)}")
        return f"fx.{type(self).__name__}({', '.join(words)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._chains.equals(other._chains)

    def __hash__(self) -> int:
        return hash(type(self))

    def __getstate__(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {"version": 1, "settings": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != 1:
            raise FormatError("the step was pickled by a later release")
        vars(self).update(state["settings"])
        self.__post_init__()


def _compiled(name: str, columns: list[Any]) -> _core.Chains:
    try:
        return cast(_core.Chains, getattr(_core.Chains, name)(*columns))
    except ConfigError as error:
        # It is checked as a chain of one step, but has no place yet.
        raise ConfigError(re.sub(r"step 0 \(\w+\): ", "", str(error), count=1)) from None


def printed(value: Any) -> str:
    if isinstance(value, float):
        return str(np.float32(value)).removesuffix(".0")
    if isinstance(value, np.ndarray):
        if value.size > _MOST_PRINTED:
            return f"<{' x '.join(map(str, value.shape))} taps>"
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return repr(value)
    if len(value) > _MOST_PRINTED and not isinstance(value[0], Step):
        return f"<{len(value)} values>"
    return f"[{', '.join(map(printed, value))}]"


def flattened(given: Any) -> Iterator[Step]:
    if isinstance(given, Step):
        yield given
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes):
        for each in given:
            yield from flattened(each)
    else:
        raise TypeError(f"a chain holds steps of sincline.fx, but was given {given!r}")


def at_any_depth(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from at_any_depth(step._inner())


def place_of(number: int, step: Step) -> str:
    """As the library's own errors give it."""
    return f"step {number} ({getattr(step, 'kind', type(step).__name__.lower())})"


def series(given: Any) -> Setting:
    steps = tuple(flattened(given))
    count = common_count(
        [each._count.within(place_of(n, each)) for n, each in enumerate(steps) if each._count]
    )
    return Setting(steps, _core.Chains.in_series([step._chains for step in steps]), count)


def for_every_stream(given: Steps) -> tuple[tuple[Step, ...], _core.Chains]:
    """A bank's chain, as steps and compiled."""
    steps, compiled, count = series(given)
    if count:
        raise ConfigError(f"{count}, but a bank takes one value for each setting; see set_gain")
    return steps, compiled


def _branches(name: str, given: Any) -> Setting:
    if not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list of chains, not {given!r}")
    each = [series(branch) for branch in given]
    count = common_count(
        [branch.per_clip.within(f"branch {n}") for n, branch in enumerate(each) if branch.per_clip]
    )
    return Setting(tuple(b.value for b in each), [b.column for b in each], count)


# All other settings are numbers.
_CHECKS: dict[str, Callable[[str, Any], Setting]] = {
    "around": lambda _, given: series(given),
    "branches": _branches,
    "chain": lambda _, given: series(given),
    "factor": settings.integers,
    "kind": settings.choice(_core.FilterKind),
    "matrix": settings.matrices,
    "model": settings.models,
    "phase": settings.choice(_core.Phase),
    "quality": settings.choice(_core.Quality),
    "rate": settings.integers,
}
