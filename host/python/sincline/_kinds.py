"""What differs between frameworks. None is imported until a caller brings or names it."""

import functools
import importlib
import mmap
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

import numpy as np

from ._core import Exported, SampleType
from ._errors import BackendError, ConfigError, TracingError

Shape: TypeAlias = tuple[int, ...]

# A place is a CUDA device's number, or one of these.
HOST = -1
ANY_GPU = -2
OPENCL = 1 << 16  # plus its device's number. It only works: no framework keeps arrays there.

# A fork waits for our imports, since the child would find that module's own lock held for ever.
_importing = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_importing.acquire,
        after_in_parent=_importing.release,
        after_in_child=_importing.release,
    )


def _imported(name: str) -> Any:
    with _importing:
        return importlib.import_module(name, __package__)


@functools.cache
def operators(call: str) -> Any:
    """The module that registers this call with PyTorch."""
    return _imported(f"._{call}_operator")


def is_bytes(given: object) -> bool:
    if isinstance(given, memoryview):
        return given.format[-1] in "Bc"
    return isinstance(given, (bytes, bytearray, mmap.mmap))


def stored_name(type: SampleType) -> str:
    return "uint8" if type in (SampleType.mulaw, SampleType.alaw) else type.name


@functools.cache
def numpy_dtype(type: SampleType) -> np.dtype[Any]:
    if type is SampleType.bfloat16:
        try:
            _imported("ml_dtypes")
        except ImportError:
            raise TypeError("outside PyTorch, bfloat16 needs the package ml_dtypes") from None
    return np.dtype(stored_name(type))


class Kind:
    """NumPy's ways, which the others amend.

    A framework allocates its own results wherever it can. They then live by its rules for
    streams, come from the pool that already holds the GPU's memory, and are ordinary arrays.
    """

    name = "numpy"
    on_host = True
    on_gpu = False
    allocates = True

    def adopt(self, array: Any) -> Any:
        """The same samples in a form that DLPack can describe, copied only if they must be."""
        if type(array) is not np.ndarray:
            rows = array if isinstance(array, list | tuple) else [array]
            if rows and is_bytes(rows[0]):
                raise TypeError(
                    "bytes do not say what samples they hold; give in_dtype, such as 'int16' or "
                    "'mulaw', or make an array of them with numpy.frombuffer"
                )
            array = np.asarray(array)
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def has_gradient(self, array: Any) -> bool:
        return False

    def needs_operator(self, array: Any) -> bool:
        """Whether the framework must see the call, for a gradient, a transform or a trace."""
        return False

    def place(self, array: Any) -> int:
        return HOST

    def plain_place(self, arrays: Sequence[Any]) -> int | None:
        """Where arrays of one class and type all lie, if none has a gradient or needs `adopt`."""
        plain = type(arrays[0]) is np.ndarray and arrays[0].dtype.isnative
        return HOST if plain and all(array.flags.aligned for array in arrays) else None

    def current_gpu(self) -> int:
        return 0

    def stream(self, gpu: int) -> int:
        return 0

    def export(self, array: Any) -> Any:
        """For the compiled module, with no copy and no wait between streams."""
        return array.view(np.uint16) if array.dtype.kind == "V" else array

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def contiguous(self, array: Any) -> Any:
        return np.ascontiguousarray(array)

    def widen(self, array: Any) -> Any:
        return array.astype(np.float32)

    def scaled(self, array: Any, factor: float) -> Any:
        return (array * factor).astype(array.dtype, copy=False)

    def check_result(self, type: SampleType) -> None:
        """Raises if this framework cannot hold the type."""
        numpy_dtype(type)

    def claim(self, out: Any) -> bool:
        """Whether a result may be written straight into the caller's array."""
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be an array, not {type(out).__name__}")
        return bool(out.flags.carray and out.dtype.isnative)

    def empty(self, shape: Shape, type: SampleType, place: int) -> Any:
        return np.empty(shape, numpy_dtype(type))

    def view(self, memory: Any, offset: int, shape: Shape, type: SampleType) -> Any:
        """A part of a contiguous array, from `offset` bytes on."""
        return np.ndarray(shape, numpy_dtype(type), self.export(memory), offset)

    def views(
        self, memory: Any, offsets: list[int], shapes: list[Shape], types: list[SampleType]
    ) -> list[Any]:
        """Results that follow each other in flat memory. A pickle of one holds no other."""
        return [self.view(memory, *part) for part in zip(offsets, shapes, types, strict=True)]

    def receive(self, result: Exported | None, shape: Shape, type: SampleType, place: int) -> Any:
        """A result from the library's own memory, for a framework that cannot allocate."""
        raise NotImplementedError


