"""Several findings for an image, in each form that people have them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from PIL import Image
from samples import p_values, write_encoder

NAMES = ["Edema", "Mass", "Nodule"]
FIT = ("-o", "m.cset")


def films(rows=150, seed=0):
    random = np.random.default_rng(seed)
    marks = (random.random((rows, 3)) < 0.3).astype(np.int8)
    features = 2 + 0.6 * random.normal(size=(rows, 12))
    features[:, :3] += marks
    return features.astype(np.float32), marks


def save(name, rows=150, seed=0, **changes):
    features, marks = films(rows, seed)
    np.savez(name, **{"features": features, "labels": marks, "classes": NAMES} | changes)
    return name


def joined(marks):
    return ["|".join(np.array(NAMES)[row == 1]) or "No Finding" for row in marks]


def write_images(folder, rows, seed):
    """A finding brightens its channel."""
    Path(folder).mkdir()
    random, marks = np.random.default_rng(seed), films(rows, seed)[1]
    for k, row in enumerate(marks):
        pixels = random.integers(0, 200, (12, 12, 3)) + 20 * row
        Image.fromarray(pixels.astype(np.uint8)).save(f"{folder}/{k}.png")
    return pd.DataFrame(marks, columns=NAMES).assign(
        path=[f"{folder}/{k}.png" for k in range(rows)]
    )


def test_every_form_of_stored_findings_gives_the_same_p_values():
    features, marks = films()
    marks[::7, 1] = -1
    run("fit", save("matrix.npz", labels=marks), *FIT)
    expected = p_values("m.cset", save("new.npz", 20, 1))
    values = pd.DataFrame(features).add_prefix("f")
    columns = pd.DataFrame(marks, columns=NAMES)
    blank = pd.concat([values.join(columns), values[:1] + 1])
    blank.to_csv("columns.csv", index=False, sep=";")
    texts = [
        x + ("| mass?".title() if row[1] < 0 else "")
        for x, row in zip(joined(marks), marks, strict=True)
    ]
    values.assign(label=texts).to_parquet("joined.parquet")
    np.save("features.npy", features)
    np.save("marks.npy", marks)
    columns.to_csv("marks.csv", index=False)
    for form in (
        "columns.csv",
        "joined.parquet",
        "features.npy --labels marks.npy",
        "features.npy --labels marks.csv",
    ):
        said = run("fit", *form.split(), *FIT).stderr
        assert ("1 of 151 rows are unlabelled" in said) == (form == "columns.csv")
        np.testing.assert_array_equal(p_values("m.cset", "new.npz"), expected)


def test_every_form_of_manifest_gives_the_same_p_values():
    table = write_images("images", 60, 0)
    table.to_csv("columns.csv", index=False)
    texts = table[["path"]].assign(label=joined(table[NAMES].to_numpy()))
    texts.rename(columns={"label": "Finding Labels"}).to_csv("joined.csv", index=False)
    texts.assign(label=texts["label"].str.split("|")).explode("label").to_csv(
        "long.csv", index=False
    )
    encoder = ("--encoder", write_encoder("e"))
    run("embed", "columns.csv", *encoder, "-o", "stored.npz")
    write_images("new", 10, 1)
    found = []
    for form in ("columns.csv", "joined.csv", "long.csv", "stored.npz"):
        run("fit", form, *encoder, *FIT)
        found.append(p_values("m.cset", "new"))
        assert list(np.load("p_values.npz")["classes"]) == NAMES
        np.testing.assert_array_equal(found[-1], found[0])
        run("fit", form, *encoder, "--single-label", "-o", "single.cset")
        about = json.loads(run("inspect", "single.cset", "--json").stdout)
        counts = table[NAMES].sum(axis=1)
        named = form in ("joined.csv", "long.csv")
        assert about["rows"] == ((counts <= 1) if named else (counts == 1)).sum()


@pytest.mark.parametrize("content", ["probabilities", "logits"])
def test_sigmoid_outputs_and_the_figures_of_evaluate(content):
    for name, seed in [("support", 0), ("new", 1)]:
        features, marks = films(400, seed)
        logits = 3 * (features[:, :3] - 2.5)
        marks[::9, 0] = -1
        values = logits if content == "logits" else 1 / (1 + np.exp(-logits))
        np.savez(name, **{content: values}, labels=marks, classes=NAMES)
    run("fit", "support.npz", "--alpha", "0.1,mass=0.02", *FIT)
    run("predict", "m.cset", "new.npz", "-o", "out.npz")
    out = np.load("out.npz")
    np.testing.assert_array_equal(out["sets"], out["p_values"] > np.array([0.1, 0.02, 0.1]) + 1e-9)
    assert set(out["prediction"]) == {-1}
    cleared = ~out["sets"].any(1) & ~out["present"].any(1)
    assert list(out["decision"]) == list(np.where(cleared, "no finding", "review"))
    first = rows_of(run("predict", "m.cset", "new.npz").stdout)[out["present"].any(1).argmax()]
    assert first["prediction"] == ""
    assert set(first["present"].split("|")) <= set(NAMES)

    measured = json.loads(run("evaluate", "m.cset", "new.npz", "--json").stdout)
    assert measured["all_ruled_out"] == pytest.approx((~out["sets"].any(1)).mean())
    assert measured["coverage"] == pytest.approx((out["sets"] >= (marks == 1)).all(1).mean())
    for k, one in enumerate(measured["by_finding"].values()):
        there, absent = marks[:, k] == 1, marks[:, k] == 0
        assert (one["positives"], one["negatives"]) == (there.sum(), absent.sum())
        assert one["sensitivity"] == pytest.approx(out["sets"][there, k].mean())
        assert one["specificity"] == pytest.approx(1 - out["sets"][absent, k].mean())
        assert one["present"] == pytest.approx(out["present"][there, k].mean())
        assert one["falsely_present"] == pytest.approx(out["present"][absent, k].mean())


def test_a_matrix_with_one_label_a_row_is_classes():
    run("fit", save("a.npz", labels=np.eye(3)[np.arange(150) % 3]), *FIT)
    assert not json.loads(run("inspect", "m.cset", "--json").stdout)["findings"]
    assert (
        "several labels or none, and are left out"
        in run("evaluate", "m.cset", save("b.npz", 99, 1)).stderr
    )


def test_a_finding_with_too_few_positives_is_never_ruled_out():
    marks = films()[1]
    marks[:, 2] = np.arange(150) < 4
    said = run("fit", save("a.npz", labels=marks), *FIT).stderr
    assert "1 of the 3 findings can never be ruled out" in said
    assert "5 more patients with Nodule" in said
    assert (p_values("m.cset", save("b.npz", 50, 1))[:, 2] > 0.1).all()


@pytest.mark.parametrize(
    "option",
    [
        "--solver simpleshot",
        "--guarantee marginal",
        "--score aps",
        "--outcome a=Mass",
        "--max-error 0.1",
    ],
)
def test_options_that_findings_cannot_take(option):
    refused(
        "fit", save("a.npz"), *option.split(), *FIT, saying=[option.split()[0], "--single-label"]
    )


def test_bad_findings():
    refused(
        "fit",
        save("a.npz", labels=2 * films()[1]),
        *FIT,
        saying=["only 1 (present)"],
    )
    refused("fit", save("a.npz", classes=NAMES[:2]), *FIT, saying=["each of the 2 classes"])
    unknown = films()[1]
    unknown[:, 1] = -1
    refused("fit", save("a.npz", labels=unknown), *FIT, saying=["no row says", "Mass"])
    refused("compare", save("a.npz"), saying=["--single-label"])
    run("fit", "a.npz", *FIT)
    other = save("b.npz", 50, 1, classes=["Edema", "Mass", "Hernia"])
    assert "does not know (Hernia)" in run("evaluate", "m.cset", other).stderr


def test_an_output_for_no_finding_is_left_out():
    features, marks = films(300)
    outputs = pd.DataFrame(1 / (1 + np.exp(2.5 - features[:, :3])), columns=NAMES)
    outputs.add_prefix("prob_").assign(label=joined(marks)).to_csv("three.csv", index=False)
    outputs.to_csv("bare.csv", index=False)
    outputs.insert(1, "No Finding", 0.5)
    outputs.add_prefix("prob_").assign(label=joined(marks)).to_csv("four.csv", index=False)
    run("fit", "three.csv", "-o", "three.cset")
    run("fit", "four.csv", *FIT)
    for form in ("four.csv", "bare.csv"):
        np.testing.assert_array_equal(p_values("m.cset", form), p_values("three.cset", "three.csv"))
    assert "No Finding" not in run("evaluate", "m.cset", "four.csv").stdout


def test_a_rate_for_an_absence_is_stated_with_the_false_calls():
    said = run("fit", save("a.npz"), "--alpha", "0.1,Edema=0.2,no Mass=0.4", *FIT)
    text = " ".join((said.stdout + said.stderr).split())
    assert "(80% for Edema)" in text
    assert "called present for at most 10% (40% for no Mass)" in text


def test_labels_that_only_look_like_findings_or_classes_are_named():
    values = pd.DataFrame(films()[0]).add_prefix("f").assign(label=NAMES * 50, id=range(150))
    values.assign(label=["Edema|Mass", *values.label[1:]]).to_csv("slip.csv", index=False)
    assert "Only 1 of 150 rows" in run("fit", "slip.csv", *FIT).stderr
    long = pd.concat([values, values[:1].assign(label="Mass")])
    long.assign(group=long.id).to_csv("long.csv", index=False)
    refused("fit", "long.csv", *FIT, saying=["row 152", "another label", "Edema|Mass"])


def test_blanks_as_r_writes_them():
    features, marks = films()
    table = pd.DataFrame(features).add_prefix("f").join(pd.DataFrame(marks, columns=NAMES))
    table.to_csv("clean.csv", index=False)
    table.assign(Mass=table.Mass.replace(0, np.nan)).to_csv("r.csv", index=False, na_rep="NA")
    run("fit", "clean.csv", "-o", "clean.cset")
    run("fit", "r.csv", *FIT)
    np.testing.assert_array_equal(p_values("m.cset", "r.csv"), p_values("clean.cset", "clean.csv"))


@pytest.mark.parametrize("words", [("no", "Yes"), ("FALSE", "true")])
def test_columns_of_findings_may_hold_words(words):
    features, marks = films()
    run("fit", save("a.npz"), *FIT)
    expected = p_values("m.cset", save("new.npz", 20, 1))
    values = pd.DataFrame(features).add_prefix("f")
    values.join(pd.DataFrame(np.array(words)[marks], columns=NAMES)).to_csv("a.csv", index=False)
    run("fit", "a.csv", *FIT)
    np.testing.assert_array_equal(p_values("m.cset", "new.npz"), expected)


def test_a_column_of_yes_and_no_beside_columns_of_1_and_0_is_not_a_finding():
    features, marks = films()
    table = pd.DataFrame(features).add_prefix("f").join(pd.DataFrame(marks, columns=NAMES))
    table.assign(smoker=["yes", "no"] * 75).to_csv("a.csv", index=False)
    assert "3 findings: Edema, Mass, Nodule." in " ".join(run("fit", "a.csv", *FIT).stdout.split())


def test_normal_among_findings_means_that_there_is_none():
    labels = joined(films()[1])
    run("fit", save("a.npz", labels=labels, classes=NAMES), *FIT)
    expected = p_values("m.cset", save("new.npz", 20, 1))
    np.savez("b.npz", features=films()[0], labels=np.char.replace(labels, "No Finding", "Normal"))
    run("fit", "b.npz", *FIT)
    np.testing.assert_array_equal(p_values("m.cset", "new.npz"), expected)
