"""Chains on whole clips."""

import json

import numpy as np
import pytest
from amps import contents, gain, load
from chain_reference import RATE, convolved, filtered, scale
from signals import assert_close, chord, noise, pcm

import sincline
from sincline import Chain, ConfigError, fx

TAPS = noise(40, seed=9)
CHAIN = Chain([fx.Filter("highpass", 80), fx.Amp(load(gain(2))), fx.Convolve(TAPS, RATE)])
# With no smoothing, a steady level gives exactly the curve.
SQUEEZE = fx.Compressor(-20, 2, knee_db=0, attack_ms=0, release_ms=0)
KINDS = "lowpass highpass bandpass notch peak lowshelf highshelf lowpass1 highpass1".split()  # noqa: SIM905


def expected(x):
    return convolved(2 * filtered(x, "highpass", 80), TAPS)


def close(result, wanted):
    """What a filter promises."""
    assert_close(result, wanted, -100)


@pytest.mark.parametrize("shape", [(700,), (2, 700), (20, 300), (3, 2, 300), (2, 3, 1, 300)])
def test_it_stays_where_it_is(framework, shape):
    x = noise(*shape)
    y = framework.get(CHAIN(framework.put(x), RATE))
    assert y.dtype == np.float32
    close(y, expected(x))


@pytest.mark.parametrize(
    ("shape", "result"),
    [((0,), (0,)), ((2, 0), (2, 0)), ((0, 100), (0, 50)), ((0, 2, 100), (0, 2, 50))],
)
def test_nothing_gives_nothing(framework, shape, result):
    y = Chain([CHAIN, fx.Resample(4000)])(framework.put(noise(*shape)), RATE)
    assert framework.get(y).shape == result


def test_a_list_gives_a_list(framework):
    clips = [noise(701), noise(2, 333), noise(0), pcm(90)]
    results = CHAIN([framework.put(x) for x in clips], RATE)
    close(framework.get(results[0]), expected(clips[0]))
    close(framework.get(results[1]), expected(clips[1]))
    assert results[2].shape == (0,)
    close(framework.get(results[3]), expected(clips[3] / 32768))
    assert CHAIN([], RATE) == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_filter_has_its_response(side, kind):
    x = noise(2, 500)
    y = Chain(fx.Filter(kind, 300, 2, -5))(side.put(x), RATE)
    close(side.get(y), filtered(x, kind, 300, 2, -5))


def test_axes_strides_and_types(side):
    x = noise(3, 2, 400)
    close(side.get(CHAIN(side.put(x.swapaxes(1, 2)), RATE, axis=-2)).swapaxes(1, 2), expected(x))
    close(side.get(CHAIN(side.put(x)[::2, :, 5:], RATE)), expected(x[::2, :, 5:]))
    close(CHAIN(x[::-1, ::-1], RATE), expected(x[::-1, ::-1]))
    close(CHAIN(x[0, ::-1, ::-2], RATE), expected(x[0, ::-1, ::-2]))
    close(CHAIN(x[0].astype(">f4"), RATE), expected(x[0]))
    out = np.empty((400, 2))
    assert CHAIN(side.put(x[0].T), RATE, axis=0, out=out) is out
    close(out.T, expected(x[0]))
    assert CHAIN(x.astype(np.float16), RATE).dtype == np.float16
    assert CHAIN(x.astype(float), 8e3).dtype == float
    loud = Chain(fx.Gain(20))
    assert loud(np.int16([16384]), RATE) == pytest.approx([5])
    assert loud(np.int16([9, 9999]).tobytes(), RATE, in_dtype="int16", dtype="int16").tolist() == [
        90,
        32767,
    ]
    assert loud([0.5, 1.0], RATE) == pytest.approx([5, 10])
    assert Chain()(x, RATE).tolist() == x.tolist()


def test_the_output_has_its_own_rate_channels_and_tail(side):
    chain = Chain([fx.Mix([[1], [-0.5]]), fx.Convolve([0, 0, 1], RATE), fx.Resample(16000)])
    assert chain.output_format(RATE) == (16000, 2)
    assert chain.output_format(44100, 1).rate == 16000
    x = chord(1000).astype(np.float32)
    y = side.get(chain(side.put(x), RATE, tail=True))
    assert y.shape == (2, 2004)
    close(y[:, 4:], np.outer([1, -0.5], chord(1000, 0.5)))
    close(side.get(chain(side.put(x), RATE)), y[:, :2000])
    assert [y.shape for y in chain([x, x], [RATE, 32000])] == [(2, 2000), (2, 500)]


