"""Any host array can be worked on by OpenCL, and comes back as the kind that it was."""

import subprocess
import sys

import numpy as np
import pytest
from frameworks import load
from signals import error_db, noise

import sincline


@pytest.fixture(autouse=True)
def _device():
    try:
        sincline.resample(np.zeros(1, np.float32), 1, 1, device="opencl")
    except sincline.BackendError as error:
        pytest.skip(str(error))


AMP = (
    '{"version":"0.5.4","architecture":"ConvNet","sample_rate":48000,"weights":[0.5,2,0.2,0.5,0.1],'
    '"config":{"channels":1,"dilations":[30],"batchnorm":false,"activation":"Tanh"}}'
)


@pytest.fixture
def model():
    return sincline.AmpModel(AMP.encode())


@pytest.mark.parametrize("name", ["numpy", "torch-cpu", "jax-cpu"])
def test_batches_match_the_cpu(name, model):
    framework = load(name)
    x, taps = framework.put(noise(3, 3000)), framework.put(noise(200))
    for call in (
        lambda **where: sincline.resample(x, 44100, 48000, **where),
        lambda **where: sincline.resample_batch([x, x[0]], 16000, 12347, **where)[1],
        lambda **where: sincline.convolve(x, taps, **where),
        lambda **where: sincline.amplify(x, model, 44100, **where),
    ):
        got, expected = call(device="opencl:0"), call()
        assert type(got) is type(expected)
        assert -200 < error_db(np.asarray(got), np.asarray(expected)) < -110


def test_streams_and_banks_match_the_cpu(model):
    x = noise(2, 2000)

    def whole(blocks):
        return np.concatenate([blocks.push(x), blocks.flush()], axis=-1)

    def play(device):
        bank = sincline.StreamBank(16000, device=device)
        bank.push(bank.add(8000, dtype="float32"), x[0, :400])
        return [
            whole(sincline.Stream(44100, 48000, device=device)),
            whole(sincline.Convolver(noise(300), 48000, channels=2, device=device)),
            whole(sincline.Amplifier(model, 48000, channels=2, device=device)),
            bank.step().audio,
        ]

    for got, expected in zip(play("opencl"), play("cpu"), strict=True):
        assert error_db(got, expected) < -110


def test_what_it_cannot_do_is_named():
    with pytest.raises(sincline.BackendError, match="no device 99"):
        sincline.resample(noise(10), 1, 2, device="opencl:99")
    with pytest.raises(sincline.BackendError, match="unsupported on OpenCL"):
        sincline.Generator(device="opencl")


def test_handlers_of_signals_outlast_the_drivers_start():
    program = """
import numpy, signal, sincline
numbers, heard = [signal.SIGUSR1, signal.SIGQUIT, signal.SIGUSR2, signal.SIGHUP], []
for number in numbers:
    signal.signal(number, lambda number, _: heard.append(number))
sincline.resample(numpy.zeros(99, numpy.float32), 2, 3, device="opencl")
for number in numbers:
    signal.raise_signal(number)
assert heard == numbers, heard
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
