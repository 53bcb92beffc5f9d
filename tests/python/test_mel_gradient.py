"""The derivative of mel features is that of what the kernels compute."""

import numpy as np
import pytest
from signals import assert_close, noise

from sincline import GradientError, MelRecipe, mel_features

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script")

RECIPES = {
    "whisper": MelRecipe.whisper(),
    "kaldi": MelRecipe.kaldi(),
    "vocoder": MelRecipe(),
    "off centre": MelRecipe(16000, 5, 7, -30, 13, 16, 1000, 7000, 1e-3, "vocoder"),
    "short window": MelRecipe(16000, 33, 500, 170, 333, 336, 50, 7600, 1e-10, "whisper"),
    "empty bands": MelRecipe(16000, 200, 99, -40, 90, 96, 20, 8000, 1e-3, "kaldi"),
}


def assert_derivatives_match_differences(tensors, call, x, direction):
    torch = tensors.module
    x, direction = tensors.put(x).requires_grad_(), tensors.put(direction)
    y, change = torch.func.jvp(call, (x,), (direction,))
    # The kernels compute in float32, which a shorter step would show.
    step = 2e-4
    difference = (call(x + step * direction) - call(x - step * direction)) / (2 * step)
    assert_close(tensors.get(change), tensors.get(difference), -40)
    weights = tensors.put(noise(*y.shape, dtype="f8", seed=3))
    (gradient,) = torch.autograd.grad(call(x), x, weights)
    assert (gradient * direction).sum().item() == pytest.approx(
        (change * weights).sum().item(), 1e-4
    )


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize(("frames", "rate"), [(1700, None), (520, None), (3000, 44100)])
def test_both_modes_match_finite_differences(tensors, name, frames, rate):
    def call(x):
        return mel_features(RECIPES[name], x, rate, dtype="float64")

    x, direction = (noise(2, frames, dtype="f8", seed=seed) for seed in (0, 1))
    assert_derivatives_match_differences(tensors, call, x, direction)


def test_what_lies_at_whispers_floor_follows_the_peak(tensors):
    def call(x):
        return mel_features(RECIPES["whisper"], x, dtype="float64")

    x, direction = (noise(3200, dtype="f8", seed=seed) for seed in (0, 1))
    x[1600:], direction[1600:] = 1e-6 * x[1600:], 0
    y = call(x)
    assert np.mean(y == y.min()) > 0.3
    assert_derivatives_match_differences(tensors, lambda x: call(x)[-5:], x, direction + x)


@pytest.mark.parametrize("name", RECIPES)
def test_the_second_derivative_matches_finite_differences(tensors, name):
    x = tensors.put(noise(600, dtype="f8")).requires_grad_()

    def call(x):
        return mel_features(RECIPES[name], x, dtype="float64")

    assert tensors.module.autograd.gradgradcheck(call, x, fast_mode=True, nondet_tol=1e-9)


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("frames", [0, 1, 900])
def test_silence_has_no_gradient_and_no_nan(tensors, name, frames):
    torch = tensors.module
    x = torch.zeros(frames, device=tensors.device, requires_grad=True)
    mel_features(RECIPES[name], x).sum().backward()
    change = torch.func.jvp(lambda x: mel_features(RECIPES[name], x), (x,), (x + 1,))[1]
    assert not x.grad.any()
    assert not change.any()


def test_a_list_and_out_say_that_they_carry_no_gradient(torch):
    x = torch.ones(320, requires_grad=True)
    with pytest.raises(GradientError):
        mel_features(RECIPES["whisper"], [x])
    with pytest.raises(GradientError):
        mel_features(RECIPES["whisper"], x, out=torch.empty(2, 80))
