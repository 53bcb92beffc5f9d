"""From live packets to log-mel spectrograms in PyTorch, with no audio coming back from the GPU.

    python live_mel.py [--streams 3000] [--seconds 2] [--device cuda|cpu]

Callers at three rates each bring a 20 ms packet a step. A StreamBank turns them all into one
tensor of features on the device, where PyTorch carries on.
"""

import argparse
import time

import numpy as np
import torch

import sincline
from sincline import MelRecipe, fx

RECIPE = MelRecipe.whisper()
PACKETS_A_SECOND = 50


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
        self.bank = sincline.StreamBank(
            RECIPE.sample_rate, chain=[fx.Mel(RECIPE)], kind="torch", device=device
        )
        rates = (8_000, 44_100, 48_000)
        self.callers = [Callers(self.bank, len(range(i, streams, 3)), rates[i]) for i in range(3)]

    def tick(self) -> sincline.Step:
        for group in self.callers:
            group.send(self.bank)
        return self.bank.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--streams", type=int, default=3000)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    if args.streams < 1 or args.seconds * PACKETS_A_SECOND < 1:
        parser.error("it takes at least one stream and one packet")

    server = Server(args.streams, args.device)
    server.tick()  # The first one pins memory.
    steps, frames = round(args.seconds * PACKETS_A_SECOND), 0
    begin = time.perf_counter()
    for _ in range(steps):
        step = server.tick()
        mel, frames = step.audio, frames + int(step.lengths.sum())
    if mel.is_cuda:
        torch.cuda.synchronize(mel.device)
    each = (time.perf_counter() - begin) / steps
    print(f"{frames} mel frames on {mel.device}, {each * 1e3:.2f} ms for each 20 ms step")


if __name__ == "__main__":
    main()
