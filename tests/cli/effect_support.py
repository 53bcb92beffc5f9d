"""Amp models that are simple enough for NumPy, and files for the commands that run chains."""

import numpy as np
import soundfile

WAYS = [[], ["--block", 100]]


def model(architecture, config, weights, **more):
    keys = {"architecture": architecture, "config": config, "weights": weights}
    return {"version": "0.7.0", "sample_rate": 8000, **keys, **more}


def gain(factor):
    return model("Linear", {"receptive_field": 1, "bias": False}, [factor])


ONE_BLOCK = {"channels": 1, "dilations": [300], "batchnorm": False, "activation": "Tanh"}
ECHO = model("ConvNet", ONE_BLOCK, [0.5, 2, 0.25, 0.5, 0.125])
LSTM = model(
    "LSTM",
    {"input_size": 1, "hidden_size": 1, "num_layers": 1},
    [0, 0, 0, 0, 1, 0, 1, 0, -4, 8, 0, 0, 0, 0, 1, 0.1],
)


def echo(x, tail=0):
    """What ECHO gives. It has a memory, bends, and has an offset in silence."""
    x = np.pad(x, [(300, tail), (0, 0)])
    return 0.5 * np.tanh(0.5 * x[:-300] + 2 * x[300:] + 0.25) + 0.125


def put(name, samples, rate=8000):
    soundfile.write(name, samples, rate, "FLOAT")
    return soundfile.read(name, always_2d=True)[0]
