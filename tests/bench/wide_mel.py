"""The rows of wide.py for mel features."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from timing import timer
from wide_gpu import H200, Gpu, call_of, has_gpu
from wide_gpu import row as gpu_row
from wide_python import one_thread_torch, row
from wide_rows import OURS, Bench, Contenders, Draw, Row, goal, module, noise

import sincline
from sincline import MelRecipe

WHISPER, KALDI = MelRecipe.whisper(), MelRecipe.kaldi()


def by_torchaudio(rate: int, device: str) -> Any:
    """Whisper's features, after a resampler with a much poorer filter than ours."""
    if not (transforms := module("torchaudio.transforms")):
        return None
    resample = transforms.Resample(rate, 16000).to(device)
    bands = transforms.MelSpectrogram(
        16000, 400, hop_length=160, n_mels=80, norm="slaney", mel_scale="slaney"
    ).to(device)

    def features(x: Any) -> Any:
        logs = bands(resample(x)).clamp(min=1e-10).log10()
        return (logs.maximum(logs.amax((-2, -1), keepdim=True) - 8) + 4) / 4

    return features


def by_librosa(librosa: Any, x: Any, filters: Any) -> Any:
    logs = np.log10(
        np.maximum(filters @ np.abs(librosa.stft(x, n_fft=400, hop_length=160)) ** 2, 1e-10)
    )
    return (np.maximum(logs, logs.max() - 8) + 4) / 4


def by_kaldi(fbank: Any, samples: list[float]) -> Any:
    """Its frames are left where they are, which only flatters it."""
    options = fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    made = fbank.OnlineFbank(options)
    made.accept_waveform(16000, samples)
    return made


def on_cpu(recipe: MelRecipe, frames: int) -> Contenders:
    """Every peer stands beside both recipes, since the work is nearly the same."""
    x = noise(frames)
    yield OURS, timer(partial(sincline.mel_features, recipe, x, threads=1))
    if (torch := one_thread_torch()) and (features := by_torchaudio(16000, "cpu")):
        yield "torchaudio", timer(partial(features, torch.from_numpy(x)))
    if librosa := module("librosa"):
        yield "librosa", timer(partial(by_librosa, librosa, x, WHISPER.filters().astype("float32")))
    if fbank := module("kaldi_native_fbank"):
        yield "kaldi-native-fbank", timer(partial(by_kaldi, fbank, x.tolist()))


def cpu_rows(draw: Draw, _: Bench) -> Iterator[Row]:
    for recipe in (WHISPER, KALDI):
        for frames in (draw.between(400, 1600), 160_000, draw.between(10**6, 10**7)):
            yield row(f"{recipe.style} features of {frames} frames", on_cpu, recipe, frames, aim=2)


def on_gpu(gpu: Gpu, recipe: MelRecipe, rows: int, frames: int, rate: int) -> Contenders:
    x = gpu.clips(rows, frames)
    yield from gpu.ours(call_of(partial(sincline.mel_features, recipe), rate=rate, axis=-1), x)
    if features := by_torchaudio(rate, gpu.device):
        yield "torchaudio", gpu.timer(partial(features, x))


def against_goal(gpu: Gpu) -> Contenders:
    yield OURS, gpu.timer(partial(sincline.mel_features, WHISPER, gpu.clips(256, 441_000), 44100))
    yield goal(H200, 1.2e-3)


def gpu_rows(draw: Draw, bench: Bench) -> Iterator[Row]:
    if not has_gpu(bench):
        return
    gpu = Gpu(module("torch"), bench.device)
    yield gpu_row("whisper features of 256 clips of 10 s at 44100, and a goal", against_goal, gpu)
    for recipe, rows, frames, rate in [
        (WHISPER, 256, 441_000, 44100),
        (WHISPER, 256, 160_000, 16000),
        (KALDI, 256, 160_000, 16000),
        (WHISPER, 1, draw.between(16000, 480_000), 16000),
        (WHISPER, draw.between(1000, 20_000), draw.between(480, 4800), 48000),
    ]:
        name = f"{recipe.style} features of {rows} rows of {frames} at {rate}"
        yield gpu_row(name, on_gpu, gpu, recipe, rows, frames, rate, aim=2)
