"""What a public call does first, where PyTorch is about."""

import functools
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _core

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def entry(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keeps PyTorch's compiler out of the call, and a DataLoader's worker to one thread.

    The first is as torch.compiler.disable, without the seconds that importing the compiler takes.
    """
    disabled: Callable[Arguments, Result] | None = None

    def limited(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        _limit_threads()
        return call(*arguments, **options)

    @functools.wraps(call)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        nonlocal disabled
        if "torch" not in sys.modules:
            return call(*arguments, **options)
        if "torch._dynamo" not in sys.modules:
            _limit_threads()
            return call(*arguments, **options)
        if disabled is None:
            disabled = sys.modules["torch"].compiler.disable(limited)
        return disabled(*arguments, **options)

    return run


def compiling() -> bool:
    """Whether PyTorch's compiler is reading the caller, which must then go on through `entry`.

    A call that is too short for the cost of `entry`, and starts no threads, asks this first.
    """
    if "torch._dynamo" not in sys.modules:
        return False
    asks = getattr(sys.modules["torch"].compiler, "is_dynamo_compiling", None)
    return asks is None or asks() is True


def _limit_threads() -> None:
    """The workers fill the cores already. One cannot tell that it is one until it is running."""
    if (data := sys.modules.get("torch.utils.data")) is None:
        return
    worker_info = getattr(data, "get_worker_info", None)  # The import may be under way.
    if worker_info is not None and worker_info() is not None:
        _core.limit_default_threads(1)
