"""One stream, block by block."""

import pickle

import numpy as np
import pytest
from signals import assert_close, noise, pcm

from sincline import ConfigError, Convolver, Stream, StreamBank, resample


def play(framework, stream, x, cuts, axis=-1):
    blocks = [stream.push(framework.put(block)) for block in np.split(x, cuts, axis)]
    return np.concatenate([framework.get(y) for y in (*blocks, stream.flush())], axis)


@pytest.mark.parametrize(
    ("shape", "axis"), [((3000,), -1), ((2, 3000), -1), ((3000, 2), 0), ((2, 3000, 3), 1)], ids=str
)
@pytest.mark.parametrize("mono", [False, True])
def test_blocks_add_up_to_the_whole_clip_however_they_are_cut(framework, shape, axis, mono):
    x = noise(*shape)
    stream = Stream(44100, 16000, axis=axis, mono=mono)
    y = play(framework, stream, x, [0, 1, 3, 3, 700, 2999], axis)
    assert y.dtype == np.float32
    assert_close(y, resample(x, 44100, 16000, axis=axis, mono=mono))
    stream.reset()
    np.testing.assert_array_equal(play(framework, stream, x, [], axis), y)


def test_types_are_kept_or_changed_as_asked(framework):
    x = pcm(2, 1000)
    same = play(framework, Stream(2, 3), x, [400])
    assert same.dtype == np.int16
    np.testing.assert_allclose(same, resample(x, 2, 3), rtol=0, atol=1)
    wide = play(framework, Stream(2, 3, dtype="float64", quality="best"), x, [400])
    assert_close(wide, resample(x, 2, 3, dtype="float64", quality="best"), -160)


def test_a_named_device_does_the_work(framework):
    x = noise(2, 3000)
    assert_close(play(framework, Stream(3, 2, device=framework.device), x, [99]), resample(x, 3, 2))


def test_no_more_than_the_latency_is_held_back():
    linear, minimum = Stream(24000, 48e3), Stream(24000, 48000, phase="minimum")
    assert 0 < minimum.latency_frames < linear.latency_frames
    for stream in (linear, minimum):
        assert 0 <= 2000 - len(stream.push(noise(1000))) <= stream.latency_frames


@pytest.mark.parametrize("max_delay", [0, 0.01, 0.1, float("inf")])
def test_max_delay_bounds_the_latency_and_keeps_the_samples(max_delay):
    x = noise(2, 30_000)
    stream = pickle.loads(pickle.dumps(Stream(48000, 16000, max_delay=max_delay)))
    y = np.concatenate([*map(stream.push, np.split(x, [7, 9000], -1)), stream.flush()], -1)
    assert_close(y, resample(x, 48000, 16000))
    assert stream.latency_frames <= max(96, 16000 * max_delay)
    assert (stream.latency_frames > 96 + 20) or max_delay < 0.1


def test_max_delay_must_be_a_time():
    with pytest.raises(ConfigError, match="max_delay is -1"):
        Stream(2, 3, max_delay=-1)
    with pytest.raises(TypeError, match="max_delay must be a number"):
        Stream(2, 3, max_delay="20 ms")


def test_bad_samples_are_counted_and_do_no_harm():
    x, stream = noise(2, 1000), Stream(3, 2)
    x[0, 5] = np.nan
    assert np.isfinite(stream.push(x)).all()
    assert stream.bad_samples == 1


def test_a_refused_block_loses_nothing():
    x, stream = noise(2, 900), Stream(3, 2)
    assert stream.flush().size == 0
    with pytest.raises(ConfigError, match="2000 channels"):
        stream.push(noise(2000, 50))
    first = stream.push(x[:, :500])
    with pytest.raises(ConfigError, match=r"shape \(3,\), but the stream began with \(2,\)"):
        stream.push(noise(3, 50))
    y = np.concatenate([first, stream.push(x[:, 500:]), stream.flush()], axis=1)
    assert_close(y, resample(x, 3, 2))
    assert stream.flush().shape == (2, 0)


@pytest.mark.parametrize("empty", [np.array([]), [], np.zeros((0, 2)), np.zeros((2, 0))], ids=repr)
@pytest.mark.parametrize(
    "make", [lambda: Stream(3, 2), lambda: Convolver([1.0, 2], 8000, channels=2)]
)
def test_an_empty_block_changes_nothing(framework, make, empty):
    x, plain, stream = framework.put(pcm(2, 900)), make(), make()
    stream.push(empty)
    parts = [stream.push(x), stream.push(empty), stream.flush(), stream.push(empty)]
    expected = np.hstack([framework.get(y) for y in (plain.push(x), plain.flush())])
    np.testing.assert_array_equal(
        np.hstack([framework.get(y) for y in parts]), expected, strict=True
    )


@pytest.mark.parametrize("x", [pcm(900), noise(900), noise(900, dtype=np.float64)])
def test_an_empty_first_block_with_no_type_of_its_own_widens_nothing(x):
    stream = Stream(8000, 16000)
    assert np.hstack([stream.push(np.array([])), stream.push(x), stream.flush()]).dtype == x.dtype


def test_an_empty_first_block_gives_what_the_stream_was_told():
    stream = Stream(3, 2, channels=2, in_dtype="int16")
    np.testing.assert_array_equal(stream.push([]), np.zeros((2, 0), np.int16), strict=True)
    assert Stream(3, 2, mono=True).push(np.zeros((2, 0))).shape == (0,)


