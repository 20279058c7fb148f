"""The files that version 0.5.0 saved open, and answer as they did."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from command_line import ROOT, refused, run


@pytest.fixture(autouse=True)
def _copies():
    shutil.copytree(ROOT / "tests/fixtures/format-3", ".", dirs_exist_ok=True)


def assert_answers_as_before(name, *words):
    expected = pd.read_csv(f"expected-{name}.csv")
    found = pd.read_csv(io.StringIO(run("predict", *words).stdout))
    pd.testing.assert_frame_equal(found[expected.columns], expected)


def json_of(*words):
    return json.loads(run(*words, "--json").stdout)


@pytest.mark.parametrize(
    ("name", "new"),
    [
        ("patients", "new.csv"),
        ("findings", "new.csv"),
        ("named-columns", "new-named.csv"),
        ("probabilities", "new-probabilities.csv"),
        ("per-group", "new.csv"),
    ],
)
def test_a_predictor_answers_as_it_did(name, new):
    assert_answers_as_before(name, f"{name}.cset", new)


def test_a_predictor_still_knows_its_patients():
    rows = pd.read_csv("new.csv")
    rows.loc[:1, "group"] = ["sp0", "sp1"]
    rows.to_csv("new.csv", index=False)
    assert json_of("evaluate", "patients.cset", "new.csv")["support_group_rows_left_out"] == 2


def test_a_log_is_read_and_continued():
    monitor = ("monitor", "patients.cset", "patients.log")
    lines = [json.loads(line) for line in Path("patients.log").read_text().splitlines()[1:]]
    before = json_of(*monitor)
    assert (before["rows"], before["labelled"]) == (12, 12)
    assert before["coverage"] == pytest.approx(sum(x["label"] in x["set"] for x in lines) / 12)

    run("predict", "patients.cset", "new.csv", "--log", "patients.log")
    added = [json.loads(line) for line in Path("patients.log").read_text().splitlines()[13:]]
    assert [x["key"] for x in added] == [x["key"] for x in lines]
    assert json_of(*monitor)["shift"]["counted"] == before["shift"]["counted"]
    refused("predict", "findings.cset", "new.csv", "--log", "patients.log", saying=["patients.log"])


def test_an_experts_record_still_keeps_its_rows_from_calibrating():
    run("fit", "north.csv", "--source", "north", "--experts", "north.expert", "-o", "model.cset")
    assert json_of("inspect", "model.cset")["rows"] == 46
    assert_answers_as_before("north", "model.cset", "new.csv", "--source", "north")
