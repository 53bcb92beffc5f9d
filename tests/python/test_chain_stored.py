"""Chains as text, files and pickles."""

import copy
import dataclasses
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from amps import gain, load
from chain_reference import RATE, convolved
from signals import assert_close, noise

import sincline
from sincline import Chain, fx

FIXTURES = Path(__file__).parents[1] / "fixtures"

# No two settings of a step are the same, so none can take another's place.
CODE = (
    "Chain([fx.Gain(-3.1), fx.Mix([[1], [0.25]]), fx.Filter('peak', 900, q=2, db=-4), "
    "fx.Gate(-50, hysteresis_db=2, attack_ms=3, hold_ms=4, release_ms=5, around=[fx.Gain(1)]), "
    "fx.Compressor(-20, 3, knee_db=1, attack_ms=2, release_ms=4), "
    "fx.Parallel([[], [fx.Convolve([[1, 0.5], [0, 1]], 8000, outputs=1)]]), "
    "fx.Oversample(2, [fx.Limiter(-1, release_ms=9)], quality='fast', phase='minimum'), "
    "fx.Cabinet([1, -0.5], 11025), fx.Resample(16000, quality='best'), fx.Loudness(-20)])"
)


def chains():
    amp = fx.Amp(load(gain(2)).with_gains(1, 2), phase="minimum")
    rooms = fx.Convolve([noise(5), noise(9)], [RATE, 11025])
    return {
        "shared": Chain([amp, eval(CODE)]),
        "each": Chain([amp, fx.Gate([-9, -50], around=rooms), fx.Mix([[[1]], [[2]]])]),
    }


def play(chain):
    return chain(noise(2, 1, 900), RATE)


def test_it_prints_as_the_code_that_makes_it():
    assert repr(eval(CODE)) == repr(copy.copy(eval(CODE))) == CODE
    large = Chain([fx.Gain(np.zeros(99)), fx.Cabinet(noise(2, 99), RATE), fx.Amp(load(gain(1)))])
    assert repr(large) == (
        "Chain([fx.Gain(<99 values>), fx.Cabinet(<2 x 99 taps>, 8000), "
        "fx.Amp(<AmpModel Linear at 8000 Hz>)])"
    )


def test_names_and_defaults_are_those_of_the_words():
    words = "notch=50 gate=-40 compress=-9,ratio=3 limit=-2 rate=16k"
    steps = [fx.Filter("notch", 50), fx.Gate(-40), fx.Compressor(-9, 3), fx.Limiter(-2)]
    assert Chain.parse(words) == Chain([steps, fx.Resample(16000)]) != Chain(steps)
    for word, step in zip(words.split(), steps, strict=False):
        for name in (field.name for field in dataclasses.fields(step)):
            if name.endswith(("_db", "_ms")) and name not in ("threshold_db", "ceiling_db"):
                changed = dataclasses.replace(step, **{name: 7})
                assert Chain.parse([f"{word},{name}=7"]).steps == (changed,)


@pytest.mark.parametrize("name", ["shared", "each"])
def test_copies_and_pickles_play_the_same(name):
    chain = chains()[name]
    stored = pickle.loads((FIXTURES / "chains-v1.pickle").read_bytes())[name]
    for twin in (copy.copy(chain), copy.deepcopy(chain), pickle.loads(pickle.dumps(chain)), stored):
        assert twin == chain == Chain(twin.steps)
        assert hash(twin) == hash(chain)
        np.testing.assert_array_equal(play(twin), play(chain))
    with pytest.raises(sincline.FormatError, match="later release"):
        Chain().__setstate__({"version": 2})


def test_a_file_holds_the_form_that_a_pickle_does(tmp_path):
    chain, path = chains()["shared"], tmp_path / "chain.json"
    chain.save(path)
    assert path.read_bytes() in pickle.dumps(chain)
    np.testing.assert_array_equal(play(Chain.load(path)), play(chain))
    with pytest.raises(sincline.ConfigError, match=r"step 1 \(gate\): .* but the stored form"):
        chains()["each"].save(path)
    assert Chain.load(path) == chain
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(sincline.FormatError, match=r"chain\.json: "):
        Chain.load(path)


def test_words_read_their_files(tmp_path, monkeypatch):
    soundfile = pytest.importorskip("soundfile")
    monkeypatch.chdir(tmp_path)
    Path("amp.nam").write_text(json.dumps(gain(2)))
    soundfile.write("room.wav", taps := noise(30, 2), RATE, subtype="FLOAT")
    y = Chain.parse("amp=amp.nam convolve=room.wav")(x := noise(200), RATE)
    assert_close(y[1], 2 * convolved(x, taps[:, 1]))
    with pytest.raises(FileNotFoundError):
        Chain.parse("cabinet=absent.wav")
    with pytest.raises(sincline.ConfigError, match=r"amp\.nam is not audio"):
        Chain.parse("cabinet=amp.nam")
