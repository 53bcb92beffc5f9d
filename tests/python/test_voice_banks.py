"""Banks with chains, banks that work outward, and streams of features."""

import copy
import pickle
from collections import defaultdict

import numpy as np
import pytest

import sincline
from sincline import Chain, ConfigError, MelRecipe, OutwardBank, StreamBank, fx

WHISPER = MelRecipe.whisper()
HIGHPASS = fx.Filter("highpass", 80)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def drained(bank, get=np.array):
    """Each stream's utterances, of which the last has not ended."""
    heard, behind = defaultdict(lambda: [[]]), True
    while behind:
        step = bank.step()
        for id, row, length in zip(step.ids, get(step.audio), step.lengths, strict=True):
            heard[id][-1].extend(row[:length])
        for id in step.ended:
            heard[id].append([])
        behind = step.streams_behind
    return heard


def test_stereo_packets_go_through_a_chain_to_features(framework):
    chain = [HIGHPASS, fx.Gain(3), fx.Mel(MelRecipe.kaldi(40))]
    bank = StreamBank(16000, chain=chain, kind=framework.kind, device=framework.device)
    ids = bank.add([16000] * 4, "float32", channels=2, gain_db=[0, -6, 0, 6])
    audio = noise(4, 3000, 2)
    bank.push(ids[:2], framework.put(audio[:2]))
    bank.push(ids[2], framework.put(audio[2]))
    bank.stage(ids[3], 3000)[:] = audio[3]
    bank.flush(ids)
    heard = drained(bank, framework.get)
    for id, clip, db in zip(ids, audio, [0, -6, 0, 6], strict=True):
        wanted = Chain([fx.Gain(db), chain])(clip.mean(axis=1), 16000)
        np.testing.assert_allclose(heard[id][0], wanted, atol=1e-2)
    with pytest.raises(ConfigError, match=r"shape \(3000, 3\)"):
        bank.push(ids[0], noise(3000, 3))


def test_bytes_end_anywhere_and_utterances_follow_each_other():
    bank = StreamBank(16000, steady=True)
    id, pcm = bank.add(48000), (noise(4800) * 30000).astype(np.int16)
    data, latency = pcm.tobytes(), bank.latency_frames(id)
    bank.push(id, data[:777])
    with pytest.raises(ConfigError, match="ended within a sample"):
        bank.push(id, pcm)
    bank.clear(id)
    for _ in range(2):
        for at in range(0, len(data), 333):
            bank.push([id], [bytearray(data[at : at + 333])])
        bank.flush(id)
    first, second, rest = drained(bank)[id]
    assert (first, rest) == (second, [])
    wanted = np.pad(sincline.resample(pcm, 48000, 16000, dtype="float32"), (latency, 0))
    np.testing.assert_allclose(first, wanted, atol=1e-5)


