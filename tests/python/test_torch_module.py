"""`sincline.torch.Resample`, where torchaudio's module was."""

import copy
import pickle

import pytest
from signals import assert_close, chord, noise

import sincline


def test_it_takes_torchaudios_arguments_and_keeps_the_type(tensors):
    torch = tensors.module
    module = sincline.torch.Resample(
        44100, 4410.0, "sinc_interp_kaiser", 64, 0.95, 14.8, dtype=None
    )
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
        x = tensors.put(noise(300, 2, 5)).to(dtype).requires_grad_()
        y = pickle.loads(pickle.dumps(copy.deepcopy(module))).to(x)(x)
        assert y.requires_grad
        torch.testing.assert_close(y, sincline.resample(x, 10, 1, axis=-1), rtol=0, atol=0)
    assert sincline.torch.Resample()(x) is x


@pytest.mark.parametrize(
    ("rates", "frames", "length"),
    [((44100, 16000), 441, 160), ((44100, 16000), 442, 161), ((44100, 16000), 441_328, 160_119)],
)
def test_the_length_is_torchaudios_even_where_that_is_rounded(torch, rates, frames, length):
    module, x = sincline.torch.Resample(*rates), torch.zeros(frames)
    compiled = torch.compile(module, fullgraph=True, dynamic=False, backend="aot_eager")
    assert len(module(x)) == len(compiled(x)) == length


def test_it_agrees_with_torchaudio(tensors):
    theirs = pytest.importorskip("torchaudio.transforms").Resample
    for rates in ((44100, 16000), (16000, 48000), (44100, 48000)):
        ours, other = sincline.torch.Resample(*rates), theirs(*rates).to(tensors.device)
        ours.load_state_dict(other.state_dict())
        for frames in (1, 999, 441_328, 1_470_034):
            x = tensors.put(chord(frames, top=0.02).astype("f4"))
            assert (ours(x).shape, ours(x).dtype) == (other(x).shape, other(x).dtype)
        assert_close(tensors.get(ours(x)), tensors.get(other(x)), -50)


def test_one_graph_serves_every_length(torch):
    module = sincline.torch.Resample(44100, 16000)
    compiled = torch.compile(module, fullgraph=True, dynamic=True, backend="aot_eager")
    compiled(torch.ones(2, 500))
    time = torch.export.Dim("time", min=9)
    program = torch.export.export(module, (torch.ones(2, 500),), dynamic_shapes=[{1: time}])
    x = torch.from_numpy(noise(2, 7777))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert torch.equal(compiled(x), module(x))
    assert torch.equal(program.module()(x), module(x))


def test_a_checkpoint_with_torchaudios_kernel_loads(torch):
    model = torch.nn.Sequential(sincline.torch.Resample(3, 2), torch.nn.Linear(4, 1, bias=False))
    checkpoint = {"0.kernel": torch.ones(2, 1, 23), "1.weight": torch.ones(1, 4)}
    model.load_state_dict(checkpoint)
    assert model[1].weight.sum() == 4
    assert "0.kernel" in checkpoint
    model.load_state_dict(model.state_dict())
    with pytest.raises(RuntimeError, match=r"0\.other"):
        model.load_state_dict(checkpoint | {"0.other": torch.ones(1)})


def test_mistakes_are_named(torch):
    make = sincline.torch.Resample
    with pytest.raises(TypeError, match="new_freq must be a whole number"):
        make(44100, 5512.5)
    with pytest.raises(ValueError, match="rate in Hz is 0"):
        make(0, 8000)
    with pytest.raises(ValueError, match="resampling_method"):
        make(3, 2, "cubic")
    with pytest.raises(TypeError, match="int16"):
        make(3, 2)(torch.zeros(99, dtype=torch.int16))
    with pytest.warns(UserWarning, match="rolloff"):
        make(3, 2, rolloff=0.5)