def test_channels_are_linked_within_a_clip_only(side):
    x = np.float32([[1, 0.01], [0.01, 0.01]])[..., None].repeat(200, -1)
    gains = np.array([scale(-10), 1])[:, None, None]
    chain = Chain(SQUEEZE)
    close(side.get(chain(side.put(x), RATE)), x * gains)
    close(side.get(chain(side.put(x.swapaxes(1, 2)), RATE, axis=1)).swapaxes(1, 2), x * gains)
    close(side.get(chain(side.put(x[0]), RATE)), x[0] * gains[0])


def test_loudness_is_each_clips_own(side):
    tone = np.sin(2 * np.pi * 997 * np.arange(48000) / 48000).astype(np.float32)
    x = np.float32([0.5, 0.02])[:, None, None] * tone
    y = side.get(Chain(fx.Loudness(-23))(side.put(x), 48000))
    # By the standard, this tone at full scale has -3.01 LUFS.
    assert 20 * np.log10(np.abs(y).max(-1)[:, 0]) == pytest.approx([-19.99] * 2, abs=0.02)


@pytest.mark.parametrize("after", [[], fx.Limiter(0)], ids=["last", "limited"])
def test_an_amps_idle_offset_has_no_loudness(side, after):
    amp = fx.Amp(load(contents("Linear", {"receptive_field": 1, "bias": True}, [1, 0.1])))
    y = Chain([amp, fx.Loudness(-23), after])(side.put(np.zeros((2, 1, RATE), np.float32)), RATE)
    close(side.get(y), np.full((2, 1, RATE), 0.1))


def test_a_nan_spoils_only_its_own_clip_and_a_limiter_does_not_hide_it(side):
    clean = noise(2, 1, 900)
    x = clean.copy()
    x[0, 0, 300] = np.nan
    steps = [fx.Filter("highpass", 80), fx.Loudness(-40)]
    y = side.get(Chain(steps)(side.put(x), RATE))
    close(y[0, :, :256], filtered(clean[0], "highpass", 80)[:, :256])
    assert np.isnan(y[0, :, 300:]).all()
    close(y[1], Chain(steps)(clean[1], RATE))
    assert np.isnan(side.get(Chain([steps, fx.Limiter(0)])(side.put(x), RATE))[0, :, 300:]).all()


def test_a_gate_listens_before_the_steps_that_it_is_around(side):
    x = np.float32([0.001, 0.1]).repeat(800)
    y = side.get(Chain(fx.Gate(-40, around=[fx.Gain(40)]))(side.put(x), RATE))
    assert y[[700, -1]] == pytest.approx([0, 10], abs=1e-3)
    y = side.get(Chain([fx.Gain(40), fx.Gate(-40)])(side.put(x), RATE))
    assert y[[700, -1]] == pytest.approx([0.1, 10], abs=1e-3)


def test_a_limiter_changes_only_what_passes_its_ceiling(side):
    x = np.float32([0.1, 4])[:, None, None] * noise(2, 1, 2000)
    y = side.get(Chain(fx.Limiter(-6))(side.put(x), RATE))
    assert_close(y[0], x[0])
    assert scale(-12) < np.abs(y[1]).max() <= scale(-6)


def test_chains_nest(side, tmp_path):
    (path := tmp_path / "amp.nam").write_text(json.dumps(gain(3)))
    branches = [
        [],
        Chain([fx.Gain(-6), [fx.Filter("lowpass", 900)]]),
        fx.Oversample(2, fx.Amp(path)),
    ]
    chain = Chain([Chain(fx.Parallel(branches)), [fx.Cabinet(TAPS, RATE)]])
    assert len(chain) == 2
    x = chord(900).astype(np.float32)
    wanted = 4 * x + scale(-6) * filtered(x, "lowpass", 900)
    wanted = convolved(wanted, sincline.normalize_response(TAPS, RATE))
    close(side.get(chain(side.put(x), RATE)), wanted)


