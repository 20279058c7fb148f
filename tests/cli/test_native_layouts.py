"""The native encoder against features that PyTorch gave. `make layout-features` stores them."""

import json

import numpy as np
import pytest
from command_line import ROOT, run
from seeded_models import write_seeded_model, write_smooth_images

RECORDS = {
    path.stem: json.loads(path.read_text())
    for path in sorted((ROOT / "tests/fixtures/layouts").glob("*.json"))
}


def embedded(encoder, precision):
    output = f"{encoder}-{precision}.npz"
    run("embed", "images", "--encoder", encoder, "--precision", precision, "-o", output)
    return np.load(output)["features"]


@pytest.mark.parametrize("name", RECORDS)
def test_its_features_are_pytorchs(name):
    record = RECORDS[name]
    write_seeded_model(name, record["files"], record["shapes"])
    write_smooth_images("images")
    for suffix, expected in record["features"].items():
        np.testing.assert_allclose(embedded(name + suffix, "float32"), expected, atol=2e-5)
        assert (embedded(name + suffix, "auto") * expected).sum(1).min() > 0.999


def test_every_native_layout_has_stored_features():
    layouts = json.loads((ROOT / "src/encoders/vit/layouts.json").read_text())
    configs = [record["files"]["config.json"] for record in RECORDS.values()]
    assert set(layouts["transformers"]) <= {config.get("model_type") for config in configs}
    assert any("architecture" in config for config in configs)
