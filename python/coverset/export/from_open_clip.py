"""Loads an open_clip model, such as BiomedCLIP or QuiltNet."""

import functools
import json
from pathlib import Path
from typing import Any

import huggingface_hub
import open_clip
import torch

from coverset.download import split_revision
from coverset.export import ExportError, Recipe, hub


def name_for_open_clip(source: str) -> str:
    """open_clip takes no revision, so it is given an earlier commit as a folder."""
    if Path(source).is_dir():
        return hub.with_scheme(source)
    model, commit = split_revision(source)
    if hub.at_commit(model) == source:
        return hub.with_scheme(model)
    if not hub.find_file(source, "open_clip_model.safetensors"):
        hub.find_file(source, "open_clip_pytorch_model.bin")
    small = ["*.json", "*.txt", "*.model"]
    folder = huggingface_hub.snapshot_download(model, revision=commit, allow_patterns=small)
    return hub.with_scheme(folder)


def load(source: str, config: dict[str, Any]) -> Recipe:
    # open_clip hands a configuration's own options on to transformers.
    if "trust_remote_code" in json.dumps(config):
        raise hub.needs_own_code(source)
    name = name_for_open_clip(source)
    network, transform = open_clip.create_model_from_pretrained(name)
    tokenizer = functools.cache(lambda: open_clip.get_tokenizer(name))

    def embed(text: str) -> Any:
        tokens = tokenizer()([text])
        # The tokenizer cuts a long prompt short without saying so.
        if torch.equal(tokens, tokenizer()([text + " a"])):
            limit = tokens.shape[1]
            raise ExportError(f"the prompt {text!r} reaches the model's limit of {limit} tokens")
        return network.encode_text(tokens)

    scale = network.logit_scale.exp().item()
    return Recipe(network, transform, image=network.encode_image, text=embed, logit_scale=scale)