@pytest.mark.parametrize("layout", ["rows", "channels", "channels last", "list"])
def test_each_clip_has_its_own_settings(framework, layout):
    hz, db, factors = np.float32([100, 200, 300]), [-1, -2.5, 3], [2, -1, 0.5]
    rooms, levels = noise(3, 1, 20, seed=1), np.array([1.0, 2.0, 3.0])
    chain = Chain(
        [
            fx.Filter("peak", framework.put(hz), db=db),
            fx.Parallel([[], [fx.Convolve(framework.put(rooms), RATE)]]),
            fx.Amp([load(gain(factor)) for factor in factors]),
            fx.Mix(framework.put(levels[:, None, None])),
        ]
    )
    x = noise(3, 400)
    if layout == "list":
        y = np.array([framework.get(each) for each in chain(map(framework.put, x), RATE)])
    elif layout == "channels last":
        y = framework.get(chain(framework.put(x[..., None]), RATE, axis=1))[..., 0]
    elif layout == "channels":
        y = framework.get(chain(framework.put(x[:, None]), RATE))[:, 0]
    else:
        y = framework.get(chain(framework.put(x), RATE))
    for n in range(3):
        dry = filtered(x[n], "peak", hz[n], db=db[n])
        close(y[n], (dry + convolved(dry, rooms[n, 0])) * factors[n] * levels[n])


def test_rows_with_settings_of_their_own_are_not_linked(side):
    x = np.float32([1, 0.01])[:, None].repeat(200, -1)
    y = side.get(Chain([SQUEEZE, fx.Mix([[[1], [2]], [[3], [4]]])])(side.put(x), RATE))
    close(y, np.array([[scale(-10), 2 * scale(-10)], [0.03, 0.04]])[..., None].repeat(200, -1))


def test_results_that_differ_in_shape_need_a_list(side):
    x, rooms = noise(2, 300), [noise(10), noise(30, seed=1)]
    chain = Chain(fx.Convolve(rooms, RATE))
    close(side.get(chain(side.put(x), RATE))[1], convolved(x[1], rooms[1]))
    close(side.get(chain(list(side.put(x)), RATE, True)[0]), convolved(x[0], rooms[0], True))
    with pytest.raises(ConfigError, match=r"clip 1 gives 1 x 329 .* give a list"):
        chain(side.put(x), RATE, tail=True)
    with pytest.raises(ConfigError, match=r"clip 1 gives .* at 4000 Hz"):
        Chain(fx.Resample([RATE, 4000]))(side.put(x), RATE)


