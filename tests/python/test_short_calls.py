"""A NumPy array with few options takes a shorter way into the library than other input does."""

import amps
import numpy as np
import pytest
from signals import assert_close, noise

import sincline
from sincline import fx

MODEL = amps.load(amps.gain(0.5))
CALLS = {
    "resample": lambda x, **given: sincline.resample(x, 3, 2, **given),
    "convolve": lambda x, **given: sincline.convolve(x, noise(5), **given),
    "convolve with int16": lambda x, **given: sincline.convolve(x, np.int16([9, 99]), **given),
    "convolve a list": lambda x, **given: np.hstack(
        sincline.convolve_batch([x, x[::-1]], [noise(2), np.int16([9, 99])], **given)
    ),
    "amplify": lambda x, **given: sincline.amplify(x, MODEL, 16000, **given),
    "chain": lambda x, **given: sincline.Chain(fx.Mix([[1], [0.5]]))(x, 8000, **given),
}


def outcome(call, x, **given):
    try:
        return call(x, **given)
    except sincline.ConfigError as error:
        return np.array(str(error))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "uint8", "int32", ">f4"])
def test_it_gives_the_same_results_and_errors(name, dtype):
    """Naming the device takes the general way."""
    for shape in [(1,), (90,), (1, 90), (2, 90), (90, 2), (9, 90), (90, 1), (0,), (2, 0)]:
        x = sincline.resample(noise(*shape), 1, 1, axis=0, dtype=dtype).astype(dtype)[::-1]
        for axis in (None, -3, -2, -1, 0, 1, 2):
            expected = outcome(CALLS[name], x, axis=axis, device="cpu")
            result = outcome(CALLS[name], x, axis=axis)
            np.testing.assert_array_equal(result, expected, strict=True)
            assert result.flags.carray


@pytest.mark.parametrize("dtype", ["int16", "uint8", "mulaw", "int32", "float16", "float64"])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_an_engines_later_blocks_are_read_as_its_first_is(dtype, as_bytes):
    x, taps = sincline.resample(noise(40_000), 1, 1, dtype=dtype), noise(9)
    whole, cut = (sincline.Convolver(taps, 8000, in_dtype=dtype) for _ in range(2))
    blocks = [each.tobytes() if as_bytes else each for each in np.split(x, [50, 99])]
    np.testing.assert_array_equal(np.hstack([*map(cut.push, blocks)]), whole.push(x), strict=True)
    with pytest.raises(TypeError):
        cut.push(noise(50))


def test_a_list_has_its_widest_type_and_names_the_clip_at_fault():
    clips, taps = [noise(9), noise(5).astype(float)], [noise(3), noise(20)]
    for y, x, response in zip(sincline.convolve_batch(clips, taps), clips, taps, strict=True):
        assert y.dtype == np.float64
        assert_close(y, np.convolve(x.astype(float), response))
    with pytest.raises(sincline.ConfigError, match="clip 1"):
        sincline.convolve_batch(clips, [noise(3), np.float32([1, np.nan])])
