"""The VST3 on a real GPU. SINCLINE_PLUGINS may name the folder that holds the bundle."""

import ctypes
import gc
import os
import subprocess
import sys
from pathlib import Path

import hosting
import numpy as np
import pytest

BLOCK = 256


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def workers():
    names = [task.joinpath("comm").read_text() for task in Path("/proc/self/task").iterdir()]
    return names.count("sincline-worker\n")


def render(backend, path):
    """Two instances at once, twice over, so that the second pair starts the device afresh."""
    for _ in range(2):
        state = hosting.state_of(hosting.model_text(), hosting.cabinet(2))
        plugins = [hosting.load(state), hosting.load(state)]
        sounds = []
        for plugin in plugins:
            plugin.backend = backend
            sounds.append(plugin(hosting.noise(2, 44100), 44100, buffer_size=BLOCK))
        print(plugin.reported_latency_samples, workers(), end=" ")
        del plugin, plugins
        gc.collect()
        print(workers())
    np.save(path, sounds)


def rendered(backend, folder):
    """In a process of its own, whose exit shows whether the plugin unloads cleanly."""
    log, sounds = folder / f"{backend}.log", folder / f"{backend}.npy"
    done = subprocess.run(
        [sys.executable, __file__, backend, sounds],
        env=os.environ | {"SINCLINE_PLUGIN_LOG": str(log)},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert (done.returncode, done.stderr) == (0, "")
    rounds = [tuple(map(int, line.split())) for line in done.stdout.splitlines()]
    played = [engine for engine in hosting.logged(log) if int(engine["on_time"]) >= 44100 // BLOCK]
    assert len(rounds) == 2
    assert len(played) == 4
    return np.load(sounds), rounds, played


@pytest.mark.skipif(not has_gpu(), reason="no CUDA device is available")
def test_cuda_renders_as_the_cpu_does_and_unloads(tmp_path):
    expected, on_cpu, _ = rendered("CPU", tmp_path)
    sounds, rounds, engines = rendered("CUDA", tmp_path)
    print(f"{hosting.error_db(sounds, expected):.1f} dB", rounds, engines)
    for engine in engines:
        assert (engine["backend"], engine["rescued"], engine["lost"]) == ("cuda", "0", "0")
        assert int(engine["trips"]) > 0
    for latency, playing, unloaded in rounds:
        assert latency == on_cpu[0][0] + 2 * BLOCK
        # One for the GPU, and perhaps the CPU's, which stands by.
        assert playing in (1, 2)
        assert unloaded == 0
    assert hosting.error_db(sounds, expected) < -100


@pytest.mark.skipif(has_gpu(), reason="a CUDA device is available")
def test_a_gpu_project_renders_on_a_machine_with_none(tmp_path):
    sounds, rounds, engines = rendered("CUDA", tmp_path)
    assert {engine["backend"] for engine in engines} == {"cpu"}
    assert [(playing, unloaded) for _, playing, unloaded in rounds] == [(0, 0), (0, 0)]
    plugin = hosting.load(hosting.state_of(hosting.model_text(), hosting.cabinet(2), backend=1))
    assert np.array_equal(sounds[0], plugin(hosting.noise(2, 44100), 44100))


if __name__ == "__main__":
    render(*sys.argv[1:])
