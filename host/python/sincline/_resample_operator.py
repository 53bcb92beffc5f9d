"""`torch.ops.sincline.resample`."""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from . import _arguments as arguments
from . import _axes as axes
from . import _core
from . import _engine as engine
from . import _operator as operator
from ._arguments import Conversion
from ._errors import GradientError
from ._operator import Operator, Tensors, are_known
from ._resample import resample_samples


class Options(NamedTuple):
    """As for `sincline.resample`."""

    in_rate: float | None = None
    out_rate: float | None = None
    scale: float | None = None
    length: int | None = None
    quality: str = "high"
    phase: str = "linear"
    axis: int | None = None
    start: int = 0
    stop: int | None = None
    mono: bool = False
    dtype: str | None = None
    in_dtype: str | None = None
    device: str | None = None
    threads: int = 0

    def checked(self) -> "Options":
        """From a caller's values, which may have any type."""
        return Options(
            operator.real("in_rate", self.in_rate),
            operator.real("out_rate", self.out_rate),
            operator.real("scale", self.scale),
            operator.count("length", self.length),
            self.quality,
            self.phase,
            axes.given(self.axis),
            operator.count("start", 0 if self.start is None else self.start),
            operator.count("stop", self.stop),
            bool(self.mono),
            operator.type_name("dtype", self.dtype),
            operator.type_name("in_dtype", self.in_dtype),
            arguments.device_name(self.device),
            arguments.integer("threads", self.threads),
        )


_NO_CHANGE_OF_FORM = Options()[9:13]  # from mono to device


@functools.lru_cache(maxsize=64)
def _ratio(conversion: Conversion) -> Fraction:
    """Of rates or a scale, exactly as the library reads them."""
    _core.output_frames(conversion, 0)  # It checks the ranges.
    if isinstance(conversion, tuple):
        return arguments.simplest(conversion[1]) / arguments.simplest(conversion[0])
    return arguments.simplest(conversion)


def whole_frames(frames: Any, options: Options) -> Any:
    if options.length is not None:
        return options.length
    ratio = _ratio(arguments.conversion(*options[:4]))
    return (frames * ratio.numerator + ratio.denominator - 1) // ratio.denominator


def _time(shape: Sequence[Any], options: Options) -> int:
    if options.axis is None and are_known(*shape):
        axes.check_audio("x", tuple(shape), mono=options.mono, any_axis=True)
    return axes.time("x", tuple(shape), options.axis)


def _mixed_axes(rank: int, time: int, options: Options) -> range:
    if not options.mono:
        return range(0)
    return range(time + 1, rank) or range(max(time - 1, 0), time)


class Resample(Operator[Options]):
    def run(self, tensors: Tensors, options: Options) -> Any:
        settings = engine.settings(options.quality, options.phase, options.threads)
        if options.start == 0 and options[9:13] == _NO_CHANGE_OF_FORM:
            conversion = arguments.conversion(*options[:4])
            if plain := engine.run_plain(
                tensors, options.axis, [conversion], settings, options.stop
            ):
                return plain[0]
        return resample_samples(tensors[0], options[:4], settings, *options[6:13])

    def empty_result(self, tensors: Tensors, options: Options) -> Any:
        x = tensors[0]
        time, shape = _time(x.shape, options), list(x.shape)
        whole = whole_frames(shape[time], options)
        shape[time] = operator.sliced_frames(options.start, options.stop, whole)
        mixed = _mixed_axes(x.ndim, time, options)
        del shape[mixed.start : mixed.stop]
        type = arguments.sample_type("the type of x", options.dtype or options.in_dtype or x.dtype)
        return operator.new_result(x, shape, type, options.device)

    def batched(self, tensors: Tensors, axes: Sequence[int | None], options: Options) -> Any:
        x = tensors[0].movedim(axes[0], 0)
        time = _time(x.shape[1:], options)
        return self.dispatch([x], options._replace(axis=time + 1, mono=options.mono and x.ndim > 2))

    def check_gradient(self, tensors: Tensors, options: Options) -> None:
        if options.phase == "minimum":
            raise GradientError("resample carries no gradient at phase='minimum'; detach x")
        self.require_floats(options.dtype)

    def save(self, ctx: Any, tensors: Tensors) -> None:
        """A linear map needs none of its input, and is its own derivative."""
        x = tensors[0]
        ctx.input = x.shape, x.dtype, x.device

    def jvp(self, ctx: Any, tangents: Tensors, options: Options) -> Any:
        return self.dispatch(tangents, options)

    def backward(
        self, ctx: Any, gradient: Any, wanted: Sequence[bool], options: Options
    ) -> Tensors:
        shape, dtype, device = ctx.input
        return [self.adjoint(gradient, shape, dtype, device, options)]

    def adjoint(self, gradient: Any, shape: Any, dtype: Any, device: Any, options: Options) -> Any:
        """The filter is symmetric, so this is the conversion back, times out / in."""
        if 0 in gradient.shape:
            return gradient.new_zeros(shape, dtype=dtype, device=device)
        time = (-1 if options.axis is None else options.axis) % len(shape)
        frames, last = shape[time], time == len(shape) - 1
        back, gain = _inverse(frames, options)
        for axis in _mixed_axes(len(shape), time, options):
            gradient, gain = gradient.unsqueeze(axis), gain / shape[axis]
        gradient = gradient if last else gradient.movedim(time, -1)
        if options.stop is not None or not are_known(options.start) or options.start:
            whole = whole_frames(frames, options)
            gradient = operator.padded_to_whole(gradient, options.start, options.stop, whole)
        if gradient.is_cpu and device.type != "cpu":
            gradient = gradient.to(device)
        wide = operator.widest(dtype)
        reverse = back._replace(
            quality=options.quality,
            axis=-1,
            stop=frames,
            dtype=None if str(gradient.dtype).endswith(wide) else wide,
            threads=options.threads,
        )
        result = (self([gradient], reverse) * gain).to(device, dtype)
        result = result if last else result.movedim(-1, time)
        return result.expand(shape) if options.mono else result


def _inverse(frames: Any, options: Options) -> tuple[Options, Any]:
    """The conversion that leads back to at least `frames` frames, and this one's out / in."""
    if options.length is not None:
        return Options(length=frames), options.length / frames
    if options.scale is not None:
        # 1 / 1.1 need not round to the same float as 10 / 11.
        return Options(scale=float(1 / _ratio(options.scale))), options.scale
    assert options.in_rate is not None
    assert options.out_rate is not None
    return Options(options.out_rate, options.in_rate), options.out_rate / options.in_rate


resample = Resample("resample", ["x"], Options)
