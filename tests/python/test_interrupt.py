"""A signal's handler can stop a long call. Each of these would run for many seconds."""

import signal
import time

import numpy as np
import pytest
from amps import contents, load
from signals import assert_close, noise

import sincline


class Stop(BaseException):
    """As KeyboardInterrupt, which would end the run if it went astray."""


def silence(*shape):
    return np.broadcast_to(np.float32(0), shape)


def stop(call):
    def handler(*_):
        raise Stop

    before = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        # The time at work, which a busy machine does not stretch.
        start = time.thread_time()
        with pytest.raises(Stop):
            call()
        assert time.thread_time() - start < 1
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


HEAVY = load(contents("Linear", {"receptive_field": 4000, "bias": False}, [1e-4] * 4000))
CELL = {"input_size": 1, "hidden_size": 64, "num_layers": 1}
LSTM = load(contents("LSTM", CELL, [0.01] * (256 * 65 + 256 + 128 + 65)))
LONG = silence(50_000_000)
CALLS = {
    "resample": lambda **given: sincline.resample(silence(2**35), 1000, 1, **given),
    "resample_batch": lambda **given: sincline.resample_batch([LONG] * 999, 1000, 1, **given),
    "convolve": lambda **given: sincline.convolve(
        silence(1024, 20_000_000), noise(1024, 9), outputs=1, **given
    ),
    "amplify": lambda **given: sincline.amplify(LONG, HEAVY, 8000, **given),
    "LSTM": lambda **given: sincline.amplify(silence(2, 10**7), LSTM, 8000, **given),
    "Chain": lambda **given: sincline.Chain(sincline.fx.Amp(HEAVY))(LONG, 8000, **given),
    "amplify_batch": lambda **given: sincline.amplify_batch([LONG] * 2, HEAVY, 8000, **given),
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", CALLS)
def test_a_batch_stops_and_can_be_used_again(name, threads):
    stop(lambda: CALLS[name](threads=threads))
    assert_close(sincline.convolve(noise(99), [1.0], threads=threads), noise(99))


@pytest.mark.parametrize(
    ("make", "block"),
    [
        (lambda: sincline.Stream(1000, 1), silence(2**33)),
        (lambda: sincline.Convolver(noise(400_000), 48000), LONG),
        (lambda: sincline.Amplifier(HEAVY, 8000), LONG),
    ],
    ids=["Stream", "Convolver", "Amplifier"],
)
def test_a_push_stops_and_its_stream_begins_again(make, block):
    stream, x = make(), noise(200_000 if block is not LONG else 999)
    expected = stream.push(x)
    stop(lambda: stream.push(block))
    np.testing.assert_array_equal(stream.push(x), expected)


def test_generation_stops_and_drops_only_the_streams_at_work():
    generator = sincline.Generator()
    busy, idle = generator.add(), generator.add()
    stop(lambda: generator.run(busy, silence(20_000, 80)))
    with pytest.raises(sincline.ConfigError, match="no stream"):
        generator.run(busy, silence(1, 80))
    assert generator.run(idle, silence(1, 80)).audio.size


def test_features_and_generation_from_conditioning_stop():
    stop(lambda: sincline.mel_features(sincline.MelRecipe(hop=1, bands=8), noise(10**6)))
    generator = sincline.Generator()
    model = generator.model
    zeros = np.zeros((100_000, model.layers, 2 * model.residual_channels), np.float32)
    stop(lambda: generator.run(generator.add(), conditioning=zeros))


def test_a_handler_that_returns_changes_nothing_and_computes_as_usual():
    seen, tiny = [], 5e-324

    def handler(*_):
        seen.append((tiny * 2 > 0, len(sincline.resample(noise(300), 3, 2))))

    x = np.broadcast_to(np.float32(0.5), 2**28)
    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        y = sincline.resample(x, 1000, 1, threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert seen == [(True, 200)]
    np.testing.assert_allclose(y[999:-999], 0.5, rtol=1e-4)


def test_a_wait_for_a_gpu_stops(cuda_tensors):
    torch, x = cuda_tensors.module, cuda_tensors.put(noise(300))
    expected = sincline.resample(x, 3, 2, device="cpu")
    torch.cuda._sleep(4 * 10**9)
    stop(lambda: sincline.resample(x, 3, 2, device="cpu"))
    assert not torch.cuda.current_stream().query()
    assert torch.equal(sincline.resample(x, 3, 2, device="cpu"), expected)
