"""What streams, banks and generators share: calls take turns, and no two objects share state."""

import os
import threading
import weakref
from typing import Any, NoReturn

from ._errors import Error, FormatError


class Stateful:
    """Until it has played, it is known by its arguments and by the calls that have set it up.

    A copy or a pickle repeats those. A subclass's `__init__` ends with `_made_from`.
    """

    def __init__(self) -> None:
        self._foreign = set(vars(self))
        self._lock = threading.Lock()
        self._calls: list[tuple[Any, ...]] = []
        self._played = False
        _alive[id(self)] = self

    def _made_from(self, **arguments: Any) -> None:
        """They must be plain values, which any process and any later release can read."""
        self._arguments = arguments
        self._own = {*vars(self), "_own"} - self._foreign

    def _note(self, *call: Any) -> None:
        if not self._played:
            self._calls.append(call)

    def _rebuild(self, arguments: dict[str, Any], calls: list[tuple[Any, ...]]) -> None:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            if self._played:
                advice = "reset() it first" if hasattr(self, "reset") else "copy it before it does"
                raise TypeError(
                    f"a {type(self).__name__} that has played cannot be copied or pickled; {advice}"
                )
            return {
                "version": 1,
                "arguments": self._arguments,
                "calls": list(self._calls),
                "attributes": {k: each for k, each in vars(self).items() if k not in self._own},
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != 1:
            raise FormatError(f"the {type(self).__name__} was pickled by a later release")
        self._rebuild(state["arguments"], state["calls"])
        vars(self).update(state["attributes"])


class _Abandoned:
    """Takes the place of a lock whose holder was left behind by a fork, part of the way through."""

    def __enter__(self) -> NoReturn:
        raise Error("another thread was using this object when the process forked; make a new one")

    def __exit__(self, *exception: object) -> None:
        pass


_alive: weakref.WeakValueDictionary[int, Stateful] = weakref.WeakValueDictionary()
_LOCK = type(threading.Lock())


def _refuse_those_in_use() -> None:
    for each in list(_alive.values()):
        for name, value in list(vars(each).items()):
            if name in ("_lock", "_swap_lock") and isinstance(value, _LOCK) and value.locked():
                setattr(each, name, _Abandoned())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_refuse_those_in_use)
