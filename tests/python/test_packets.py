"""A stream on a call: bytes cut anywhere, steady output, and one utterance after another."""

import pickle

import numpy as np
import pytest
from signals import assert_close, noise, pcm

from sincline import ConfigError, Stream, resample

RATES = [(8000, 16000), (48000, 8000), (44100, 16000), (22050, 48000), (48000, 100), (8000, 8000)]


def cut(data, most, seed=0):
    ends = np.cumsum(np.random.default_rng(seed).integers(0, most + 1, len(data)))
    ends = [0, *ends[ends < len(data)], len(data)]
    return [data[ends[i] : ends[i + 1]] for i in range(len(ends) - 1)]


def play(stream, packets):
    parts = [*map(stream.push, packets), stream.flush()]
    assert {type(part) for part in parts} == {bytes}
    return b"".join(parts)


@pytest.mark.parametrize("given", ["int16", "mulaw", "alaw", "float16", "float32", "float64"])
@pytest.mark.parametrize("dtype", [None, "int16", "mulaw", "float16"])
@pytest.mark.parametrize(("channels", "mono"), [(None, False), (3, False), (2, True)])
def test_bytes_cut_anywhere_give_the_bytes_of_an_array(given, dtype, channels, mono):
    x = resample(noise(700, channels or 1), 1, 1, axis=0, dtype=given)
    options = {"in_dtype": given, "dtype": dtype, "channels": channels, "mono": mono}
    whole = Stream(3, 2, axis=0, **options)
    expected = np.concatenate([whole.push(x), whole.flush()]).tobytes()
    stream = Stream(3, 2, **options)
    for most in (3, 200, 10**6):
        assert play(stream, cut(x.tobytes(), most)) == expected


def test_any_kind_of_bytes_and_arrays_can_follow_each_other():
    x, stream = pcm(7, 300), Stream(3, 2, in_dtype="int16", dtype="float32")
    unaligned = memoryview(b"0" + x[3].tobytes())[1:]
    strided = memoryview(np.repeat(x[4].view(np.uint8), 2))[::2]
    blocks = [x[0].tobytes(), x[1], bytearray(x[2]), unaligned, strided, x[5], x[6].tobytes()]
    parts = [stream.push(block) for block in blocks]
    assert [type(part) is bytes for part in parts] == [type(b) is not np.ndarray for b in blocks]
    for other in (np.zeros(4, np.uint8), memoryview(np.zeros(4, np.uint16))):
        with pytest.raises(TypeError, match="in_dtype is int16"):
            stream.push(other)
    y = np.frombuffer(b"".join([*parts, stream.flush()]), np.float32)
    assert_close(y, resample(x.ravel(), 3, 2, dtype="float32"))


def test_an_array_cannot_follow_a_broken_frame(framework):
    x, stream = pcm(2, 900), Stream(3, 2, in_dtype="int16", channels=2, dtype="float32")
    middle = x[:, 300:600].T.tobytes()
    first = framework.get(stream.push(framework.put(x[:, :300])))
    assert stream.push(middle[:3]) == b""
    with pytest.raises(ConfigError, match="3 bytes into a frame"):
        stream.push(framework.put(x[:, 600:]))
    second = np.frombuffer(stream.push(middle[3:]), np.float32).reshape(-1, 2).T
    rest = [framework.get(y) for y in (stream.push(framework.put(x[:, 600:])), stream.flush())]
    assert_close(np.hstack([first, second, *rest]), resample(x, 3, 2, dtype="float32"))


@pytest.mark.parametrize("steady", [False, True])
def test_a_call_with_no_audio_gives_no_bytes(steady):
    for packets in ([], [b""], [b"1"], [b"", b"1", b""]):
        assert play(Stream(8000, 16000, in_dtype="int16", steady=steady), packets) == b""


@pytest.mark.parametrize("end", ["flush", "clear", "reset"])
@pytest.mark.parametrize("steady", [False, True])
def test_the_next_utterance_hears_nothing_of_the_last(end, steady):
    stream, data = Stream(24000, 8000, in_dtype="int16", steady=steady), pcm(2000).tobytes()
    expected = play(stream, [data])
    stream.push(data[:1001])
    getattr(stream, end)()
    assert stream.flush() == b""
    assert play(stream, cut(data, 99)) == expected


@pytest.mark.parametrize("end", ["flush", "clear"])
@pytest.mark.parametrize("steady", [False, True])
def test_so_it_is_with_arrays(framework, end, steady):
    stream, x = Stream(3, 2, steady=steady), framework.put(noise(2, 900))
    expected = [framework.get(y) for y in (stream.push(x), stream.flush())]
    stream.push(x)
    getattr(stream, end)()
    assert framework.get(stream.flush()).shape == (2, 0)
    for y, same in zip((stream.push(x), stream.flush()), expected, strict=True):
        np.testing.assert_array_equal(framework.get(y), same, strict=True)


@pytest.mark.parametrize("rates", RATES, ids=str)
@pytest.mark.parametrize(
    "options",
    [{}, {"max_delay": 0}, {"max_delay": 0.5}, {"phase": "minimum"}, {"quality": "best"}],
    ids=str,
)
def test_steady_output_is_due_at_once_and_late_by_the_latency(side, rates, options):
    x = noise(2, 150_000)
    plain, stream = Stream(*rates, **options), Stream(*rates, steady=True, **options)
    latency = stream.latency_frames
    parts, given, heard = [], 0, 0
    for block in np.split(x, [1, 2, 2, 9, 170, 171, 700, 1500, 1501, 140_000], -1):
        parts.append(side.get(stream.push(side.put(block))))
        given, heard = given + block.shape[1], heard + parts[-1].shape[1]
        assert heard == -(-given * rates[1] // rates[0])
    expected = [np.zeros((2, latency)), *map(side.get, (plain.push(side.put(x)), plain.flush()))]
    np.testing.assert_array_equal(
        np.hstack([*parts, side.get(stream.flush())]), np.hstack(expected)
    )
    assert stream.latency_frames == latency


@pytest.mark.parametrize(("dtype", "silence"), [("mulaw", 0xFF), ("alaw", 0xD5), ("uint8", 128)])
def test_the_first_silence_is_that_of_the_type(framework, dtype, silence):
    stream = Stream(24000, 8000, dtype=dtype, steady=True)
    y = framework.get(stream.push(framework.put(noise(480))))
    assert y[: stream.latency_frames].tolist() == [silence] * stream.latency_frames


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
def test_20_ms_in_is_always_20_ms_out(side, rate):
    made = Stream(rate, 8000, in_dtype="int16", dtype="mulaw", steady=True, device=side.device)
    stream, x = pickle.loads(pickle.dumps(made)), pcm(30, rate // 50)
    packets = [stream.push(row.tobytes()) for row in x]
    assert {len(packet) for packet in packets} == {160}
    y = np.frombuffer(b"".join([*packets, stream.flush()]), np.uint8)[stream.latency_frames :]
    # Rounding can tip a sample into the next code.
    assert np.mean(y == resample(x.ravel(), rate, 8000, dtype="mulaw")) > 0.98
