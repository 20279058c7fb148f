"""Reads a model's configuration from a folder or the hub, and explains what goes wrong."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub

from coverset.export import ExportError


def with_scheme(source: str) -> str:
    """As open_clip and timm name a model."""
    return f"local-dir:{source}" if Path(source).is_dir() else f"hf-hub:{source}"


def read_config(source: str, name: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    path = Path(source) / name
    if not Path(source).is_dir():
        try:
            path = Path(huggingface_hub.hf_hub_download(source, name))
        except huggingface_hub.errors.EntryNotFoundError as error:
            if is_denied(error):
                raise
            return {}
    return dict(json.loads(path.read_text("utf-8"))) if path.is_file() else {}


def is_denied(error: BaseException | None) -> bool:
    while error:
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403):
            return True
        error = error.__cause__ or error.__context__
    return False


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
        if is_denied(error):
            raise ExportError(
                f"{source}: the hub refuses it, so it is gated, private or misspelt. For a gated "
                "model, sign in at huggingface.co and accept the terms on its page. Once access is "
                "granted, set HF_TOKEN to a read token of that account, or run `hf auth login`"
            ) from error
        raise ExportError(f"{source}: it cannot be loaded: {error}") from error
