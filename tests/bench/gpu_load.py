"""Keeps the GPU busy from another process, with large matrix products, for SECONDS."""

import sys
import time

import torch


def main() -> None:
    matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        for _ in range(50):
            matrix @ matrix
        torch.cuda.synchronize()


if __name__ == "__main__":
    main()
