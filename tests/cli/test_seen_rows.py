"""Rows that trained an expert never calibrate it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, run
from samples import arrays, save

ROWS = 300
FEATURES = arrays(ROWS, width=64)["features"]
IDS = np.array([f"{i}.png" for i in range(ROWS)])


def stored(name, chosen, features=FEATURES, **more):
    return save(
        name,
        features=features[chosen],
        labels=(np.arange(ROWS) % 3)[chosen],
        prototypes=None,
        **more,
    )


def calibrating(name, *words):
    run("fit", name, "--experts", "a.expert", "--combine", "mean", *words, "-o", "m.cset")
    return json.loads(run("inspect", "m.cset", "--json").stdout)["rows"]


@pytest.fixture
def _trained():
    run("expert", "train", stored("all.npz", slice(None), ids=IDS), "-o", "a.expert")


@pytest.mark.usefixtures("_trained")
def test_only_the_held_out_rows_are_left_of_the_training_file():
    assert len(np.load("a.held-out.npz")["labels"]) == 90
    assert calibrating("a.held-out.npz") == calibrating("all.npz") == 90
    said = run("fit", "all.npz", "--experts", "a.expert", "-o", "m.cset", "--quiet").stderr
    assert "210 rows were left out" in said
    assert calibrating(stored("less.npz", slice(1, None))) in (89, 90)
    counts = json.loads(
        run(
            "evaluate",
            "m.cset",
            save(
                "mixed.npz",
                200,
                features=np.r_[FEATURES[:100], arrays(100, 5, 64)["features"]],
                prototypes=None,
            ),
            "--json",
        ).stdout
    )
    assert counts["rows"] in (100, 101)


@pytest.mark.usefixtures("_trained")
def test_they_are_known_when_rounded_reordered_mixed_or_encoded_again():
    random = np.random.default_rng(1)
    order = random.permutation(ROWS)
    assert calibrating(stored("half.npz", order, (3 * FEATURES).astype(np.float16))) == 90
    mirrored = FEATURES + 0.25 * random.normal(size=FEATURES.shape)
    assert calibrating(stored("mirrored.npz", order, mirrored)) == 90
    recompressed = FEATURES + 0.5 * random.normal(size=FEATURES.shape)
    names = np.char.replace(IDS[order], "png", "jpg")
    assert calibrating(stored("recompressed.npz", order, recompressed, ids=names)) == 90
    others = arrays(ROWS, 2, 64)["features"]
    assert (
        calibrating(save("mixed.npz", 600, features=np.r_[others, FEATURES], prototypes=None))
        == 390
    )
    assert calibrating(stored("namesakes.npz", slice(None), others, ids=IDS)) >= 285


def test_other_rows_of_their_patients_are_left_out_too():
    groups = np.arange(ROWS) // 3
    run("expert", "train", stored("all.npz", slice(None), group=groups), "-o", "a.expert")
    later = stored("later.npz", slice(None), arrays(ROWS, 2, 64)["features"], group=groups)
    assert calibrating(later) == 90
    assert calibrating(later, "--independent-groups") == ROWS
    calibrating("a.held-out.npz")
    refused("evaluate", "m.cset", later, saying=["300 share a group"])


def test_with_none_held_out_the_training_file_is_refused():
    run("expert", "train", stored("all.npz", slice(None)), "--held-share", 0, "-o", "a.expert")
    assert not Path("a.held-out.npz").exists()
    fit = "fit", stored("less.npz", slice(1, None)), "--experts", "a.expert", "-o", "m.cset"
    refused(*fit, saying=["299 of its 299 rows trained an expert", "holds out"])


@pytest.mark.usefixtures("_trained")
def test_a_record_must_be_its_experts():
    run("expert", "train", "all.npz", "--seed", 1, "-o", "b.expert")
    shutil.copy("b.seen", "a.seen")
    fit = "fit", "all.npz", "--experts", "a.expert", "-o", "m.cset"
    refused(*fit, saying=["a.seen", "rows of a different expert"])
    Path("a.seen").unlink()
    refused(*fit, saying=["holds the rows that trained a.expert"])
