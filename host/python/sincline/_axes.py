"""Which axis is time. Unless the caller says, it is the last, and must not look like channels."""

from collections.abc import Iterable
from typing import Any

from . import _arguments as arguments
from . import _core
from ._errors import ConfigError
from ._kinds import Shape

USUAL_CHANNELS = _core.usual_channels
_MOST_CHANNELS = 64


def given(axis: Any) -> int | None:
    return None if axis is None else arguments.integer("axis", axis)


def time(what: str, shape: Shape, axis: int | None) -> int:
    """Counted from 0."""
    if not shape:
        raise ConfigError(f"{what} has shape (), but needs an axis of time")
    if axis is not None and not -len(shape) <= axis < len(shape):
        raise ConfigError(f"axis is {axis}, but {what} has shape {tuple(shape)}")
    return (-1 if axis is None else axis) % len(shape)


def channels_come_last(axis: int | None, *shapes: Shape) -> bool:
    if not all(shapes):
        raise ConfigError("the input and the response each need an axis of time")
    widest = max(shapes, key=len)
    index = time("the input", widest, axis)
    if index < len(widest) - 2:
        raise ConfigError(f"axis is {axis}, but time must be one of the last two axes")
    return index == len(widest) - 2


def channels_of(shape: Shape, channels_last: bool) -> int:
    return 1 if len(shape) == 1 else shape[-1 if channels_last else -2]


def _looks_like(frames: int, channels: int) -> bool:
    """No clip is as short as a list of channels."""
    if channels <= USUAL_CHANNELS:
        return channels > 0 and frames > USUAL_CHANNELS and frames >= 4 * channels
    return channels <= _MOST_CHANNELS and frames >= 128 * channels


def is_surely_last(array: Any, axis: int | None) -> bool:
    """Whether time is its last axis, and `check_audio` would have nothing to say."""
    rank: int = array.ndim
    if axis is not None:
        return rank > 0 and axis in (-1, rank - 1)
    return rank == 1 or (rank > 1 and array.shape[-1] > _MOST_CHANNELS)


def _mistaken(what: str, shape: Shape, axis: int) -> ConfigError:
    return ConfigError(
        f"{what} has shape {tuple(shape)}, which looks like (frames, channels), but time is the "
        f"last axis by default; give axis={axis}, or axis=-1 if time is last"
    )


def check_audio(what: str, shape: Shape, *, mono: bool = False, any_axis: bool = False) -> None:
    """For when no axis is given. With `any_axis`, time may come before the last two."""
    if len(shape) < 2:
        return
    frames = max(shape[:-1]) if any_axis and len(shape) > 2 else shape[-2]
    if _looks_like(frames, shape[-1]):
        raise _mistaken(what, shape, shape.index(frames) if any_axis else len(shape) - 2)
    if mono and shape[-2] > USUAL_CHANNELS:
        raise ConfigError(
            f"{what} has shape {tuple(shape)}, so mono=True would average {shape[-2]} rows into "
            "one; give axis=-1 if they are channels, or drop mono if they are clips"
        )


def check_not_clips(what: str, shape: Shape, as_clips: str) -> None:
    """For two axes and no `axis`, where it matters whether the rows are channels."""
    if shape[0] > USUAL_CHANNELS:
        raise ConfigError(
            f"{what} has shape {tuple(shape)}, so its {shape[0]} rows would be one clip's "
            f"channels; give axis=-1 if they are, or {as_clips} if each is for a clip of its own"
        )


def check_response(shape: Shape, inputs: int) -> None:
    """For when no axis is given. Short filters are common, and above all one for each input."""
    if len(shape) < 2 or shape[-2] == inputs:
        return
    frames, channels = shape[-2:]
    if _looks_like(frames, channels) and (channels <= 2 or frames >= 256):
        raise _mistaken("the response", shape, -2)


def other_channels(shape: Shape, channels: int, axis: int | None) -> ConfigError:
    """For a block that does not have the channels that its stream was given."""
    fits = axis is None and len(shape) == 2 and shape[1] == channels
    advice = "; give axis=0 if it is (frames, channels)" if fits else ""
    return ConfigError(f"the block has shape {tuple(shape)}, but channels is {channels}{advice}")


def listed(what: str, clips: Iterable[Any], axis: int | None) -> list[Any]:
    """The rows of one array can be a batch, but the frames of one file cannot."""
    shape = tuple(getattr(clips, "shape", ()))
    if axis is None and len(shape) == 2 and _looks_like(*shape):
        raise ConfigError(
            f"{what} has shape {shape}, which looks like one clip's (frames, channels); put it in "
            "a list and give axis=0, or give axis=-1 if each row is a clip"
        )
    return list(clips)
