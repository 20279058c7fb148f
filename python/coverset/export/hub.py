"""Reads a model's configuration from a folder or the hub, and explains what goes wrong."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub

from coverset.download import refusal, split_revision
from coverset.export import ExportError


def with_scheme(source: str) -> str:
    """As open_clip and timm name a model."""
    return f"local-dir:{source}" if Path(source).is_dir() else f"hf-hub:{source}"


def find_file(source: str, name: str) -> Path | None:
    if Path(source).is_dir():
        path = Path(source) / name
        return path if path.is_file() else None
    model, revision = split_revision(source)
    try:
        return Path(huggingface_hub.hf_hub_download(model, name, revision=revision))
    except huggingface_hub.errors.EntryNotFoundError as error:
        if refusal(error):
            raise
        return None


def read_config(source: str, name: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    path = find_file(source, name)
    return dict(json.loads(path.read_text("utf-8"))) if path else {}


def at_commit(name: str) -> str:
    """A hub name as name@commit, so that all its files are of one commit, which is recorded."""
    path = find_file(name, "config.json") or find_file(name, "open_clip_config.json")
    return f"{split_revision(name)[0]}@{path.parent.name}" if path else name


def needs_own_code(source: str) -> ExportError:
    return ExportError(
        f"{source}: it would run code from its own files, which coverset does not do unasked. If "
        "you trust that code, load the model in a recipe and give coverset-export --recipe FILE"
    )


@contextlib.contextmanager
def loading(source: str) -> Iterator[None]:
    try:
        yield
    except ExportError:
        raise
    except Exception as error:  # The hub and the model libraries share no base class.
        reason = refusal(error) or f"it cannot be loaded: {error}"
        raise ExportError(f"{source}: {reason}") from error
