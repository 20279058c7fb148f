"""Reads a file of weights, and insists that it holds all that a model needs."""

import json
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import huggingface_hub
from transformers.modeling_utils import load_state_dict

from coverset.export import ExportError

# The tensors that play no part in an image's features. The C++ library embeds the same file.
HEADS = json.loads(Path(__file__).with_name("heads.json").read_text("utf-8"))


def without_heads(names: Iterable[str], heads: Iterable[str] = HEADS) -> list[str]:
    return sorted(name for name in names if not any(fnmatchcase(name, head) for head in heads))


def read(weights: str, file_name: str) -> dict[str, Any]:
    """From a file, or from the file of that name in a folder or under a hub name."""
    path = Path(weights) / file_name if Path(weights).is_dir() else Path(weights)
    if not path.is_file():
        if path.suffix in (".bin", ".pt", ".pth", ".safetensors"):
            raise ExportError(f"{path}: there is no such file")
        path = Path(huggingface_hub.hf_hub_download(weights.removeprefix("hf_hub:"), file_name))
    state = load_state_dict(str(path), weights_only=True)
    state = state.get("state_dict", state)
    return {key.removeprefix("module."): value for key, value in state.items()}


def load_into(network: Any, state: dict[str, Any], weights: str, heads: list[str]) -> None:
    """The authors' loaders leave whatever the file lacks as it was, which may be random."""
    missing, unused = network.load_state_dict(state, strict=False)
    if missing:
        raise ExportError(f"{weights}: it lacks {len(missing)} weights, such as {missing[0]}")
    # The network is the one that the recipe asks for, and the authors' loaders drop these too.
    if surplus := without_heads(unused, heads):
        text = f"{weights}: {len(surplus)} of its weights are not used, such as {surplus[0]}"
        print(f"warning: {text}", file=sys.stderr)
