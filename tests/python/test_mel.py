"""Mel features of clips, beside the front ends that models were trained with."""

import copy
import dataclasses
import pickle
import wave
from pathlib import Path

import numpy as np
import pytest

import sincline
from sincline import Chain, MelRecipe, fx

SPEECH = Path(__file__).parents[3] / "shared" / "data" / "real" / "speech_16k.wav"
WHISPER = MelRecipe.whisper()


def voice(frames, seed=0):
    """Loud harmonics over faint noise, with a pause that reaches Whisper's floor."""
    rng, time = np.random.default_rng(seed), np.arange(frames) / 16000
    audio = sum(np.sin(2 * np.pi * (110 + seed) * k * time + k) / k**2 for k in range(1, 30))
    audio = 0.3 * audio + 1e-3 * rng.standard_normal(frames) + 0.01
    audio[frames // 3 : frames // 2] *= 1e-5
    return audio.astype(np.float32)


@pytest.fixture(params=["made", "recorded"])
def speech(request):
    if request.param == "made":
        return voice(24_123)
    if not SPEECH.exists():
        pytest.skip("the shared recordings are absent")
    with wave.open(str(SPEECH)) as file:
        return np.frombuffer(file.readframes(-1), np.int16) / np.float32(32768)


@pytest.mark.parametrize("bands", [80, 128])
def test_it_is_whispers_front_end(tensors, speech, bands):
    transformers = pytest.importorskip("transformers")
    theirs = transformers.WhisperFeatureExtractor(feature_size=bands)
    wanted = theirs(speech, sampling_rate=16000, padding=False).input_features[0].T
    made = tensors.get(sincline.mel_features(MelRecipe.whisper(bands), tensors.put(speech)))
    assert made.shape == (len(speech) // 160, bands)
    assert (made == made.max() - 2).any()
    np.testing.assert_allclose(made, wanted, atol=1e-3, rtol=0)


def test_it_is_kaldis_filter_bank(side, speech):
    kaldi_native_fbank = pytest.importorskip("kaldi_native_fbank")
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    theirs = kaldi_native_fbank.OnlineFbank(options)
    theirs.accept_waveform(16000, (speech * 32768).tolist())
    theirs.input_finished()
    wanted = np.array([theirs.get_frame(i) for i in range(theirs.num_frames_ready)])
    made = side.get(sincline.mel_features(MelRecipe.kaldi(80), side.put(speech)))
    assert made.shape == wanted.shape
    within_80_db = wanted > wanted.max(axis=1, keepdims=True) - np.log(1e8)
    assert np.abs(made - wanted)[within_80_db].max() < 1e-2


def test_each_row_of_any_array_is_a_clip(framework):
    clips = np.array([voice(4410, seed) * 10.0**-seed for seed in range(6)], np.float32)
    each = [sincline.mel_features(WHISPER, sincline.resample(x, 44100, 16000)) for x in clips]
    made = sincline.mel_features(WHISPER, framework.put(clips.reshape(2, 3, -1)), rate=44100)
    np.testing.assert_allclose(framework.get(made), np.reshape(each, (2, 3, 10, 80)), atol=1e-3)
    last = sincline.mel_features(WHISPER, framework.put(clips.T.copy()), 44100, axis=0)
    np.testing.assert_allclose(framework.get(last), each, atol=1e-3)
    assert framework.get(sincline.mel_features(WHISPER, framework.put(clips[:, :99]))).shape == (
        (6, 0, 80)
    )


def test_lists_types_and_bytes(side):
    pcm = (voice(3000) * 32768).astype(np.int16)
    wanted = sincline.mel_features(WHISPER, pcm / 32768)
    assert wanted.dtype == np.float32
    assert np.array_equal(sincline.mel_features(WHISPER, pcm.tobytes(), in_dtype="int16"), wanted)
    clips = [side.put(pcm), side.put(pcm[:1000])]
    long, short = sincline.mel_features(WHISPER, clips, [16000, 8000], dtype="float16")
    assert (side.get(short).shape, side.get(short).dtype) == ((12, 80), np.float16)
    np.testing.assert_allclose(side.get(long), wanted, atol=2e-3)
    with pytest.raises(sincline.ConfigError, match="features are floats"):
        sincline.mel_features(WHISPER, pcm, dtype="int16")


def test_it_ends_a_chain_that_can_be_stored(tmp_path):
    recipe = dataclasses.replace(MelRecipe.kaldi(40), high_hz=7600.1)
    chain, audio = Chain([fx.Filter("highpass", 80), fx.Mel(recipe)]), voice(8000)[:2600]
    heard = Chain([fx.Filter("highpass", 80), fx.Resample(16000)])(audio, 22050)
    np.testing.assert_allclose(chain(audio, 22050), sincline.mel_features(recipe, heard), atol=1e-2)
    chain.save(tmp_path / "chain.json")
    for again in (Chain.load(tmp_path / "chain.json"), pickle.loads(pickle.dumps(chain))):
        assert again.steps[1].recipe == copy.copy(recipe)
    assert Chain.parse("mel=whisper,128") == Chain(fx.Mel(MelRecipe.whisper(128)))
    with pytest.raises(sincline.ConfigError, match=r"step 0 \(mel\).*must end the chain"):
        Chain([fx.Mel(recipe), fx.Gain(0)])


def test_a_recipe_says_what_it_computes():
    assert WHISPER.frames(16_159) == 100
    assert MelRecipe.kaldi().frames(399) == 0
    audio = voice(1600).astype(float)
    power = np.abs(np.fft.rfft(audio[280:680] * WHISPER.window_weights())) ** 2
    wanted = np.log10(WHISPER.filters() @ power) / 4 + 1
    made = sincline.mel_features(WHISPER, audio)
    np.testing.assert_allclose(made[3], np.maximum(wanted, made.max() - 2), atol=1e-3)
    with pytest.raises(sincline.ConfigError, match=r"^the number of mel bands is 0"):
        sincline.mel_features(MelRecipe.whisper(0), audio)
    with pytest.raises(sincline.ConfigError, match="style"):
        MelRecipe(style="htk")


@pytest.mark.parametrize("recipe", [WHISPER, MelRecipe.kaldi(), MelRecipe()], ids=lambda r: r.style)
def test_a_bad_sample_has_no_gradient_and_spoils_no_other(tensors, recipe):
    gradients = []
    for value in (np.nan, 0):
        audio = voice(2000)
        audio[1200] = value
        given = tensors.put(audio).requires_grad_()
        sincline.mel_features(recipe, given).sum().backward()
        gradients.append(tensors.get(given.grad))
    gradients[1][1200] = 0
    np.testing.assert_allclose(*gradients, rtol=1e-3, atol=1e-4 * np.abs(gradients[1]).max())


def test_a_recipe_that_was_pickled_with_no_style_is_a_vocoders(torch):
    old = MelRecipe()
    del vars(old)["style"]
    audio = torch.tensor(voice(900), requires_grad=True)
    made = sincline.mel_features(pickle.loads(pickle.dumps(old)), audio)
    assert torch.equal(made, sincline.mel_features(MelRecipe(), audio))
