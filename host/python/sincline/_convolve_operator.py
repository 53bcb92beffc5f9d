"""`torch.ops.sincline.convolve`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from . import _arguments as arguments
from . import _axes as axes
from . import _convolve, _core, _kinds, _resample_operator
from . import _engine as engine
from . import _operator as operator
from ._axes import channels_of
from ._core import SampleType
from ._errors import GradientError
from ._operator import Operator, Tensors, are_known


class Options(NamedTuple):
    """As for `sincline.convolve`."""

    outputs: int | None = None
    rate: int | None = None
    response_rate: int | None = None
    axis: int | None = None
    start: int = 0
    stop: int | None = None
    dtype: str | None = None
    in_dtype: str | None = None
    device: str | None = None
    threads: int = 0
    check_finite: bool = True

    def checked(self) -> "Options":
        """From a caller's values, which may have any type."""
        response_rate, rate = (
            _convolve.differing_rates(self.rate, self.response_rate) or (None,) * 2
        )
        return Options(
            _convolve.output_count(self.outputs) or None,
            rate,
            response_rate,
            axes.given(self.axis),
            operator.count("start", self.start),
            operator.count("stop", self.stop),
            operator.type_name("dtype", self.dtype),
            operator.type_name("in_dtype", self.in_dtype),
            arguments.device_name(self.device),
            arguments.integer("threads", self.threads),
            bool(self.check_finite),
        )


def as_tensor(response: Any) -> Any:
    if isinstance(response, torch.Tensor):
        return response
    taps, side = engine.adopt("the response", response)
    taps = side.kind.to_numpy(taps)
    return torch.from_numpy(np.array(taps, np.float32 if taps.dtype.kind == "V" else None))


def _channels_last(shape: Sequence[Any], taps_shape: Sequence[Any], options: Options) -> bool:
    shapes = tuple(shape), tuple(taps_shape)
    if are_known(*shape, *taps_shape):
        return _convolve.layout(*shapes, options.axis)
    return axes.channels_come_last(options.axis, *shapes)


def _as_rows(array: Any, channels_last: bool) -> Any:
    """With shape (..., channels, time)."""
    return array[None] if array.ndim == 1 else array.mT if channels_last else array


def _matrix_outputs(inputs: Any, channels: Any, options: Options) -> int | None:
    """How many outputs each sum over the inputs, or None if the channels just broadcast."""
    if options.outputs is not None:
        return options.outputs
    return None if channels == 1 or inputs == 1 or channels == inputs else 2


def _as_floats(array: Any, in_dtype: str | None) -> Any:
    if array.is_floating_point():
        return array
    options = _resample_operator.Options(scale=1.0, axis=-1, dtype="float32", in_dtype=in_dtype)
    return _resample_operator.resample([array], options)


