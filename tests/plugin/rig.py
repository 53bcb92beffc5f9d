"""A full rig, as the plugin stores it and as the manual says that `sincline chain` runs it."""

import json

import hosting
import numpy as np
import soundfile

VALUES = {"input_gain": 6, "output_gain": -3, "mix": 90, "gate": 1, "gate_threshold": -40}
VALUES |= {"gate_release": 50, "pedal_level": 4, "bass": 3, "mid": -5, "treble": 2, "room_mix": 30}
VALUES |= {"cabinet_a_level": -2, "cabinet_a_pan": -40, "cabinet_b_pan": 100, "cabinet_b_invert": 1}


def room():
    taps = np.random.default_rng(4).uniform(-1, 1, (12_000, 2))
    return (taps * np.exp(-np.arange(len(taps)) / 2000)[:, None]).astype(np.float32)


FILES = {"pedal": hosting.model_text(4), "model": hosting.model_text(), "room": room()}
FILES |= {"response": hosting.cabinet(1), "response_b": hosting.cabinet(2, 700)}


def state(**values):
    return hosting.state_of(version=3, files=FILES, **VALUES, **values)


def notes(frames):
    """They die away into the gate. ardour_play.lua makes the same."""
    at = np.arange(frames)
    return (0.3 * np.exp(-(at % 16_000) / 1500) * np.cos(0.03 * at + np.sin(0.11 * at))).astype("f")


def steps(rate, oversampling):
    def step(kind, **settings):
        return {"type": kind, **settings}

    def mix(*rows):
        return step("mix", matrix=rows)

    def model(name):
        return [step("amp", file=name, normalize=True), step("highpass1", hz=5)]

    def blend(share, wet):
        dry = [step("gain", db=20 * np.log10(1 - share))]
        return step("parallel", branches=[dry, [*wet, step("gain", db=20 * np.log10(share))]])

    models = [*model("pedal"), step("gain", db=4), *model("model")]
    if oversampling > 1:
        models = [step("oversample", factor=oversampling, steps=models)]
    a = 10 ** (-2 / 20) / 2
    cabinets = [
        [step("cabinet", file="response.wav"), mix([a], [0.6 * a])],
        [step("cabinet", file="response_b.wav"), mix([0, 0], [0, -0.5])],
    ]
    wet = [
        step("resample", rate=48000 if oversampling == 1 else rate),
        step("gate", threshold_db=-40, release_ms=50, steps=[step("gain", db=6), *models]),
        step("lowshelf", hz=150, db=3),
        step("peak", hz=600, db=-5),
        step("highshelf", hz=2500, db=2),
        step("parallel", branches=cabinets),
        step("resample", rate=rate),
        blend(0.3, [step("cabinet", file="room.wav")]),
    ]
    return [mix([1, 0]), blend(0.9, wet), step("gain", db=-3)]


def by_the_command_line(folder, audio, rate, oversampling=1):
    for name, held in FILES.items():
        if isinstance(held, bytes):
            (folder / name).write_bytes(held)
        else:
            soundfile.write(folder / f"{name}.wav", held, 48000, "FLOAT")
    chain, given, made = folder / "rig.json", folder / "in.wav", folder / "out.wav"
    chain.write_text(json.dumps({"version": 1, "steps": steps(rate, oversampling)}))
    soundfile.write(given, audio.T, rate, "FLOAT")
    options = ["--chain", chain, "--backend", "cpu", "--format", "float32"]
    hosting.run(hosting.BIN / "sincline", "chain", given, made, *options)
    return soundfile.read(made)[0].T[:, : audio.shape[1]]
