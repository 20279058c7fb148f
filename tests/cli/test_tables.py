"""Which of a table's columns are taken for what, and what is said when that is not clear."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from samples import p_values, table

FIT = ("fit", "t.csv", "-o", "model.cset")


def fitted(frame, *options):
    frame.to_csv("t.csv", index=False)
    return run(*FIT, *options), Path("model.cset").read_bytes()


@pytest.fixture
def clean():
    result, model = fitted(table())
    assert not result.stderr
    return model


def test_stray_numeric_columns_are_left_out_and_named(clean):
    frame = table().assign(age=60, tumour_mm=np.arange(60.0), rater1=1, rater2=0, note="x")
    frame.insert(0, "Unnamed: 0", range(60))
    result, model = fitted(frame)
    assert model == clean
    assert "not taken as features: Unnamed: 0, age, tumour_mm, rater1, rater2." in result.stderr


def test_named_features_are_listed_and_matched_by_name():
    names = {f"f{k}": f"shape {letter}" for k, letter in enumerate("abcdefghijklmnopqrst")}
    result, _ = fitted(table().rename(columns=names).assign(Age=3))
    assert "20 numeric columns are taken as features: shape a, shape b" in result.stderr
    new = table(99, 1).rename(columns=names)
    new.to_csv("new.csv")
    new.assign(extra=1.5).iloc[:, ::-1].to_csv("reversed.csv")
    expected = p_values("model.cset", "new.csv")
    np.testing.assert_array_equal(p_values("model.cset", "reversed.csv"), expected)
    new.rename(columns={"shape a": "area"}).to_csv("other.csv")
    refused("predict", "model.cset", "other.csv", saying=["other.csv", "area", "shape a"])


@pytest.mark.parametrize("columns", ["f*", "f0:f19", "f?,F1?"])
def test_options_name_the_columns(clean, columns):
    frame = table().rename(columns={"label": "Grade", "group": "who", "id": "key"})
    frame = frame.join(pd.DataFrame(np.ones((60, 30))).add_prefix("z"))
    options = ["--label-column", "grade", "--group-column", "WHO", "--id-column", "key"]
    result, model = fitted(frame, *options, "--feature-columns", columns)
    assert (model, result.stderr) == (clean, "")
    refused(*FIT, "--group-column", "whom", saying=["t.csv", "`whom`", "--group-column", "who"])
    refused(*FIT, "--feature-columns", "q*", saying=["t.csv", '"q*"'])
    refused(*FIT, saying=["no labels", "--label-column"])


@pytest.mark.parametrize("name", ["Patient ID", "subject_id", "case_id", "MRN", "lesion_id"])
def test_a_well_known_name_is_the_group_and_that_is_said(clean, name):
    result, model = fitted(table().rename(columns={"group": name}))
    assert model == clean
    assert f"`{name}` is taken as the group" in result.stderr


@pytest.mark.parametrize("name", ["anon_patient_code", "PatNr", "StudyInstanceUID"])
def test_a_column_like_a_patient_id_is_never_passed_over_in_silence(clean, name):
    frame = table().rename(columns={"group": name})
    assert f"--group-column {name}" in fitted(frame)[0].stderr
    assert fitted(frame, "--group-column", name)[1] == clean


def test_a_patient_column_beside_another_group_is_named():
    assert "`patient_id` looks like" in fitted(table().assign(patient_id="p"))[0].stderr


@pytest.mark.parametrize("spelling", ["MEL", "m el", "ｍel"])  # noqa: RUF001
def test_labels_that_differ_in_case_or_spacing(clean, spelling):
    frame = table()
    frame.loc[[1, 4], "label"] = spelling
    frame.to_csv("t.csv", index=False)
    refused(*FIT, saying=["t.csv", "row", spelling, "--merge-labels"])
    assert fitted(frame, "--merge-labels")[1] == clean


def test_repeated_ids(clean):
    frame = table().drop(columns="id").rename(columns={"group": "id"})
    frame.to_csv("t.csv", index=False)
    saying = ["t.csv, row 3 (p0)", "same id", "--group-column", "--id-column"]
    refused(*FIT, saying=saying)
    refused("evaluate", "model.cset", "t.csv", saying=saying)
    assert "same id" in run("predict", "model.cset", "t.csv").stderr
    assert fitted(frame, "--group-column", "id")[1] == clean
    assert "60 labelled rows, with" in fitted(frame, "--id-column", "none")[0].stdout


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_ids_stay_text(clean, name):
    frame = table(3).assign(id=["007", "1e3", 'a,"b"'])
    frame.to_csv("t.csv")
    frame.to_parquet("t.parquet")
    assert [row["id"] for row in rows_of(run("predict", "model.cset", name).stdout)] == [*frame.id]


@pytest.mark.parametrize("row", [0, 4999])
@pytest.mark.parametrize(
    ("cell", "cause"),
    [("", "is empty"), ("n/a", "not a number"), ("nan", "not a number"), ("1,234", "thousands")],
)
def test_a_bad_number_is_found_by_row_and_column(clean, row, cell, cause):
    frame = table(5000).astype({"f7": object})
    frame.loc[row, "f7"] = cell
    Path("t.csv").write_text("A title\r\n\r\n" + frame.to_csv(lineterminator="\r\n"))
    saying = [f"t.csv, row {row + 4}", "`f7`", cause]
    refused("predict", "model.cset", "t.csv", saying=saying)


def test_tables_that_cannot_be_read():
    text = table().to_csv(index=False)
    for content, cause in [
        (b"", "empty"),
        (text.encode("utf-16"), "UTF-8"),
        (text.split("\n", 1)[1].encode(), "Add a header"),
        (text.split("\n")[0].encode(), "no rows"),
        (text.replace("f19", "f18").encode(), "two columns"),
        (text.encode()[:-200], "row 61"),
        (b"label," + b"x," * 70_000, "limit of 66536 columns"),
        (text.encode() + b"1" * 20_000_000, "row 62: it exceeds the limit"),
        (b"label,age\nmel,3", "--feature-columns"),
    ]:
        Path("t.csv").write_bytes(content)
        refused(*FIT, saying=["t.csv", cause])


def test_parquet_that_cannot_be_read():
    fit = ("fit", "t.parquet", "-o", "model.cset")
    frame = table()
    frame.loc[41, "f3"] = None
    frame.to_parquet("t.parquet")
    refused(*fit, saying=["t.parquet, row 42", "`f3`"])
    Path("t.parquet").write_bytes(Path("t.parquet").read_bytes()[:-50])
    refused(*fit, saying=["t.parquet", "Parquet"])
    lists = [[1.0, 2.0, 3.0]] * 59 + [[1.0]]
    frame[["label"]].assign(embedding=lists).to_parquet("t.parquet")
    refused(*fit, saying=["t.parquet, row 60", "3 numbers"])


def test_row_numbers_and_cells_survive_any_block_boundary(clean):
    """Megabytes of rows with line breaks in quotes, of random lengths, against pandas."""
    random = np.random.default_rng(0)
    frame = table(12_000, 1)
    frame["note"] = ['a "b",\r\n' * random.integers(40) for _ in range(len(frame))]
    frame.to_csv("t.csv", lineterminator="\r\n")
    np.savez("t.npz", features=frame.filter(regex=r"^f\d").to_numpy())
    np.testing.assert_array_equal(p_values("model.cset", "t.csv"), p_values("model.cset", "t.npz"))
    frame.loc[11_998, "f0"] = None
    frame.to_csv("t.csv", lineterminator="\r\n")
    refused("predict", "model.cset", "t.csv", saying=["row 12000:"])
