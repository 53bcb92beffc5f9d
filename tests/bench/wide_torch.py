"""PyTorch's ways to do our work."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from wide_rows import AMPS, DILATIONS, module


def strided_resampler(torch: Any, rates: tuple[int, int], device: Any) -> Callable[[Any], Any]:
    """The work of torchaudio's default: a strided convolution, six crossings to each side."""
    down, up = (rate // math.gcd(*rates) for rate in rates)
    reach = math.ceil(6 * down / (0.99 * min(down, up)))
    taps = torch.rand(up, 1, 2 * reach + down, device=device)

    def resample(x: Any) -> Any:
        padded = torch.nn.functional.pad(x, (reach, reach + down))[:, None]
        y = torch.nn.functional.conv1d(padded, taps, stride=down).mT.reshape(len(x), -1)
        return y[:, : -(-x.shape[1] * up // down)]

    return resample


def resamplers(torch: Any, rates: tuple[int, int], device: Any) -> Iterator[tuple[str, Any]]:
    """Both have a much poorer filter than ours."""
    if transforms := module("torchaudio.transforms"):
        yield "torchaudio", transforms.Resample(*rates).to(device)
    else:
        yield "PyTorch", strided_resampler(torch, rates, device)


def amp_player(torch: Any, name: str) -> Any:
    """The layers of that stock shape, for an input of (1, frames)."""
    nn = torch.nn
    if shape := AMPS[name]:
        lstm, head = nn.LSTM(1, shape[1], shape[0]), nn.Linear(shape[1], 1)
        return torch.inference_mode()(lambda x: head(lstm(x.T)[0]))

    def layer(size: int, dilation: int) -> tuple[Any, ...]:
        dilated = nn.Conv1d(size, size, 3, dilation=dilation, padding="same")
        return dilated, nn.Conv1d(1, size, 1), nn.Conv1d(size, size, 1)

    arrays = [
        (nn.Conv1d(inputs, size, 1), [layer(size, d) for d in DILATIONS], nn.Conv1d(size, out, 1))
        for inputs, size, out in ((1, 16, 8), (16, 8, 1))
    ]

    def play(x: Any) -> Any:
        signal, total = x, 0
        for entry, layers, head in arrays:
            signal = entry(signal)
            for dilated, condition, mix in layers:
                active = torch.tanh(dilated(signal) + condition(x))
                signal, total = signal + mix(active), total + active
            total = head(total)
        return total

    return torch.inference_mode()(play)