def test_an_empty_packet_suits_any_stream_of_a_bank():
    bank = StreamBank(8000)
    ids = bank.add([8000, 8000])
    bank.push(ids[0], np.array([]))
    bank.push(ids, np.zeros((2, 0)))
    assert bank.step().lengths.tolist() == [0, 0]


@pytest.mark.parametrize(
    "make", [lambda: Stream(2, 3), lambda: Convolver(noise(99), 8000, channels=2)]
)
def test_a_long_block_gives_the_bits_of_short_ones(side, make):
    x = noise(2, 100_000)
    np.testing.assert_array_equal(play(side, make(), x, []), play(side, make(), x, 50))


def test_bad_rates_are_refused_at_once():
    with pytest.raises(ConfigError, match="rate"):
        Stream(0, 48000)
    with pytest.raises(TypeError, match="in_rate must be a whole number"):
        Stream(44100.5, 48000)


@pytest.mark.parametrize("given", ["int16", "uint8", "int32", "float16", "float32", "float64"])
@pytest.mark.parametrize("dtype", [None, "int16", "mulaw", "uint32", "float16", "float32"])
@pytest.mark.parametrize(("axis", "mono"), [(-1, False), (0, False), (-1, True), (0, True)])
def test_types_are_converted_as_whole_clips_are(given, dtype, axis, mono):
    """The blocks are strided and reversed views, and the last is converted in several pieces."""
    x = np.moveaxis(resample(3 * noise(2, 40_000), 1, 1, dtype=given), 1, axis)[::-1]
    wide = {"int32": "float64", "uint32": "float64", "float64": "float64"}
    floats = resample(x, 1, 1, axis=axis, mono=mono, dtype=wide.get(given, "float32"))
    plain = Stream(3, 2, axis=axis, dtype=wide.get(dtype or given, "float32"))
    expected = np.concatenate([plain.push(floats), plain.flush()], axis)
    stream = Stream(3, 2, axis=axis, mono=mono, dtype=dtype)
    parts = [stream.push(block) for block in np.split(x, [1, 320, 640], axis)]
    assert all(part.flags.c_contiguous for part in parts)
    np.testing.assert_array_equal(
        np.concatenate([*parts, stream.flush()], axis),
        resample(expected, 1, 1, axis=axis, dtype=dtype or given),
        strict=True,
    )


def test_each_block_is_read_as_what_it_is_whatever_came_before(framework):
    x, stream = pcm(7, 300), Stream(3, 2, dtype="float32")
    unaligned = np.frombuffer(b"0" + x[3].tobytes(), np.int16, offset=1)
    swapped = x[2].astype(x.dtype.newbyteorder())
    blocks = [x[0], x[1] / np.float32(32768), swapped, unaligned, x[4]]
    parts = [stream.push(block) for block in blocks]
    parts += [framework.get(stream.push(framework.put(x[5]))), stream.push(x[6])]
    for refused in (x[0].tobytes(), x[0].astype(np.int64)):
        with pytest.raises(TypeError):
            stream.push(refused)
    with pytest.raises(ConfigError, match="began with"):
        stream.push(x[:1])
    rest = stream.flush()
    assert type(rest) is np.ndarray
    assert_close(np.hstack([*parts, rest]), resample(x.ravel(), 3, 2, dtype="float32"))


@pytest.mark.parametrize(("shape", "axis"), [((), -1), ((2, 3), -1), ((2, 3), 0)], ids=str)
def test_a_stream_that_began_on_a_gpu_takes_blocks_from_anywhere(gpu_framework, shape, axis):
    x = noise(*shape, 1200) if axis else noise(1200, *shape)
    x.flat[7] = np.nan
    blocks = np.split(x, 4, axis)
    stream = Stream(3, 2, axis=axis)
    parts = [gpu_framework.get(stream.push(gpu_framework.put(blocks[0])))]
    parts += [stream.push(blocks[1]), stream.push(blocks[2].astype(np.float64))]
    parts += [gpu_framework.get(stream.push(gpu_framework.put(blocks[3])))]
    parts += [gpu_framework.get(stream.flush())]
    assert_close(np.concatenate(parts, axis), resample(np.nan_to_num(x), 3, 2, axis=axis))
    stream.reset()
    assert type(stream.push(x)) is np.ndarray
    assert stream.bad_samples == 2


def test_later_blocks_on_a_gpu_are_checked_as_the_first_is(gpu_framework):
    put, x, stream = gpu_framework.put, pcm(2, 900), Stream(3, 2, dtype="float32")
    blocks = [x[:, :300], x[:, 300:600], x[:, 600:] / np.float32(32768)]
    parts = [stream.push(put(block)) for block in blocks]
    with pytest.raises(ConfigError, match="began with"):
        stream.push(put(blocks[2][:1]))
    y = np.concatenate([*map(gpu_framework.get, [*parts, stream.flush()])], -1)
    assert_close(y, resample(x, 3, 2, dtype="float32"))


def test_a_push_of_a_tensor_on_a_gpu_does_not_wait(cuda_tensors):
    torch, block = cuda_tensors.module, cuda_tensors.put(noise(2, 960))
    stream = Stream(48000, 16000)
    stream.push(block)
    torch.cuda.synchronize()
    torch.cuda._sleep(500_000_000)
    stream.push(block)
    assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()