def test_a_step_keeps_its_own_copy_of_its_settings():
    taps, db = noise(2, 20), np.zeros(1)
    chain = Chain([fx.Convolve(taps.T, RATE, axis=0), fx.Gain(db)])
    taps[:], db[:] = 0, -60
    close(chain([np.ones(1)], RATE, tail=True)[0], noise(2, 20))
    np.testing.assert_array_equal(chain.steps[0].taps, noise(2, 20))
    with pytest.raises(AttributeError):
        chain.steps[1].db = 3
    with pytest.raises(ValueError, match="read-only"):
        chain.steps[0].taps[0, 0] = 3
    with pytest.raises(TypeError):
        fx.Mix([[1, 2]]).matrix[0][0] = 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fx.Filter("highpass", 0), r"^fx.Filter: hz is 0; it must be from 1 to "),
        (lambda: fx.Filter("high", 80), r"^fx.Filter: kind is 'high', but must be one of lowpass"),
        (
            lambda: fx.Compressor(-9, [2, 0.5]),
            r"^fx.Compressor: clip 1: ratio is 0.5; .* 1 to 1000",
        ),
        (lambda: fx.Gain(np.nan), r"^fx.Gain: db is nan"),
        (lambda: fx.Gain([]), r"^fx.Gain: db has no values"),
        (lambda: fx.Oversample(17, []), r"^fx.Oversample: factor is 17; .* 2 to 16"),
        (lambda: fx.Mix([[1, 2], [3]]), r"^fx.Mix: "),
        (lambda: fx.Cabinet([TAPS, TAPS * np.inf], RATE), r"^fx.Cabinet: clip 1: .*finite"),
        (lambda: fx.Convolve(noise(900, 2), RATE), r"looks like \(frames, channels\)"),
        (lambda: fx.Convolve(noise(9, 99), RATE), r"give axis=-1 .* or taps\[:, None\]"),
        (lambda: fx.Gate(-9, around=fx.Loudness(-9)), r"^fx.Gate: step 0 \(loudness\): "),
        (lambda: Chain([fx.Gain(0)] * 65), r"at most 64 steps"),
        (lambda: fx.Filter("peak", [1, 2], [1]), r"^fx.Filter: q is given for 1 clip, but hz .* 2"),
        (
            lambda: Chain([fx.Gain([1, 2]), fx.Parallel([[], fx.Limiter([1, 2, 3])])]),
            r"^step 1 \(parallel\): branch 1: step 0 \(limiter\): ceiling_db is given for 3 clips, "
            r"but step 0 \(gain\): db is given for 2",
        ),
        (
            lambda: Chain(fx.Gain([1, 2]))(noise(3, 1, 99), RATE),
            r"^step 0 \(gain\): db is given for 2 clips, but audio of shape \(3, 1, 99\) has 3",
        ),
        (lambda: Chain(fx.Gain([1]))([TAPS] * 2, RATE), r"1 clip, but the list has 2"),
        (lambda: Chain(fx.Filter("notch", 5000))(TAPS, RATE), r"^step 0 \(notch\): .*below 4000"),
        (lambda: Chain(fx.Mix([[1]]))([TAPS, noise(2, 99)], RATE), r"^clip 1: step 0 \(mix\): "),
        (lambda: CHAIN(TAPS, 0), r"^the rate in Hz is 0"),
        (lambda: CHAIN(TAPS, 2**70), r"^rate is far out of range"),
        (lambda: CHAIN(noise(900, 2), RATE), r"looks like \(frames, channels\)"),
        (lambda: Chain(SQUEEZE)(noise(9, 99), RATE), r"give axis=-1 .* or audio\[:, None\]"),
        (lambda: CHAIN([noise(2, 2, 99)], RATE), r"^clip 0: it has shape \(2, 2, 99\)"),
        (lambda: CHAIN([TAPS], RATE, out=TAPS), r"takes no out"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ConfigError, match=message):
        make()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fx.Gain("3"), r"^fx.Gain: db must be a number"),
        (lambda: fx.Gain([[1, 2]]), r"^fx.Gain: db must be a number"),
        (lambda: fx.Mix([0.5, 0.5]), r"^fx.Mix: matrix needs a row"),
        (lambda: fx.Resample(0.5), r"^fx.Resample: rate must be a whole number"),
        (lambda: fx.Amp(3), r"^fx.Amp: model must be an AmpModel or a path"),
        (lambda: fx.Convolve("hall.wav", RATE), r"^fx.Convolve: taps must be samples"),
        (lambda: Chain([fx.Gain]), r"a chain holds steps of sincline.fx"),
        (lambda: Chain("gain=3"), r"a chain holds steps of sincline.fx"),
    ],
)
def test_wrong_types_are_named(make, message):
    with pytest.raises(TypeError, match=message):
        make()


def test_a_gradient_is_not_lost_in_silence(tensors):
    x = tensors.put(noise(10)).requires_grad_()
    for call in (
        lambda: CHAIN(x, RATE),
        lambda: CHAIN([x], RATE),
        lambda: CHAIN.stream(RATE).push(x),
        lambda: fx.Gain(x),
        lambda: fx.Gain([x[0], x[1]]),
        lambda: fx.Convolve(x, RATE),
    ):
        with pytest.raises(sincline.GradientError):
            call()


def test_a_model_that_a_gpu_cannot_run_says_so(gpu_framework):
    cell = {"input_size": 1, "hidden_size": 1, "num_layers": 1}
    lstm = load(contents("LSTM", cell, np.linspace(-1, 1, 16).tolist()))
    chain, x = Chain(fx.Parallel([[], fx.Amp(lstm)])), noise(2, 500)
    with pytest.warns(sincline.ModelWarning, match="runs on the CPU"):
        y = chain(gpu_framework.put(x), RATE)
    close(gpu_framework.get(y), x + sincline.amplify(x, lstm, RATE))
    with pytest.raises(sincline.BackendError, match="cannot run"):
        chain(gpu_framework.put(x), RATE, device="cuda")
