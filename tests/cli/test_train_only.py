"""Several inputs as one support set, and rows that only train."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from samples import (
    CLASSES,
    SIDE,
    arrays,
    p_values,
    save,
    store_prompt,
    table,
    write_class_folders,
    write_encoder,
)

import coverset

FIT = ("-o", "m.cset")


def facts(predictor="m.cset"):
    return json.loads(run("inspect", predictor, "--json").stdout)


def written(name, rows=60, seed=0, **columns):
    """Its ids and patients are its own."""
    frame = table(rows, seed)
    frame = frame.assign(id=name[0] + frame.id, group=name[0] + frame.group).assign(**columns)
    frame.to_csv(name, index=False)
    return frame


def answers(*words):
    run("fit", *words, *FIT)
    return p_values("m.cset", save("new.npz", 12, 9))


def test_several_inputs_give_what_one_table_of_them_does():
    pd.concat([written("a.csv"), written("b.csv", 30, 1)]).to_csv("both.csv", index=False)
    assert (answers("a.csv", "b.csv") == answers("both.csv")).all()
    assert "b.csv:\nRead 30 rows of 15 patients" in run("fit", "a.csv", "b.csv", *FIT).stdout
    refused("fit", "a.csv", "./a.csv", *FIT, saying=["given twice"], status=2)
    refused("fit", "a.csv", "b.csv", "--independent-groups", *FIT, saying=["one patient"], status=2)
    assert (
        "names no patients"
        in run("fit", "a.csv", "--train-only", save("c.npz", 30, 2), *FIT).stderr
    )


def test_each_input_takes_the_options_that_suit_it():
    written("a.csv"), (second := written("b.csv", 30, 1))
    expected = answers("a.csv", "b.csv")
    second.rename(columns={"group": "who", "label": "what"}).to_csv("b.csv", index=False)
    named = ("--group-column", "who", "--label-column", "what")
    assert (answers("a.csv", "b.csv", *named) == expected).all()
    refused("fit", "a.csv", "b.csv", *named, "--skip-missing", *FIT, saying=["would do nothing"])
    refused("fit", "a.csv", "b.csv", *named, "--mpp", 1, *FIT, saying=["would do nothing"])
    pd.read_csv("a.csv").drop(columns="group").to_csv("a.csv", index=False)
    refused("fit", "a.csv", "b.csv", *named, *FIT, saying=["a.csv: it has no `who`"])


def test_a_table_of_labels_is_for_the_inputs_that_have_none():
    first = written("a.csv")
    expected = answers("a.csv", "--train-only", save("b.npz", 30, 1, prototypes=None))
    first.drop(columns="label").to_csv("a.csv", index=False)
    first[["id", "label"]].to_csv("labels.csv", index=False)
    assert (answers("a.csv", "--labels", "labels.csv", "--train-only", "b.npz") == expected).all()


def test_a_bad_row_is_named_in_its_own_file():
    written("a.csv"), written("b.csv", 30, 1, f3=lambda x: x.f3.mask(x.index == 4, np.inf))
    refused("fit", "a.csv", "--train-only", "b.csv", *FIT, saying=["b.csv, row 6"])


def test_a_patient_or_copy_in_both_calibrates_and_is_counted():
    first, second = written("a.csv"), written("b.csv", 30, 1)
    expected = answers("a.csv", "--train-only", "b.csv")
    returning = written("c.csv", 2, 2, group="AP7")
    copy = first[:1].assign(id="x", group="y")
    pd.concat([second, returning, copy]).to_csv("b.csv", index=False)
    said = run("fit", "a.csv", "--train-only", "b.csv", *FIT).stdout
    assert "3 rows of --train-only were left out" in said
    assert (facts()["rows"], facts()["train_only_rows"]) == (60, 30)
    assert (p_values("m.cset", "new.npz") == expected).all()
    run("fit", "a.csv", "--train-only", "b.csv", "--independent-groups", *FIT)
    assert facts()["train_only_rows"] == 32


def test_images_take_the_encoder_of_stored_features_and_others_are_refused():
    write_class_folders("local"), write_class_folders("far", 12, 1)
    run("embed", "far", "--encoder", write_encoder("one"), "-o", "far.npz")
    run("fit", "local", "--train-only", "far.npz", *FIT)
    assert (facts()["rows"], facts()["train_only_rows"]) == (30, 36)
    run("fit", "local", "--train-only", "far", "--encoder", "one", "-o", "images.cset")
    new = write_class_folders("new", 2, 2)
    assert np.allclose(p_values("m.cset", new), p_values("images.cset", new))
    run("embed", "local", "--encoder", write_encoder("two", "b" * 64), "-o", "local.npz")
    for words in (("--train-only", "far.npz"), ("far.npz",)):
        refused("fit", "local.npz", *words, *FIT, saying=["far.npz", "another encoder"])
    refused("fit", "local.npz", save("narrow.npz"), *FIT, saying=["narrow.npz", "20 features"])


def test_prompts_are_for_the_classes_of_all_inputs():
    encoder = write_encoder("one")
    for k, name in enumerate(CLASSES):
        store_prompt(encoder, name, np.random.default_rng(k).normal(size=3 * SIDE * SIDE))
    Path("prompts.csv").write_text("label,prompt\n" + "".join(f"{x},{x}\n" for x in CLASSES))
    shutil.rmtree(write_class_folders("a") / "nv")
    how = ("--encoder", encoder, "--prompts", "prompts.csv", *FIT)
    said = run("fit", "a", "--train-only", write_class_folders("b", 4, 1), *how)
    assert "with text prototypes" in said.stdout
    assert "nv has 0 of the 9 needed" in said.stderr


def test_explain_takes_the_same_several_inputs():
    write_class_folders("a"), write_class_folders("b", 4, 1)
    run("fit", "a", "b", "--encoder", write_encoder("one"), *FIT)
    asked = ("predict", "m.cset", write_class_folders("new", 1, 2), "--explain", "a")
    refused(*asked, saying=["the same labelled input"])
    assert all(
        x["similar"] for x in rows_of(run(*asked, "--explain", "b", "--report", "r.html").stdout)
    )


@pytest.mark.parametrize(
    "words",
    [
        ("--per", "group"),
        ("--confidence", 0.6),
        ("--outcome", "ill=mel,bcc"),
        ("--solver", "landmark-ridge"),
        ("--guarantee", "source", "--source", "here"),
    ],
)
def test_rows_that_only_train_change_the_sets_and_not_what_calibrates(words):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        frame = written(name, 120, seed).sort_values("label", ignore_index=True)
        frame.assign(group=name + (frame.index // 2).astype(str)).to_csv(name, index=False)
    written("new.csv", 12, 9, source="here")
    run("fit", "a.csv", *words, "-o", "alone.cset")
    run("fit", "a.csv", "--train-only", "b.csv", *words, *FIT)
    assert facts()["rows"] == facts("alone.cset")["rows"] == facts()["train_only_rows"]
    assert (p_values("m.cset", "new.csv") != p_values("alone.cset", "new.csv")).any()


def test_a_finding_that_an_input_has_no_column_for_is_uncertain_there():
    marks = np.random.default_rng(0).integers(0, 2, (60, 3))
    save("a.npz", labels=marks, prototypes=None)
    save("lacking.npz", 60, 1, labels=marks[:, :2], classes=["bcc", "mel"], prototypes=None)
    save("unsure.npz", 60, 1, labels=np.c_[marks[:, :2], np.full(60, -1)], prototypes=None)
    expected = answers("a.npz", "--train-only", "unsure.npz")
    assert (answers("a.npz", "--train-only", "lacking.npz") == expected).all()
    assert np.allclose(answers("a.npz")[:, 2], expected[:, 2], atol=0.1)


def test_it_is_refused_where_nothing_trains():
    for name in ("a.npz", "b.npz"):
        np.savez(
            name, logits=arrays(seed=ord(name[0]), width=3)["features"], labels=np.arange(60) % 3
        )
    refused("fit", "a.npz", "--train-only", "b.npz", *FIT, saying=["nothing to train"], status=2)
    Path("copy.npz").write_bytes(Path("a.npz").read_bytes())
    run("fit", "a.npz", "b.npz", "copy.npz", *FIT)
    assert (facts()["rows"], facts()["groups"]) == (180, 120)


@pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")
def test_python_takes_each_form():
    first, second = written("a.csv"), written("b.csv", 30, 1)
    expected = answers("a.csv", "--train-only", "b.csv")
    bare = (second.filter(regex=r"^f\d").to_numpy(), second.label, second.group)
    for more in ("b.csv", coverset.read("b.csv"), second, bare, [second[:10], second[10:]]):
        model = coverset.ConformalClassifier().fit(first, train_only=more)
        assert np.allclose(model.predict_p("new.npz"), expected)
        assert model.summary_.train_only_rows == 30
    model = coverset.ConformalClassifier().fit(["a.csv", "b.csv"])
    assert np.allclose(model.predict_p("new.npz"), answers("a.csv", "b.csv"))
    assert len(coverset.explain(model, "new.npz", [first, second]))


def test_rows_that_could_not_be_told_stop_the_fit_until_they_are_settled():
    frame = written("a.csv", 90, label=lambda x: x.label.mask(x.index >= 70, "Cannot Tell"))
    refused(
        "fit", "a.csv", *FIT, saying=["a.csv, row 72", "20 of the 90", "--cannot-tell leave-out"]
    )
    run("fit", "a.csv", "--cannot-tell", "class", *FIT)
    assert "Cannot Tell" in facts()["classes"]
    assert "could be labelled" not in facts()["statement"]
    frame[:70].to_csv("told.csv", index=False)
    expected = answers("told.csv")
    assert (answers("a.csv", "--cannot-tell", "leave-out") == expected).all()
    assert "only for images that could be labelled" in facts()["statement"]
    assert coverset.load("m.cset").cannot_tell == "leave-out"
    run("predict", "m.cset", "new.npz", "--explain", "a.csv")
    written("b.csv", 60, 1)
    run("fit", "b.csv", "--train-only", "a.csv", *FIT)
    assert facts()["train_only_rows"] == 70
    assert "could be labelled" not in facts()["statement"]
