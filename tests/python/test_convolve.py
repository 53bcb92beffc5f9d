"""Convolution of whole clips, against NumPy's direct one in double."""

import os
from pathlib import Path

import numpy as np
import pytest

import sincline

SHARED = Path(os.environ.get("SINCLINE_SHARED", Path(__file__).parents[3] / "shared"))
RESPONSES = ["cab_modern_uk_001", "church_st_margarets_4ch", "auditorium_sykes_rymer_ch1"]


def noise(*shape, seed=1):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def directly(x, taps):
    """Along the last axis, with the others broadcast."""
    pairs = np.vectorize(np.convolve, signature="(n),(m)->(k)")
    return pairs(x.astype(float), taps.astype(float))


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) < 1e-6 * np.linalg.norm(expected)  # -120 dB


def real_response(name):
    path = SHARED / "data" / "ir" / f"{name}.wav"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    taps, rate = pytest.importorskip("soundfile").read(path, dtype="float32", always_2d=True)
    return taps.T, rate


@pytest.mark.parametrize(
    ("shape", "taps_shape"),
    [
        ((5000,), (300,)),
        ((3, 900), (70,)),
        ((3, 900), (3, 70)),
        ((900,), (3, 70)),
        ((2, 1, 3, 900), (4, 1, 70)),
        ((100,), (1, 5000)),
    ],
)
def test_it_broadcasts_and_stays_where_it_is(framework, shape, taps_shape):
    x, taps = noise(*shape), noise(*taps_shape, seed=2)
    y = framework.get(sincline.convolve(framework.put(x), framework.put(taps)))
    assert y.dtype == np.float32
    assert_close(y, directly(x, taps))
    assert np.array_equal(framework.get(sincline.convolve(framework.put(x), taps)), y)


@pytest.mark.parametrize(("inputs", "outputs", "named"), [(2, 2, None), (3, 2, 2), (2, 1, 1)])
def test_a_matrix_is_read_input_by_input(side, inputs, outputs, named):
    x, taps = noise(2, inputs, 500), noise(inputs * outputs, 90, seed=2)
    expected = directly(x[:, :, None], taps.reshape(inputs, outputs, -1)).sum(1)
    assert_close(side.get(sincline.convolve(side.put(x), taps, outputs=named)), expected)
    y = sincline.convolve(side.put(x.swapaxes(1, 2)), taps.T, outputs=named, axis=-2)
    assert_close(side.get(y), expected.swapaxes(1, 2))


def test_ragged_clips_each_have_their_own_response(framework):
    clips = [noise(701), noise(2, 9000), noise(0), noise(1)]
    responses = [noise(2, 5000), noise(33), noise(5), noise(1)]
    put = framework.put
    results = sincline.convolve_batch(
        map(put, clips), map(put, responses), stop=[None, 9000, None, None]
    )
    assert_close(framework.get(results[0]), directly(clips[0], responses[0]))
    assert_close(framework.get(results[1]), directly(clips[1], responses[1])[:, :9000])
    assert results[2].shape == (0,)
    assert_close(framework.get(results[3]), directly(clips[3], responses[3]))


def test_types_slices_and_empty_batches():
    x, taps = noise(2, 400), noise(9, seed=2)
    whole = sincline.convolve(x, taps, dtype="float64")
    out = np.empty((2, 100), np.float64)
    assert sincline.convolve(x, taps, start=7, stop=107, out=out) is out
    assert np.array_equal(out, whole[:, 7:107])
    assert sincline.convolve(x.astype(np.float16), taps).dtype == np.float16
    assert sincline.convolve(np.int16([16384]), [4.0]).tolist() == pytest.approx([2])
    assert sincline.convolve(x[:0], taps).shape == (0, 408)
    assert sincline.convolve_batch([], []) == []


@pytest.mark.parametrize("name", RESPONSES)
def test_real_responses(side, name):
    taps, _ = real_response(name)
    x = noise(1500)
    assert_close(side.get(sincline.convolve(side.put(x), side.put(taps))), directly(x, taps))


