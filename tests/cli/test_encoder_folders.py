"""What an encoder folder can ask for, and exports that an earlier release made."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, run
from PIL import Image
from samples import SIDE, flat_features, write_class_folders, write_encoder


def disc(seed):
    """It fades into a noisy frame, so that its box depends on the threshold."""
    random = np.random.RandomState(seed)
    y, x = np.ogrid[:90, :120]
    distance = np.hypot(x - random.randint(45, 75), y - random.randint(30, 60))
    red = np.clip((48 - distance) * 6, 0, 180) + random.randint(5, 30, (90, 120))
    red[2:6, 2:10] = 255
    return red.astype(np.uint8)


def corners():
    """Two squares that touch at a corner outweigh a larger one."""
    red = np.zeros((40, 60))
    red[2:12, 2:12] = red[12:22, 12:22] = red[25:37, 40:52] = 200
    return red.astype(np.uint8)


# The boxes are those of FLAIR's crop_im, at d6652d5.
FUNDI = [
    (disc(0), (17, 4, 98, 87)),
    (disc(1), (9, 0, 92, 83)),
    (disc(2), (12, 4, 95, 86)),
    (disc(3), (13, 13, 98, 90)),
    (corners(), (2, 2, 22, 22)),
    (np.full((20, 30), 90), (0, 0, 30, 20)),
]


def test_a_fundus_is_cut_to_its_field_of_view_as_flair_cuts_it():
    write_encoder("encoder", fundus=True)
    Path("images").mkdir()
    expected = []
    for i, (red, box) in enumerate(FUNDI):
        pixels = np.random.RandomState(i).randint(0, 256, (*red.shape, 3))
        pixels[..., 0] = red
        picture = Image.fromarray(pixels.astype(np.uint8))
        picture.save(f"images/{i}.png")
        expected.append(flat_features(picture.crop(box).resize((SIDE, SIDE), Image.BICUBIC)))
    run("embed", "images", "--encoder", "encoder", "-o", "out.npz")
    np.testing.assert_allclose(np.load("out.npz")["features"], expected, atol=1e-6)


@pytest.mark.parametrize(
    "name",
    [
        "bioptimus/H-optimus-0",
        "google/siglip2-base-patch16-224:int8",
        "kaiko-ai/midnight",
        "prov-gigapath/prov-gigapath",
    ],
)
def test_a_cached_export_from_before_a_correction_is_used_only_by_its_path(name):
    cached = Path(os.environ["XDG_CACHE_HOME"], "coverset/encoders", name)
    write_encoder(cached)
    images = write_class_folders("images")
    fit = ("fit", images, "--precision", "float32", "-o", "m.cset", "--encoder")
    refused(*fit, name, saying=[str(cached), "earlier version", "--encoder"])

    shutil.move(cached, "old")
    run(*fit, "old")
    write_encoder(cached, filter="bilinear")
    description = json.loads((cached / "encoder.json").read_text())
    (cached / "encoder.json").write_text(json.dumps(description | {"revision": 2}))
    refused("predict", "m.cset", images, "--encoder", name, saying=["another encoder"])
