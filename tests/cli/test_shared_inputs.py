"""The cases of ../shared/inputs, each run on a copy with the commands that its README gives."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import BIN, ROOT, refused, run
from samples import p_values

INPUTS = ROOT.parent / "shared/inputs"
pytestmark = pytest.mark.skipif(not INPUTS.is_dir(), reason="needs the cases in ../shared/inputs")


@pytest.fixture
def commands(request, monkeypatch):
    """Enters a copy of the case that the test is named after, and gives its commands."""
    case = request.node.originalname.removeprefix("test_").replace("_", "-")
    for name in (case, "encoder"):
        shutil.copytree(INPUTS / name, name, copy_function=shutil.copyfile)
    monkeypatch.chdir(case)
    Path().chmod(0o700)
    lines = sections()[case].splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("    coverset ")]


def sections():
    parts = (INPUTS / "README.md").read_text().split("\n## ")[1:]
    return dict(part.split("\n", 1) for part in parts)


def fitted(words):
    """What `inspect` says of the predictor, and all that `fit` printed."""
    result = run(*words)
    return json.loads(run("inspect", "m.cset", "--json").stdout), result


def left_out(result):
    (line,) = [line for line in result.stdout.splitlines() if line.startswith("Left out: ")]
    return line


def parts_of(words):
    result = run(*words)
    parts = [pd.read_csv(f"parts/{name}.csv", dtype=str) for name in ("support", "test")]
    if "group" in parts[0]:
        assert not set(parts[0]["group"].dropna()) & set(parts[1]["group"].dropna())
    return pd.concat(parts), result


def groups_in(rows):
    return rows["group"].fillna(rows["path"]).nunique() if "group" in rows else len(rows)


def first_rule(words):
    """The first `--group-by` that the refusal offers."""
    message = refused(*words, saying=["--group-by"]).stderr
    return ["--group-by", shlex.split(message.split("--group-by ")[1].splitlines()[0])[0]]


def test_every_case_has_a_test():
    assert {"test_" + case.replace("-", "_") for case in sections()} <= globals().keys()


def test_labels_in_another_order(commands):
    answers = []
    for words in commands:
        assert fitted(words)[0]["estimated_size"] < 1.1
        answers.append(p_values("m.cset", "features.csv"))
    np.testing.assert_array_equal(answers[0], answers[2])
    np.testing.assert_array_equal(answers[1], answers[2])


def test_labels_by_patient(commands):
    about, _ = fitted(commands[0])
    assert (about["rows"], about["groups"]) == (40, 20)
    assert [x["rows"] for x in about["by_class"].values()] == [20, 20]


def test_rows_name_folders(commands):
    about, _ = fitted(commands[0])
    assert (about["rows"], about["groups"]) == (40, 20)


def test_masks_in_subfolder(commands):
    about, result = fitted(commands[0])
    assert about["rows"] == 24
    assert re.search("24 .*mask", left_out(result))


def test_masks_beside_images(commands):
    for words in commands:
        about, result = fitted(words)
        assert about["rows"] == 24
        assert re.search("24 .*mask", left_out(result))


def test_mask_column_first(commands):
    refused(*commands[0], saying=["--path-column", "mask_path", "scan_path"])
    rows, _ = parts_of([*commands[0], "--path-column", "scan_path"])
    assert list(rows["path"].str.contains("full/")) == [True] * 24


def test_ct_localizer(commands):
    about, result = fitted(commands[0])
    assert (about["rows"], about["groups"]) == (40, 20)
    assert "20 " in left_out(result)


def test_patient_id_for_each_view(commands):
    rows, _ = parts_of(commands[0] + first_rule(commands[0]))
    assert (len(rows), groups_in(rows)) == (80, 20)


def test_augmented_export(commands):
    stops = subprocess.run([BIN / "coverset", *commands[0]], capture_output=True).returncode
    rows, _ = parts_of(commands[0] + (first_rule(commands[0]) if stops else []))
    assert (len(rows), groups_in(rows)) == (90, 30)
    originals = rows["path"].str.partition(".rf.")[0].to_numpy()
    assert set(rows.groupby(originals)["group"].nunique()) == {1}


def test_subtype_before_patient(commands):
    rows, _ = parts_of(commands[0] + first_rule(commands[0]))
    assert (len(rows), groups_in(rows)) == (96, 24)


def test_two_naming_schemes(commands):
    rows, _ = parts_of(commands[0] + first_rule(commands[0]))
    assert (len(rows), groups_in(rows)) == (78, 30)


def test_untidy_numbering(commands):
    rows, _ = parts_of(commands[0])
    assert (len(rows), groups_in(rows)) == (60, 60)


def test_finding_named_like_patient(commands):
    _, result = parts_of(commands[0])
    assert "--group-column" not in result.stderr + result.stdout
    about, _ = fitted(["fit", "parts/support.csv", "-o", "m.cset", "--encoder", "../encoder"])
    assert about["findings"]
    assert {"AA", "PT", "BB"} == set(about["classes"])


def test_findings_as_lists(commands):
    for words in commands:
        about, _ = fitted(words)
        assert about["findings"]
        assert about["classes"] == ["fluid", "mass", "scar"]


def test_minus_one_unlabelled(commands):
    assert "-1" in run(*commands[0]).stderr
    table = pd.read_csv("features.csv")
    table[table["label"].isin([-1, 1])].to_csv("features.csv", index=False)
    assert "-1" not in run(*commands[0]).stderr


def test_columns_in_text_order(commands):
    warning = run(*commands[0]).stderr
    assert "order" in warning
    assert "classes" in warning


def test_other_formats(commands):
    nifti, lines, parquet, tensors = commands
    for words in (lines, parquet):
        assert fitted(words)[0]["rows"] == 20
    for words, name in ((nifti, "NIfTI"), (tensors, "PyTorch")):
        message = refused(*words, saying=[name]).stderr
        assert "damaged" not in message
        assert "missing" not in message


def test_annotation_tool_paths(commands):
    rows, _ = parts_of(commands[0])
    assert {Path("parts", path).resolve() for path in rows["path"]} == set(
        Path("pictures").resolve().iterdir()
    )
    assert len(rows) == 20


def test_probabilities_named_after_label(commands):
    for words in commands:
        about, _ = fitted(words)
        assert (about["rows"], about["content"], about["width"]) == (40, "probabilities", 2)
        assert about["classes"] == ["mutant", "wild"]
