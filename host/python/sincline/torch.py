"""Modules for PyTorch. Importing this also registers the operators in `torch.ops.sincline`."""

import math
from typing import Any

import torch

from . import _arguments as arguments
from . import _convolve_operator, _core, _mel_operator, _resample_operator  # noqa: F401
from ._arguments import QualityName
from ._errors import ConfigError
from ._resample import resample

__all__ = ["Resample"]

_METHODS = ("sinc_interp_hann", "sinc_interp_kaiser", "sinc_interpolation", "kaiser_window")


class Resample(torch.nn.Module):  # type: ignore[misc]
    """Takes the place of `torchaudio.transforms.Resample`, with its arguments, lengths and types.

    The filter is that of `quality`, as for `sincline.resample`, so the arguments that shape
    torchaudio's are only checked and kept. The module has no state. A checkpoint that holds
    torchaudio's `kernel` loads, and the kernel is ignored.
    """

    def __init__(
        self,
        orig_freq: int = 16000,
        new_freq: int = 16000,
        resampling_method: str = "sinc_interp_hann",
        lowpass_filter_width: int = 6,
        rolloff: float = 0.99,
        beta: float | None = None,
        *,
        dtype: Any = None,
        quality: QualityName = "high",
    ) -> None:
        super().__init__()
        self.orig_freq = arguments.integer("orig_freq", orig_freq)
        self.new_freq = arguments.integer("new_freq", new_freq)
        _core.output_frames((self.orig_freq, self.new_freq), 0)  # It checks the rates.
        arguments.choice("quality", quality, _core.Quality)
        if resampling_method not in _METHODS:
            raise ConfigError(
                f"resampling_method is {resampling_method!r}, but must be "
                f"{_METHODS[0]} or {_METHODS[1]}"
            )
        if lowpass_filter_width <= 0:
            raise ConfigError(f"lowpass_filter_width is {lowpass_filter_width}, but must be over 0")
        if rolloff < 0.8:  # Under that of any preset, it is meant to be heard.
            arguments.warn(
                f"rolloff is {rolloff}, but Resample always keeps the whole band; "
                "filter the audio first if you want less",
                UserWarning,
            )
        self.gcd = math.gcd(self.orig_freq, self.new_freq)
        self.resampling_method, self.lowpass_filter_width = resampling_method, lowpass_filter_width
        self.rolloff, self.beta, self.quality = rolloff, beta, quality

    def forward(self, waveform: Any) -> Any:
        """Time is the last axis."""
        if self.orig_freq == self.new_freq:
            return waveform
        if not waveform.is_floating_point():
            raise TypeError(f"waveform must hold floats, not {waveform.dtype}")
        y = resample(waveform, self.orig_freq, self.new_freq, quality=self.quality, axis=-1)
        frames = waveform.shape[-1]
        if not _is_known(frames) or (extra := self._length_for(frames) - y.shape[-1]) == 0:
            return y
        return torch.nn.functional.pad(y, (0, extra))

    def extra_repr(self) -> str:
        return f"{self.orig_freq}, {self.new_freq}, quality={self.quality!r}"

    def _length_for(self, frames: int) -> int:
        """torchaudio rounds it to float32 first, which can move that of a long clip."""
        up, down = self.new_freq // self.gcd, self.orig_freq // self.gcd
        mantissa, exponent = math.frexp(up * frames / down)
        rounded = math.ldexp(round(mantissa * 2**24), exponent - 24)
        return min(math.ceil(rounded), (frames // down + 1) * up)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        state.pop(prefix + "kernel", None)  # PyTorch has copied the caller's dictionary.
        super()._load_from_state_dict(state, prefix, *others)


def _is_known(size: Any) -> bool:
    """To the compiler's reader, a symbol too passes for an int."""
    if torch.compiler.is_dynamo_compiling():
        return bool(torch.fx.experimental.symbolic_shapes.has_static_value(size))
    return isinstance(size, int)
