"""Neural models of amplifiers and pedals."""

import os
from typing import Any, SupportsFloat

from . import _arguments as arguments
from . import _core
from ._errors import FormatError, ModelWarning

# More than any model may have, so that a file with no end is refused too.
_MOST_BYTES = 32 << 20


class AmpModel:
    """A model from a Neural Amp Modeler file (.nam), at full size and with no gain.

    It never changes, so threads can share it. It can be pickled.

    Args:
        source: The file's path, or its contents as bytes.
    """

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        name = ""
        if not isinstance(source, bytes):
            name = f"{os.fspath(source)}: "
            with open(source, "rb") as file:
                source = file.read(_MOST_BYTES)
        try:
            self._model = _core.AmpModel(source)
        except FormatError as error:
            raise FormatError(f"{name}{error}") from None
        for warning in self._model.info().warnings:
            arguments.warn(name + warning, ModelWarning)

    def at_size(self, size: SupportsFloat) -> "AmpModel":
        """With the size control at a value from 0 to 1. A smaller network takes less work."""
        return wrapped(self._model.at_size(arguments.real("size", size)))

    def with_gains(self, input_db: SupportsFloat, output_db: SupportsFloat) -> "AmpModel":
        """With these gains before and after the network, in place of any that it had."""
        gains = arguments.real("input_db", input_db), arguments.real("output_db", output_db)
        return wrapped(self._model.with_gains(*gains))

    def normalized(self, *, measure: bool = False) -> "AmpModel":
        """With the output gain that brings its loudness to -18 dB.

        Args:
            measure: Measures the loudness with guitar notes even if the file gives one, so that
                models of any origin match.
        """
        return wrapped(self._model.normalized(bool(measure)))

    def calibrated(self, interface_dbu: SupportsFloat = 12) -> "AmpModel":
        """With the real gear's levels, for an interface that reaches full scale at this level."""
        return wrapped(self._model.calibrated(arguments.real("interface_dbu", interface_dbu)))

    @property
    def architecture(self) -> str:
        return self._model.info().architecture

    @property
    def rate(self) -> int:
        """The only rate at which it is right, in Hz. Audio at another is resampled."""
        return self._model.rate()

    @property
    def inputs(self) -> int:
        return self._model.inputs()

    @property
    def outputs(self) -> int:
        return self._model.outputs()

    @property
    def size(self) -> float:
        return self._model.size()

    @property
    def size_steps(self) -> tuple[float, ...]:
        """The values of the size control at which a larger network takes over."""
        return tuple(self._model.info().size_steps)

    @property
    def gains_db(self) -> tuple[float, float]:
        """Before and after the network."""
        return self._model.input_gain_db(), self._model.output_gain_db()

    @property
    def receptive_frames(self) -> int | None:
        """The input frames that an output depends on, or None for a recurrent model."""
        return self._model.receptive_frames() or None

    @property
    def metadata(self) -> dict[str, str | float]:
        """What the file says of itself, under the file's own keys."""
        info = self._model.info()
        numbers = {
            "loudness": info.loudness_db,
            "gain": info.compression,
            "input_level_dbu": info.input_level_dbu,
            "output_level_dbu": info.output_level_dbu,
        }
        return {**info.text, **{key: each for key, each in numbers.items() if each is not None}}

    @property
    def cpu_only(self) -> str | None:
        """Why a GPU cannot run it, or None if one can."""
        return self._model.cpu_only()

    def __repr__(self) -> str:
        name = self._model.info().text.get("name")
        return f"<AmpModel {f'{name!r}, ' if name else ''}{self.architecture} at {self.rate} Hz>"

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, "text": self._model.text(), "size": self.size, "gains": self.gains_db}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != 1:
            raise FormatError("the model was pickled by a later release")
        loaded = _core.AmpModel(state["text"])
        self._model = loaded.at_size(state["size"]).with_gains(*state["gains"])


def wrapped(model: _core.AmpModel) -> AmpModel:
    made = object.__new__(AmpModel)
    made._model = model
    return made


def compiled(model: object) -> _core.AmpModel:
    if not isinstance(model, AmpModel):
        raise TypeError(f"model must be a sincline.AmpModel, not {type(model).__name__}")
    return model._model
