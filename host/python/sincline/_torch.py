"""PyTorch's tensors."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils import _python_dispatch
from torch.utils.dlpack import to_dlpack

from ._core import SampleType
from ._errors import ConfigError, GradientError, TracingError
from ._kinds import HOST, Kind, Shape, stored_name

# Older releases lack the wider unsigned types.
DTYPES = {type: getattr(torch, stored_name(type), None) for type in SampleType}
# A quicker question than _makes_graph(), which older releases cannot answer.
_in_dispatch_mode = getattr(_python_dispatch, "is_in_torch_dispatch_mode", lambda: True)


def _makes_graph() -> bool:
    if (proxies := sys.modules.get("torch.fx.experimental.proxy_tensor")) is None:
        return False
    mode = getattr(proxies, "get_proxy_mode", None) or proxies.get_innermost_proxy_mode
    return mode() is not None


def refuse_jit() -> None:
    if torch._C._is_tracing():
        raise TracingError("Sincline cannot be traced by torch.jit.trace; use torch.export")


def _refuse_tracing() -> None:
    """A trace would hold a result's allocation, and nothing that fills it."""
    refuse_jit()
    if _in_dispatch_mode() and _makes_graph():
        raise TracingError(
            "this call cannot be traced by make_fx, torch.func.linearize or torch.export; only "
            "resample, convolve and mel_features can, on tensors and without out"
        )


def _require_dense(tensor: Any) -> None:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError("a tensor must be dense, not sparse or nested")


def asks_gradient(tensor: Any) -> bool:
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    return forward_ad._current_level >= 0 and has_tangent(tensor)


def has_tangent(tensor: Any) -> bool:
    return not tensor.is_inference() and forward_ad.unpack_dual(tensor, level=0).tangent is not None


def is_concrete(tensor: Any) -> bool:
    """Whether it has samples of its own, and no transform, trace or mode is to see the call."""
    return (
        type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and not torch._C._are_functorch_transforms_active()
        and not _in_dispatch_mode()
        and not torch._C._is_tracing()
        and torch._C._has_storage(tensor)
    )


@functools.cache
def device_at(place: int) -> Any:
    return torch.device("cpu") if place == HOST else torch.device("cuda", place)


class Torch(Kind):
    name = "torch"
    on_gpu = True

    def adopt(self, array: Any) -> Any:
        _require_dense(array)
        _refuse_tracing()
        if array.is_neg() or array.data_ptr() % array.element_size():
            return array.clone()
        return array

    def has_gradient(self, array: Any) -> bool:
        # Under torch.func, even a constant has no memory until an operator unwraps it.
        return asks_gradient(array) or bool(torch._C._are_functorch_transforms_active())

    def needs_operator(self, array: Any) -> bool:
        _require_dense(array)
        return not is_concrete(array) or asks_gradient(array)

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
            not is_concrete(first)
            or not (first.is_cuda or first.is_cpu)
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
        if DTYPES[type] is None:
            raise TypeError(f"this release of PyTorch has no {type.name}")

    def claim(self, out: Any) -> bool:
        if self.has_gradient(out):
            raise GradientError("out requires a gradient, which writing into it would lose")
        # So that a backward pass that has saved it notices the change.
        torch.autograd.graph.increment_version(out)
        return self.adopt(out) is out and bool(out.is_contiguous())

    def empty(self, shape: Shape, type: SampleType, place: int) -> Any:
        size = shape[0] if len(shape) == 1 else shape
        return torch.empty(size, dtype=DTYPES[type], device=device_at(place))

    def view(self, memory: Any, offset: int, shape: Shape, type: SampleType) -> Any:
        if memory.dtype is not DTYPES[type]:
            memory = memory.view(DTYPES[type])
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
    dtypes = [DTYPES[types[0]]] * len(types) if _all_alike(types) else map(DTYPES.get, types)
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
