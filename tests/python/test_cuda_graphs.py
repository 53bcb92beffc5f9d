"""A captured call can be replayed, whatever happens meanwhile."""

import gc

import pytest
from operator_cases import CASES, assert_all_close, with_gradients
from signals import noise
from test_process import run_python

import sincline
from sincline import ConfigError, convolve, resample

pytestmark = pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")


def captured(torch, work):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, work()


@pytest.mark.parametrize("name", CASES)
def test_both_passes_are_replayed_on_new_samples(cuda_tensors, name):
    torch, case = cuda_tensors.module, CASES[name]
    with_gradients(torch, case, case.inputs(cuda_tensors))  # PyTorch's own transforms need that.
    held = case.inputs(cuda_tensors)
    graph, results = captured(torch, lambda: with_gradients(torch, case, held))
    for seed in (1, 2, 3):
        # These calls would take the graph's lists and scratch, if they were free to.
        with_gradients(torch, case, case.inputs(cuda_tensors, seed, longer=999))
        inputs = case.inputs(cuda_tensors, seed)
        for old, new in zip(held, inputs, strict=True):
            old.detach().copy_(new.detach())
        graph.replay()
        assert_all_close(results, with_gradients(torch, case, inputs))


def test_a_graph_that_never_runs_leaves_no_empty_table(cuda_tensors):
    torch, x = cuda_tensors.module, cuda_tensors.put(noise(2, 9000))
    graph, y = captured(torch, lambda: resample(x, 53, 47))
    expected = resample(x.cpu(), 53, 47).cuda()
    assert_all_close([resample(x, 53, 47)], [expected])
    graph.replay()
    assert_all_close([y], [expected])


def test_lists_and_taps_from_the_host_last_as_long_as_their_graph(cuda_tensors):
    torch, x = cuda_tensors.module, cuda_tensors.put(noise(2, 9000))

    def work(seed):
        wet = [convolve(x, noise(taps, seed=seed)) for taps in (9, 5000)]
        wet.append(sincline.Chain(sincline.fx.Convolve(noise(700, seed=seed), 8000))(x, 16000))
        return wet + sincline.resample_batch(wet, scale=[0.9, 1.1, 2])

    graphs = [captured(torch, lambda seed=seed: work(seed)) for seed in range(4)]
    del graphs[2:]
    gc.collect()
    for seed, (graph, results) in enumerate(graphs):
        work(9)
        graph.replay()
        assert_all_close(results, work(seed))


def test_a_replay_gives_nan_for_a_response_that_is_not_finite(cuda_tensors):
    x, taps = cuda_tensors.put(noise(9000)), cuda_tensors.put(noise(600))
    graph, y = captured(cuda_tensors.module, lambda: convolve(x, taps))
    taps[0] = float("inf")
    graph.replay()
    assert not y.isfinite().any()
    with pytest.raises(ConfigError, match="not finite"):
        convolve(x, taps)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: resample(x, 3, 2, device="cpu"),
        lambda x: sincline.Chain(sincline.fx.Gain(-3))(x, 8000),
        lambda x: sincline.Stream(3, 2).push(x),
    ],
)
def test_what_a_graph_cannot_hold_is_refused_and_spoils_nothing(cuda_tensors, call):
    x = cuda_tensors.put(noise(900))

    def work():
        with pytest.raises(ConfigError, match="being captured"):
            call(x)
        return resample(x, 3, 2)

    graph, y = captured(cuda_tensors.module, work)
    graph.replay()
    assert_all_close([y], [resample(x, 3, 2)])


def test_the_first_call_of_a_process_can_be_captured(cuda_tensors):
    run_python("""
import torch, sincline
x, graph = torch.rand(2, 9000, device="cuda"), torch.cuda.CUDAGraph()
work = lambda: sincline.convolve(sincline.resample(x, 44100, 16000), x[:, :999])
with torch.cuda.graph(graph):
    y = work()
graph.replay()
assert torch.equal(y, work())
""")


def test_the_compiler_can_make_the_graphs(cuda_tensors):
    torch, case = cuda_tensors.module, CASES["each its own"]

    def pipeline(x, taps):
        wet = case(resample(2 * x, 16000, 12347), taps).tanh()
        return sincline.mel_features(sincline.MelRecipe.whisper(), wet, 22050)

    compiled = torch.compile(pipeline, fullgraph=True, mode="reduce-overhead")
    for seed in range(4):
        inputs = case.inputs(cuda_tensors, seed)
        torch.compiler.cudagraph_mark_step_begin()
        results = with_gradients(torch, compiled, inputs)
        assert_all_close(results, with_gradients(torch, pipeline, inputs), -80)
    assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]
