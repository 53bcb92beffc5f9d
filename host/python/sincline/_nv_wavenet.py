"""Turns an export of NVIDIA's nv-wavenet into a model file."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _core, _kinds
from ._errors import ConfigError, FormatError
from ._mel_recipe import MelRecipe

Floats = NDArray[np.float32]


def _entry(source: Mapping[str, Any], key: str) -> Any:
    if key not in source:
        raise FormatError(f"the export has no {key}")
    return source[key]


def _tensor(name: str, given: Any, *shape: int | None) -> Floats:
    """In the shape, None is any length."""
    array = np.asarray(_kinds.of(given).to_numpy(given), np.float32)
    if array.ndim != len(shape) or any(
        length not in (None, found) for length, found in zip(shape, array.shape, strict=True)
    ):
        axes = ", ".join("any" if length is None else str(length) for length in shape)
        raise FormatError(f"{name} has shape {array.shape}, but needs ({axes})")
    if not np.isfinite(array).all():
        raise FormatError(f"{name} has a value that is not finite")
    return array


def _network(export: Mapping[str, Any]) -> dict[str, Floats]:
    def one(key: str, *shape: int | None) -> Floats:
        return _tensor(key, _entry(export, key), *shape)

    def stack(key: str, count: int, *shape: int) -> Floats:
        """A list that is one short ends in zeros, as the last layer has no residual."""
        given = _entry(export, key)
        if len(given) not in (count, layers):
            raise FormatError(f"{key} has {len(given)} entries, but needs {count}")
        whole = np.zeros((layers, *shape), np.float32)
        for layer, tensor in enumerate(given):
            whole[layer] = _tensor(f"{key}[{layer}]", tensor, *shape)
        return whole

    embedding = one("embedding_curr", None, None)
    (classes, channels), layers = embedding.shape, len(_entry(export, "dilate_weights"))
    hidden = one("conv_out_weight", classes, None, 1)[..., 0]
    dilated = stack("dilate_weights", layers, 2 * channels, channels, 2)
    return {
        "embed_prev": one("embedding_prev", classes, channels),
        "embed_cur": embedding,
        "prev.weight": dilated[..., 0],
        "cur.weight": dilated[..., 1],
        "gate.bias": stack("dilate_biases", layers, 2 * channels),
        "res.weight": stack("res_weights", layers - 1, channels, channels, 1)[..., 0],
        "res.bias": stack("res_biases", layers - 1, channels),
        "skip.weight": stack("skip_weights", layers, hidden.shape[1], channels, 1)[..., 0],
        "skip.bias": stack("skip_biases", layers, hidden.shape[1]),
        "hidden.weight": hidden,
        "hidden.bias": np.zeros(classes, np.float32),
        "out.weight": one("conv_end_weight", classes, classes, 1)[..., 0],
        "out.bias": np.zeros(classes, np.float32),
    }


def _upsampler(state: Mapping[str, Any], bands: int, width: int) -> dict[str, Floats]:
    def one(key: str, *shape: int | None) -> Floats:
        # The stock trainer wraps that convolution in a module of its own.
        wrapped = key.replace("cond_layers.", "cond_layers.conv.")
        return _tensor(key, _entry(state, wrapped if wrapped in state else key), *shape)

    return {
        "upsample.weight": one("upsample.weight", bands, bands, None),
        "upsample.bias": one("upsample.bias", bands),
        "condition.weight": one("cond_layers.weight", width, bands, 1)[..., 0],
        "condition.bias": one("cond_layers.bias", width),
    }


def convert_nv_wavenet(
    export: Mapping[str, Any],
    state_dict: Mapping[str, Any] | None = None,
    mel: MelRecipe | None = None,
) -> bytes:
    """The bytes of a model file. Raises a FormatError that names the tensor at fault.

    Args:
        export: What the PyTorch model's `export_weights()` returns.
        state_dict: That model's own, for its upsampler. Without it, the result takes only
            conditioning in full.
        mel: The trainer's features and sample rate, if they are not the stock ones.
    """
    is_stock, mel = mel is None, mel or MelRecipe()
    if mel.style != "vocoder":
        raise ConfigError(f"mel has the style {mel.style!r}, but a model's must be 'vocoder'")
    tensors = _network(export)
    facts = {
        "format": "sincline-wavenet",
        "version": 1,
        "sample_rate": mel.sample_rate,
        "max_dilation": arguments.integer("max_dilation", _entry(export, "max_dilation")),
        "embed_tanh": "true" if _entry(export, "use_embed_tanh") else "false",
    }
    if state_dict is not None:
        tensors |= _upsampler(state_dict, mel.bands, tensors["gate.bias"].size)
        if is_stock and (window := tensors["upsample.weight"].shape[2]) != mel.window:
            raise FormatError(
                f"upsample.weight spans {window} samples, not the stock {mel.window}; "
                "give the trainer's recipe as mel"
            )
        named = ("bands", "hop", "offset", "window", "low_hz", "high_hz", "floor")
        facts |= {f"mel_{name}": getattr(mel, name) for name in named} | {"mel_fft": mel.fft_size}

    header: dict[str, object] = {"__metadata__": {key: str(fact) for key, fact in facts.items()}}
    end = 0
    for name, tensor in tensors.items():
        start, end = end, end + tensor.nbytes
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    file = b"".join(
        [len(text).to_bytes(8, "little"), text, *map(np.ndarray.tobytes, tensors.values())]
    )
    _core.GeneratorModel.parse(file)
    return file
