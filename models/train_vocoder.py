"""Trains the small vocoder that ships with Sincline, and writes it as a model file.

    python train_vocoder.py OUT.safetensors FOLDER... [--minutes 9] [--credit TEXT]

The folders hold speech at 16 kHz, as mono 16-bit WAV or as raw G.722 (which needs the package
G722). One file in twenty, chosen by its name, is kept out of training.
"""

import argparse
import json
import math
import re
import time
import wave
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

LAYERS, RESIDUAL, SKIP, CLASSES, MAX_DILATION = 16, 64, 128, 256, 128
FRAME_LAYERS = (384, 384, 192)
RATE, BANDS, HOP, WINDOW, FLOOR = 16000, 80, 128, 640, 1e-5
CROP, MARGIN = 4096, 1024  # samples that are trained on, and the context on each side of them
NOT_SPEECH = re.compile(r"silence/|beep|2tone|monkeys|confbridge-(join|leave)\.|vm-intro")

Tensors = dict[str, Tensor]


def held_out(path: Path) -> bool:
    return zlib.crc32(path.stem.encode()) % 20 == 0


def read_speech(path: Path) -> Tensor:
    if path.suffix == ".g722":
        from G722 import G722

        pcm = np.asarray(G722(RATE, 64000).decode(path.read_bytes()))
    else:
        with wave.open(str(path)) as file:
            if file.getparams()[:3] != (1, 2, RATE):
                raise SystemExit(f"{path} is not mono, 16-bit and at {RATE} Hz")
            pcm = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    return torch.from_numpy(pcm.astype(np.float32) / 32768)


