"""Registers a call with PyTorch, so that its transforms and compilers take it for their own."""

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from . import _arguments as arguments
from . import _core, _kinds
from . import _engine as engine
from ._core import SampleType
from ._entry import compiling, entry
from ._errors import GradientError
from ._torch import DTYPES, asks_gradient, device_at, has_tangent, is_concrete, refuse_jit

Options = TypeVar("Options", bound=tuple[Any, ...])
Tensors = Sequence[Any]

_LIBRARY = torch.library.Library("sincline", "FRAGMENT")
_SCHEMA_TYPES: dict[object, str] = {bool: "bool", int: "SymInt", float: "float", str: "str"}
_SCHEMA_TYPES |= {type | None: f"{name}?" for type, name in _SCHEMA_TYPES.items()}  # type: ignore[operator]


class Operator(Generic[Options]):
    """`torch.ops.sincline.<name>` takes some tensors, and then the fields of a NamedTuple.

    A subclass says what it does. Its methods take the tensors as a sequence.
    """

    def __init__(self, name: str, tensors: Sequence[str], options: Any) -> None:
        self.name, self._count, self._options = name, len(tensors), options
        self._node: Any = type(f"Sincline{name.title().replace('_', '')}", (_Node,), {})
        fields = [f"Tensor {each}" for each in tensors]
        for field, annotation in options.__annotations__.items():
            default = options._field_defaults[field]
            text = json.dumps(default) if isinstance(default, str) else default
            fields.append(f"{_SCHEMA_TYPES[annotation]} {field}={text}")
        tags = (torch.Tag.pt2_compliant_tag,)
        _LIBRARY.define(f"{name}({', '.join(fields)}) -> Tensor", tags=tags)
        self._op = getattr(torch.ops.sincline, name).default

        # Autocast has no kernel, and so passes it by: audio in bfloat16 would have 8 bits.
        _LIBRARY.impl(name, entry(self._kernel), "CompositeExplicitAutograd")
        _LIBRARY.impl(name, self._autograd_kernel, "Autograd", with_keyset=True)
        torch.library.register_fake(self._op, self._fake_kernel, lib=_LIBRARY)
        torch.library.register_vmap(self._op, self._vmap_kernel, lib=_LIBRARY)

    def __call__(self, tensors: Tensors, options: Options) -> Any:
        """It goes round the dispatcher where nothing is listening, since that would take longer
        than a short clip."""
        if compiling() or not all(map(is_concrete, tensors)):
            return self.dispatch(tensors, options)
        if any(map(asks_gradient, tensors)):
            return self._differentiate(self.run, tensors, options)
        return self.run(tensors, options)

    def dispatch(self, tensors: Tensors, options: Options) -> Any:
        refuse_jit()
        return self._op(*tensors, *options)

    def run(self, tensors: Tensors, options: Options) -> Any:
        """The work itself, with no regard for gradients."""
        raise NotImplementedError

    def empty_result(self, tensors: Tensors, options: Options) -> Any:
        """Sizes may be symbols. What would need their values is left for `run` to check."""
        raise NotImplementedError

    def batched(self, tensors: Tensors, axes: Sequence[int | None], options: Options) -> Any:
        """All items of those axes in one call, along the result's first axis."""
        raise NotImplementedError

    def check_gradient(self, tensors: Tensors, options: Options) -> None:
        """Raises GradientError if it can carry none."""
        raise NotImplementedError

    def save(self, ctx: Any, tensors: Tensors) -> None:
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)

    def backward(
        self, ctx: Any, gradient: Any, wanted: Sequence[bool], options: Options
    ) -> Tensors:
        raise NotImplementedError

    def jvp(self, ctx: Any, tangents: Tensors, options: Options) -> Any:
        """A tensor that has no tangent has None."""
        raise NotImplementedError

    def require_floats(self, dtype: str | None) -> None:
        if dtype is not None and "float" not in dtype:
            raise GradientError(f"{self.name} carries no gradient into {dtype}; detach x")

    def _split(self, given: Sequence[Any]) -> tuple[Tensors, Options]:
        """The dispatcher leaves off the last arguments if they have their defaults."""
        return given[: self._count], self._options(*given[self._count :])

    def _differentiate(
        self, run: Callable[[Tensors, Options], Any], tensors: Tensors, options: Options
    ) -> Any:
        self.check_gradient(tensors, options)
        return self._node.apply((self, run, options), *tensors)

    def _kernel(self, *given: Any) -> Any:
        tensors, options = self._split(given)
        return self.run([each.detach() for each in tensors], options)

    def _fake_kernel(self, *given: Any) -> Any:
        return self.empty_result(*self._split(given))

    def _vmap_kernel(self, _: Any, axes: Sequence[int | None], *given: Any) -> tuple[Any, int]:
        tensors, options = self._split(given)
        return self.batched(tensors, axes[: self._count], options), 0

    def _autograd_kernel(self, keys: Any, *given: Any) -> Any:
        """torch.library.register_autograd has no forward mode, and fails under torch.func."""
        tensors, options = self._split(given)
        modes = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()
        run = functools.partial(self._below_autograd, keys, modes)
        # A compiled graph enters forward mode without telling Python, so it is always asked.
        if not any(asks_gradient(each) or has_tangent(each) for each in tensors):
            return run(tensors, options)
        with enable_single_level_autograd_function():
            return self._differentiate(run, tensors, options)

    def _below_autograd(
        self, keys: Any, modes: tuple[bool, bool], tensors: Tensors, options: Options
    ) -> Any:
        # A node turns both modes off, but the outer transforms of torch.func still need them.
        with (
            torch.set_grad_enabled(modes[0]),
            forward_ad._set_fwd_grad_enabled(modes[1]),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return self._op.redispatch(keys & torch._C._after_autograd_keyset, *tensors, *options)


class _Node(_SingleLevelFunction):  # type: ignore[misc]
    """As the node of a built-in operator, it serves one level of torch.func at a time."""

    @staticmethod
    def forward(ctx: Any, call: tuple[Operator[Any], Any, Any], *tensors: Any) -> Any:
        ctx.operator, run, ctx.options = call
        ctx.set_materialize_grads(False)
        ctx.operator.save(ctx, tensors)
        return run(tensors, ctx.options)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        wanted = ctx.needs_input_grad[1:]
        if gradient is None:
            return (None,) * (1 + len(wanted))
        return None, *ctx.operator.backward(ctx, gradient, wanted, ctx.options)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> Any:
        return ctx.operator.jvp(ctx, tangents, ctx.options)


def are_known(*sizes: Any) -> bool:
    """Whether they are numbers. To compare a symbol would tie the graph to the answer."""
    return not any(isinstance(size, torch.SymInt) for size in sizes)


def count(name: str, value: Any) -> Any:
    """A number of frames, which may follow from a symbolic size."""
    if value is None or isinstance(value, torch.SymInt):
        return value
    return arguments.integer(name, value)


def real(name: str, value: Any) -> float | None:
    """A graph is made for one value of it."""
    if isinstance(value, torch.SymInt | torch.SymFloat):
        return float(value)
    return None if value is None else arguments.real(name, value)


def type_name(name: str, dtype: object) -> str | None:
    return None if dtype is None else arguments.sample_type(name, dtype).name


def new_result(x: Any, shape: Sequence[Any], type: SampleType, device: str | None) -> Any:
    """Where a call on `x` that names this device has its result."""
    where = x.device
    if device is not None:
        kind = _kinds.of(x)
        source = engine.Side(kind, kind.place(x))
        where = device_at(engine.place_work(source, arguments.place(device)).target.place)
    return x.new_empty(shape, dtype=DTYPES[type], device=where)


def sliced_frames(start: Any, stop: Any, whole: Any) -> Any:
    end = whole if stop is None else stop
    if are_known(start, end, whole):
        return _core.frames_in_range(start, end, whole)
    return end - start


def padded_to_whole(gradient: Any, start: Any, stop: Any, whole: Any) -> Any:
    """The gradient of the whole output, from that of a slice. Time is last."""
    if stop is None and are_known(start) and start == 0:
        return gradient
    return torch.nn.functional.pad(gradient, (start, 0 if stop is None else whole - stop))


def widest(dtype: Any) -> str:
    """What a gradient for this type is computed in."""
    return "float64" if dtype is torch.float64 else "float32"
