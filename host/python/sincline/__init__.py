"""Resampling and effects for NumPy, PyTorch, CuPy and JAX, on all cores or a GPU."""

import importlib
from types import ModuleType

from . import _core, fx
from ._amp_model import AmpModel
from ._amplifier import Amplifier
from ._amplify import amplify, amplify_batch
from ._bank import Step, StreamBank
from ._blocks import EngineStats
from ._chain import Chain
from ._chain_stream import ChainStream
from ._convolve import convolve, convolve_batch
from ._convolver import Convolver
from ._errors import (
    BackendError,
    ConfigError,
    Error,
    FormatError,
    GradientError,
    ModelWarning,
    TracingError,
)
from ._feature_stream import FeatureStream
from ._generate import Generated, Generator, GeneratorModel
from ._mel import mel_features
from ._mel_recipe import MelRecipe
from ._nv_wavenet import convert_nv_wavenet
from ._outward_bank import OutwardBank, OutwardStep
from ._partition import GpuPartition, partition_gpu
from ._resample import resample, resample_batch
from ._response import normalize_response, response_gain_db
from ._stream import Stream

__version__: str = _core.version
__all__ = [
    "AmpModel",
    "Amplifier",
    "BackendError",
    "Chain",
    "ChainStream",
    "ConfigError",
    "Convolver",
    "EngineStats",
    "Error",
    "FeatureStream",
    "FormatError",
    "Generated",
    "Generator",
    "GeneratorModel",
    "GpuPartition",
    "GradientError",
    "MelRecipe",
    "ModelWarning",
    "OutwardBank",
    "OutwardStep",
    "Step",
    "Stream",
    "StreamBank",
    "TracingError",
    "amplify",
    "amplify_batch",
    "convert_nv_wavenet",
    "convolve",
    "convolve_batch",
    "fx",
    "mel_features",
    "normalize_response",
    "partition_gpu",
    "resample",
    "resample_batch",
    "response_gain_db",
]


def __getattr__(name: str) -> ModuleType:
    """`sincline.torch` imports PyTorch, so it waits until it is named."""
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# Tracebacks and pickles then give the public name, which will stay.
for _name in set(__all__) - {"fx"}:
    globals()[_name].__module__ = __name__
