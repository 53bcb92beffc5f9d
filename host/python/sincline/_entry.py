"""What a public call does first, where PyTorch is about."""

import functools
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _core

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def entry(call: Callable[Arguments, Result], operator: bool = False) -> Callable[Arguments, Result]:
    """Keeps PyTorch's compiler out of the call, and a DataLoader's worker to one thread.

    The first is as torch.compiler.disable, without the seconds that importing the compiler takes.
    """
    disabled: Callable[Arguments, Result] | None = None
    name = call.__name__

    def limited(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        _limit_threads()
        return call(*arguments, **options)

    @functools.wraps(call)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        nonlocal disabled
        if not _is_imported("torch"):
            return call(*arguments, **options)
        if not _is_imported("torch._dynamo"):
            _limit_threads()
            return call(*arguments, **options)
        if operator and compiling():
            from . import _compiled

            result: Result | None = getattr(_compiled, name)(*arguments, **options)
            if result is not None:
                return result
        if disabled is None:
            import torch

            disabled = torch.compiler.disable(limited)
        return disabled(*arguments, **options)

    return run


def operator_entry(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """As `entry`, but the compiler first tries the function of that name in `_compiled`."""
    return entry(call, operator=True)


def compiling() -> bool:
    """Whether PyTorch's compiler is reading the caller, which must then go on through `entry`.

    A call that is too short for the cost of `entry`, and starts no threads, asks this first.
    """
    if not _is_imported("torch._dynamo"):
        return False
    import torch

    return bool(torch.compiler.is_dynamo_compiling())


def constant_for_compiler(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """As torch.compiler.assume_constant_result: the compiler runs it, and does not read it."""
    vars(call)["_dynamo_marked_constant"] = True
    return call


@constant_for_compiler
def _is_imported(module: str) -> bool:
    """The compiler would walk through sys.modules, and fail if that imported anything."""
    return module in sys.modules


def _limit_threads() -> None:
    """The workers fill the cores already. One cannot tell that it is one until it is running."""
    if (data := sys.modules.get("torch.utils.data")) is None:
        return
    worker_info = getattr(data, "get_worker_info", None)  # The import may be under way.
    if worker_info is not None and worker_info() is not None:
        _core.limit_default_threads(1)