@pytest.mark.parametrize("rate", [48000, 96000])
@pytest.mark.parametrize("from_peak", [False, True])
@pytest.mark.parametrize("name", RESPONSES[:2])
def test_a_real_response_keeps_its_gain_at_another_rate(name, from_peak, rate):
    taps, own = real_response(name)
    taps = taps[0, np.abs(taps[0]).argmax() * from_peak :]
    click = np.zeros(1000, np.float32)
    click[500] = 1
    heard = sincline.convolve(click, taps, rate=rate, response_rate=own)
    # Four seconds give both the same bins.
    before, after = (
        np.abs(np.fft.rfft(each.astype(float), 4 * its_rate))[20 * 4 : 18000 * 4]
        for each, its_rate in [(taps, own), (heard, rate)]
    )
    # The cabinet falls to 110 dB under its mean gain, where float32's rounding is all there is.
    clear = before > 1e-3 * np.linalg.norm(taps)
    assert np.abs(20 * np.log10(after / before))[clear].max() < 0.1


@pytest.mark.parametrize(
    ("taps", "options", "cause"),
    [
        (np.zeros(0), {}, "^the response is empty"),
        (np.array([1, np.inf]), {}, "not finite"),
        (np.ones((3, 5)), {}, "^a response of 3 channels.*LL, LR, RL and RR"),
        (np.ones((4, 2, 5)), {}, "do not broadcast"),
        (np.ones(5), {"outputs": 0}, "outputs is 0"),
        (np.ones(5), {"axis": 0}, "last two axes"),
        (np.ones(5), {"stop": 105}, "104 frames"),
        (np.ones(5), {"response_rate": 8000}, "needs the rate"),
    ],
)
def test_mistakes_are_named(side, taps, options, cause):
    with pytest.raises(sincline.ConfigError, match=cause):
        sincline.convolve(side.put(noise(3, 2, 100)), side.put(taps), **options)


