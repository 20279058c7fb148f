"""The five commands on stored features."""

import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command_line import ROOT, rows_of, run
from samples import CLASSES, arrays, save


@pytest.fixture
def fitted():
    save("test.npz", rows=500, seed=1)
    return run("fit", save("support.npz"), "-o", "model.cset")


def predicted(data="test.npz", *options):
    run("predict", "model.cset", data, "-o", "out.npz", *options)
    return dict(np.load("out.npz"))


def test_fit_ends_with_a_summary(fitted):
    said = " ".join(fitted.stdout.split())
    for words in ["60 labelled rows", "bcc, mel, nv", "at least 90%", "Estimated set size"]:
        assert words in said
    assert "coverset evaluate model.cset" in said
    details = run("inspect", "model.cset").stdout
    assert re.search(r"mel +20 +20", details)
    for words in ["Left-out accuracy", "Zero-shot accuracy"]:
        assert words in details
        assert words not in said
    assert fitted.stderr == ""
    assert run("fit", "support.npz", "-o", "quiet.cset", "--quiet").stdout == ""


def test_four_rows_a_class_lead_with_the_ways_out_even_when_quiet():
    result = run("fit", save("few.npz", rows=12), "-o", "model.cset", "--quiet")
    assert result.stderr.startswith("warning: too few rows")
    for words in ["bcc has 4 of the 9 needed", "--guarantee marginal", "--alpha 0.2", "--smooth"]:
        assert words in result.stderr
    assert "too few rows" in run("predict", "model.cset", "few.npz").stderr


@pytest.mark.usefixtures("fitted")
class TestPredict:
    def test_csv_json_and_npz_agree(self):
        table = rows_of(run("predict", "model.cset", "test.npz", "--plain-sets").stdout)
        run("predict", "model.cset", "test.npz", "--plain-sets", "-o", "out.json")
        records = json.loads(Path("out.json").read_text())["rows"]
        out = predicted("test.npz", "--plain-sets")
        p_columns = [f"pvalue_{name}" for name in CLASSES]
        last = ["decision", "label"]
        assert list(table[0]) == ["id", "prediction", "set", "size", "flags", *p_columns, *last]
        assert out["classes"].tolist() == CLASSES
        assert out["sets"].dtype == bool
        assert (out["sets"] == (out["p_values"] > 0.1)).all()
        assert (out["prediction"] == out["probabilities"].argmax(1)).all()
        assert len(table) == len(records) == 500
        for i, (row, record) in enumerate(zip(table, records, strict=True)):
            p = out["p_values"][i]
            assert row["id"] == record["id"] == out["ids"][i] == str(i)
            assert row["prediction"] == record["prediction"] == CLASSES[out["prediction"][i]]
            assert row["set"] == "|".join(record["set"])
            assert [p[CLASSES.index(name)] for name in record["set"]] == sorted(p[p > 0.1])[::-1]
            assert int(row["size"]) == record["size"] == out["sets"][i].sum()
            assert [float(row[column]) for column in p_columns] == pytest.approx(p, abs=1e-6)
            assert record["p_values"] == p.tolist()
            assert record["familiarity"] == out["familiarity"][i]

    def test_alpha_can_be_overridden_for_one_class(self):
        out = predicted("test.npz", "--alpha", "0.4,MEL=0.05", "--plain-sets")
        assert (out["sets"] == (out["p_values"] > [0.4, 0.05, 0.4])).all()

    def test_empty_sets_are_flagged_and_can_be_filled(self):
        plain = predicted("test.npz", "--alpha", 0.5, "--plain-sets")
        filled = predicted("test.npz", "--alpha", 0.5, "--plain-sets", "--never-empty")
        empty = ~plain["sets"].any(1)
        assert 0 < empty.sum() < 500
        odd = np.where(plain["familiarity"] <= plain["familiarity"].min(), "|unfamiliar", "")
        assert plain["familiarity"].min() < 0.02
        for out, flag in [(plain, "empty"), (filled, "never-empty")]:
            assert (out["flags"] == np.char.lstrip(np.where(empty, flag, "") + odd, "|")).all()
        assert (filled["sets"][empty] == np.eye(3)[plain["prediction"][empty]]).all()
        assert (filled["sets"][~empty] == plain["sets"][~empty]).all()

    def test_smoothing_follows_the_seed_and_not_the_threads(self):
        def p_values(*options):
            return predicted("test.npz", "--smooth", *options)["p_values"]

        assert (p_values() < predicted()["p_values"]).all()
        assert (p_values("--threads", 1) == p_values("--threads", 2)).all()
        assert (p_values("--seed", 1) != p_values()).any()

    def test_no_rows_give_an_empty_result(self):
        np.savez("none.npz", features=np.zeros((0, 20)))
        assert predicted("none.npz")["p_values"].shape == (0, 3)

    @pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", ">f8", np.longdouble])
    @pytest.mark.parametrize("order", "CF")
    def test_every_float_layout_gives_the_same_answer(self, dtype, order):
        features = arrays(500, 1)["features"].astype(np.float16)
        np.savez("plain.npz", features=features.astype(np.float32))
        np.savez_compressed("other.npz", features=np.array(features, dtype, order=order))
        assert (predicted("other.npz")["p_values"] == predicted("plain.npz")["p_values"]).all()

    def test_ids_stay_text(self):
        formulas = ["=1+1", "+a", "-a", "@SUM(1)", "\t=1", " =cmd|x"]
        plain = ["007", "-1", 'a,"b"', "a;=1", "two\nlines", "µm 組織 🔬", ""]
        ids = (formulas + plain) * 3000
        np.savez("named.npz", features=np.ones((len(ids), 20)), ids=ids)
        table = rows_of(run("predict", "model.cset", "named.npz").stdout)
        assert [row["id"] for row in table[:13]] == ["'" + text for text in formulas] + plain
        assert predicted("named.npz")["ids"].tolist() == ids
        run("predict", "model.cset", "named.npz", "-o", "out.json")
        assert [row["id"] for row in json.loads(Path("out.json").read_text())["rows"]] == ids


