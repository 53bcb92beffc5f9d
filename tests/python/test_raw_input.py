"""Bytes and G.711, which do not say what they hold."""

import numpy as np
import pytest
from amps import gain, load
from signals import assert_close, pcm

import sincline

WIRE = load(gain(1))
# Each gives its input as float32.
CALLS = {
    "resample": lambda x, **given: sincline.resample(x, 1, 1, dtype="f4", **given),
    "resample_batch": lambda x, **given: sincline.resample_batch([x], 1, 1, dtype="f4", **given)[0],
    "convolve": lambda x, **given: sincline.convolve(x, [1.0], **given),
    "convolve_batch": lambda x, **given: sincline.convolve_batch([x], [[1.0]], **given)[0],
    "amplify": lambda x, **given: sincline.amplify(x, WIRE, 8000, **given),
    "amplify_batch": lambda x, **given: sincline.amplify_batch([x], WIRE, 8000, **given)[0],
    "Stream": lambda x, **given: floats(sincline.Stream(8000, 8000, dtype="f4", **given).push(x)),
    "Convolver": lambda x, **given: sincline.Convolver([1.0], 8000, **given).push(x),
    "Amplifier": lambda x, **given: sincline.Amplifier(WIRE, 8000, **given).push(x),
}
CODES = np.arange(256, dtype=np.uint8)


def floats(result):
    return np.frombuffer(result, np.float32) if isinstance(result, bytes) else result


def decoded(law):
    """Each code, by the rules of G.711."""
    bits = (CODES ^ (0xFF if law == "mulaw" else 0x55)).astype(int)
    sign, segment, step = np.where(bits & 0x80, 1, -1), bits >> 4 & 7, bits & 15
    if law == "mulaw":
        return -sign * (((step * 8 + 132) << segment) - 132) / 32768
    return sign * np.where(segment, ((step * 16 + 264) << segment) // 2, step * 16 + 8) / 32768


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("law", ["mulaw", "alaw"])
def test_g711_is_decoded(framework, name, law):
    assert_close(framework.get(CALLS[name](framework.put(CODES), in_dtype=law)), decoded(law))
    assert_close(CALLS[name](CODES.tobytes(), in_dtype=law), decoded(law))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("form", [bytes, bytearray, memoryview])
def test_bytes_need_a_type(name, form):
    x = pcm(300)
    with pytest.raises(TypeError, match="give in_dtype"):
        CALLS[name](form(x.tobytes()))
    assert_close(CALLS[name](form(x.tobytes()), in_dtype="int16"), x / 32768)


def test_a_call_with_no_in_dtype_refuses_bytes_too():
    for call in (
        lambda data: sincline.convolve([1.0], data),
        lambda data: sincline.mel_features(sincline.MelRecipe(), data),
        lambda data: sincline.resample([data, data], 3, 2),
    ):
        with pytest.raises(TypeError, match=r"numpy\.frombuffer"):
            call(bytearray(100))


def test_the_result_keeps_the_inputs_law():
    expected = sincline.resample(decoded("alaw"), 1, 2, dtype="alaw")
    stream = sincline.Stream(1, 2, in_dtype="alaw")
    mixed = sincline.resample_batch([CODES] * 3, 1, 2, in_dtype=["mulaw", "alaw", None])
    np.testing.assert_array_equal(mixed[2], sincline.resample(CODES, 1, 2), strict=True)
    for y in (
        sincline.resample(CODES, 1, 2, in_dtype="alaw"),
        np.hstack([stream.push(CODES), stream.flush()]),
        mixed[1],
    ):
        assert y.dtype == np.uint8
        assert np.mean(y == expected) > 0.98  # Rounding can tip a sample into the next code.


def test_a_bank_takes_it_by_the_same_name():
    bank = sincline.StreamBank(8000, in_dtype="mulaw")
    ids = [bank.add(8000), bank.add(8000, in_dtype="alaw")]
    bank.push(ids, [CODES.tobytes()] * 2)
    step = bank.step()
    for id, law in zip(ids, ["mulaw", "alaw"], strict=True):
        assert_close(step.audio[step.ids == id][0], decoded(law))


@pytest.mark.parametrize(
    ("x", "in_dtype", "error", "message"),
    [
        (b"abc", "int16", sincline.ConfigError, "3 bytes, which are not whole samples"),
        (b"abcd", ">i2", sincline.ConfigError, "machine's order"),
        (pcm(9), "mulaw", TypeError, "in_dtype is mulaw, but x holds int16"),
        (b"abcd", "pcm", TypeError, "in_dtype is pcm"),
    ],
)
def test_mistakes_are_named(x, in_dtype, error, message):
    with pytest.raises(error, match=message):
        sincline.resample(x, 3, 2, in_dtype=in_dtype)
