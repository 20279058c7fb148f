"""What the commands say, and how they exit, when the guarantee seems not to apply."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import BIN, ROOT, refused, rows_of, run, shared_data
from samples import CLASSES, arrays, save

sys.path.append(str(ROOT / "bench"))
from alarms import Trial


@pytest.fixture
def strangers():
    features = arrays(200, 1)["features"]
    features[:, :10] *= -1
    return save("strangers.npz", 200, features=features)


@pytest.mark.parametrize("solver", ["ridge", "ss-text", "zero-shot", "tip-adapter", "clap"])
def test_predict_flags_rows_and_ends_with_a_warning(strangers, solver):
    run("fit", save("support.npz", 300), "--solver", solver, "-o", "model.cset")
    usual = run("predict", "model.cset", save("usual.npz", 200, 1), "--fail-on-alarm")
    assert "warning" not in usual.stderr.lower()
    assert usual.stdout.count("unfamiliar") < 10

    result = run("predict", "model.cset", strangers, "--quiet")
    assert all("unfamiliar" in row["flags"].split("|") for row in rows_of(result.stdout))
    assert "WARNING: These images are unlike" in result.stderr
    assert result.stderr.endswith("=\n")
    strict = run("predict", "model.cset", strangers, "--fail-on-alarm", status=3)
    assert strict.stdout == result.stdout


def test_evaluate_says_when_coverage_is_short_by_more_than_chance():
    run("fit", save("support.npz", 300), "-o", "model.cset")
    evaluate = ("evaluate", "model.cset", "--fail-on-alarm")
    assert json.loads(run(*evaluate, save("a.npz", 300, 1), "--json").stdout)["shortfalls"] == []

    labels = np.arange(300) % 3
    labels[:150:3] = 1
    wrong = save("b.npz", 300, 1, labels=labels)
    result = run(*evaluate, wrong, status=3)
    assert "SHORT" in result.stdout
    assert "for the class mel" in " ".join(result.stderr.split())
    report = json.loads(run("evaluate", "model.cset", wrong, "--json").stdout)
    assert [one["class"] for one in report["shortfalls"]] == ["", "mel"]
    assert report["shift"]["alarm"] is False


def test_a_predictor_that_cannot_sound_the_alarm_says_so():
    fixture = ROOT / "tests/fixtures/format-1/ss-text.cset"
    np.savez("new.npz", features=np.ones((2, 16)))
    assert "Fit it again" in run("predict", fixture, "new.npz").stderr
    assert "Fit it again" not in run("predict", fixture.with_stem("ridge"), "new.npz").stderr


def test_fit_counts_and_lists_suspect_labels():
    rows = arrays(150)
    rows["features"] += 2 * rows["prototypes"][rows["labels"]]
    rows["labels"][7:100:7] = (rows["labels"][7:100:7] + 1) % 3
    rows["features"][7] = rows["prototypes"][1]
    save("support.npz", 150, **rows, ids=[f"=image{i}" for i in range(150)])
    fit = ("fit", "support.npz", "-o", "model.cset")
    text = " ".join(run(*fit, "--suspects", "suspects.csv").stdout.split())
    listed = rows_of(Path("suspects.csv").read_text())
    assert f"{len(listed)} of the 150" in text
    assert "Check them against the patients' records" in text
    assert ["'=image7", *CLASSES[:0:-1]] in [list(row.values())[:3] for row in listed]
    assert b"image7" not in Path("model.cset").read_bytes().replace(b"\0", b"")
    refused(*fit, "--suspects", "suspects.txt", saying=[".csv"], status=2)


@pytest.mark.parametrize(
    ("name", "options", "flipped"),
    [
        ("skin", [], 0),
        ("skin", ["--outcome", "cancer=akiec,bcc,mel"], 0),
        ("blood", [], 0),
        ("blood", [], 0.1),
    ],
)
def test_suspects_are_mentioned_for_wrong_labels_and_not_for_hard_images(name, options, flipped):
    stored, random = np.load(shared_data(f"{name}/siglip.npz")), np.random.default_rng(0)
    rows, classes = random.permutation(len(stored["labels"]))[:1000], stored["classes"]
    labels = (stored["labels"][rows] + (random.random(len(rows)) < flipped)) % len(classes)
    np.savez("support.npz", features=stored["features"][rows], labels=classes[labels])
    said = run("fit", "support.npz", *options, "-o", "m.cset").stdout
    assert ("mislabelled" in said) == (flipped > 0)


def test_another_kind_of_photograph_raises_the_alarm_and_new_lesions_do_not():
    shared_data("fashion")
    found = Trial(BIN / "coverset", shared_data("skin").parent, Path()).shift("ridge", 16)
    assert found["milk"] >= 19
    assert max(found["ham"], found["ham x5"], found["one class"]) <= 1
    assert found["fashion flagged"] >= 0.99


def test_most_flipped_histology_labels_are_listed():
    trial = Trial(BIN / "coverset", shared_data("histology").parent, Path())
    found = trial.suspects("histology", 16)
    assert min(found["precision"], found["recall"]) > 0.6


def test_a_released_predictor_keeps_its_familiarity_and_its_columns():
    folder = ROOT / "tests/fixtures/format-1"
    run("predict", folder / "named-columns.cset", folder / "named-columns.csv", "-o", "out.npz")
    out, expected = np.load("out.npz"), np.load(folder / "expected-named-columns.npz")
    # Not its p-values: its groups repeat, so it answers by another rule than it did.
    np.testing.assert_allclose(out["familiarity"], expected["familiarity"], equal_nan=False)


def test_a_class_below_its_target_is_named_even_with_no_alarm():
    run("fit", save("support.npz", 27), "-o", "model.cset")
    features = arrays(600, 1)["features"]
    features[1:150:3] = arrays()["prototypes"][0] + 0.1 * features[1:150:3]
    words = ("model.cset", save("test.npz", 600, features=features), "--report", "report.html")
    assert "as an unlucky support set can be: mel\n" in run("evaluate", *words).stdout
    assert "missed more cases of mel" in Path("report.html").read_text()
