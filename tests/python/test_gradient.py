"""A gradient flows, or is refused by name."""

import numpy as np
import pytest
from signals import assert_close, noise

import sincline
from sincline import GradientError, resample


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((24,), {"in_rate": 44100, "out_rate": 16000}),
        ((2, 12), {"in_rate": 16000, "out_rate": 22050.5}),
        ((20,), {"scale": 1.1}),
        ((20,), {"scale": 1}),
        ((20,), {"length": 13}),
        ((1,), {"scale": 2.5}),
        ((24,), {"scale": 0.7, "start": 3, "stop": 9}),
        ((10, 2), {"scale": 1.5, "axis": 0, "start": 2}),
        ((2, 2, 9), {"scale": 1.5, "mono": True}),
        ((2, 9, 2), {"scale": 1.5, "axis": 1, "mono": True}),
    ],
    ids=str,
)
def test_the_gradient_matches_finite_differences(tensors, shape, options):
    autograd = tensors.module.autograd
    x = tensors.put(noise(*shape, dtype="f8")).requires_grad_()

    def convert(x):
        return resample(x, quality="best", **options)

    # The map is linear, so a long step is exact and keeps rounding out of the comparison.
    limits = {"eps": 1e-2, "atol": 1e-8, "rtol": 0}
    assert autograd.gradcheck(convert, x, check_forward_ad=True, **limits)
    assert autograd.gradgradcheck(convert, x, fast_mode=True, eps=1e-2, atol=1e-7)


@pytest.mark.parametrize("rates", [(44100, 48000), (48000, 16000), (16000, 12347)], ids=str)
@pytest.mark.parametrize("quality", ["fast", "high"])
def test_the_gradient_of_a_long_clip_is_the_adjoint(tensors, quality, rates):
    x = tensors.put(noise(2, 30000)).requires_grad_()
    y = resample(x, *rates, quality=quality)
    y.backward(y.detach())
    # <Ax, y> = <x, A'y>
    energy = np.sum(tensors.get(y).astype("f8") ** 2)
    assert np.sum(tensors.get(x).astype("f8") * tensors.get(x.grad)) == pytest.approx(energy, 1e-5)


def test_the_gradient_returns_in_the_inputs_type_and_place(tensors):
    torch = tensors.module
    wide = torch.from_numpy(noise(300, dtype="f8")).requires_grad_()
    narrow = wide.detach().half().requires_grad_()
    for x in (wide, narrow):
        y = resample(x, 3, 2, dtype=torch.float32, device=tensors.device)
        assert tensors.owns(y)
        y.sum().backward()
        assert (x.grad.dtype, x.grad.device) == (x.dtype, x.device)
    assert_close(narrow.grad.numpy(), wide.grad.numpy(), -60)


def test_functional_transforms_and_empty_results_work(tensors):
    torch = tensors.module
    x = tensors.put(noise(300)).requires_grad_()
    resample(x, 3, 2, stop=0).sum().backward()
    assert not x.grad.any()
    resample(x, 3, 2).square().sum().backward()
    gradient = torch.func.grad(lambda x: resample(x, 3, 2).square().sum())(x.detach())
    assert_close(tensors.get(gradient), tensors.get(x.grad))


def test_mapped_transforms_agree_with_a_loop(tensors):
    torch = tensors.module
    x = tensors.put(noise(30, 3))

    def convert(clip):
        return resample(clip, 3, 2, start=1)

    assert torch.equal(torch.vmap(convert, 1)(x), convert(x.T))
    matrix = tensors.get(convert(torch.eye(30, device=x.device)).T)
    for jacobian in (torch.func.jacrev, torch.func.jacfwd):
        assert_close(tensors.get(jacobian(convert)(x[:, 0])), matrix)
    # The audio is a constant here.
    gradient = torch.func.grad(lambda weights: weights @ convert(2 * x[:, 0]))(x[:19, 1])
    assert torch.equal(gradient, convert(2 * x[:, 0]))


