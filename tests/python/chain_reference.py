"""What steps do, slowly and in double."""

import numpy as np

RATE = 8000


def scale(db):
    return 10 ** (np.asarray(db, float) / 20)


def cookbook(kind, hz, q, db):
    """The numerator and the denominator, from the analogue prototypes by the bilinear transform."""
    a, root = 10 ** (db / 40), 10 ** (db / 80) / q
    poles = [1, 1 / q, 1]
    analogue = {
        "lowpass": ([0, 0, 1], poles),
        "highpass": ([1, 0, 0], poles),
        "bandpass": ([0, 1 / q, 0], poles),
        "notch": ([1, 0, 1], poles),
        "peak": ([1, a / q, 1], [1, 1 / a / q, 1]),
        "lowshelf": ([a, a * root, a * a], [a, root, 1]),
        "highshelf": ([a * a, a * root, a], [1, root, a]),
        "lowpass1": ([0, 0, 1], [0, 1, 1]),
        "highpass1": ([0, 1, 0], [0, 1, 1]),
    }[kind]
    k = np.tan(np.pi * hz / RATE)
    return np.array(analogue) @ [[1, -2, 1], [k, 0, -k], [k * k, 2 * k * k, k * k]]


def filtered(x, kind, hz, q=0.7071, db=0):
    b, a = cookbook(kind, hz, q, db)
    x = np.pad(np.asarray(x, float), [(0, 0)] * (x.ndim - 1) + [(2, 0)])
    y = np.zeros_like(x)
    for n in range(2, x.shape[-1]):
        y[..., n] = (x[..., n - 2 : n + 1] @ b[::-1] - y[..., n - 2 : n] @ a[:0:-1]) / a[0]
    return y[..., 2:]


def convolved(x, taps, tail=False):
    y = np.apply_along_axis(np.convolve, -1, np.asarray(x, float), np.asarray(taps, float))
    return y if tail else y[..., : x.shape[-1]]
