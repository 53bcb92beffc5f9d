"""Chains on blocks."""

import pickle

import numpy as np
import pytest
from amps import gain, load
from chain_reference import RATE, filtered, scale
from signals import assert_close, noise

from sincline import Chain, ConfigError, fx

EVERYTHING = Chain(
    [
        fx.Filter("highpass", 80),
        fx.Gate(-30, around=fx.Oversample(2, fx.Amp(load(gain(2))))),
        fx.Parallel([[], fx.Cabinet(noise(70), 11025)]),
        fx.Compressor(-20, 3),
        fx.Mix([[1, 0], [0.5, 0.5], [0, 1]]),
        fx.Limiter(-12),
        fx.Resample(11025),
    ]
)
ONES = np.ones(1000, np.float32)


@pytest.mark.parametrize("tail", [False, True])
def test_it_gives_what_one_call_does(side, tail):
    x = noise(2, 3001)
    stream = EVERYTHING.stream(RATE, channels=2, tail=tail, block=64, device=side.device)
    assert (stream.out_rate, stream.out_channels) == (11025, 3)
    for cuts in ([0, 1, 38, 1062], [3000]):
        parts = [stream.push(side.put(block)) for block in np.split(x, cuts, axis=1)]
        joined = np.hstack([side.get(y) for y in [*parts, stream.flush()]])
        assert_close(joined, EVERYTHING(x, RATE, tail), -100)


def test_blocks_keep_their_kind_and_layout(framework):
    chain, x = Chain(fx.Filter("lowpass", 500)), noise(2, 300)
    wanted = filtered(x, "lowpass", 500)
    assert_close(framework.get(chain.stream(RATE).push(framework.put(x[0]))), wanted[0], -100)
    y = framework.get(chain.stream(RATE, 2, axis=0).push(framework.put(x.T)))
    assert_close(y.T, wanted, -100)


@pytest.mark.parametrize("axis", [0, -1])
def test_blocks_may_change_their_type_and_strides(axis):
    stream, x = Chain(fx.Mix([[1, 0], [0, 2], [1, 1]])).stream(RATE, 2, axis=axis), noise(2, 99)
    unaligned = np.frombuffer(b"." + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    for block in (x, x, x[::-1, ::-3], x.astype(float), x, unaligned, x.astype(">f4"), x[:, :1]):
        y = stream.push(block.T if axis == 0 else block)
        assert (y.itemsize, y.flags.c_contiguous) == (block.itemsize, True)
        assert_close(y.T if axis == 0 else y, [[1, 0], [0, 2], [1, 1]] @ block)
    with pytest.raises(ConfigError, match="channels is 2"):
        stream.push(noise(3, 3))


def test_blocks_may_be_too_short_for_any_output():
    chain, x = Chain(fx.Resample(1000)), noise(3000)
    stream = chain.stream(RATE)
    assert_close(np.hstack([*map(stream.push, np.split(x, 1000)), stream.flush()]), chain(x, RATE))


def test_a_long_block_changes_its_rate_in_pieces():
    chain, x = Chain(fx.Resample(11025)), noise(100_000)
    stream = chain.stream(RATE)
    assert_close(np.hstack([stream.push(x), stream.flush()]), chain(x, RATE))


def test_the_tail_can_be_chosen_at_the_end_and_a_reset_forgets_it():
    stream = Chain(fx.Convolve([0, 0, 1], RATE)).stream(RATE)
    stream.push(ONES)
    assert stream.flush(tail=True) == pytest.approx([1, 1])
    stream.push(ONES)
    stream.reset()
    assert stream.push(ONES[:3]) == pytest.approx([0, 0, 1])
    assert stream.flush().size == 0


def test_a_parameter_glides_while_it_plays_and_then_holds():
    stream = Chain([fx.Gain(0), fx.Parallel([[], [fx.Gain(0)]])]).stream(RATE)
    assert stream.parameters == [{"db": (0, -np.inf, 120)}, {"1.0.db": (0, -np.inf, 120)}]
    assert stream.push(ONES)[-1] == pytest.approx(2)
    stream.set_parameter(-1, "1.0.db", -np.inf)
    y = stream.push(ONES)
    assert y[[0, 80, 160]] == pytest.approx([2, 1.5, 1], abs=0.01)
    stream.set_parameter(0, "db", -6, frame=2500, glide_frames=0)
    assert stream.push(ONES)[[499, 500]] == pytest.approx([1, scale(-6)])
    with pytest.raises(TypeError, match="has played"):
        pickle.dumps(stream)
    stream.reset()
    stream.set_parameter(0, "db", 0, frame=500, glide_frames=0)
    for each in (pickle.loads(pickle.dumps(stream)), stream):
        assert each.push(ONES)[[0, 499, 500]] == pytest.approx([scale(-6), scale(-6), 1])


def test_mistakes_are_named():
    with pytest.raises(ConfigError, match=r"step 1 \(loudness\): .*stream"):
        Chain([fx.Gain(0), fx.Loudness(-23)]).stream(RATE)
    with pytest.raises(
        ConfigError, match=r"step 0 \(gain\): db is given for 2 clips, but a stream"
    ):
        Chain(fx.Gain([1, 2])).stream(RATE)
    stream = Chain(fx.Filter("peak", 100)).stream(RATE)
    with pytest.raises(ConfigError, match="step is 1, but the chain has 1"):
        stream.set_parameter(1, "hz", 200)
    with pytest.raises(
        ConfigError, match=r"step 0 \(peak\) has no parameter 'f'; it has hz, q, db"
    ):
        stream.set_parameter(0, "f", 200)
    with pytest.raises(ConfigError, match=r"\(peak\): q is 0, but must be from 0.025 to 100"):
        stream.set_parameter(0, "q", 0)
    stream.set_parameter(0, "q", 0.025)
    with pytest.raises(ConfigError, match="channels is 1"):
        stream.push(noise(2, 99))
