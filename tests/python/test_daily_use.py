"""`split`, `explain` and `monitor` from Python."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from command_line import rows_of, run
from samples import arrays, save, write_class_folders

import coverset


@pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")
@pytest.mark.parametrize("seed", range(40))
def test_split_keeps_each_patient_in_one_part_and_loses_no_row(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(60, 300)
    patients = random.zipf(1.1, rows) % random.integers(40, 200)
    spelt = [random.choice(["p{}", "P{}", " p{} "]).format(x) if x % 7 else "" for x in patients]
    labels = random.choice(["a", "b", "c", "a|b", ""], rows, p=random.dirichlet([3] * 5))
    sources = random.choice(["north", "south"], rows)
    shares = dict(zip("xyz", random.dirichlet([9] * random.integers(2, 4)), strict=False))
    frame = coverset.split(
        random.normal(size=(rows, 16)),
        labels,
        groups=spelt,
        sources=sources,
        parts=shares,
        seed=seed,
    )
    assert len(frame) == rows
    assert set(frame["part"]) == set(shares)
    assert frame[patients % 7 > 0].groupby(patients[patients % 7 > 0])["part"].nunique().max() == 1


@pytest.mark.parametrize("seed", range(10))
def test_split_balances_classes_and_sources(seed):
    random = np.random.default_rng(seed)
    labels = random.choice(4, 400, p=[0.6, 0.3, 0.07, 0.03])
    sources = random.choice(["a", "b", "c"], 400, p=[0.7, 0.2, 0.1])
    frame = coverset.split(
        random.normal(size=(400, 16)), labels, sources=sources, parts="x=0.7,y=0.3", seed=seed
    )
    for by in (["label"], ["source"], ["label", "source"]):
        gaps = ((frame["part"] == "x") - 0.7).groupby([frame[name] for name in by]).sum()
        assert gaps.abs().max() < 2


def test_a_patient_with_many_images_is_no_likelier_to_be_drawn():
    groups = [0] * 50 + list(range(1, 10))
    features = np.random.default_rng(0).normal(size=(59, 16))
    drawn = [
        coverset.split(features, groups=groups, sample=30, seed=seed)["part"] == "to-label"
        for seed in range(200)
    ]
    assert {(one[:50].sum(), one[50:].sum()) for one in drawn} == {(50, 5), (0, 6)}
    assert abs(np.mean([one[:50].any() for one in drawn]) - 0.5) < 3.5 * np.sqrt(0.25 / 200)


def test_split_is_the_commands():
    run("split", write_class_folders("labelled"), "--seed", 3, "-o", "theirs")
    frame = coverset.split("labelled", seed=3, output="ours")
    assert Path("ours/test.csv").read_text() == Path("theirs/test.csv").read_text()
    listed = [row["id"] for row in rows_of(Path("ours/test.csv").read_text())]
    assert list(frame[frame["part"] == "test"]["id"]) == listed


def test_explain_is_the_commands():
    support, new = arrays(), arrays(9, 1)["features"]
    classifier = coverset.ConformalClassifier().fit(support["features"], support["labels"])
    classifier.save("m.cset")
    np.save("new.npy", new)
    stored = save("support.npz", classes=None, prototypes=None)
    run("predict", "m.cset", "new.npy", "--explain", stored, "-o", "out.json")
    expected = [
        (i, int(one["label"]), one["row"], one["similarity"])
        for i, row in enumerate(json.loads(Path("out.json").read_text())["rows"])
        for one in row["similar"]
    ]
    for given in (stored, coverset.read(stored), (support["features"], support["labels"])):
        frame = coverset.explain(classifier, new, given)
        assert (
            list(frame[["row", "label", "support_row", "similarity"]].itertuples(False, None))
            == expected
        )
    result = pickle.loads(pickle.dumps(classifier.predict_all(new, explain=stored)))
    assert "Similar labelled images" in result.to_html()
    assert "similar" in result.to_frame()
    assert classifier.predict_all(new).similar is None


def test_monitor_is_the_commands_and_warns():
    classifier = coverset.ConformalClassifier().fit(save("support.npz", 150))
    classifier.save("m.cset")
    new = arrays(90, 1)
    classifier.predict_all(new["features"], ids=[f"n{i}" for i in range(90)], log="log.jsonl")
    classifier.predict_set(new["features"] + 1)
    lines = [f"n{i},{new['classes'][c]}\n" for i, c in enumerate(new["labels"])]
    Path("late.csv").write_text("id,truth\n" + "".join(lines))
    found = coverset.monitor(coverset.load("m.cset"), "log.jsonl", "late.csv", label_column="truth")
    words = (
        "monitor",
        "m.cset",
        "log.jsonl",
        "--labels",
        "late.csv",
        "--label-column",
        "truth",
        "--json",
    )
    expected = json.loads(run(*words).stdout)
    assert (found.rows, found.labelled, found.alarm) == (90, 90, False)
    assert (found.coverage, found.shift) == (expected["coverage"], expected["shift"])
    assert found.to_frame()["rows"].sum() == 90

    with pytest.warns(coverset.GuaranteeWarning):
        classifier.predict_all(-new["features"], log="log.jsonl")
    with pytest.warns(coverset.GuaranteeWarning, match="began at about row"):
        assert coverset.monitor(classifier, "log.jsonl").alarm