@pytest.mark.filterwarnings("error:Dynamo")
def test_a_compiled_function_can_call_it(tensors):
    torch = tensors.module

    def loss(x):
        batch = sincline.resample_batch([x.detach()], 3, 2)
        return (resample(2 * x, 3, 2) * batch[0]).sum()

    plain, compiled = (tensors.put(noise(300)).requires_grad_() for _ in range(2))
    loss(plain).backward()
    torch.compile(loss, backend="eager")(compiled).backward()
    assert torch.equal(compiled.grad, plain.grad)


@pytest.mark.filterwarnings("error:Dynamo")
@pytest.mark.parametrize(
    "make", [lambda: sincline.Stream(3, 2), lambda: sincline.Convolver([1.0, 2], 8000)]
)
def test_a_compiled_function_can_push_to_a_stream(torch, make):
    x, plain, stream = noise(900), make(), make()
    compiled = torch.compile(lambda block: 2 * stream.push(2 * block), backend="eager")
    for block in (x, x, x, torch.from_numpy(x)):
        np.testing.assert_array_equal(compiled(block), 2 * plain.push(2 * block))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_is_refused_and_not_left_empty(tensors):
    with pytest.raises(TypeError, match=r"torch\.jit\.trace"):
        tensors.module.jit.trace(lambda x: resample(x, 3, 2), tensors.put(noise(300)))


TRACED = {
    "out": lambda x: resample(x, 3, 2, out=x.new_empty(200)),
    "resample_batch": lambda x: sincline.resample_batch([x, x], 3, 2)[0],
    "Stream": lambda x: sincline.Stream(3, 2).push(x),
    "StreamBank": lambda x: x.sum() + sincline.StreamBank(8000, kind="torch").step().audio.sum(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TRACED)
@pytest.mark.parametrize("mode", [{}, {"pre_dispatch": True}, {"tracing_mode": "fake"}], ids=str)
def test_make_fx_is_refused_and_not_left_empty(torch, name, mode):
    from torch.fx.experimental.proxy_tensor import make_fx

    with pytest.raises(sincline.TracingError, match="make_fx"):
        make_fx(TRACED[name], **mode)(torch.ones(300))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "call", [lambda x: resample(x, 3, 2), lambda x: sincline.convolve(x, [1.0, 2.0])]
)
def test_a_linear_call_is_its_own_derivative(torch, call):
    x, tangent = torch.ones(300), torch.from_numpy(noise(300))
    assert_close(torch.func.jvp(call, (x,), (tangent,))[1].numpy(), call(tangent).numpy())
    assert_close(torch.func.linearize(call, x)[1](tangent).numpy(), call(tangent).numpy())


def push_to_bank(x):
    bank = sincline.StreamBank(16000)
    bank.push(bank.add(8000, "float32"), x)


REFUSALS = {
    "minimum": lambda x: resample(x, 3, 2, phase="minimum"),
    "int16": lambda x: resample(x, 3, 2, dtype="int16"),
    "into out": lambda x: resample(x, 3, 2, out=x.detach().new_empty(200)),
    "out requires": lambda x: resample(x.detach(), 1, 1, out=x.clone()),
    "clip 1: resample_batch": lambda x: sincline.resample_batch([x.detach(), x], 3, 2),
    "Stream carries": lambda x: sincline.Stream(3, 2).push(x),
    "StreamBank carries": push_to_bank,
    "scale requires": lambda x: resample(x.detach(), scale=x[0] + 1),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_cannot_carry_a_gradient_says_so(tensors, name):
    torch = tensors.module
    x = tensors.put(noise(300))
    with pytest.raises(GradientError, match=name):
        REFUSALS[name](x.clone().requires_grad_())
    with torch.autograd.forward_ad.dual_level(), pytest.raises(GradientError, match=name):
        REFUSALS[name](torch.autograd.forward_ad.make_dual(x, x))
    with torch.no_grad():
        REFUSALS[name](x.clone().requires_grad_())


def test_a_backward_pass_notices_that_out_was_overwritten(tensors):
    weights, saved = tensors.put(noise(200)).requires_grad_(), tensors.put(noise(200))
    loss = (weights * saved).sum()
    resample(tensors.put(noise(300)), 3, 2, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
