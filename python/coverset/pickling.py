"""Predictors and experts are pickled as the bytes of their files."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Loaded = TypeVar("Loaded")


def saved_bytes(save: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "saved")
        save(path)
        return path.read_bytes()


def loaded_from(content: bytes, load: Callable[[Path], Loaded]) -> Loaded:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "saved")
        path.write_bytes(content)
        return load(path)
