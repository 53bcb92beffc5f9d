"""host/examples/ray_corpus.py, on a local cluster that it starts itself."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from amps import contents, load
from signals import assert_close, noise

import sincline
from sincline import Chain, fx

soundfile = pytest.importorskip("soundfile")
pytestmark = [
    pytest.mark.frameworks,
    pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed"),
]

CELL = {"input_size": 1, "hidden_size": 1, "num_layers": 1}
EXAMPLE = Path(__file__).parents[2] / "host" / "examples" / "ray_corpus.py"


def run_on_loopback(*arguments, **more_settings):
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Unless it finds this file, Ray asks three clouds' metadata servers where it is, even with
        # usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        settings = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "PYTHONPATH": str(Path(sincline.__file__).parents[1]),
            # Whatever its name says, on any system this makes the node's address the loopback.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(200 << 20),
        }
        inherited = {name: text for name, text in os.environ.items() if not name.startswith("RAY_")}
        return subprocess.run(
            [sys.executable, EXAMPLE, *arguments, "--address", "local"],
            env=inherited | settings | more_settings,
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )


def test_it_mirrors_a_corpus_lists_bad_files_and_skips_what_is_done(tmp_path):
    source, target = tmp_path / "in", tmp_path / "out"
    (source / "deep" / "näher").mkdir(parents=True)
    clips = {
        "a.wav": (44100, noise(9000, 2)),
        "a.flac": (22050, noise(5000, 1, seed=1)),
        "deep/näher/it's $b.WAV": (12347, noise(7000, 3, seed=2)),
        "deep/empty.wav": (8000, noise(0, 1)),
    }
    for name, (rate, samples) in {**clips, "done.wav": clips["a.wav"]}.items():
        soundfile.write(source / name, samples, rate)
    soundfile.write(source / "slow.wav", noise(10), 2)
    (source / "broken.wav").write_text("not audio")
    (source / "notes.txt").write_text("not audio either")
    target.mkdir()
    (target / "done.wav").write_text("from an earlier run")

    result = run_on_loopback(source, target, "--rate", "16000", "--batch-size", "2")

    assert "4 converted, 2 failed" in result.stdout, result.stderr
    assert result.returncode == 1
    assert "broken.wav: " in result.stderr
    assert "slow.wav: " in result.stderr
    assert (target / "done.wav").read_text() == "from an earlier run"
    assert sum(path.is_file() for path in target.rglob("*")) == 5
    for name, (rate, _) in clips.items():
        x = soundfile.read(source / name, dtype="float32", always_2d=True)[0]
        y, out_rate = soundfile.read(target / name.replace(".flac", ".flac.wav"), always_2d=True)
        assert out_rate == 16000
        assert_close(y, sincline.resample(x, rate, 16000, axis=0).astype(np.float64))


def test_it_takes_a_chain_and_gives_a_worker_the_gpu(tmp_path):
    source, target = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    clips = {"a.wav": (44100, noise(9000, 2)), "b.wav": (8000, noise(5000, 1, seed=1))}
    for name, (rate, samples) in clips.items():
        soundfile.write(source / name, samples, rate, subtype="FLOAT")
    # No CUDA device can run an LSTM, so the worker that has one says so, real or not.
    lstm = load(contents("LSTM", CELL, np.linspace(-1, 1, 16).tolist()))
    stored = Chain([fx.Filter("highpass", 80), fx.Amp(lstm)])
    stored.save(tmp_path / "chain.json")

    options = ["--chain", tmp_path / "chain.json", "--mono", "gain=-3", "--batch-size", "1"]
    result = run_on_loopback(source, target, *options, RAY_OVERRIDE_RESOURCES='{"CPU":2,"GPU":1}')

    assert "2 converted, 0 failed" in result.stdout, result.stderr
    assert result.stderr.count("using the CPU: ") == 1
    for name, (rate, x) in clips.items():
        y, out_rate = soundfile.read(target / name)
        assert out_rate == rate
        assert_close(y, Chain([stored, fx.Gain(-3)])(x.mean(1), rate))