def mel_features(audio: Tensor) -> Tensor:
    """[clips, samples] to [clips, frames, bands]. Frame f is centred on sample (f + 1) * HOP."""
    step = math.log(6.4) / 27  # Slaney's scale is linear up to mel 15, which is 1 kHz
    mels = np.linspace(0, 15 + math.log(RATE / 2000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))[:, None]
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    hz = np.arange(WINDOW // 2 + 1) * RATE / WINDOW
    bank = np.minimum((hz - low) / (peak - low), (high - hz) / (high - peak)).clip(0)
    padded = F.pad(audio, (WINDOW // 2 - HOP, WINDOW // 2 + -audio.shape[1] % HOP), "reflect")
    frames = padded.unfold(1, WINDOW, HOP) * torch.hann_window(WINDOW).to(audio)
    weights = torch.from_numpy(bank * 2 / (high - low)).to(audio)
    return F.linear(torch.fft.rfft(frames).abs(), weights).clamp(min=FLOOR).log()


def mu_law(audio: Tensor) -> Tensor:
    top = CLASSES - 1
    level = audio.sign() * torch.log1p(top * audio.abs()) / math.log(CLASSES)
    return ((level + 1) * top / 2 + 0.5).long().clamp(0, top)


def logits(model: Tensors, codes: Tensor, mel: Tensor) -> Tensor:
    """The logits of each sample, given the codes before it: [clips, samples, classes]."""
    with torch.autocast(mel.device.type, enabled=False):  # bf16 would blur the levels
        mel = F.linear(mel, model["frame.0.weight"], model["frame.0.bias"]).relu()
    for i in range(1, len(FRAME_LAYERS)):
        mel = F.linear(mel, model[f"frame.{i}.weight"], model[f"frame.{i}.bias"]).relu()
    bias = model["condition.bias"] + model["gate.bias"].flatten()
    frames = F.linear(F.pad(mel, (0, 0, 1, 0)), model["condition.weight"], bias)
    at = torch.arange(codes.shape[1], device=mel.device)[:, None] / HOP
    blend = (1 - (at - torch.arange(frames.shape[1], device=mel.device)).abs()).clamp(min=0)
    blend = blend.to(frames.dtype).expand(len(codes), -1, -1)

    # A product with one-hot rows has a much faster gradient than a look-up.
    past = F.pad(codes, (2, -1), value=128)[..., None] == torch.arange(CLASSES, device=mel.device)
    both = torch.cat([past[:, :-1], past[:, 1:]], 2).to(frames.dtype)
    x = both @ torch.cat([model["embed_prev"], model["embed_cur"]])
    dilated = torch.cat([model["prev.weight"], model["cur.weight"]], 2)
    residuals = zip(model["res.weight"].unbind(), model["res.bias"].unbind(), strict=True)
    layers = zip(dilated.unbind(), residuals, frames.chunk(LAYERS, 2), strict=True)
    gated = []
    for layer, (weight, residual, condition) in enumerate(layers):
        dilation = 2 ** (layer % MAX_DILATION.bit_length())
        taps = torch.cat([F.pad(x, (0, 0, dilation, -dilation)), x], 2)
        a = F.linear(taps, weight) + blend @ condition
        gated.append(a[..., :RESIDUAL].tanh() * a[..., RESIDUAL:].sigmoid())
        x = x + F.linear(gated[-1], *residual)
    skips = model["skip.weight"].transpose(0, 1).flatten(1)
    k = F.linear(torch.cat(gated, 2), skips, model["skip.bias"].sum(0))
    z = F.linear(k.relu(), model["hidden.weight"], model["hidden.bias"])
    return F.linear(z.relu(), model["out.weight"], model["out.bias"])


def initial_parameters() -> Tensors:
    L, R, S, A = LAYERS, RESIDUAL, SKIP, CLASSES
    widths = (BANDS, *FRAME_LAYERS)
    shapes: dict[str, tuple[int, ...]] = {
        **{f"frame.{i}": (widths[i + 1], widths[i]) for i in range(len(FRAME_LAYERS))},
        **{"condition": (L, 2 * R, widths[-1]), "prev": (L, 2 * R, R), "cur": (L, 2 * R, R)},
        **{"res": (L, R, R), "skip": (L, S, R), "hidden": (A, S), "out": (A, A)},
    }
    made = {name: torch.randn(32, R) * 0.25 for name in ("embed_prev", "embed_cur")}
    for name, shape in shapes.items():
        gain = 1.4 if name.startswith("frame") else 0.6
        made[f"{name}.weight"] = torch.randn(shape) * gain / math.sqrt(shape[-1])
        if name not in ("prev", "cur", "res"):  # the conditioning's bias stands for these
            made[f"{name}.bias"] = torch.zeros(shape[:-1])
    return made


def as_model(parameters: Tensors) -> Tensors:
    """The tensors of the file, from a form in which they train faster."""
    model = dict(parameters)
    first = model["frame.0.weight"]
    model["frame.0.weight"] = first / 2.5  # as if the features were (mel + 6) / 2.5
    model["frame.0.bias"] = model["frame.0.bias"] + first.sum(1) * (6 / 2.5)
    model["condition.weight"] = model["condition.weight"].flatten(0, 1)
    model["condition.bias"] = model["condition.bias"].flatten()
    model["gate.bias"] = first.new_zeros(LAYERS, 2 * RESIDUAL)
    model["res.bias"] = first.new_zeros(LAYERS, RESIDUAL)
    # Embeddings are smooth in the code, so that rare codes learn from their neighbours.
    level = torch.linspace(-1, 1, CLASSES, device=first.device)[:, None]
    sample = level.sign() * (CLASSES ** level.abs() - 1) / (CLASSES - 1)
    order = torch.arange(1, 31, device=first.device)
    basis = torch.cat([4 * sample, 2 * level, torch.cos((level + 1) * order * 1.57) / order], 1)
    for name in ("embed_prev", "embed_cur"):
        model[name] = (basis[:, :, None] * model[name]).sum(1)
    return model


def save(model: Tensors, path: Path, credit: str) -> None:
    facts = {"format": "sincline-wavenet", "version": 1, "sample_rate": RATE, "credit": credit}
    facts |= {"max_dilation": MAX_DILATION, "embed_tanh": "false"}
    facts |= {"mel_bands": BANDS, "mel_hop": HOP, "mel_offset": HOP, "mel_floor": FLOOR}
    facts |= {"mel_window": WINDOW, "mel_fft": WINDOW, "mel_low_hz": 0, "mel_high_hz": RATE // 2}
    header: dict[str, object] = {"__metadata__": {key: str(fact) for key, fact in facts.items()}}
    data = b""
    for name, tensor in model.items():
        start, data = len(data), data + tensor.detach().half().cpu().numpy().tobytes()
        header[name] = {"dtype": "F16", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.with_suffix(".part").write_bytes(len(text).to_bytes(8, "little") + text + data)
    path.with_suffix(".part").replace(path)


def crops(speech: Tensor, count: int, speed: float) -> Tensor:
    """Random pieces at another speed, each with its own tone, level and background noise."""

    def uniform(low: float, high: float, columns: int = 1) -> Tensor:
        return torch.rand(count, columns, device=speech.device) * (high - low) + low

    size = CROP + 2 * MARGIN
    taken = round(size * speed / 128) * 128
    at = torch.arange(taken, device=speech.device)
    starts = torch.randint(len(speech) - taken, (count, 1), device=speech.device)
    taper = (torch.minimum(at, taken - at) / 384).clamp(max=1)
    spectrum = torch.fft.rfft(speech[starts + at] * taper, norm="forward")
    tone_db = uniform(-9, 9, 8) * uniform(0, 1)
    tone_db = F.interpolate(tone_db[:, None], spectrum.shape[1], mode="linear")[:, 0]
    gain_db = uniform(-20, 0) + uniform(-80, 0) * (uniform(0, 1) < 0.03)
    audio = torch.fft.irfft(spectrum * 10 ** ((tone_db + gain_db) / 20), size, norm="forward")
    slope = (torch.arange(size // 2 + 1, device=speech.device) + 30.0) ** uniform(-1.2, 0)
    noise = torch.fft.irfft(torch.fft.rfft(torch.randn_like(audio)) * slope)
    noise *= 10 ** (uniform(-80, -44) / 20) / noise.std(1, keepdim=True)
    audio += noise * (uniform(0, 1) < 0.4)
    return audio / audio.abs().amax(1, keepdim=True).clamp(min=1)


def batches(speech: Tensor, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    speeds = [0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1, 1, 1, 1, 1, 1, 1.05, 1.1, 1.15, 1.25]
    while True:
        audio = torch.cat([crops(speech, size * 16, speed) for speed in speeds])
        audio = audio[torch.randperm(len(audio), device=audio.device)]
        codes = mu_law(audio[:, MARGIN:-MARGIN])
        mel = mel_features(audio)[:, MARGIN // HOP : -MARGIN // HOP]
        yield from zip(codes.split(size), mel.split(size), strict=True)


def loss_of(parameters: Tensors, codes: Tensor, mel: Tensor) -> Tensor:
    with torch.autocast(mel.device.type, torch.bfloat16, mel.is_cuda, cache_enabled=False):
        scores = logits(as_model(parameters), codes, mel)
    return F.cross_entropy(scores.flatten(0, 1).float(), codes.flatten())


def optimizer(parameters: Tensors, pace: Tensor) -> Callable[[], None]:
    """Muon for the inner matrices and Adam for the rest, both at `pace` times their top rate."""
    state = {name: (torch.zeros_like(p), torch.zeros_like(p)) for name, p in parameters.items()}

    def update() -> None:
        for name, p in parameters.items():
            # Neither rule's step grows with the gradient, so one bad batch does little harm.
            gradient, (mean, square) = p.grad.nan_to_num(0, 0, 0).clamp(-1, 1), state[name]
            p.grad = None
            mean.lerp_(gradient, 0.05)
            if name.endswith("weight") and name != "out.weight":
                x = gradient.lerp(mean, 0.95)
                x = x / (x.norm(dim=(-2, -1), keepdim=True) + 1e-12)
                x = x.bfloat16() if x.is_cuda else x
                for _ in range(5):  # Newton-Schulz steps toward the nearest orthogonal matrix
                    gram = x.mT @ x
                    x = 3.4445 * x + x @ (2.0315 * gram @ gram - 4.775 * gram)
                p.data -= pace * 0.005 * (x.float() + 0.015 * p.data)
            else:
                square.lerp_(gradient.square(), 0.01)
                p.data -= pace * 0.0015 * mean / (square.sqrt() + 1e-10)

    return update


def captured(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """The step as one CUDA graph, since its kernels are too short to launch one by one."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        loss = step()
    return lambda: (graph.replay(), loss)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, default=9, help="wall time, set-up included")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--credit", default="", help="kept in the file's metadata")
    parser.add_argument("--no-compile", action="store_true")
    parser.add_argument("--no-graph", action="store_true")
    options = parser.parse_args()
    end = time.monotonic() + options.minutes * 60
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)

    files = sorted(
        p for f in options.folders for p in f.rglob("*") if p.suffix in (".wav", ".g722")
    )
    files = [path for path in files if not NOT_SPEECH.search(path.as_posix())]
    seen = torch.cat([read_speech(path) for path in files if not held_out(path)]).to(device)
    unseen = torch.cat([read_speech(path) for path in files if held_out(path)]).to(device)
    unseen = unseen[: len(unseen) // CROP * CROP].view(-1, CROP)
    unseen = unseen[torch.randperm(len(unseen))[: options.batch * 4]]
    print(f"{len(seen) / RATE / 60:.1f} minutes of speech on {device}", flush=True)

    parameters = {name: p.to(device).requires_grad_() for name, p in initial_parameters().items()}
    pace = torch.zeros((), device=device)
    update, source = optimizer(parameters, pace), batches(seen, options.batch)
    codes, mel = (part.clone() for part in next(source))
    forward = loss_of if options.no_compile or device == "cpu" else torch.compile(loss_of)

    def plain_step() -> Tensor:
        loss = forward(parameters, codes, mel)
        loss.backward()
        update()
        return loss.detach()

    step = plain_step if options.no_graph or device == "cpu" else captured(plain_step)
    start, steps, best = time.monotonic(), 0, math.inf
    reports = list(np.linspace(start, end, 25)[1:])
    while reports:
        done = (time.monotonic() - start) / (end - start)
        pace.fill_(max(0, min(done / 0.01, 1, (1 - done) / 0.7)))
        for buffer, part in zip((codes, mel), next(source), strict=True):
            buffer.copy_(part)
        loss, steps = step(), steps + 1
        if time.monotonic() >= reports[0]:
            reports = [moment for moment in reports if moment > time.monotonic()]
            with torch.no_grad():
                score = loss_of(parameters, mu_law(unseen), mel_features(unseen)).item()
            print(f"step {steps}: loss {loss.item():.3f}, held out {score:.4f}", flush=True)
            if score < best:
                best = score
                save(as_model(parameters), options.out, options.credit)


if __name__ == "__main__":
    main()
