"""The native encoder against each layout's own library, on small random weights."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from command_line import refused, run
from tiny_layouts import PLAIN, TIMM, TRANSFORMERS, pixels_for, save_timm, save_transformers, unit

from coverset.export.model import load_published


def embedded(encoder, *options):
    run("embed", "images", "--encoder", encoder, *options, "-o", "out.npz")
    return np.load("out.npz")


@torch.no_grad()
def assert_is_the_exported_encoder(folder):
    model = load_published(folder)
    expected = unit(model(pixels_for(model))).numpy()
    assert (embedded(folder)["features"] * expected).sum(1).min() > 0.999
    exact = embedded(folder, "--precision", "float32")
    np.testing.assert_allclose(exact["features"], expected, atol=2e-5)
    found = json.loads(exact["encoder"][0])
    assert found["name"] == model.name
    assert found["weights"] == model.weights_hash()
    canonical = json.dumps(model.preprocessing, sort_keys=True, separators=(",", ":"))
    assert found["preprocessing"] == canonical


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_transformers(name):
    save_transformers(name)
    assert_is_the_exported_encoder(name)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_shards_of_halves(dtype):
    save_transformers("siglip", dtype, max_shard_size="20KB")
    assert not Path("siglip/model.safetensors").exists()
    assert_is_the_exported_encoder("siglip")


@pytest.mark.parametrize("name", TIMM)
def test_timm(name):
    save_timm(name, *TIMM[name])
    assert_is_the_exported_encoder(name)


@pytest.mark.parametrize("option", [{"qk_norm": True}, {"global_pool": "map"}])
def test_timm_options_that_are_not_implemented(option):
    save_timm("model", PLAIN, option, {})
    pixels_for(load_published("model"))
    refused("embed", "images", "--encoder", "model", "-o", "out.npz", saying=[*option])
