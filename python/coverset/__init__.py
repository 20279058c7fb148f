"""Prediction sets for images: the labels that cannot be ruled out.

coverset is research software, not a medical device.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coverset import dask as dask
    from coverset._native import Error as Error
    from coverset._native import InputError as InputError
    from coverset._native import OptionError as OptionError
    from coverset.account import Account as Account
    from coverset.classifier import ConformalClassifier as ConformalClassifier
    from coverset.classifier import load as load
    from coverset.daily_use import audit as audit
    from coverset.daily_use import explain as explain
    from coverset.daily_use import monitor as monitor
    from coverset.data import Dataset as Dataset
    from coverset.experts import Expert as Expert
    from coverset.experts import train_expert as train_expert
    from coverset.inputs import embed as embed
    from coverset.inputs import read as read
    from coverset.messages import CoversetWarning as CoversetWarning
    from coverset.messages import GuaranteeWarning as GuaranteeWarning
    from coverset.splitting import split as split
    from coverset.studies import compare as compare
    from coverset.studies import evaluate as evaluate
    from coverset.wrapper import ConformalWrapper as ConformalWrapper

# Imported on first use: the command and the exporter start here too, and need none of it.
_HOMES = {
    "_native": ["Error", "InputError", "OptionError"],
    "account": ["Account"],
    "classifier": ["ConformalClassifier", "load"],
    "daily_use": ["audit", "explain", "monitor"],
    "data": ["Dataset"],
    "experts": ["Expert", "train_expert"],
    "inputs": ["embed", "read"],
    "messages": ["CoversetWarning", "GuaranteeWarning"],
    "splitting": ["split"],
    "studies": ["compare", "evaluate"],
    "wrapper": ["ConformalWrapper"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    if name == "dask":
        return importlib.import_module("coverset.dask")
    if name == "__version__":
        return importlib.import_module("coverset._native").version
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"coverset.{home}"), name)
    raise AttributeError(f"module 'coverset' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "dask"]
