import json
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, rows_of, run
from samples import save

GRADES = ["none", "mild", "moderate", "severe"]


def test_sets_only_writes_all_but_the_p_values():
    run("fit", save("support.npz"), "--alpha", "0.2,mel=0.1", "-o", "m.cset")
    predict = ["predict", "m.cset", save("new.npz", seed=1)]
    whole = rows_of(run(*predict).stdout)
    plain = [{key: x for key, x in row.items() if "pvalue" not in key} for row in whole]
    assert rows_of(run(*predict, "--sets-only").stdout) == plain

    for ending in ("npz", "json"):
        run(*predict, "-o", f"whole.{ending}")
        run(*predict, "--sets-only", "-o", f"sets.{ending}")
    arrays = dict(np.load("whole.npz"))
    del arrays["p_values"]
    np.testing.assert_equal(dict(np.load("sets.npz")), arrays)
    expected = json.loads(Path("whole.json").read_text())
    for row in expected["rows"]:
        del row["p_values"]
    assert json.loads(Path("sets.json").read_text()) == expected
    refused(*predict, "--sets-only", "--report", "a.html", saying=["--report"], status=2)


def test_past_ridges_limit_fit_chooses_landmarks_and_joins_copies():
    save("support.npz", 20_001)
    stored = dict(np.load("support.npz"))
    stored["features"][-300:] = stored["features"][:300] + 0.01
    np.savez("support.npz", **stored)
    said = " ".join(run("fit", "support.npz", "-o", "m.cset").stdout.split())
    assert "landmark-ridge, split conformal" in said
    assert "more than 20000 rows" in said
    assert "600 rows are duplicates or near-copies" in said
    assert np.load("m.cset")["features"].shape == (2048, 20)
    result = json.loads(
        run("evaluate", "m.cset", save("new.npz", 9000, 1), "--json", "--plain-sets").stdout
    )
    assert result["coverage"] == pytest.approx(0.9, abs=3.5 * np.sqrt(0.09 / 9000 + 0.09 / 10_000))
    refused("fit", "support.npz", "--procedure", "full", "-o", "n.cset", saying=["landmark-ridge"])


def graded(name, rows, seed):
    random = np.random.default_rng(seed)
    grades = np.arange(rows) % 4
    features = 1 + 0.5 * random.normal(size=(rows, 16))
    features[:, 0] += 0.4 * grades
    np.savez(name, features=features, labels=np.array(GRADES)[grades])
    return name


@pytest.mark.parametrize(
    "more", [[], ["--guarantee", "marginal"], ["--alpha", "0.3,none=0.05"], ["--score", "aps"]]
)
def test_graded_sets_are_runs_and_results_keep_the_order(more):
    run(
        "fit",
        graded("support.npz", 80, 0),
        "--ordered",
        "None, mild,moderate,severe",
        *more,
        "-o",
        "m.cset",
    )
    new = graded("new.npz", 200, 1)
    rows = rows_of(run("predict", "m.cset", new).stdout)
    assert list(rows[0])[5:-2] == [f"pvalue_{grade}" for grade in GRADES]
    places = [sorted(map(GRADES.index, row["set"].split("|"))) for row in rows if row["set"]]
    assert all(x == list(range(x[0], x[-1] + 1)) for x in places)
    assert max(map(len, places)) > 2

    result = run("evaluate", "m.cset", new, "--json", "--report", "report.html")
    assert list(json.loads(result.stdout)["by_class"]) == GRADES
    for text in (run("evaluate", "m.cset", new).stdout, Path("report.html").read_text()):
        assert text.rindex("mild") < text.rindex("moderate") < text.rindex("severe")


def test_grades_must_name_each_class_once():
    fit = ["fit", graded("support.npz", 40, 0), "-o", "m.cset", "--ordered"]
    refused(*fit, "none,mild,severe", saying=["support.npz", "omits moderate"])
    refused(*fit, "none,mild,moderate,mild,severe", saying=["repeats", "mild"], status=2)
    refused(*fit, "none,mild,moderate,grave", saying=["unknown class", "grave"])
