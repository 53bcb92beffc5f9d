"""host/examples/voice_server.py, called by voice_caller.py"""

import asyncio
import contextlib
import importlib
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import sincline

RECORDINGS = Path(__file__).parents[3] / "shared" / "data" / "real"


@pytest.fixture
def example(torch):
    pytest.importorskip("websockets")
    return importlib.import_module("voice_server")


def with_server(server, scene):
    """Runs scene(port) against it."""

    async def run():
        port = asyncio.get_running_loop().create_future()
        serving = asyncio.create_task(server.run(0, port.set_result))
        try:
            return await asyncio.wait_for(scene(await port), 300)
        finally:
            serving.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await serving

    return asyncio.run(run())


def answers(server, lines):
    call = importlib.import_module("voice_caller").call

    async def scene(port):
        return await asyncio.gather(*(call(port, line.tobytes(), speed=4) for line in lines))

    return with_server(server, scene)


def to_line(audio, rate):
    return sincline.resample(np.asarray(audio), rate, 8000, dtype="mulaw")


def from_line(line):
    return sincline.resample(line, 8000, 16000, in_dtype="mulaw", dtype="float32")


def assert_it_said(answer, speech):
    """With no gap, in whole packets, and to within a step of µ-law."""
    assert {len(packet) for packet in answer.packets} == {160}
    heard = np.frombuffer(b"".join(answer.packets).strip(b"\xff"), np.uint8)
    wanted = np.frombuffer(to_line(speech, 22050).tobytes().strip(b"\xff"), np.uint8)
    assert len(heard) == len(wanted) > 1000
    assert np.mean(heard == wanted) > 0.98


def test_calls_get_their_own_features_and_speech(example, tensors):
    rng, frames = np.random.default_rng(1), {}
    lines = [to_line(rng.uniform(-0.5, 0.5, length), 8000) for length in (4000, 6123, 9001)]

    def transcribe(given):
        frames[len(given)] = tensors.get(example.RECIPE.floored(given))
        return str(len(given))

    def speak(words):
        return 0.3 * tensors.module.cos(tensors.module.arange(6000) * int(words) / 500)

    server = example.VoiceServer(transcribe, speak, tensors.device)
    for line, answer in zip(lines, answers(server, lines), strict=True):
        wanted = sincline.mel_features(example.RECIPE, from_line(line))
        np.testing.assert_allclose(frames[int(answer.words)], wanted, atol=1e-3)
        assert_it_said(answer, speak(answer.words))
    assert len(server.inward) == len(server.outward) == 0


def test_a_long_utterance_goes_in_parts_and_an_answer_may_be_silent(example, torch, monkeypatch):
    monkeypatch.setattr(example, "MODEL_FRAMES", 40)
    server = example.VoiceServer(lambda frames: str(len(frames)), lambda _: torch.zeros(99), "cpu")
    (answer,) = answers(server, [np.zeros(8000, np.uint8)])
    assert answer.words == "40 40 20"


def test_a_caller_can_interrupt_and_cannot_flood(example, torch):
    from websockets.asyncio.client import connect
    from websockets.exceptions import ConnectionClosedError

    async def scene(port):
        async with connect(f"ws://127.0.0.1:{port}", proxy=None) as connection:
            await connection.send(bytes(800))
            await connection.send("end")
            while await connection.recv() in ('{"words": "word"}', b"\xff" * 160):
                pass
            await connection.send("stop")
            while await connection.recv() != b"\xff" * 160:
                pass
            await connection.send(bytes(8000 * 61))
            async for _ in connection:
                pass

    # Ten minutes of speech would outlast the test.
    server = example.VoiceServer(lambda _: "word", lambda _: torch.ones(22050 * 600) / 2, "cpu")
    with pytest.raises(ConnectionClosedError, match="faster than it can be answered"):
        with_server(server, scene)


@pytest.mark.parametrize("speech", ["made", "recorded"])
def test_the_words_are_those_from_whispers_own_front_end(example, torch, speech):
    transformers = pytest.importorskip("transformers")
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is absent")
    if speech == "made":
        lines = [to_line(example.espeak("The weather is good today, so we will walk."), 22050)]
    elif RECORDINGS.exists():
        lines = []
        for name in ("speech_16k.wav", "speech_48k.wav"):
            with wave.open(str(RECORDINGS / name)) as file:
                samples = np.frombuffer(file.readframes(-1), np.int16)
                lines.append(to_line(samples, file.getframerate()))
    else:
        pytest.skip("the shared recordings are absent")
    try:
        whisper = example.Whisper("openai/whisper-tiny", "cpu")
    except OSError as error:
        pytest.skip(f"the model cannot be fetched: {error}")

    def speak(words):
        return example.espeak(" ".join(words.split()[:3]))

    front_end = transformers.WhisperFeatureExtractor()
    made = answers(example.VoiceServer(whisper, speak, "cpu"), lines)
    for line, answer in zip(lines, made, strict=True):
        features = front_end(from_line(line), sampling_rate=16000, return_tensors="pt")
        assert answer.words == whisper.decode(features.input_features[0])
        assert len(answer.words.split()) >= 5
        assert_it_said(answer, speak(answer.words))
