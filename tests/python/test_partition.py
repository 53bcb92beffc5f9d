"""A model's stream that leaves part of the GPU to the audio, and the count of chunks held up."""

import gc
import subprocess
import sys

import numpy as np
import pytest
from frameworks import load
from signals import assert_close, noise

import sincline
from sincline import Chain, ConfigError, fx, partition_gpu

# Each block notes its multiprocessor, and stays there for some cycles.
OCCUPY = """extern "C" __global__ void occupy(int* reached, long long cycles) {
    unsigned multiprocessor;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    reached[multiprocessor] = 1;
    for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""


def occupy(cupy, stream, cycles):
    with stream:
        reached = cupy.zeros(1024, "int32")
        cupy.RawKernel(OCCUPY, "occupy")((2048,), (512,), (reached, np.int64(cycles)))
    return reached


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"device": "cpu"}, "only a CUDA GPU"),
        ({"device": "opencl"}, "only a CUDA GPU"),
        ({"keep": 0}, "keep is 0"),
        ({"keep": -8}, "keep is -8"),
    ],
)
def test_bad_arguments_are_named(given, message):
    with pytest.raises(ConfigError, match=message):
        partition_gpu(**given)


def test_an_absent_gpu_is_a_backend_error():
    with pytest.raises(sincline.BackendError, match="CUDA"):
        partition_gpu("cuda:99", keep=8)


def test_a_stream_on_the_cpu_counts_its_chunks_and_none_is_contended():
    stream = Chain([fx.Gain(-6)]).stream(48000, block=64)
    stream.push(noise(640))
    assert stream.stats() == sincline.EngineStats(10, contended_chunks=0, device_failure=None)


@pytest.mark.frameworks
def test_cupy_stays_within_the_partition():
    cupy = load("cupy-cuda").module
    partition = partition_gpu(cupy.cuda.Device(0), keep=16)
    external = getattr(cupy.cuda.Stream, "from_external", None)
    stream = external(partition) if external else cupy.cuda.ExternalStream(partition.model_stream)
    reached = occupy(cupy, stream, 10**6)
    stream.synchronize()
    assert reached.get().sum() == partition.model_multiprocessors
    total = cupy.cuda.Device(0).attributes["MultiProcessorCount"]
    assert 16 <= partition.kept_multiprocessors == total - partition.model_multiprocessors


def test_pytorch_and_our_own_calls_work_on_the_stream_after_the_partition_is_dropped(cuda_tensors):
    torch, x = cuda_tensors.module, noise(64, 300)
    stream = torch.cuda.ExternalStream(partition_gpu(keep=16).model_stream)
    gc.collect()
    with torch.cuda.stream(stream):
        given = cuda_tensors.put(x)
        product, resampled = given @ given.T, sincline.resample(given, 3, 2, axis=-1)
        assert_close(cuda_tensors.get(product), x @ x.T, -100)
        assert_close(cuda_tensors.get(resampled), sincline.resample(x, 3, 2, axis=-1), -100)


@pytest.mark.frameworks
def test_a_push_that_waits_for_other_work_is_contended():
    cupy = load("cupy-cuda").module
    stream = Chain([fx.Gain(-6)]).stream(48000, block=64, device="cuda")
    other = cupy.cuda.Stream(non_blocking=True)
    occupy(cupy, other, 1)  # The first launch compiles it.
    for _ in range(3):
        occupy(cupy, other, 10**8)
        stream.push(noise(640))
        other.synchronize()
    assert stream.stats().contended_chunks > 0
    assert stream.stats().device_failure is None


@pytest.mark.frameworks
def test_a_child_is_refused_and_the_parent_exits_with_work_in_flight():
    load("torch-cuda")
    script = """if True:
        import os, sincline, torch
        audio = sincline.Chain([sincline.fx.Gain(-6)]).stream(100, block=6000, device="cuda")
        stream = torch.cuda.ExternalStream(sincline.partition_gpu().model_stream)
        if (child := os.fork()) == 0:
            try:
                sincline.partition_gpu(keep=8)
            except sincline.BackendError as error:
                del audio
                os._exit(0 if "forked" in str(error) else 1)
            os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        with torch.cuda.stream(stream):
            held = torch.ones(1 << 20, device="cuda")
            torch.cuda._sleep(10**8)
    """
    command = [sys.executable, "-W", "ignore", "-c", script]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")
