"""PyTorch's tensors, and the gradients of conversions and convolutions."""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils import _python_dispatch
from torch.utils.dlpack import to_dlpack

from ._core import SampleType, max_sample
from ._errors import ConfigError, GradientError, TracingError
from ._kinds import HOST, Kind, Shape, stored_name

# Older releases lack the wider unsigned types.
_DTYPES = {type: getattr(torch, stored_name(type), None) for type in SampleType}
# A quicker question than _makes_graph(), which older releases cannot answer.
_in_dispatch_mode = getattr(_python_dispatch, "is_in_torch_dispatch_mode", lambda: True)


def _makes_graph() -> bool:
    if (proxies := sys.modules.get("torch.fx.experimental.proxy_tensor")) is None:
        return False
    mode = getattr(proxies, "get_proxy_mode", None) or proxies.get_innermost_proxy_mode
    return mode() is not None


def _refuse_tracing() -> None:
    """A trace would hold a result's allocation, and nothing that fills it."""
    if torch._C._is_tracing():
        raise TracingError("Sincline cannot be traced by torch.jit.trace; call it outside")
    if _in_dispatch_mode() and _makes_graph():
        raise TracingError(
            "Sincline cannot be traced by make_fx, torch.func.linearize or torch.export; call it "
            "outside them, or use torch.func.jvp or torch.compile"
        )


@functools.cache
def _device(place: int) -> Any:
    return torch.device("cpu") if place == HOST else torch.device("cuda", place)


class Torch(Kind):
    name = "torch"
    on_gpu = True

    def adopt(self, array: Any) -> Any:
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError("a tensor must be dense, not sparse or nested")
        _refuse_tracing()
        if array.is_neg() or array.data_ptr() % array.element_size():
            return array.clone()
        return array

    def has_gradient(self, array: Any) -> bool:
        if array.requires_grad and torch.is_grad_enabled():
            return True
        # Under torch.func, even a constant has no memory until a Function unwraps it.
        if torch._C._are_functorch_transforms_active():
            return True
        return forward_ad.unpack_dual(array).tangent is not None

    def place(self, array: Any) -> int:
        if array.is_cuda:
            return int(array.get_device())
        if not array.is_cpu:
            raise ConfigError(f"a tensor must lie on the CPU or on CUDA, not on {array.device}")
        return HOST

    def plain_place(self, arrays: Sequence[Any]) -> int | None:
        """A tensor that is not dense or not aligned is refused later, by DLPack or the library."""
        first = arrays[0]
        if (
            type(first) is not torch.Tensor
            or not (first.is_cuda or first.is_cpu)
            or torch._C._is_tracing()
            or _in_dispatch_mode()
            or torch._C._are_functorch_transforms_active()
            or forward_ad._current_level >= 0
        ):
            return None
        device, records = first.device, torch.is_grad_enabled()
        for array in arrays:
            if (records and array.requires_grad) or array.is_neg() or array.device != device:
                return None
        return int(first.get_device())

    def current_gpu(self) -> int:
        return int(torch.cuda.current_device()) if torch.cuda.is_initialized() else 0

    def stream(self, gpu: int) -> int:
        return int(torch._C._cuda_getCurrentRawStream(gpu))  # which makes no Stream object

    def export(self, array: Any) -> object:
        return to_dlpack(array)

    def to_numpy(self, array: Any) -> Any:
        _refuse_tracing()
        return array.numpy(force=True)

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def widen(self, array: Any) -> Any:
        return array.float()

    def scaled(self, array: Any, factor: float) -> Any:
        return array * factor

    def check_result(self, type: SampleType) -> None:
        _refuse_tracing()
        if _DTYPES[type] is None:
            raise TypeError(f"this release of PyTorch has no {type.name}")

    def claim(self, out: Any) -> bool:
        if self.has_gradient(out):
            raise GradientError("out requires a gradient, which writing into it would lose")
        # So that a backward pass that has saved it notices the change.
        torch.autograd.graph.increment_version(out)
        return self.adopt(out) is out and bool(out.is_contiguous())

    def empty(self, shape: Shape, type: SampleType, place: int) -> Any:
        size = shape[0] if len(shape) == 1 else shape
        return torch.empty(size, dtype=_DTYPES[type], device=_device(place))

    def linear(
        self, samples: Any, apply: Callable[[Any], Any], adjoint: Callable[[Any], Any]
    ) -> Any:
        """Gives apply(samples), with a gradient."""
        return Linear.apply(samples, LinearMap(apply, adjoint))

    def view(self, memory: Any, offset: int, shape: Shape, type: SampleType) -> Any:
        if memory.dtype is not _DTYPES[type]:
            memory = memory.view(_DTYPES[type])
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        first = memory.storage_offset() + offset // memory.element_size()
        return memory.as_strided(shape, strides, first)

    def views(
        self, memory: Any, offsets: list[int], shapes: list[Shape], types: list[SampleType]
    ) -> list[Any]:
        """Each has a storage of its own, since saving or sending a tensor takes all of that."""
        if memory.is_cpu:
            return _parts_of(memory, offsets, shapes, types)
        return _copies_from(memory, offsets, shapes, types)


