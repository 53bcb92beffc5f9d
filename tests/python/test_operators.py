"""Under PyTorch's compilers and transforms, a call gives what it does alone."""

import io
import math

import numpy as np
import pytest
from operator_cases import CASES, assert_all_close, with_gradients
from signals import noise, pcm
from test_process import run_python

import sincline
from sincline import ConfigError, MelRecipe, convolve, mel_features, resample

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script", "ignore::FutureWarning")


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(autouse=True)
def _fresh_compiler(torch):
    torch.compiler.reset()


def module_of(torch, call):
    class Module(torch.nn.Module):
        def forward(self, *tensors):
            return call(*tensors)

    return Module()


def test_opcheck(tensors, case):
    torch, inputs = tensors.module, case.inputs(tensors)
    graph = torch.export.export(module_of(torch, case), tuple(inputs)).graph
    (node,) = (node for node in graph.nodes if node.op == "call_function")
    assert str(node.target) == f"sincline.{case.name}.default"
    results = torch.library.opcheck(node.target, (*inputs, *node.args[len(inputs) :]), node.kwargs)
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("dynamic", [False, True])
def test_it_compiles_into_one_graph(tensors, case, dynamic):
    torch = tensors.module
    compiled = torch.compile(case, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    for longer in (0, 37, 451) if dynamic else (0,):
        inputs = case.inputs(tensors, longer=longer + 1)
        with torch.compiler.set_stance("fail_on_recompile" if longer else "default"):
            results = with_gradients(torch, compiled, inputs)
        assert_all_close(results, with_gradients(torch, case, inputs))


def test_the_default_compiler_takes_a_pipeline(tensors):
    torch, room = tensors.module, noise(40)

    def pipeline(x, taps, rate=44100):
        y = resample(2 * x, rate, 16000).tanh()
        y = convolve(convolve(y, taps, stop=y.shape[-1]), room)
        return resample(y, length=x.shape[-1]) + x

    compiled = torch.compile(pipeline, fullgraph=True, dynamic=True)
    for frames, rate in ((700, 44100), (1234, 44100)):
        inputs = [tensors.put(noise(*shape)).requires_grad_() for shape in [(3, frames), (3, 99)]]
        results = with_gradients(torch, lambda *t, rate=rate: compiled(*t, rate), inputs)
        assert_all_close(results, with_gradients(torch, pipeline, inputs), -100)


@pytest.mark.parametrize("strict", [False, True])
def test_it_is_exported_for_any_length(tensors, case, strict):
    torch, inputs, file = tensors.module, case.inputs(tensors, longer=1), io.BytesIO()
    time = case.options.get("axis", -1) % inputs[0].ndim
    shapes = [{time: torch.export.Dim.DYNAMIC}] + [None] * (len(inputs) - 1)
    program = torch.export.export(
        module_of(torch, case), tuple(inputs), dynamic_shapes=(tuple(shapes),), strict=strict
    )
    torch.export.save(program, file)
    loaded, inputs = torch.export.load(file).module(), case.inputs(tensors, longer=333)
    assert_all_close(with_gradients(torch, loaded, inputs), with_gradients(torch, case, inputs))


def test_vmap_makes_one_call_that_equals_a_loop(tensors, case):
    torch = tensors.module
    items = [case.inputs(tensors, seed) for seed in range(3)]
    for axes in {(0, 0), (-1, None), (None, 1)} if len(items[0]) == 2 else {(0,), (-1,)}:
        inputs = [
            each[0] if axis is None else torch.stack(each, axis)
            for each, axis in zip(zip(*items, strict=True), axes, strict=True)
        ]

        def loop(*given, axes=axes):
            pairs = zip(given, axes, strict=True)
            columns = [[t] * 3 if axis is None else t.unbind(axis) for t, axis in pairs]
            return torch.stack(list(map(case, *columns)))

        mapped = torch.vmap(case, axes)
        assert_all_close(with_gradients(torch, mapped, inputs), with_gradients(torch, loop, inputs))
        graph = torch.fx.experimental.proxy_tensor.make_fx(lambda *t, f=mapped: f(*t))(*inputs)
        assert sum("sincline" in str(node.target) for node in graph.graph.nodes) == 1


def test_transforms_nest_and_compile(tensors, case):
    torch = tensors.module
    x, *others = (each.detach() for each in case.inputs(tensors))

    def loss(x):
        return case(x, *others).sin().sum()

    def curvature(x):
        return torch.func.jvp(torch.func.grad(loss), (x,), (x.cos(),))[1]

    expected = torch.autograd.functional.vhp(loss, x, x.cos())[1]
    compiled = torch.compile(curvature, fullgraph=True, backend="aot_eager")
    twice = torch.func.grad(lambda z: (torch.func.grad(loss)(z) * x.cos()).sum())
    results = [curvature(x), compiled(x), twice(x), torch.vmap(curvature)(x[None])[0]]
    assert_all_close(results, [expected] * 4, -90)
    value, pull_back = torch.func.vjp(loss, x)
    assert_all_close(pull_back(torch.ones_like(value)), [torch.func.grad(loss)(x)])


def test_a_compiled_function_keeps_a_tangent(torch):
    def tangent(x):
        with torch.autograd.forward_ad.dual_level():
            y = resample(torch.autograd.forward_ad.make_dual(x, 2 * x), 3, 2)
            return torch.autograd.forward_ad.unpack_dual(y).tangent

    x = torch.from_numpy(noise(300))
    compiled = torch.compile(tangent, fullgraph=True, backend="eager")
    assert torch.equal(compiled(x), resample(2 * x, 3, 2))


def test_autocast_takes_no_precision(tensors, case):
    torch, inputs = tensors.module, case.inputs(tensors)
    with torch.autocast(tensors.device, torch.bfloat16):
        results = with_gradients(torch, case, inputs)
        halves = [each.bfloat16() for each in inputs]
        narrow = with_gradients(torch, case, halves)
    assert_all_close(results, with_gradients(torch, case, inputs))
    assert all(map(torch.equal, narrow, with_gradients(torch, case, halves)))


OWN_RECIPE = MelRecipe(bands=9, hop=7)
NO_GRADIENT = {
    "mulaw": lambda x: resample(x, 3, 2, phase="minimum", dtype="mulaw"),
    "from alaw": lambda x: resample(x.view(-1).byte(), 2.5, 7.25, in_dtype="alaw", dtype="f4"),
    "integers": lambda x: convolve(x, [0.5, 0.25]),
    "another rate": lambda x: convolve(x, np.ones((2, 30)), rate=48000, response_rate=44100),
    "to the host": lambda x: resample(x, 3, 2, device="cpu"),
    "features": lambda x: mel_features(MelRecipe.kaldi(40), x, 8000, dtype="float16"),
    "own recipe": lambda x: mel_features(OWN_RECIPE, audio=x),
    "no features": lambda x: mel_features(MelRecipe.kaldi(), x[:, :99]),
    "nothing": lambda x: convolve(resample(x[:, :0], 3, 2), [1.0, 2.0]),
}


@pytest.mark.parametrize("name", NO_GRADIENT)
def test_options_that_carry_no_gradient_compile_too(tensors, name):
    torch, x = tensors.module, tensors.put(pcm(2, 300))
    expected = NO_GRADIENT[name](x)
    compiled = torch.compile(NO_GRADIENT[name], fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(x), expected, rtol=0, atol=0)
    program = torch.export.export(module_of(torch, NO_GRADIENT[name]), (x,))
    promised = program.graph.output_node().args[0][0].meta["val"]
    for about in ("shape", "dtype", "device"):
        assert getattr(promised, about) == getattr(expected, about)


def test_a_graph_knows_the_length_at_any_scale(torch):
    import sincline.torch  # noqa: F401

    rng = np.random.default_rng(1)
    for scale in [0.1, 1.1, 0.5, 1 / 3, math.pi, 1024, *rng.uniform(0.01, 9, 50).tolist()]:
        for frames in (0, 10, 30, int(rng.integers(10**5))):
            promised = torch.ops.sincline.resample(torch.empty(frames, device="meta"), scale=scale)
            assert promised.shape[0] == resample(np.empty((0, frames)), scale=scale).shape[1]


def test_what_cannot_be_in_a_graph_runs_between_two(torch):
    x, out = torch.from_numpy(noise(300)), torch.empty(200)

    def call(x):
        resample(2 * x, 3, 2, out=out)
        return resample(x, scale=torch.tensor(0.5)) + resample(noise(300), 2, 1)[0]

    result = torch.compile(call, backend="eager")(x)
    assert torch.equal(out, resample(2 * x, 3, 2))
    assert torch.equal(result, call(x))


def test_a_graph_still_checks_its_input(tensors):
    def compiled(call):
        return tensors.module.compile(call, fullgraph=True, dynamic=True, backend="aot_eager")

    x = tensors.put(noise(300, 2))
    with pytest.raises(ConfigError, match="give axis=0"):
        compiled(lambda x: resample(x, 3, 2))(x)
    with pytest.raises(ConfigError, match="not finite"):
        compiled(convolve)(x[:, 0], x[:9, 1] / 0)
    with pytest.raises(ConfigError, match="give axis=0"):
        tensors.module.vmap(lambda x: resample(x, 3, 2))(x[None])


def test_a_process_can_begin_with_a_compiled_call_or_a_stored_program(torch, tmp_path):
    x, path = torch.ones(300), tmp_path / "program.pt2"
    torch.export.save(torch.export.export(sincline.torch.Resample(3, 2), (x,)), path)
    begin = "import torch, sincline\nx = torch.ones(300)\n"
    end = "\nassert torch.equal(y, sincline.resample(x, 3, 2))"
    for middle in (
        "y = torch.compile(sincline.resample, fullgraph=True, backend='aot_eager')(x, 3, 2)",
        f"import sincline.torch\ny = torch.export.load({str(path)!r}).module()(x)",
    ):
        run_python(begin + middle + end)
