"""What `resample` computes."""

from fractions import Fraction

import numpy as np
import pytest
from signals import assert_close, chord, noise, pcm

from sincline import resample

PAIRS = [(44100, 48000), (48000, 44100), (48000, 16000), (44100, 16000), (16000, 12347)]
# The passband's edge as a share of the lower Nyquist frequency, and the most junk in dB.
PRESETS = {"fast": (0.80, -90), "high": (0.93, -125), "best": (0.97, -170)}


def assert_meets(framework, quality, in_rate, out_rate, level):
    """A tone in each channel. Junk is what a fit of that tone leaves, or all of one too high."""
    edge, limit = PRESETS[quality]
    nyquist = min(in_rate, out_rate) / 2
    shares = np.concatenate([np.linspace(0.013, edge, 8), [1.002, 1.011, 1.07, 1.9]])
    tones = nyquist * shares[nyquist * shares < in_rate / 2]
    frames = int(4000 * in_rate / nyquist) + 7
    x = level * np.sin(2 * np.pi * np.outer(tones / in_rate, np.arange(frames)))
    x = framework.put(x.astype(np.float64 if quality == "best" else np.float32))

    y = framework.get(resample(x, in_rate, out_rate, quality=quality)).astype(np.float64) / level

    assert y.shape[1] == -(-frames * out_rate // in_rate)
    middle = np.arange(y.shape[1] // 4, 3 * y.shape[1] // 4)
    for tone, rest in zip(tones, y[:, middle], strict=True):
        if tone < nyquist:
            step = 2 * np.pi * tone / out_rate
            basis = np.stack([np.sin(step * middle), np.cos(step * middle)], axis=1)
            fit = np.linalg.lstsq(basis, rest, rcond=None)[0]
            rest = rest - basis @ fit
            assert abs(20 * np.log10(np.hypot(*fit))) <= 0.1, f"droop at {tone:.0f} Hz"
            assert abs(np.arctan2(fit[1], fit[0]) / step) < 1e-3, f"offset at {tone:.0f} Hz"
        junk = 10 * np.log10(2 * np.mean(rest**2) + 1e-40)
        assert junk <= limit, f"junk at {tone:.0f} Hz"


@pytest.mark.parametrize("rates", PAIRS, ids=str)
@pytest.mark.parametrize("quality", PRESETS)
def test_each_preset_meets_its_limits(side, quality, rates):
    assert_meets(side, quality, *rates, level=0.9)


@pytest.mark.parametrize("rates", PAIRS, ids=str)
@pytest.mark.parametrize("level", [1e-7, 1e-6, 1e-3, 32768.0, 1e5, 2.0**31])
def test_high_holds_from_minus_140_dbfs_to_2_to_the_31(side, rates, level):
    assert_meets(side, "high", *rates, level)


@pytest.mark.parametrize(
    ("conversion", "ratio"),
    [
        ({"in_rate": 44100, "out_rate": 16000}, 160 / 441),
        ({"in_rate": 16000.5, "out_rate": Fraction(44101, 2)}, 44101 / 32001),
        ({"scale": 1.1}, 1.1),
        ({"length": 7777}, 0.7777),
    ],
)
def test_each_way_to_give_a_ratio_matches_the_ideal(framework, conversion, ratio):
    y = resample(framework.put(chord(10000).astype(np.float32)), **conversion)
    assert_close(framework.get(y), chord(10000, 1 / ratio), -115)


@pytest.mark.parametrize(
    ("frames", "scale", "expected"),
    [
        (48000, 1 / 3, 16000),
        (48000, Fraction(1, 3), 16000),
        (48000, np.float32(1 / 3), 16000),
        (100, 1.1, 110),
        (100, np.float32(1.1), 110),
        (100, np.array(1.1, np.float32), 110),
        (100, np.float32(0.5), 50),
        (100, 2, 200),
    ],
)
def test_a_number_stands_for_the_simplest_fraction(frames, scale, expected):
    assert resample(noise(frames), scale=scale).shape == (expected,)


@pytest.mark.parametrize(
    ("shape", "expected"), [((0, 34440), (0, 8610)), ((2, 0), (2, 0)), ((0,), (0,)), ((1,), (1,))]
)
def test_empty_and_tiny_arrays_keep_their_shape(framework, shape, expected):
    y = framework.get(resample(framework.put(noise(*shape)), 96000, 24000))
    assert (y.shape, y.dtype) == (expected, np.float32)


def test_any_range_equals_that_slice_of_the_whole(framework):
    x = framework.put(noise(2, 20000))
    whole = framework.get(resample(x, 44100, 16000))
    ends = np.sort(np.random.default_rng(1).integers(0, whole.shape[1], (8, 2)))
    for start, stop in [(0, 0), (0, 1), (7256, None), (7257, None), *ends]:
        part = framework.get(resample(x, 44100, 16000, start=start, stop=stop))
        np.testing.assert_array_equal(part, whole[:, start:stop])


def test_minimum_phase_does_not_ring_ahead_of_an_impulse(framework):
    x = framework.put(np.eye(1, 1000, 500, np.float32)[0])
    linear, minimum = (framework.get(resample(x, 1, 2, phase=p)) for p in ("linear", "minimum"))
    assert abs(linear[:960]).max() > 1e-3 > 1e-6 > abs(minimum[:960]).max()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_integers_are_normalised_and_saturate(framework, dtype):
    limits = np.iinfo(dtype)
    half = (int(limits.max) - int(limits.min) + 1) // 2
    square = np.where(np.arange(2000) // 100 % 2, limits.max, limits.min).astype(dtype)
    exact = resample((square.astype(np.float64) - limits.min) / half - 1, 2, 3)
    assert exact.max() > 1.05

    same = framework.get(resample(framework.put(square), 2, 3))
    floats = framework.get(resample(framework.put(square), 2, 3, dtype="float32"))

    assert (same.dtype, floats.dtype) == (dtype, np.float32)
    assert_close(floats, exact)
    expected = np.clip((exact + 1) * half + limits.min, limits.min, limits.max)
    np.testing.assert_allclose(same, expected, rtol=0, atol=0.5 + 4e-6 * half)


@pytest.mark.parametrize(("dtype", "limit"), [("float16", -65), ("bfloat16", -48)])
def test_half_floats_come_out_and_go_in(framework, dtype, limit):
    if dtype == "bfloat16" and framework.kind != "torch":
        pytest.importorskip("ml_dtypes")
    x = chord(4000).astype(np.float32)
    half = resample(framework.put(x), 1, 1, dtype=dtype)
    y = resample(half, 1, 2)
    assert str(y.dtype).endswith(dtype)
    assert y.dtype == half.dtype
    assert_close(framework.get(resample(y, 1, 1, dtype=np.float32)), chord(4000, 0.5), limit)


def test_equal_rates_give_an_untouched_copy(framework):
    original = pcm(2, 500)
    x = framework.put(original)
    y = resample(x, 8000, 8000)
    assert y is not x
    np.testing.assert_array_equal(framework.get(y), original)


def test_threads_do_not_change_the_result():
    x = noise(3, 200_000)
    np.testing.assert_array_equal(resample(x, 3, 2, threads=1), resample(x, 3, 2, threads=5))