def _all_alike(types: list[SampleType]) -> bool:
    return types.count(types[0]) == len(types)


def _parts_of(
    memory: Any, offsets: list[int], shapes: list[Shape], types: list[SampleType]
) -> list[Any]:
    data, results = memoryview(memory.view(torch.uint8).numpy()), []
    dtypes = [_DTYPES[types[0]]] * len(types) if _all_alike(types) else map(_DTYPES.get, types)
    for offset, shape, dtype in zip(offsets, shapes, dtypes, strict=True):
        if count := math.prod(shape):
            flat = torch.frombuffer(data, dtype=dtype, count=count, offset=offset)
        else:
            flat = memory.new_empty(0, dtype=dtype)
        results.append(flat if len(shape) == 1 else flat.view(shape))
    return results


def _copies_from(
    memory: Any, offsets: list[int], shapes: list[Shape], types: list[SampleType]
) -> list[Any]:
    """On a GPU, `record_stream` would ignore a storage that was only part of an allocation."""
    if not _all_alike(types):
        return [
            Torch().view(memory, *part).clone() for part in zip(offsets, shapes, types, strict=True)
        ]
    sizes = list(map(math.prod, shapes))
    flats = list(map(memory.new_empty, sizes))
    if any(sizes):  # PyTorch crashes if there is nothing to copy.
        torch.split_with_sizes_copy(memory[: sum(sizes)], sizes, out=flats)  # in one launch
    pairs = zip(flats, shapes, strict=True)
    return [flat if len(shape) == 1 else flat.view(shape) for flat, shape in pairs]


class LinearMap:
    def __init__(self, apply: Callable[[Any], Any], adjoint: Callable[[Any], Any]) -> None:
        self.apply, self.adjoint = apply, adjoint


class Linear(torch.autograd.Function):  # type: ignore[misc]
    """A linear map needs nothing saved, and is its own derivative."""

    @staticmethod
    def forward(samples: Any, map: LinearMap) -> Any:
        return map.apply(samples.detach())

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.map = inputs[1]

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return ctx.map.adjoint(gradients[0]), None

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return ctx.map.apply(tangents[0])

    @staticmethod
    def vmap(info: Any, axes: Any, samples: Any, map: LinearMap) -> tuple[Any, int]:
        return torch.stack([map.apply(each) for each in samples.unbind(axes[0])]), 0


def _flipped_and_clean(samples: Any) -> Any:
    return torch.where(samples.abs() <= max_sample, samples, 0).flip(-1)


class Convolution(torch.autograd.Function):  # type: ignore[misc]
    """Along the last axis of two tensors of one rank, whose other axes broadcast.

    `convolve(x, taps, start, stop)` does the work, and is itself differentiable.
    """

    @staticmethod
    def forward(x: Any, taps: Any, convolve: Callable[..., Any]) -> Any:
        return convolve(x.detach(), taps.detach())

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(*inputs[:2])
        ctx.save_for_forward(*inputs[:2])
        ctx.convolve = inputs[2]

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        gradient, (x, taps) = gradients[0], ctx.saved_tensors

        def correlate(mine: Any, other: Any) -> Any:
            if gradient.numel() == 0:
                return torch.zeros_like(mine)
            first = other.shape[-1] - 1
            each = ctx.convolve(gradient, _flipped_and_clean(other), first, first + mine.shape[-1])
            # A response must be finite, but loss scaling and debugging rely on seeing a NaN.
            spoiled = (gradient * 0).sum(-1, keepdim=True) + (other * 0).sum(-1, keepdim=True)
            return (each + spoiled).sum_to_size(mine.shape).to(mine.dtype)

        of_x, of_taps, _ = ctx.needs_input_grad
        return correlate(x, taps) if of_x else None, correlate(taps, x) if of_taps else None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        x, taps = ctx.saved_tensors
        return ctx.convolve(tangents[0], taps) + ctx.convolve(x, tangents[1])

    @staticmethod
    def vmap(info: Any, axes: Any, x: Any, taps: Any, convolve: Any) -> tuple[Any, int]:
        pair = zip((x, taps), axes, strict=False)
        return convolve(*(t[None] if axis is None else t.movedim(axis, 0) for t, axis in pair)), 0


# Function.apply works this out at each call, which takes longer than a short conversion.
for _function in (Linear, Convolution):
    _function.forward.__signature__ = inspect.signature(_function.forward)  # type: ignore[union-attr]
