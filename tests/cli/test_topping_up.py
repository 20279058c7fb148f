"""`split`, run again for more labels."""

from pathlib import Path

import numpy as np
import pandas as pd
from command_line import refused, run
from samples import write_class_folders


def sample(count):
    run("split", "many", "--sample", count, "-o", "parts")
    return pd.read_csv("parts/to-label.csv", dtype=str)


def label_all(rows):
    rows.assign(label=rows.id.str.split("/").str[0]).to_csv(
        "parts/to-label.csv", index=False, sep=";"
    )


def parts(ending="csv"):
    ids = {"csv": lambda x: pd.read_csv(x).id, "npz": lambda x: np.load(x)["ids"]}[ending]
    return [set(ids(f"parts/{name}.{ending}")) for name in ("support", "test")]


def test_topping_up_keeps_the_labels_and_each_patients_part():
    write_class_folders("many", 60)
    label_all(sample(60).assign(note="first"))
    labelled = Path("parts/to-label.csv").read_text()
    run("split", "parts/to-label.csv", "-o", "parts")
    earlier = parts()
    assert "60 were there already" in " ".join(
        run("split", "many", "--sample", 120, "-o", "parts").stdout.split()
    )
    assert Path("parts/to-label.csv").read_text().startswith(labelled)
    rows = pd.read_csv("parts/to-label.csv", sep=";")
    run("split", "many", "--sample", 120, "-o", "afresh")
    assert sorted(rows.id) == sorted(pd.read_csv("afresh/to-label.csv").id)
    label_all(rows)
    for _ in range(2):
        run("split", "parts/to-label.csv", "-o", "parts")
        assert all(
            old < new and abs(len(new) - 60) <= 1 for old, new in zip(earlier, parts(), strict=True)
        )
    refused("split", "parts/to-label.csv", "--seed", 1, "-o", "parts", saying=["something else"])
    refused("split", "many", "--sample", 60, "--seed", 1, "-o", "parts", saying=["something else"])


def test_a_part_that_was_edited_is_not_replaced():
    write_class_folders("many", 20)
    label_all(sample(30))
    run("split", "parts/to-label.csv", "-o", "parts")
    edited = pd.read_csv("parts/test.csv").assign(label="corrected")
    edited.to_csv("parts/test.csv", index=False)
    run("split", "many", "--sample", 60, "-o", "parts")
    label_all(pd.read_csv("parts/to-label.csv", sep=";"))
    refused("split", "parts/to-label.csv", "-o", "parts", saying=["something else"])
    assert pd.read_csv("parts/test.csv").equals(edited)


def test_a_label_that_is_resolved_or_corrected_keeps_its_part():
    write_class_folders("many", 20)
    rows = sample(40).assign(label=lambda x: x.id.str.split("/").str[0])
    rows.assign(label=rows.label.mask(rows.index < 5, "cannot tell")).to_csv(
        "parts/to-label.csv", index=False
    )
    again = ("split", "parts/to-label.csv", "-o", "parts")
    run(*again)
    earlier = parts()
    rows.to_csv("parts/to-label.csv", index=False)
    run(*again)
    assert parts() == earlier
    assert "cannot tell" not in Path("parts/support.csv").read_text()
    rows.replace({"label": {"mel": "melanoma"}}).to_csv("parts/to-label.csv", index=False)
    refused(*again, saying=['"mel" there, and "melanoma" in the input'])


def test_stored_features_are_topped_up_too():
    np.savez(
        "all.npz",
        features=np.random.default_rng(0).normal(size=(200, 16)),
        group=np.arange(200) // 2,
    )
    found = []
    for count in (40, 100):
        run("split", "all.npz", "--sample", count, "-o", "parts")
        rows = pd.read_csv("parts/to-label.csv")
        assert (len(rows), rows.label.count()) == (count, 40 * len(found))
        rows.assign(label=rows.id % 2).to_csv("parts/to-label.csv", index=False)
        run("split", "parts/to-label.npz", "--labels", "parts/to-label.csv", "-o", "parts")
        found.append(parts("npz"))
    assert all(old < new for old, new in zip(*found, strict=True))
