"""host/examples/live_mel.py"""

import importlib
import json
import sys
from collections import defaultdict

import numpy as np
import pytest

import sincline


@pytest.fixture
def example(torch):
    return importlib.import_module("live_mel")


def test_live_frames_equal_the_spectrogram_of_the_whole_call(example, tensors):
    server, frames = example.Server(7, tensors.device), defaultdict(list)
    for _ in range(12):
        step = server.tick()
        for id, row, count in zip(step.ids, tensors.get(step.audio), step.lengths, strict=True):
            frames[id].extend(row[:count])

    for group in server.callers:
        rate = group.packets.shape[1] * example.PACKETS_A_SECOND
        for id, packet in zip(group.ids, group.packets, strict=True):
            whole = sincline.mel_features(example.RECIPE, np.tile(packet, 12), rate)
            live = np.maximum(frames[id], whole.max() - 2)
            assert len(live) >= 20
            np.testing.assert_allclose(live, whole[: len(live)], atol=2e-3)


def test_it_runs_as_a_program(example, tensors, monkeypatch, capsys):
    options = ["--streams", "2", "--seconds", "0.1", "--device", tensors.device]
    monkeypatch.setattr(sys, "argv", ["live_mel.py", *options])
    example.main()
    assert f"mel frames on {tensors.device}" in capsys.readouterr().out


def test_its_profile_shows_no_copy_to_the_host(example, cuda_tensors, tmp_path):
    torch = cuda_tensors.module

    def device_events(work):
        kinds = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
        with torch.profiler.profile(activities=kinds) as profile:
            for _ in range(10):
                work()
            torch.cuda.synchronize()
        path = tmp_path / "trace.json"
        profile.export_chrome_trace(str(path))
        events = json.loads(path.read_text())["traceEvents"]
        path.unlink()
        return [event["name"] for event in events if event.get("cat") in ("kernel", "gpu_memcpy")]

    def to_host(names):
        return [name for name in names if "DtoH" in name]

    server = example.Server(300, "cuda")
    server.tick()
    names = device_events(server.tick)
    assert any("sincline" in name for name in names), "the trace must hold our own kernels"
    assert any("HtoD" in name for name in names), "the trace must hold the packets' way in"
    assert to_host(names) == []

    # The same check sees a copy by PyTorch, and one by Sincline.
    assert to_host(device_events(lambda: server.tick().audio.cpu()))
    bank = sincline.StreamBank(16000, kind="numpy", device="cuda")
    callers = example.Callers(bank, 100, 48000)
    assert to_host(device_events(lambda: (callers.send(bank), bank.step())))
