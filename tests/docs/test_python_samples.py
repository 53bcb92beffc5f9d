"""Runs each Python sample, with the names that it takes for granted."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from frameworks import load
from nv_export import export, upsampler
from pages import samples
from signals import assert_close, noise, pcm

import sincline

SAMPLES = samples("python")


def run(name, **names):
    """The names afterwards, and as `played` all that the sample gave to play()."""
    played = []
    names |= {"sincline": sincline, "play": played.append}
    exec(compile(SAMPLES[name], name, "exec"), names)
    return SimpleNamespace(**names, played=np.concatenate(played, -1) if played else None)


def test_each_sample_has_a_test():
    assert set(re.findall(r'\brun\(\s*"(\w+)"', Path(__file__).read_text())) == set(SAMPLES)


def test_resample():
    got = run("python_1", x=noise(2, 441), clips=[noise(480), noise(2, 80)], rates=[48000, 8000])
    assert [y.shape for y in [got.y, *got.ys]] == [(2, 160), (160,), (2, 160)]


def test_a_batch_of_scales():
    got = run("python_2", clips=[noise(2, 100)] * 3)
    assert [(y.shape, y.dtype) for y in got.ys] == [((n,), "float32") for n in (90, 100, 110)]


def test_stream():
    x = noise(2, 4410)
    got = run("python_3", blocks=np.split(x, 10, -1))
    assert_close(got.played, sincline.resample(x, 44100, 16000))


@pytest.mark.frameworks
def test_bank():
    tensors, heard = load("torch-cuda"), []

    class Serving:
        def __bool__(self):
            return len(heard) < 3

    run(
        "python_4",
        serving=Serving(),
        receive_into=lambda rows: rows.fill(1000),
        model=lambda audio, lengths: heard.append(tensors.get(audio)),
    )
    assert heard[-1].shape == (65536, 160)
    np.testing.assert_allclose(heard[-1], 1000 / 32768, rtol=1e-3)


def test_convolve():
    dry, hall = noise(2, 300), noise(70)
    given = {"batch": noise(4, 1, 200), "rooms": noise(4, 1, 30)}
    got = run("python_5", dry=dry, hall=hall, clips=[dry], responses=[hall], **given)
    assert got.wet.shape == (4, 1, 200)
    assert_close(got.wets[0][1], np.convolve(dry[1], hall))


@pytest.mark.parametrize("interrupts", [False, True])
def test_packets(interrupts):
    sent, speech = [], [row.tobytes() for row in pcm(5, 480)]
    got = run(
        "streaming_1",
        speech=speech,
        send=sent.append,
        interrupted=lambda: interrupts and len(sent) == 3,
    )
    whole = [160] * 5 + [got.line.latency_frames]
    assert list(map(len, sent)) == (whole[:3] if interrupts else whole)
    assert got.line.flush() == b""


@pytest.mark.frameworks
def test_a_compiled_function():
    tensors = load("torch-cpu")
    x, rooms = (tensors.put(noise(3, frames)).requires_grad_() for frames in (4410, 99))
    run("pytorch_1", torch=tensors.module, x=x, rooms=rooms)
    assert x.grad.any()
    assert rooms.grad.any()


@pytest.mark.frameworks
def test_the_module():
    torch = load("torch-cpu").module
    checkpoint = {"0.kernel": torch.ones(160, 1, 475)}
    got = run("pytorch_2", torch=torch, encoder=torch.nn.Tanh(), checkpoint=checkpoint)
    assert got.model(torch.ones(441)).shape == (160,)


def test_convolver():
    x, hall = noise(2, 4000), noise(700)
    got = run("python_6", hall=hall, church=noise(900), blocks=np.split(x, 10, -1))
    assert_close(got.played[1, :3000], np.convolve(x[1], hall)[:3000])


def test_amps(amp_files):
    x, fuzz = np.full(4410, 0.5, np.float32), sincline.AmpModel("fuzz.nam")
    given = {"clips": [x], "models": [fuzz], "rates": [48000], "blocks": np.split(x, 10)}
    got = run("python_7", guitar=x, cabinet=np.ones(1), fuzz=fuzz, **given)
    assert_close(got.wets[0], -0.25 * x)
    assert got.wet[2000] == pytest.approx(0.25, rel=1e-4)
    assert got.played[2000] == pytest.approx(0.25, rel=1e-2)


def test_generator():
    got = run("python_8", speech_at_16_khz=noise(480))
    assert got.audio.shape == (len(got.mel) * got.generator.model.mel.hop,)
    assert np.ptp(got.audio) > 0


def test_a_trainers_model_is_converted():
    state = upsampler(bands=80, hop=200)
    run(
        "python_9",
        Path=Path,
        model=SimpleNamespace(export_weights=export, state_dict=lambda: state),
    )
    assert sincline.GeneratorModel("mine.safetensors").mel.hop == 200


def test_a_chain(amp_files):
    x = noise(2, 4800)
    got = run("python_10", plexi="plexi.nam", cab=noise(50), audio=x, blocks=np.split(x, 10, -1))
    assert got.wet.shape == x.shape
    assert sincline.Chain.load("rig.json") == got.chain
    changed = sincline.Chain([sincline.fx.Filter("highpass", 120), got.chain.steps[1:]])
    assert_close(got.played, changed(x, 48000), -100)


def test_the_readmes_chain(amp_files):
    x = noise(2, 4800)
    got = run("README_1", cab=noise(50), audio=x)
    assert_close(np.concatenate([got.stream.push(x), got.stream.flush()], -1), got.wet, -100)


def test_settings_for_each_clip():
    fx, batch, rooms = sincline.fx, noise(3, 900), [noise(n) for n in (40, 50, 60)]
    got = run("python_11", fx=fx, rng=np.random.default_rng(0), batch=batch, rooms=rooms)
    last = [fx.Filter("highpass", got.hz[2]), fx.Cabinet(rooms[2], 16000), fx.Gain(got.db[2])]
    assert_close(got.wet[2], sincline.Chain(last)(batch[2], 16000))


@pytest.mark.frameworks
def test_a_model_beside_the_audio():
    torch = load("torch-cuda").module
    got = run(
        "backends_1",
        torch=torch,
        chain=sincline.Chain([sincline.fx.Gain(-6)]),
        batch=3.0,
        model=lambda x: (
            torch.full((4,), x, device="cuda").sum().item(),
            torch.cuda.current_stream(),
        ),
    )
    assert got.result[0] == 12
    assert got.result[1].cuda_stream == got.partition.model_stream


def test_features():
    audio = noise(8820)
    got = run("features_1", np=np, audio=audio, blocks=np.split(audio, 10))
    assert got.frames.shape == (20, 80)
    chain = sincline.Chain([got.fx.Filter("highpass", 80), got.fx.Mel(got.recipe)])
    np.testing.assert_allclose(got.utterance, chain(audio, 44100), atol=1e-3)


@pytest.mark.frameworks
@pytest.mark.parametrize("framework", ["torch-cpu", "torch-cuda"])
def test_a_voice_server(framework):
    tensors, heard, sent = load(framework), [], []

    def answer(frames):
        heard.append(tensors.get(frames))
        return tensors.put(noise(22050))

    messages = [bytes(range(160))] * 5 + ["end", b"", b""]
    given = {"torch": tensors.module, "device": tensors.device, "messages": messages}
    run("voice_1", answer=answer, send=sent.append, **given)
    assert [frames.shape for frames in heard] == [(10, 80)]
    assert [packet == b"\xff" * 160 for packet in sent] == [True] * 5 + [False] * 3