@pytest.mark.parametrize(
    ("shape", "taps_shape", "options"),
    [
        ((20,), (6,), {}),
        ((2, 3, 9), (1, 4), {"start": 2, "stop": 9}),
        ((9,), (2, 12), {}),
        ((9, 2), (4, 4), {"axis": 0}),
        ((2, 3, 9), (3, 4), {"outputs": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_gradients_flow_to_both(tensors, shape, taps_shape, options):
    torch = tensors.module
    pair = [
        tensors.put(noise(*each).astype(float)).requires_grad_() for each in (shape, taps_shape)
    ]

    def convolve(x, taps):
        return sincline.convolve(x, taps, **options)

    plain = convolve(*(each.detach() for each in pair))
    assert_close(tensors.get(convolve(*pair)), tensors.get(plain))
    # A GPU computes in float32. It is linear, so a large step is exact, and keeps rounding small.
    steps = {"fast_mode": True} | ({"eps": 0.5, "atol": 1e-5} if tensors.device == "cuda" else {})
    assert torch.autograd.gradcheck(convolve, pair, check_forward_ad=True, **steps)
    assert torch.autograd.gradgradcheck(convolve, pair, **steps)


@pytest.mark.parametrize(
    ("shape", "taps_shape"),
    [
        ((70, 900), (70, 700)),
        ((5, 12_289), (4096,)),
        ((9000,), (3, 2000)),
        ((4, 3, 2, 5000), (3, 1, 999)),
    ],
    ids=str,
)
def test_short_clips_with_responses_beside_them(side, shape, taps_shape):
    x, taps = (30_000 * noise(*shape)).astype(np.int16), noise(*taps_shape, seed=2)
    y = side.get(sincline.convolve(side.put(x), side.put(taps)))
    assert_close(y, sincline.convolve(x, taps, dtype="float64"))
    stop = y.shape[-1] - 7
    part = sincline.convolve(side.put(x), side.put(taps), start=stop // 2, stop=stop)
    np.testing.assert_array_equal(side.get(part), y[..., stop // 2 : stop])


def test_the_edges_of_gradients(tensors):
    torch = tensors.module
    x, taps = tensors.put(noise(3, 50)).requires_grad_(), noise(5)
    y = sincline.convolve(x, taps)
    y.backward(torch.full_like(y, torch.inf))
    assert not x.grad.isfinite().any()
    mapped = torch.vmap(lambda row: sincline.convolve(row, tensors.put(taps)))(x.detach())
    assert_close(tensors.get(mapped), tensors.get(y))
    with pytest.raises(sincline.GradientError, match="convolve_batch"):
        sincline.convolve_batch([x], [taps])
    with pytest.raises(sincline.GradientError, match="resamples"):
        sincline.convolve(x, taps, rate=48000, response_rate=44100)


@pytest.mark.parametrize("own_rate", [48000, 44100])
def test_a_stream_gives_what_one_call_does(framework, own_rate):
    x, taps = noise(2, 3000), noise(4, 700, seed=2)
    options = {"response_rate": own_rate, "device": framework.device}
    stream = sincline.Convolver(taps, 48000, channels=2, block=64, **options)
    assert (stream.latency_frames == 0) == (framework.device == "cpu" and own_rate == 48000)
    expected = sincline.convolve(x, taps, rate=48000, response_rate=own_rate)
    for cuts in ([0, 1, 38, 1062], [2999]):
        parts = [stream.push(framework.put(block)) for block in np.split(x, cuts, axis=1)]
        assert_close(np.hstack([framework.get(y) for y in [*parts, stream.flush()]]), expected)
    assert stream.flush().shape == (2, 0)


def test_a_swap_before_any_audio_takes_over_at_once():
    stream, x = sincline.Convolver([0, 0, 0, 1.0], 8000), noise(100)
    stream.swap([0, 3.0])
    assert np.hstack([stream.push(x), stream.flush()]) == pytest.approx(np.hstack([0, 3 * x]))


@pytest.mark.parametrize("shape", [(300, 1, 3), (40, 3), (300, 100)])
def test_many_filters_are_not_taken_for_a_wrong_axis(torch, shape):
    for learned in (False, True):
        taps = torch.ones(shape, requires_grad=learned)
        assert sincline.convolve(torch.ones(200), taps).shape == (*shape[:-1], 199 + shape[-1])


def test_a_stream_swaps_its_response_within_its_room():
    stream = sincline.Convolver([1.0], 8000, room=3)
    ones = np.ones(8000, np.float32)
    assert stream.push(ones) == pytest.approx(ones)
    with pytest.raises(sincline.ConfigError, match="see room and latency_room"):
        stream.swap(np.ones(100_000))
    stream.swap([0.0, 0.0, 3.0])
    faded = stream.push(ones)
    assert (faded[0], faded[-1]) == pytest.approx((1, 3), abs=0.02)
    assert np.abs(np.diff(faded)).max() < 0.05
    assert stream.flush() == pytest.approx([3, 3])
    with pytest.raises(sincline.ConfigError, match="channels is 1"):
        stream.push(noise(2, 10))


def test_float64_has_the_accuracy_of_double():
    x, taps = noise(2, 3000).astype(float) / 3, noise(700, seed=2).astype(float) / 3
    np.testing.assert_allclose(sincline.convolve(x, taps), directly(x, taps), rtol=0, atol=1e-14)


def test_a_response_from_numpy_keeps_its_doubles_under_a_gradient(torch):
    x, taps = noise(300).astype(float) / 3, noise(70, seed=2).astype(float) / 3
    y = sincline.convolve(torch.tensor(x, requires_grad=True), taps)
    np.testing.assert_allclose(y.detach(), directly(x, taps), rtol=0, atol=1e-14)


def test_nan_in_a_clip_reaches_the_gradient_of_its_response(tensors):
    x, taps = tensors.put(noise(2, 300)), tensors.put(noise(2, 20)).requires_grad_()
    x[0, 150] = np.nan
    sincline.convolve(x, taps).sum().backward()
    assert taps.grad[0].isnan().all()
    assert taps.grad[1].isfinite().all()


def test_nan_comes_through_a_whole_array_but_not_a_stream(side):
    x, taps = noise(2, 30_000), noise(100)
    x[0, 15_000] = np.nan
    y = side.get(sincline.convolve(side.put(x), taps))
    assert np.isnan(y[0, 15_000:15_100]).all()
    assert np.isfinite([y[0, :8000], y[0, -8000:], *y[1, :24_000].reshape(3, -1)]).all()
    stream = sincline.Convolver(taps, 48000, channels=2)
    assert np.isfinite(stream.push(x)).all()
    assert stream.bad_samples == 1
