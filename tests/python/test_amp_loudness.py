"""The loudness that is measured for an amp model."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from amps import contents, load

import sincline

NAM = Path(__file__).parents[3] / "shared" / "data" / "nam"
TRAINED = ["A2", "lstm", "slimmable_container", "wavenet", "wavenet_a1_standard"]


def clipper(gain):
    block = {"channels": 1, "dilations": [1], "batchnorm": False, "activation": "Tanh"}
    return load(contents("ConvNet", block, [0, gain, 0, 1, 0]) | {"sample_rate": 48000})


def level_db(audio):
    return 10 * np.log10(np.var(audio, dtype=float))


def guitar():
    """The notes of the measure, each partial by its formula."""
    time, notes = np.arange(6000) / 48000, []
    for key, db in [
        (45, 0),
        (57, -10),
        (52, -4),
        (64, -16),
        (40, -6),
        (62, -2),
        (55, -12),
        (69, -8),
    ]:
        fundamental = 440 * 2 ** ((key - 69) / 12)
        k = np.arange(1, 8000 // fundamental + 1)[:, None]
        hz = k * fundamental
        levels = np.sin(np.pi * k * 0.13) * np.sin(np.pi * k * 0.18) / k
        levels *= 10 ** (db / 20) / np.hypot(1, (hz / 5000) ** 2)
        waves = np.exp(-time * (10 + hz / 200)) * np.sin(2 * np.pi * hz * time + 0.3 * k * k)
        notes.append(np.sum(levels * waves, axis=0))
    riff = np.concatenate(notes)
    return riff * 10 ** ((-26 - level_db(riff)) / 20)


@pytest.mark.parametrize("gain", [1, 10, 30, 1000])
def test_the_measure_that_projects_rely_on_stays_the_same(gain):
    expected = -18 - level_db(np.tanh(gain * guitar()))
    assert clipper(gain).normalized().gains_db == pytest.approx((0, expected), abs=1e-3)


@pytest.mark.skipif(not NAM.is_dir(), reason="the shared models are absent")
def test_trained_models_match_on_a_real_guitar():
    audio, rate = soundfile.read(NAM / "input.wav", dtype="float32")
    models = [sincline.AmpModel(NAM / f"{name}.nam") for name in TRAINED]
    models.append(models[0].at_size(0))
    levels = [level_db(sincline.amplify(audio, m.normalized(measure=True), rate)) for m in models]
    assert np.ptp(levels) < 3, levels
