"""Predicts whether an amino acid substitution is harmful, in any organism."""

from importlib import import_module
from typing import TYPE_CHECKING

from tolva.errors import InputError, SetupError, TolvaError, UsageError

if TYPE_CHECKING:
    from tolva.prediction.predictor import Predictor, predict, scan

__version__ = "0.2.0"
__all__ = ["InputError", "Predictor", "SetupError", "TolvaError", "UsageError", "predict", "scan"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `tolva --help` imports no numerical library.
    if name in __all__:
        return getattr(import_module("tolva.prediction.predictor"), name)
    raise AttributeError(f"module 'tolva' has no attribute {name!r}")