class Cupy(Kind):
    name = "cupy"
    on_host = False
    on_gpu = True

    def __init__(self) -> None:
        self._cupy = _imported("cupy")

    def adopt(self, array: Any) -> Any:
        return array

    def place(self, array: Any) -> int:
        return int(array.device.id)

    def plain_place(self, arrays: Sequence[Any]) -> int | None:
        places = set(map(self.place, arrays))
        return places.pop() if len(places) == 1 else None

    def current_gpu(self) -> int:
        return int(self._cupy.cuda.runtime.getDevice())

    def stream(self, gpu: int) -> int:
        with self._cupy.cuda.Device(gpu):
            return int(self._cupy.cuda.get_current_stream().ptr)

    def export(self, array: Any) -> object:
        # CuPy asks the driver about its pointer, which is null if it is empty.
        if array.size == 0:
            return super().export(np.empty(array.shape, array.dtype))
        return array.__dlpack__(stream=-1)

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def contiguous(self, array: Any) -> Any:
        with array.device:
            return self._cupy.ascontiguousarray(array)

    def widen(self, array: Any) -> Any:
        with array.device:
            return array.astype(np.float32)

    def scaled(self, array: Any, factor: float) -> Any:
        with array.device:
            return super().scaled(array, factor)

    def claim(self, out: Any) -> bool:
        return bool(out.flags.c_contiguous)

    def empty(self, shape: Shape, type: SampleType, place: int) -> Any:
        with self._cupy.cuda.Device(place):
            return self._cupy.empty(shape, numpy_dtype(type))

    def view(self, memory: Any, offset: int, shape: Shape, type: SampleType) -> Any:
        start = memory.data + offset if offset else memory.data
        return self._cupy.ndarray(shape, numpy_dtype(type), start)


class Jax(Kind):
    """JAX names no stream, lends no memory, and may reuse an array's as soon as it is dropped.

    So a call waits for its own work, and hands over finished results.
    """

    name = "jax"
    on_gpu = True
    allocates = False

    def __init__(self) -> None:
        self._jax = _imported("jax")

    def adopt(self, array: Any) -> Any:
        if isinstance(array, self._jax.core.Tracer):
            raise TracingError(
                "Sincline cannot be traced by jax.jit, jax.grad or jax.vmap; "
                "call it outside them, or through jax.pure_callback"
            )
        if len(array.devices()) != 1:
            raise ConfigError("a JAX array must lie on one device, but this one is sharded")
        return array

    def place(self, array: Any) -> int:
        device_type, index = array.__dlpack_device__()
        if int(device_type) in (1, 3):  # DLPack's plain and pinned host memory
            return HOST
        return int(index)

    def export(self, array: Any) -> object:
        return array.block_until_ready().__dlpack__()

    def contiguous(self, array: Any) -> Any:
        return array

    def check_result(self, type: SampleType) -> None:
        if type is SampleType.float64 and not self._jax.config.jax_enable_x64:
            raise TypeError("JAX holds float64 only with its setting jax_enable_x64")

    def claim(self, out: Any) -> bool:
        raise TypeError("out cannot be a JAX array, as those never change")

    def receive(self, result: Exported | None, shape: Shape, type: SampleType, place: int) -> Any:
        if 0 in shape:
            return self._jax.device_put(np.empty(shape, numpy_dtype(type)), self._device(place))
        return self._jax.numpy.from_dlpack(result)

    def _device(self, place: int) -> Any:
        for device in self._jax.local_devices(backend="cpu" if place == HOST else "gpu"):
            if place == HOST or device.local_hardware_id == place:
                return device
        raise BackendError(f"JAX has no device cuda:{place}")


NUMPY = Kind()


@functools.cache
def named(name: str) -> Kind:
    if name == "torch":
        return cast(Kind, _imported("._torch").Torch())
    if name == "cupy":
        return Cupy()
    if name == "jax":
        return Jax()
    if name == "numpy":
        return NUMPY
    raise ConfigError(f"kind is {name!r}, but must be one of numpy, torch, cupy, jax")


@functools.lru_cache(maxsize=64)
def _of_class(cls: type) -> Kind:
    # JAX's tracers pass for its arrays only one by one, not as classes.
    bases = [("torch", "torch", "Tensor"), ("cupy", "cupy", "ndarray")]
    bases += [("jax", "jax", "Array"), ("jax", "jax.core", "Tracer")]
    for name, module, base in bases:
        if issubclass(cls, getattr(sys.modules.get(module), base, ())):
            return named(name)
    return NUMPY


def of(array: object) -> Kind:
    cls: type = array.__class__
    return _of_class(cls)
