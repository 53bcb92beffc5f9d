"""The built plugin, as other people's hosts see it. It needs only NumPy and pedalboard."""

import json
import os
import re
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pedalboard

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SINCLINE_BIN", ROOT / "build" / "bin"))
PLUGINS = Path(os.environ.get("SINCLINE_PLUGINS", BIN.parent / "plugins"))
DIGITS = ".ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+"


def model_text(width=8):
    """A random WaveNet that distorts and puts out an offset."""
    dilations = [1, 4, 16, 64, 256]
    count = width + len(dilations) * (4 * width * width + 3 * width) + width + 1
    layers = {"input_size": 1, "condition_size": 1, "head_size": 1, "channels": width}
    layers |= {"kernel_size": 3, "dilations": dilations, "activation": "Tanh"}
    layers |= {"gated": False, "head_bias": True}
    return json.dumps(
        {
            "version": "0.5.4",
            "architecture": "WaveNet",
            "sample_rate": 48000,
            "config": {"layers": [layers], "head": None, "head_scale": 0.5},
            "weights": [*np.random.default_rng(1).uniform(-0.4, 0.4, count), 0.5],
        }
    ).encode()


def cabinet(channels, frames=2000):
    taps = np.random.default_rng(2).uniform(-0.2, 0.2, (frames, channels))
    return (taps * np.exp(-np.arange(frames) / 200)[:, None]).astype(np.float32)


def noise(channels, frames):
    return np.random.default_rng(3).uniform(-0.3, 0.3, (channels, frames)).astype(np.float32)


def error_db(actual, expected):
    assert actual.shape == expected.shape
    return 10 * np.log10(np.sum((actual - expected) ** 2) / np.sum(expected**2) + 1e-30)


def state_of(model=None, taps=None, taps_rate=48000, version=2, files=(), **values):
    """Written from the format's description, apart from the plugin's own code."""
    records = {key: struct.pack("<f", value) for key, value in values.items()}
    for slot, held in ({"model": model, "response": taps} | dict(files)).items():
        if isinstance(held, bytes):
            records[f"{slot}.text"] = held
        elif held is not None:
            records[f"{slot}.rate"] = struct.pack("<q", taps_rate)
            records[f"{slot}.channels"] = struct.pack("<i", held.shape[1])
            records[f"{slot}.taps"] = held.astype("<f4").tobytes()
    body = b"".join(
        struct.pack("<I", len(name)) + name.encode() + struct.pack("<Q", len(value)) + value
        for name, value in records.items()
    )
    state = b"SINCLINE" + struct.pack("<IQ", version, len(body)) + body
    return state + struct.pack("<I", zlib.crc32(state))


def records_of(state):
    records, at, end = {}, 20, 20 + struct.unpack_from("<Q", state, 12)[0]
    while at < end:
        value_at = at + 12 + struct.unpack_from("<I", state, at)[0]
        name = state[at + 4 : value_at - 8].decode()
        at = value_at + struct.unpack_from("<Q", state, value_at - 8)[0]
        records[name] = state[value_at:at]
    return records


def from_juce_base64(text):
    size, digits = text.split(".", 1)
    sixes = np.uint8([DIGITS.index(digit) for digit in digits])
    bits = np.unpackbits(sixes[:, None], axis=1, count=6, bitorder="little")
    return np.packbits(bits, bitorder="little")[: int(size)].tobytes()


def juce_base64(state):
    bits = np.unpackbits(np.frombuffer(state, np.uint8), bitorder="little")
    sixes = np.pad(bits, (0, -len(bits) % 6)).reshape(-1, 6) @ (1 << np.arange(6))
    return f"{len(state)}." + "".join(DIGITS[digit] for digit in sixes)


def wrapped(state):
    """As JUCE's hosts keep a VST3's state."""
    text = juce_base64(state)
    xml = f"<VST3PluginState><IComponent>{text}</IComponent></VST3PluginState>".encode()
    return b"VC2!" + struct.pack("<I", len(xml)) + xml + b"\0"


def saved(plugin):
    """With what JUCE's wrapper adds at the end."""
    return from_juce_base64(
        re.search(rb"<IComponent>(.*)</IComponent>", plugin.raw_state)[1].decode()
    )


def load(state=None):
    plugin = pedalboard.load_plugin(str(PLUGINS / "Sincline.vst3"))
    if state is not None:
        plugin.raw_state = wrapped(state)
    return plugin


def run(*command, **settings):
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def logged(path):
    """The engines in a SINCLINE_PLUGIN_LOG."""
    lines = Path(path).read_text().splitlines()
    return [dict(field.split("=") for field in line.split()) for line in lines]


def first_release_sounds(plugin):
    """fixtures/plugin-v1-sounds.npy holds what that release's own plugin returned here."""
    parts = [json.loads(model_text(width)) | {"metadata": {"loudness": -30}} for width in (2, 4)]
    sizes = [{"max_value": (i + 1) / 2, "model": part} for i, part in enumerate(parts)]
    container = {"version": "0.7.0", "architecture": "SlimmableContainer", "weights": []}
    container |= {"sample_rate": 48000, "config": {"submodels": sizes}}
    stated = container | {"metadata": {"loudness": -12}}
    for rate, model, taps, values in [
        (192000, model_text(), None, {}),
        (44100, model_text(), cabinet(4), {"normalize_response": 1, "mix": 70, "input_gain": 9}),
        (48000, json.dumps(stated).encode(), cabinet(2), {"model_size": 10, "rate": 2}),
        (48000, json.dumps(container).encode(), None, {"output_gain": -6}),
    ]:
        plugin.raw_state = wrapped(state_of(model, taps, 44100, 1, normalize=1, **values))
        yield plugin(noise(2, rate), rate)[:, -250:]


# Projects with a response of 20 dB, and the gain that each must have.
LEVELS = [
    (state_of(taps=np.float32([[10]]), **settings), gain)
    for settings, gain in [
        ({"version": 1, "normalize_response": 0}, 10),
        ({"version": 1, "normalize_response": 1}, 1),
        ({"version": 1}, 10),
        ({}, 1),
        ({"normalize_response": 0}, 10),
    ]
]
