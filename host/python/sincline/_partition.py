"""Shares a CUDA GPU between audio and a model in the same process."""

import dataclasses

from . import _arguments as arguments
from . import _core
from ._entry import entry
from ._errors import ConfigError
from ._kinds import ANY_GPU, HOST, OPENCL


@dataclasses.dataclass(frozen=True)
class GpuPartition:
    """What `partition_gpu` gives. Dropping it frees nothing, so the stream stays valid."""

    model_stream: int  # a cudaStream_t, as torch.cuda.ExternalStream takes it
    model_multiprocessors: int
    kept_multiprocessors: int
    device: int

    def __cuda_stream__(self) -> tuple[int, int]:
        """CUDA's protocol for streams, which cupy.cuda.Stream.from_external reads."""
        return 0, self.model_stream


@entry
def partition_gpu(device: object = "cuda", *, keep: int | None = None) -> GpuPartition:
    """Gives a stream for a model, whose kernels leave some multiprocessors free for the audio.

    Call it once the audio's streams are made, and while the model is idle. It needs CUDA 12.4.

    Args:
        device: Such as "cuda:1", or any framework's device. "cuda" is the first GPU.
        keep: The fewest multiprocessors to keep from the model. By default, enough that each
            `ChainStream`, `Amplifier` and `Convolver` on that GPU together take half of their
            shortest `block`. A `StreamBank` or a `Stream` is not counted, so give it for those.
    """
    gpu = arguments.place(device)
    if gpu is None or gpu == HOST or gpu >= OPENCL:
        raise ConfigError(f"device is {device!r}, but only a CUDA GPU can be partitioned")
    gpu = 0 if gpu == ANY_GPU else gpu
    if keep is not None and (keep := arguments.integer("keep", keep, bits=32)) < 1:
        raise ConfigError(f"keep is {keep}, but must be 1 or more, or None")
    return GpuPartition(*_core.partition_gpu(gpu, keep or 0), gpu)
