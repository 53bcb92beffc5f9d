"""Test signals, and what an ideal converter makes of them."""

import numpy as np


def noise(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(dtype)


def pcm(*shape, seed=0):
    return np.round(noise(*shape, seed=seed) * 32767).astype(np.int16)


def chord(frames, step=1.0, top=0.1):
    """Tones below `top` cycles a frame in a smooth swell, read every `step` frames.

    It is band-limited, so reading it at another step is the exact result of a conversion.
    """
    times = np.arange(int(np.ceil(frames / step - 1e-9))) * step
    swell = np.exp(-(((times / max(frames, 1) - 0.5) * 9) ** 2))
    return swell * sum(0.3 * np.sin(2 * np.pi * top * share * times) for share in (0.11, 0.5, 1))


def error_db(result, expected):
    """RMS, relative to what was expected."""
    assert result.shape == expected.shape
    result, expected = result.astype(np.float64), expected.astype(np.float64)
    if np.array_equal(result, expected):
        return -np.inf
    return 10 * np.log10(np.sum((result - expected) ** 2) / np.sum(expected**2))


def assert_close(result, expected, limit=-120):
    """By default, as closely as back ends and methods must agree."""
    assert error_db(result, expected) < limit
