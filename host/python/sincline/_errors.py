class Error(Exception):
    """The base of Sincline's own errors. An argument of the wrong type is a plain TypeError."""


class ConfigError(Error, ValueError):
    """An argument is out of range. The message names it and what is allowed."""


class BackendError(Error, RuntimeError):
    """A GPU is absent or has failed."""


class FormatError(Error, ValueError):
    """A snapshot, an amp model or a stored chain is damaged, or comes from a later release."""


class GradientError(Error, RuntimeError):
    """A tensor asks for a gradient that this call cannot carry."""


class TracingError(Error, TypeError):
    """A framework is recording a graph, which could not hold this call."""


class ModelWarning(UserWarning):
    """An amp model is odd in some way, or cannot run on the GPU that holds its input."""