class Convolve(Operator[Options]):
    def run(self, tensors: Tensors, options: Options) -> Any:
        return _convolve.convolve_samples(tensors[0], tensors[1], *options)

    def empty_result(self, tensors: Tensors, options: Options) -> Any:
        last = _channels_last(tensors[0].shape, tensors[1].shape, options)
        x, taps = (_as_rows(each, last) for each in tensors)
        (inputs, frames), (channels, length) = x.shape[-2:], taps.shape[-2:]
        if rates := _convolve.differing_rates(options.rate, options.response_rate):
            silent = _core.Response(np.zeros((1, int(length)), np.float32), rates[0], 1, 0)
            length = silent.at_rate(rates[1]).frames_from_zero()
        whole = 0 if frames == 0 else frames + length - 1
        shape = [operator.sliced_frames(options.start, options.stop, whole)]
        if tensors[0].ndim > 1 or tensors[1].ndim > 1:
            rows = _matrix_outputs(inputs, channels, options)
            shape.insert(last, rows or (channels if inputs == 1 else inputs))
        leading = torch.broadcast_shapes(x.shape[:-2], taps.shape[:-2])
        type = SampleType[options.dtype] if options.dtype else _convolve.result_type(x)
        return operator.new_result(x, [*leading, *shape], type, options.device)

    def batched(self, tensors: Tensors, axes: Sequence[int | None], options: Options) -> Any:
        pairs = list(zip(tensors, axes, strict=True))
        shapes = [[n for i, n in enumerate(each.shape) if i != axis] for each, axis in pairs]
        last, rank = _channels_last(shapes[0], shapes[1], options), max(map(len, shapes))

        def aligned(array: Any, axis: int | None) -> Any:
            if axis is None:
                return array
            array = array.movedim(axis, 0)
            array = array.unsqueeze(-1 if last else -2) if array.ndim == 2 else array
            return array[(slice(None),) + (None,) * (rank + 1 - array.ndim)]

        y = self.dispatch([aligned(*pair) for pair in pairs], options._replace(axis=-1 - last))
        return y.squeeze(1) if rank == 1 else y

    def check_gradient(self, tensors: Tensors, options: Options) -> None:
        if _convolve.differing_rates(options.rate, options.response_rate):
            raise GradientError("convolve carries no gradient when it resamples the response")
        self.require_floats(options.dtype)

    def jvp(self, ctx: Any, tangents: Tensors, options: Options) -> Any:
        x, taps = ctx.saved_tensors
        terms = [
            self.dispatch(pair, options)
            for pair in ((tangents[0], taps), (x, tangents[1]))
            if pair[0] is not None and pair[1] is not None
        ]
        return sum(terms[1:], terms[0])

    def backward(
        self, ctx: Any, gradient: Any, wanted: Sequence[bool], options: Options
    ) -> Tensors:
        """Each path is correlated apart, and PyTorch sums them."""
        given = ctx.saved_tensors
        if 0 in gradient.shape:
            return [torch.zeros_like(t) if w else None for t, w in zip(given, wanted, strict=True)]
        last = axes.channels_come_last(options.axis, given[0].shape, given[1].shape)
        gradient = _as_rows(gradient.to(given[0].device) if gradient.is_cpu else gradient, last)
        x, taps = (_as_rows(each, last) for each in given)
        whole = x.shape[-1] + taps.shape[-1] - 1
        gradient = operator.padded_to_whole(gradient, options.start, options.stop, whole)
        inputs = channels_of(x.shape, False)
        if outputs := _matrix_outputs(inputs, taps.shape[-2], options):
            gradient, x = gradient.unsqueeze(-3), x.unsqueeze(-2)
            taps = taps.unflatten(-2, (inputs, outputs))

        def of(array: Any, mine: Any, other: Any) -> Any:
            other = other.to(gradient.device)
            rows = self._correlate(gradient, other, mine, options).sum_to_size(mine.shape)
            rows = rows.reshape(_as_rows(array, last).shape).to(array.device, array.dtype)
            return rows[0] if array.ndim == 1 else rows.mT if last else rows

        return [
            of(given[0], x, _as_floats(taps, None)) if wanted[0] else None,
            of(given[1], taps, _as_floats(x, options.in_dtype)) if wanted[1] else None,
        ]

    def _correlate(self, gradient: Any, other: Any, mine: Any, options: Options) -> Any:
        first = other.shape[-1] - 1
        how = Options(
            axis=-1,
            start=first,
            stop=first + mine.shape[-1],
            dtype=operator.widest(torch.promote_types(gradient.dtype, mine.dtype)),
            threads=options.threads,
            check_finite=False,
        )
        if _kinds.of(other).place(other) != _kinds.HOST:
            return self([gradient, other.flip(-1)], how)
        # On the host a response must be finite, but loss scaling relies on seeing a NaN.
        clean = torch.where(other.abs() <= _core.max_sample, other, 0)
        return self([gradient, clean.flip(-1)], how) + (other * 0).sum(-1, keepdim=True)


convolve = Convolve("convolve", ["x", "response"], Options)
