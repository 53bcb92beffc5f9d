"""Calls that PyTorch takes for operators of its own."""

from collections.abc import Callable
from dataclasses import dataclass, field

from signals import assert_close, noise

import sincline
from sincline import MelRecipe


@dataclass
class Case:
    name: str
    shapes: list[tuple[int, ...]]
    options: dict = field(default_factory=dict)
    first: tuple = ()

    def __call__(self, *tensors):
        return self.function(*self.first, *tensors, **self.options)

    @property
    def function(self) -> Callable:
        return getattr(sincline, self.name)

    def inputs(self, tensors, seed=0, longer=0):
        """`longer` frames are added to the audio."""
        shapes = [list(shape) for shape in self.shapes]
        shapes[0][self.options.get("axis", -1)] += longer
        return [
            tensors.put(noise(*shape, seed=seed + 100 * index)).requires_grad_()
            for index, shape in enumerate(shapes)
        ]


CASES = {
    "rates": Case("resample", [(3, 700)], {"in_rate": 44100, "out_rate": 16000}),
    "scale": Case("resample", [(700,)], {"scale": 1.1, "start": 5, "stop": 300}),
    "length": Case("resample", [(2, 700, 3)], {"length": 99, "axis": 1, "mono": True}),
    "wider": Case("resample", [(2, 2, 700)], {"scale": 0.9371, "mono": True, "dtype": "float64"}),
    "one response": Case("convolve", [(3, 700), (9,)]),
    "one channel": Case("convolve", [(700,), (300,)], {"start": 3, "stop": 700}),
    "each its own": Case("convolve", [(3, 1, 700), (3, 2, 600)]),
    "true stereo": Case("convolve", [(700, 2), (90, 4)], {"axis": -2}),
    "a matrix": Case("convolve", [(2, 3, 700), (6, 70)], {"outputs": 2}),
    "whisper": Case("mel_features", [(3, 2700)], {"rate": 44100}, (MelRecipe.whisper(),)),
    "kaldi": Case("mel_features", [(900, 2)], {"axis": -2}, (MelRecipe.kaldi(23),)),
    "vocoder": Case("mel_features", [(900,)], {"dtype": "float64"}, (MelRecipe(),)),
}


def with_gradients(torch, call, inputs):
    y = call(*inputs)
    return y, *torch.autograd.grad(y, inputs, y.detach().cos())


def assert_all_close(results, expected, limit=-110):
    for result, wanted in zip(results, expected, strict=True):
        assert (result.dtype, result.device) == (wanted.dtype, wanted.device)
        assert_close(result.numpy(force=True), wanted.numpy(force=True), limit)
