"""On a GPU, calls join the framework's current stream, and do not wait for it."""

import contextlib

import numpy as np
import pytest
from frameworks import load
from signals import assert_close, noise

import sincline
from sincline import Chain, fx, resample

SPIN_CYCLES = 10**9  # about half a second
# Only its last step changes anything.
CHAIN = Chain([fx.Filter("peak", 500, db=0), fx.Convolve([1.0], 3000), fx.Resample(2000)])


@contextlib.contextmanager
def side_stream(framework):
    """Makes a new stream current, and gives PyTorch's handle to it."""
    torch = load("torch-cuda").module
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    if framework.kind == "torch":
        with torch.cuda.stream(stream):
            yield stream
    else:
        with framework.module.cuda.Stream(non_blocking=True) as own:
            yield torch.cuda.ExternalStream(own.ptr)
    torch.cuda.synchronize()


def hold_up(stream):
    """Returns an event that passes when the stream moves again."""
    torch = load("torch-cuda").module
    with torch.cuda.stream(stream):
        torch.cuda._sleep(SPIN_CYCLES)
    return stream.record_event()


@pytest.fixture(params=["torch-cuda", "cupy-cuda"])
def streaming(request):
    return load(request.param)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: resample(x, 3, 2),
        lambda x: sincline.resample_batch([x[0], x], 3, 2)[1],
        lambda x: CHAIN(x, 3000),
        lambda x: Chain([fx.Gain([0] * len(x)), CHAIN])(x, 3000),
    ],
    ids=["resample", "resample_batch", "Chain", "Chain with settings for each"],
)
def test_a_call_takes_its_turn_on_the_current_stream(streaming, convert):
    host = noise(4, 30000)
    ready = streaming.put(host)

    def queue_work(gain):
        x = ready * gain
        y = convert(x)
        # The pool hands the input's memory out again at once.
        del x
        scribble = ready * 0.0
        return y * 1.0, scribble

    with side_stream(streaming) as stream:
        queue_work(3.0)  # Loading a kernel may wait for the device.
        stream.synchronize()
        moving = hold_up(stream)
        y, _ = queue_work(2.0)
        assert not moving.query(), "the call waited for the stream"
        stream.synchronize()
    assert_close(streaming.get(y), resample(2 * host, 3, 2))


def test_a_step_takes_its_turn_on_the_current_stream(streaming):
    bank = sincline.StreamBank(16000, kind=streaming.kind, device="cuda")
    ids = bank.add([16000] * 8, "float32")

    def step(level):
        bank.stage(ids, 160)[:] = level
        return bank.step().audio * 2.0

    with side_stream(streaming) as stream:
        step(0.125)
        stream.synchronize()
        moving = hold_up(stream)
        y = step(0.25)
        assert not moving.query(), "the step waited for the stream"
        stream.synchronize()
    assert (streaming.get(y) == 0.5).all()


def test_a_call_does_not_wait_for_other_streams(gpu_framework):
    torch = load("torch-cuda").module
    x = gpu_framework.put(noise(4, 30000))
    for _ in range(3):
        resample(x, 3, 2)
    torch.cuda.synchronize()
    moving = hold_up(torch.cuda.Stream())
    y = resample(x, 3, 2)
    assert not moving.query(), "the call synchronised the device"
    assert_close(gpu_framework.get(y), resample(noise(4, 30000), 3, 2))
    torch.cuda.synchronize()


def test_input_that_is_still_being_computed_and_is_then_dropped_is_safe(gpu_framework):
    host = noise(64, 200_000)
    x = gpu_framework.put(host)
    results = [resample(x * float(gain), 3, 2) for gain in (1, 2, 4, 8)]
    expected = resample(host[-1], 3, 2)
    for gain, result in zip((1, 2, 4, 8), results, strict=True):
        assert_close(gpu_framework.get(result + result)[-1], 2 * gain * expected)


def test_host_memory_flows_through_the_gpu_whether_pinned_or_not(cuda_tensors):
    x = noise(16, 500_000)
    expected = resample(x, 44100, 16000)
    pinned = cuda_tensors.module.from_numpy(x).pin_memory()
    out = cuda_tensors.module.empty(expected.shape, pin_memory=True)
    assert_close(resample(x, 44100, 16000, device="cuda"), expected)
    assert_close(resample(pinned, 44100, 16000, device="cuda", out=out).numpy(), expected)
    assert_close(resample(pinned, 44100, 16000).numpy(), expected)


def test_more_than_2_to_the_31_samples_go_in_and_come_out(cuda_tensors):
    torch = cuda_tensors.module
    if torch.cuda.mem_get_info()[0] < 12 << 30:
        pytest.skip("this needs 12 GB on the GPU")
    x = torch.randint(-9000, 9000, (1030, 2**21), dtype=torch.int16, device="cuda")
    y = resample(x, 44100, 48000)
    for row in (0, -1):
        expected = resample(cuda_tensors.get(x[row]), 44100, 48000)
        np.testing.assert_allclose(cuda_tensors.get(y[row]), expected, rtol=0, atol=1)
    del x, y
    torch.cuda.empty_cache()
