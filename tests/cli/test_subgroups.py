"""`evaluate` as a study uses it: its first screen, subgroups, and labels that it does not know."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, run
from samples import save, table, write_class_folders, write_encoder

EVALUATE = ("evaluate", "model.cset")
BY = ("--by", "sex", "--by", "age")


@pytest.fixture(autouse=True)
def rows():
    table(120).to_csv("support.csv", index=False)
    run("fit", "support.csv", "-o", "model.cset")
    own = table(400, 1).assign(group=lambda x: "new-" + x["group"])
    own["sex"] = np.repeat(["F", "M", "f ", "M"], 100)
    own["age"] = 20 + np.arange(400) // 2 % 60
    own.to_csv("test.csv", index=False)
    return own


def figures(*words):
    return json.loads(run(*EVALUATE, *words, "--json").stdout)


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--outcome", "cancer=bcc,mel", "--alpha", "0.1,mel=0.05"),
        ("--max-error", 0.2, "--random-sample"),
    ],
)
def test_three_questions_come_first_in_twenty_lines(rows, options):
    run("fit", "support.csv", *options, "-o", "model.cset")
    rows.loc[:3, "label"] = "pending"
    rows.to_csv("test.csv", index=False)
    lines = run(*EVALUATE, "test.csv").stdout.splitlines()
    assert len(lines) <= 20
    first = lines[lines.index("") + 1 :][:3]
    assert [x.split(":")[0] for x in first] == [
        "Coverage",
        "Answered without review",
        "Wrong, of those answers",
    ]


def test_values_are_joined_banded_or_missing(rows):
    rows = rows.astype({"age": str})
    rows.loc[:3, ["sex", "age"]] = "NA"
    rows.to_csv("test.csv", index=False)
    found = figures("test.csv", *BY)["subgroups"]
    assert {name: x["rows"] for name, x in found["sex"].items()} == {
        "F": 196,
        "M": 200,
        "(missing)": 4,
    }
    ages = pd.to_numeric(rows["age"], errors="coerce")
    assert len(found["age"]) == 5
    for name, own in list(found["age"].items())[:4]:
        edges = [float(word) for word in name.split() if word.isdigit()]
        low, high = [0, *edges] if name.startswith("under") else [*edges, 999][:2]
        assert own["rows"] == ages.between(low, high, "left").sum()
    assert found["sex"]["(missing)"]["too_small"]
    assert found["sex"]["(missing)"]["coverage_interval"] is None
    assert "Too small for an interval" in run(*EVALUATE, "test.csv", *BY).stdout


def test_the_columns_may_be_in_any_form_or_in_a_table_of_patients(rows):
    expected = figures("test.csv", *BY)["subgroups"]
    rows.to_parquet("test.parquet")
    assert figures("test.parquet", *BY)["subgroups"] == expected
    rows.drop(columns=["sex", "age"]).to_csv("bare.csv", index=False)
    patients = rows[["group", "sex", "age"]].drop_duplicates()[::-1]
    patients.rename(columns={"group": "Patient ID", "sex": "Sex"}).to_csv(
        "who.csv", index=False, sep=";"
    )
    assert figures("bare.csv", "--labels", "who.csv", *BY)["subgroups"] == expected


def test_a_folder_of_classes_takes_its_columns_from_a_table():
    encoder = write_encoder("encoder")
    run("fit", write_class_folders("labelled"), "--encoder", encoder, "-o", "model.cset")
    paths = sorted(write_class_folders("new", 8, 1).rglob("*.png"))
    listed = {"path": [x.relative_to("new") for x in paths], "site": ["north", "south"] * 12}
    pd.DataFrame(listed).to_csv("sites.csv", index=False)
    found = figures("new", "--labels", "sites.csv", "--by", "site")["subgroups"]["site"]
    assert [x["rows"] for x in found.values()] == [12, 12]
    refused(*EVALUATE, "new", "--by", "site", saying=["`site`", "--labels"])


def test_a_patients_rows_give_their_bag_a_value(rows):
    table(120).assign(group=np.arange(120) % 60).to_csv("support.csv", index=False)
    run("fit", "support.csv", "--per", "group", "-o", "model.cset")
    rows = rows[:360].assign(group=[f"n{i % 180}" for i in range(360)])
    rows.assign(eye=["left"] * 270 + ["right"] * 90).to_csv("test.csv", index=False)
    found = figures("test.csv", "--by", "eye")["subgroups"]["eye"]
    assert {name: x["rows"] for name, x in found.items()} == {"(several)": 90, "left": 90}


def test_a_column_that_is_missing_or_has_too_many_values_is_refused(rows):
    rows.assign(note=[f"note {i}" for i in range(400)]).to_csv("test.csv", index=False)
    for name in ("gender", "note", "id"):
        said = refused(*EVALUATE, "test.csv", "--by", name, saying=["test.csv", f"`{name}`"]).stderr
        assert "divide its rows: sex, age" in said
        assert "note" not in said.split("divide its rows")[1]
    refused(*EVALUATE, "test.csv", "--by", "sex", "--by", "Sex", saying=["twice"], status=2)


def test_names_stay_text(rows):
    name = '<script>"\x1b[2J{}&'
    rows.assign(**{"<b>": [name, "plain"] * 200}).to_parquet("test.parquet")
    result = run(*EVALUATE, "test.parquet", "--by", "<b>", "--report", "report.html")
    assert "\x1b" not in result.stdout
    assert "<script" not in Path("report.html").read_text()
    assert name in figures("test.parquet", "--by", "<b>")["subgroups"]["<b>"]


def test_unknown_labels_are_counted_by_evaluate_and_monitor(rows):
    rows.loc[:49, "label"] = ["scc", "pending"] * 25
    rows.to_csv("test.csv", index=False)
    rows[50:].to_csv("known.csv", index=False)
    run("predict", "model.cset", "test.csv", "-o", "sets.csv", "--log", "log.jsonl")
    answered = (pd.read_csv("sets.csv")["decision"][:50] != "review").mean()
    rows[["id", "label"]].to_csv("late.csv", index=False)
    monitored = run("monitor", "model.cset", "log.jsonl", "--labels", "late.csv", "--json")
    assert "scc, pending" in monitored.stderr
    for found in (figures("test.csv"), json.loads(monitored.stdout)):
        assert found["unknown_label_rows"] == 50
        assert found["unknown_label_answered_rate"] == pytest.approx(answered)
        assert found["coverage"] == pytest.approx(figures("known.csv")["coverage"])
    rows[:50].to_csv("unknown.csv", index=False)
    refused(*EVALUATE, "unknown.csv", saying=["unknown.csv", "scc", "bcc, mel, nv"])


def test_two_files_of_the_same_images_are_paired_in_any_order():
    ids = np.array([f"image-{i}" for i in range(150)])
    stored = dict(np.load(save("a.npz", 150, ids=ids, prototypes=None)))
    np.savez("b.npz", **stored | {key: stored[key][::-1] for key in ("features", "labels", "ids")})
    words = ("--methods", "ridge", "--shots", 10, "--outcome", "cancer=bcc,mel")
    text = run("compare", "a.npz", "b.npz", *words, "--report", "compare.html").stdout
    assert "+0.00 (+0.00 to +0.00)" in text.split("Paired difference")[1]
    assert "+0.00 (+0.00 to +0.00)" in Path("compare.html").read_text()
    assert "Paired" not in run("compare", "a.npz", save("c.npz", 150, 1), *words).stdout
    refused("compare", "a.npz", *words, "--methods", "so-lda", saying=["--outcome"], status=2)
