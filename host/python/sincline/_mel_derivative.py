"""The derivative of mel features, in PyTorch's own operations, which give the higher orders."""

import math
from typing import Any

import torch
from torch.nn.functional import pad

from ._core import max_sample
from ._mel_recipe import WHISPER_RANGE, MelRecipe

_KALDI_SCALE = 32768
_KALDI_PREEMPHASIS = 0.97
# A magnitude has no slope at zero, and its second derivative must not overflow near there.
_LEAST_POWER = 1e-20


class MelDerivative:
    """At some audio of shape (..., time), at the recipe's rate. The kernels keep nothing, so it
    computes the spectra again."""

    def __init__(
        self, recipe: MelRecipe, window: Any, filters: Any, audio: Any, frames: Any
    ) -> None:
        self._recipe, self._filters, self._shape = recipe, filters, audio.shape
        self._window = window * _KALDI_SCALE if recipe.style == "kaldi" else window
        starts = torch.arange(frames, device=audio.device) * recipe.hop
        places = starts[:, None] + torch.arange(recipe.window, device=audio.device)
        self._places = _mirrored(recipe, places, audio.shape[-1])

        self._heard = audio.abs() <= max_sample  # The others count as silence.
        spectra = self._spectra(audio)
        level = spectra.square().sum(-1)
        if recipe.style == "vocoder":
            level = level.clamp_min(_LEAST_POWER).sqrt()
        self._level_slope = spectra / level[..., None] if recipe.style == "vocoder" else 2 * spectra

        bands = level @ filters.T
        floored = bands.clamp_min(recipe.floor)
        log_scale = 0.25 / math.log(10) if recipe.style == "whisper" else 1
        self._log_slope = torch.where(bands > recipe.floor, log_scale / floored, 0)
        if recipe.style == "whisper":
            # Values that lie under the clip's floor follow its peak.
            peak = floored.amax((-2, -1), keepdim=True)
            self._follows_peak = floored < peak * math.exp(-WHISPER_RANGE / log_scale)
            is_peak = (floored == peak).to(floored.dtype)
            self._peak_share = is_peak / _clip_sum(is_peak)

    def forward(self, tangent: Any) -> Any:
        """From a change of the audio to that of the features."""
        level = (self._spectra(tangent) * self._level_slope).sum(-1)
        change = level @ self._filters.T * self._log_slope
        if self._recipe.style == "whisper":
            change = torch.where(self._follows_peak, _clip_sum(change * self._peak_share), change)
        return change

    def backward(self, gradient: Any) -> Any:
        """From the gradient of the features to that of the audio."""
        if self._recipe.style == "whisper":
            of_peak = _clip_sum(torch.where(self._follows_peak, gradient, 0))
            gradient = torch.where(self._follows_peak, 0, gradient) + of_peak * self._peak_share
        level = (gradient * self._log_slope) @ self._filters
        # The inverse transform counts all bins twice but the two at the ends.
        level = level * pad(level.new_full([level.shape[-1] - 2], 0.5), (1, 1), value=1)
        spectra = torch.view_as_complex((self._level_slope * level[..., None]).contiguous())
        frames = torch.fft.irfft(spectra, self._recipe.fft_size, norm="forward")
        frames = frames[..., : self._recipe.window] * self._window
        if self._recipe.style == "kaldi":
            of_later = pad(frames[..., 1:], (0, 1)) + pad(
                frames[..., :1], (0, self._recipe.window - 1)
            )
            frames = _without_mean(frames - _KALDI_PREEMPHASIS * of_later)
        # A GPU's index_add takes terms in any order. This leaves it a sample and its mirror image,
        # whose sum is the same either way.
        line = _overlap_add(frames, self._recipe.window, self._recipe.hop)
        places = torch.arange(line.shape[-1], device=line.device)
        places = _mirrored(self._recipe, places, self._shape[-1])
        summed = frames.new_zeros(self._shape).index_add(-1, places, line)
        return torch.where(self._heard, summed, 0)

    def _spectra(self, audio: Any) -> Any:
        """Shape (..., frames, bins, 2). It is linear."""
        frames = torch.where(self._heard, audio, 0)[..., self._places]
        if self._recipe.style == "kaldi":
            frames = _without_mean(frames)
            frames = frames - _KALDI_PREEMPHASIS * torch.cat(
                [frames[..., :1], frames[..., :-1]], -1
            )
        return torch.view_as_real(torch.fft.rfft(frames * self._window, self._recipe.fft_size))


def _mirrored(recipe: MelRecipe, places: Any, samples: Any) -> Any:
    """The samples at these distances from the first frame's start, mirrored at the ends as often
    as it takes."""
    first = recipe.offset - recipe.fft_size // 2 + (recipe.fft_size - recipe.window) // 2
    period = 2 * (samples - 1)
    places = (places + first).abs() % torch.sym_max(period, 1)
    return torch.minimum(places, period - places)


def _overlap_add(frames: Any, window: int, hop: int) -> Any:
    hops = (window + hop - 1) // hop
    whole = pad(frames, (0, hops * hop - window))
    summed = pad(whole[..., :hop], (0, 0, 0, hops - 1))
    for i in range(1, hops):
        summed = summed + pad(whole[..., i * hop : (i + 1) * hop], (0, 0, i, hops - 1 - i))
    return summed.flatten(-2)


def _without_mean(frames: Any) -> Any:
    return frames - frames.mean(-1, keepdim=True)


def _clip_sum(values: Any) -> Any:
    return values.sum((-2, -1), keepdim=True)
