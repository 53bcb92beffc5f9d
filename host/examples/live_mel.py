"""From live packets to log-mel spectrograms in PyTorch, with no audio coming back from the GPU.

    python live_mel.py [--streams 3000] [--seconds 2] [--device cuda|cpu]

Callers at three rates each bring a 20 ms packet a step. A StreamBank turns them all into one
16 kHz tensor on the device, where PyTorch carries on.
"""

import argparse
import time
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import sincline

RATE, WINDOW, HOP, BANDS = 16_000, 400, 160, 80
PACKETS_A_SECOND = 50


def band_edges() -> NDArray[np.float64]:
    """In Hz. Band b rises from edge b, peaks at edge b + 1 and ends at edge b + 2."""
    mels = np.linspace(0, np.log1p(RATE / 2 / 700), BANDS + 2)
    return np.asarray(700 * np.expm1(mels))


class LiveMel:
    """A streaming spectrogram for each of a fixed set of streams, whose rows differ in length.

    Lengths and ids come from the bank on the host, so all bookkeeping stays there, and nothing
    has to be read back from the device.
    """

    def __init__(self, ids: NDArray[np.int64], device: torch.device) -> None:
        self.ids = np.sort(ids)
        self.device = device
        edges, bins = band_edges(), np.fft.rfftfreq(WINDOW, 1 / RATE)
        bands = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
        self.filters = self.upload(np.array(bands, np.float32).T)
        self.window = torch.hann_window(WINDOW, device=device)
        # The latest samples of each stream, of which the last `waiting` begin its next frame.
        self.recent = torch.zeros(len(ids), WINDOW, device=device)
        self.waiting = np.zeros(len(ids), np.int64)

    def upload(self, values: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device, non_blocking=True)

    def __call__(self, step: sincline.Step) -> tuple[torch.Tensor, NDArray[np.int64]]:
        """Shape (streams, frames, bands) in the order of step.ids, and each row's real frames."""
        slots = np.searchsorted(self.ids, step.ids)
        held = self.waiting[slots] + step.lengths
        counts = np.maximum((held - WINDOW) // HOP + 1, 0)
        places = np.stack([slots, WINDOW - self.waiting[slots], step.lengths])
        self.waiting[slots] = held - counts * HOP

        rows, starts, lengths = self.upload(places)
        audio = torch.cat([self.recent[rows], step.audio], dim=1)
        self.recent[rows] = audio.gather(1, lengths[:, None] + self.span(WINDOW))
        # At least one frame, since an FFT of nothing is an error.
        width = WINDOW + HOP * (int(counts.max(initial=1)) - 1)
        wanted = (starts[:, None] + self.span(width)).clamp(max=audio.shape[1] - 1)
        frames = audio.gather(1, wanted).unfold(1, WINDOW, HOP)
        power = torch.view_as_real(torch.fft.rfft(frames * self.window)).square().sum(-1)
        return (power @ self.filters).clamp(min=1e-10).log10(), counts

    def span(self, count: int) -> torch.Tensor:
        return torch.arange(count, device=self.device)


class Callers:
    """Stands in for a network: each caller hums one note."""

    def __init__(self, bank: sincline.StreamBank, count: int, rate: int) -> None:
        self.ids = bank.add([rate] * count, "int16")
        # Whole cycles in a packet, so that the same packet can be sent again and again.
        self.notes = PACKETS_A_SECOND * (6 + np.arange(count) % 60)
        seconds = np.arange(rate // PACKETS_A_SECOND) / rate
        self.packets = (8000 * np.sin(2 * np.pi * np.outer(self.notes, seconds))).astype(np.int16)

    def send(self, bank: sincline.StreamBank) -> None:
        # A server would receive straight into this memory.
        bank.stage(self.ids, self.packets.shape[1])[:] = self.packets


class Server:
    def __init__(self, streams: int, device: str) -> None:
        self.bank = sincline.StreamBank(RATE, kind="torch", device=device)
        rates = (8_000, 44_100, 48_000)
        self.callers = [Callers(self.bank, len(range(i, streams, 3)), rates[i]) for i in range(3)]
        ids = np.concatenate([group.ids for group in self.callers])
        self.mel = LiveMel(ids, torch.device(device))

    def tick(self) -> tuple[sincline.Step, torch.Tensor, NDArray[np.int64]]:
        for group in self.callers:
            group.send(self.bank)
        step = self.bank.step()
        return step, *self.mel(step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--streams", type=int, default=3000)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    if args.streams < 1 or args.seconds * PACKETS_A_SECOND < 1:
        parser.error("it takes at least one stream and one packet")

    server = Server(args.streams, args.device)
    server.tick()  # The first one loads kernels and plans the FFT.
    steps, frames = round(args.seconds * PACKETS_A_SECOND), 0
    begin = time.perf_counter()
    for _ in range(steps):
        _, mel, counts = server.tick()
        frames += int(counts.sum())
    if mel.is_cuda:
        torch.cuda.synchronize(mel.device)
    each = (time.perf_counter() - begin) / steps
    print(f"{frames} mel frames on {mel.device}, {each * 1e3:.2f} ms for each 20 ms step")


if __name__ == "__main__":
    main()