@pytest.mark.parametrize("half", [False, True])
def test_a_models_bursts_leave_as_each_callers_packets(framework, half):
    bank = OutwardBank(24000, chain=[fx.Gain(-6)], device=framework.device)
    phones = [(8000, "mulaw"), (16000, "int16"), (48000, "float32")]
    ids = [bank.add(rate, type) for rate, type in phones]
    speech, lengths = noise(3, 4800).astype(np.float16 if half else np.float32), [4800, 2400, 100]
    bank.push(ids, framework.put(speech), lengths)
    assert bank.waiting_frames(ids).tolist() == lengths
    bank.flush(ids)
    steps = [bank.step() for _ in range(11)]
    assert [len(step.packets) for step in steps] == [3, 2, 2, 2, 2, 1, 1, 1, 1, 1, 0]
    assert [i for i, step in enumerate(steps) if step.ended.size] == [0, 4, 9]
    for id, (rate, type), row, length in zip(ids, phones, speech, lengths, strict=True):
        sent = b"".join(step.packets.get(id, b"") for step in steps)
        heard = sincline.resample(sent, scale=1, in_dtype=type, dtype="float32")
        wanted = sincline.resample(row[:length], 24000, rate, dtype="float32") * 10 ** (-6 / 20)
        assert len(heard) % (rate // 50) == 0
        padded = np.pad(wanted, (0, len(heard) - len(wanted)))
        np.testing.assert_allclose(heard, padded, atol=1e-2 if type == "mulaw" else 1e-4)


def test_a_step_does_not_wait_for_the_model(cuda_tensors):
    torch = cuda_tensors.module
    bank = OutwardBank(24000, device="cuda")
    id = bank.add(8000, "mulaw")
    bank.push(id, cuda_tensors.put(noise(24000)))
    bank.step()
    torch.cuda._sleep(2_000_000_000)
    assert len(bank.step().packets[id]) == 160
    assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_have_the_chain_and_the_gains(duplicate):
    inward, outward = StreamBank(16000, chain=HIGHPASS), OutwardBank(24000, 0.01, chain=HIGHPASS)
    heard = inward.add([8000, 16000], "float32", channels=2, gain_db=[1, 2])
    said = outward.add(8000, "alaw", gain_db=3)
    inward.set_gain(heard[0], -9)
    results = []
    for one, other in ((duplicate(inward), duplicate(outward)), (inward, outward)):
        one.push(heard, noise(2, 400, 2))
        other.push(said, noise(2400))
        results.append((one.step().audio.tolist(), other.step().packets))
    assert results[0] == results[1]
    assert len(results[0][1][said]) == 80


def test_settings_that_cannot_work_are_refused():
    with pytest.raises(ConfigError, match="cannot run step 0"):
        StreamBank(16000, chain=fx.Limiter(-1))
    with pytest.raises(ConfigError, match="see set_gain"):
        StreamBank(16000, chain=fx.Gain([1, 2]))
    with pytest.raises(ConfigError, match="half the rate"):
        OutwardBank(24000, chain=fx.Filter("lowpass", 7000)).add(8000)
    bank = StreamBank(16000)
    ids = bank.add([8000, 8000])
    with pytest.raises(ConfigError, match="db holds nan"):
        bank.set_gain(ids, [0, np.nan])
    with pytest.raises(ConfigError, match="has 3 values"):
        bank.set_gain(ids, [0, 1, 2])
    with pytest.raises(ConfigError, match="over 1024 utterances"):
        bank.flush([ids[0], *[ids[1]] * 1025])
    assert bank.step().ended.size == 0
    faster, slower = OutwardBank(24000), OutwardBank(22050)
    with pytest.raises(ConfigError, match="takes float32 at 24000 Hz, but this one takes"):
        slower.restore(faster.save(faster.add(8000)))
    assert len(slower) == 0


@pytest.mark.parametrize("recipe", [WHISPER, MelRecipe.kaldi(), MelRecipe()], ids=lambda r: r.style)
def test_a_stream_gives_the_frames_of_the_whole_clip(side, recipe):
    chain, audio = Chain([HIGHPASS, fx.Limiter(-3), fx.Mel(recipe)]), noise(2, 60_000)
    audio[:, 5000:9000] *= recipe.style != "whisper"
    stream = pickle.loads(pickle.dumps(chain.stream(44100, channels=2, device=side.device)))
    stream.push(side.put(audio[:, :999]))
    stream.reset()
    for _ in range(2):
        blocks = np.split(audio, [0, 1, 500, 941, 7000], axis=1)
        parts = [*(stream.push(side.put(block)) for block in blocks), stream.flush()]
        joined = np.concatenate([side.get(part) for part in parts], axis=1)
        made = [recipe.floored(channel) for channel in joined]
        np.testing.assert_allclose(made, chain(audio, 44100), atol=1e-2)


def test_a_mono_stream_has_no_axis_of_channels():
    stream = Chain(fx.Mel(WHISPER)).stream(8000, in_dtype="mulaw")
    shapes = [stream.push(bytes(160)).shape for _ in range(3)]
    assert [*shapes, stream.flush().shape] == [(0, 80), (2, 80), (2, 80), (2, 80)]


def test_an_interrupted_stream_of_features_begins_again(monkeypatch):
    stream, step = Chain(fx.Mel(WHISPER)).stream(16000), StreamBank.step

    def interrupted(bank):
        step(bank)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(StreamBank, "step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            stream.push(noise(50_000))
    audio = noise(40_000, seed=1)
    made = WHISPER.floored(np.concatenate([stream.push(audio), stream.flush()]))
    assert np.array_equal(made, sincline.mel_features(WHISPER, audio))
