"""Diagnoses reinforcement-learning runs from their TensorBoard logs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gammadoctor.model.errors import InputError

if TYPE_CHECKING:
    from gammadoctor.api import diagnose, job, launch, read
    from gammadoctor.trials.request import Request

__version__ = "0.1.0"
__all__ = ["InputError", "Request", "diagnose", "job", "launch", "read"]


def __getattr__(name: str) -> Any:
    """Import the API on first use: the window and `--help` must not wait for Numba."""
    if name in __all__:
        module = "trials.request" if name == "Request" else "api"
        return getattr(import_module(f"gammadoctor.{module}"), name)
    raise AttributeError(f"module 'gammadoctor' has no attribute {name!r}")