def test_labels_that_look_like_formulas_stay_text():
    run("fit", save("support.npz", classes=["=A1", "@b", "+c"]), "-o", "model.cset")
    for row in rows_of(run("predict", "model.cset", "support.npz").stdout):
        assert row["prediction"].startswith("'")
        assert row["set"][:1] in ("'", "")


@pytest.mark.parametrize(
    ("labels", "classes", "names"),
    [
        (np.array(CLASSES), None, CLASSES),
        (np.array(CLASSES, "S"), CLASSES, CLASSES),
        (np.array([0, 1, 2], np.uint16), CLASSES, CLASSES),
        (np.array([0.0, 1.0, 2.0]), CLASSES, CLASSES),
        (np.array([1, 2, 10]), None, ["1", "2", "10"]),
        (np.array([7, 2, 5]), [7, 2, 5], ["7", "2", "5"]),
    ],
)
def test_every_form_of_label_gives_the_same_answer(fitted, labels, classes, names):
    expected = predicted()["p_values"]
    save("support.npz", labels=np.tile(labels, 20), classes=classes)
    run("fit", "support.npz", "-o", "model.cset")
    assert predicted()["classes"].tolist() == names
    assert (predicted()["p_values"] == expected).all()


def test_a_patient_array_is_the_group_and_other_arrays_are_named():
    save("support.npz", patient_id=np.arange(60) // 2, age=np.arange(60))
    result = run("fit", "support.npz", "-o", "model.cset")
    assert "`patient_id` is taken as the group" in result.stderr
    assert "not used: age" in result.stderr
    assert "60 labelled rows in 30 groups" in result.stdout


def test_evaluate_agrees_with_predict_and_leaves_out_support_rows(fitted):
    test, support = arrays(500, 1), arrays()
    both = {key: np.concatenate([support[key][:7], test[key]]) for key in ("features", "labels")}
    save("both.npz", **both | {"features": both["features"].astype(np.float16)})
    save("test.npz", 500, 1, features=test["features"].astype(np.float16))
    result = run("evaluate", "model.cset", "both.npz", "--json")
    report, out = json.loads(result.stdout), predicted()
    assert "7 rows are also in the support" in result.stderr
    assert (report["support_rows_left_out"], report["rows"]) == (7, 500)

    labels, sizes = test["labels"], out["sets"].sum(1)
    covered = out["sets"][np.arange(500), labels]
    by_class = np.array([covered[labels == c].mean() for c in range(3)])
    recalls = [(out["prediction"][labels == c] == c).mean() for c in range(3)]
    assert report["coverage"] == pytest.approx(covered.mean())
    assert report["coverage_interval"][0] < report["coverage"] < report["coverage_interval"][1]
    assert report["size"] == pytest.approx(sizes.mean())
    assert report["ccv"] == pytest.approx(100 * np.abs(by_class - 0.9).mean())
    assert report["balanced_accuracy"] == pytest.approx(np.mean(recalls))
    assert [report["by_class"][name]["coverage"] for name in CLASSES] == pytest.approx(by_class)
    assert report["by_size"]["1"]["coverage"] == pytest.approx(covered[sizes == 1].mean())

    text = run("evaluate", "model.cset", "test.npz").stdout
    assert re.search(rf"held the truth for {covered.mean():.1%} \(.*\) of 500 cases", text)


def test_inspect_reports_the_options_and_the_likely_coverage():
    options = ["--solver", "ss-text", "--score", "aps", "--deterministic", "--alpha", "0.05"]
    run("fit", save("support.npz"), "-o", "model.cset", *options)
    report = json.loads(run("inspect", "model.cset", "--json").stdout)
    assert report["method"] == "ss-text, full conformal, deterministic APS"
    assert (report["alpha"], report["rows"], report["classes"]) == (0.05, 60, CLASSES)
    # The threshold is the largest of 20 scores.
    expected = [0.05 ** (1 / 20), 0.95 ** (1 / 20)]
    assert report["by_class"]["mel"]["likely_coverage"] == pytest.approx(expected)
    text = run("inspect", "model.cset").stdout
    assert "86.1% to 99.7%" in text
    assert "patient data" in text


def test_numpy_opens_a_predictor(fitted):
    assert np.load("model.cset")["features"].shape == (60, 20)
    with zipfile.ZipFile("model.cset") as file:
        assert json.load(io.BytesIO(file.read("predictor.json")))["format_version"] == 4


@pytest.mark.parametrize(
    "command",
    [
        "split",
        "fit",
        "predict",
        "evaluate",
        "serve",
        "monitor",
        "inspect",
        "embed",
        "compare",
        "expert train",
    ],
)
def test_help_begins_with_examples_and_the_docs_have_every_option(command):
    start, _, rest = run(*command.split(), "--help").stdout.partition("\n\n")
    options = set(re.findall(r"--[a-z-]+", rest))
    heading, *examples = start.splitlines()
    assert heading == "Examples:"
    assert re.findall(r"^(\w.*):$", rest, re.M)[:2] == ["Arguments", "Common options"]
    assert examples
    for example in examples:
        words = shlex.split(example)
        assert " ".join(words).startswith(f"coverset {command} ")
        assert {word for word in words if word.startswith("--")} <= options
    manual = (ROOT / "docs/reference/commands.md").read_text()
    assert [option for option in options if f"`{option}" not in manual] == []


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("predcit m.cset new", "predict"),
        ("expert trian x", "train"),
        ("fit x --ouput m.cset", "--output"),
        ("predict m.cset new --alhpa=0.1", "--alpha"),
        ("fit x -o m.cset --solver rigde", "ridge"),
        ("compare x --score lac,rapss", "raps"),
    ],
)
def test_a_misspelt_word_gets_the_nearest(line, meant):
    assert f"Did you mean {meant}?" in run(*line.split(), status=2).stderr
