"""Outcomes, decisions and their figures, as the command gives them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from samples import (
    CLASSES,
    arrays,
    save,
    table,
    write_class_folders,
    write_encoder,
)
from scipy.stats import beta

CANCER = ("--outcome", "cancer=bcc,mel")


def natural(name, rows, seed, shares=(0.1, 0.2, 0.7), noise=1.0):
    """A classifier's logits. A patient has two images."""
    random = np.random.default_rng(seed)
    labels = np.repeat(random.choice(3, rows // 2, p=shares), 2)
    logits = 2.2 * np.eye(3)[labels] + noise * random.normal(size=(rows, 3))
    groups = [f"{seed}-{i // 2}" for i in range(rows)]
    np.savez(name, logits=logits, labels=labels, classes=CLASSES, group=groups)
    return name


def results(*words):
    run("predict", *words, "-o", "out.csv")
    return pd.read_csv("out.csv", keep_default_na=False)


def test_a_decision_is_the_one_label_left_unless_a_flag_says_otherwise():
    run("fit", save("support.npz", 300), "--alpha", 0.2, "-o", "m.cset")
    features = arrays(600, 1)["features"]
    features[:5] = np.random.default_rng(0).normal(size=(5, 20))
    for options in ([], ["--plain-sets"], ["--alpha", 0.01], ["--plain-sets", "--never-empty"]):
        out = results("m.cset", save("new.npz", 600, 1, features=features), *options)
        answered = (out["size"] == 1) & (out["flags"] == "")
        assert list(out["decision"]) == list(out["set"].where(answered, "review"))
        assert set(out["decision"][:5]) == {"review"}
        assert 0 < answered.mean() < 1


def test_every_form_has_the_decision_and_the_inputs_details():
    table(120).assign(source="north").to_csv("support.csv", index=False)
    new = table(400, 1).assign(source=["north", "=south"] * 200)
    new.to_csv("new.csv", index=False)
    run("fit", "support.csv", *CANCER, "--guarantee", "class+source", "-o", "m.cset")
    result = run("predict", "m.cset", "new.csv")
    header = "id,prediction,set,size,flags,pvalue_cancer,pvalue_other,decision,group,source,label"
    assert result.stdout.splitlines()[0] == header
    rows = pd.DataFrame(rows_of(result.stdout))
    assert set(rows["source"]) == {"north", "'=south"}
    assert set(rows["decision"][1::2]) == {"review"}
    counts = rows["decision"].value_counts()
    ending = ", ".join(f"{counts[name]} as {name}" for name in ("cancer", "other"))
    assert f"Decisions for 400 rows: {ending}, {counts['review']} to review\n" in result.stderr
    assert "Decisions" not in run("predict", "m.cset", "new.csv", "--quiet").stderr

    for name in ("out.json", "out.npz"):
        run("predict", "m.cset", "new.csv", "-o", name)
    for out in (np.load("out.npz"), pd.DataFrame(json.loads(Path("out.json").read_text())["rows"])):
        assert list(out["decision"]) == list(rows["decision"])
        assert all(list(out[name]) == list(new[name]) for name in ("group", "source", "label"))
    assert list(results("m.cset", save("bare.npz", labels=None), "--source", "north"))[-2:] == [
        "decision",
        "source",
    ]


def test_folders_are_labels_only_if_they_name_classes_and_a_broken_image_is_reviewed():
    run("fit", write_class_folders("labelled"), "--encoder", write_encoder("e"), "-o", "m.cset")
    write_class_folders("new", 2, 1)
    assert list(results("m.cset", "new")["label"]) == sorted(CLASSES * 2)
    for day, name in enumerate(CLASSES):
        Path("new", name).rename(f"new/day{day}")
    Path("new/day0/0.png").write_text("broken")
    rows = rows_of(run("predict", "m.cset", "new", status=1).stdout)
    assert "label" not in rows[0]
    assert rows[0]["decision"] == "review"


def test_the_clinics_figures_are_those_of_predicts_decisions():
    run("fit", natural("support.npz", 800, 0), *CANCER, "--alpha", "0.1,mel=0.05", "-o", "m.cset")
    out = results("m.cset", natural("test.npz", 1000, 1, (0.3, 0.3, 0.4)))
    ill, cleared = out["label"] != "nv", out["decision"] == "other"
    cases = {
        "sensitivity": (ill, ~cleared),
        "specificity": (~ill, cleared),
        "ppv": (~cleared, ill),
        "npv": (cleared, ~ill),
        "review_rate": (ill, out["decision"] == "review"),
    }
    measured = json.loads(run("evaluate", "m.cset", "test.npz", "--json").stdout)
    assert list(measured["by_class"]) == CLASSES
    assert measured["review_rate"] == pytest.approx((out["decision"] == "review").mean())
    for name, (among, hit) in cases.items():
        rate, sizes = hit[among].mean(), out["group"][among].value_counts()
        n = sizes.sum() ** 2 / (sizes**2).sum()
        assert n < 0.75 * among.sum()
        ends = (
            beta.ppf(0.025, rate * n, n - rate * n + 1),
            beta.ppf(0.975, rate * n + 1, n - rate * n),
        )
        assert measured["by_outcome"]["cancer"][name] == pytest.approx(rate)
        assert measured["by_outcome"]["cancer"][f"{name}_interval"] == pytest.approx(ends)

    weights = np.where(ill, 0.02 / ill.mean(), 0.98 / (~ill).mean())
    rare = ("evaluate", "m.cset", "test.npz", "--prevalence", "cancer=0.02,nv=0.98")
    measured = json.loads(run(*rare, "--json").stdout)["by_outcome"]["cancer"]
    for name, (among, hit) in cases.items():
        assert measured[name] == pytest.approx(np.average(hit[among], weights=weights[among]))
    referred = np.average(ill, weights=weights * (out["decision"] == "cancer"))
    assert re.search(rf"given prevalence.*referred, {referred:.1%}", run(*rare).stdout, re.S)


@pytest.mark.parametrize("options", [[], ["--confidence", 0.9], ["--procedure", "split"]])
def test_the_patients_that_fit_asks_for_are_enough(options):
    def shortage(counts):
        stored = arrays(600)
        rows = np.concatenate([np.arange(c, 3 * count, 3) for c, count in enumerate(counts)])
        save("s.npz", features=stored["features"][rows], labels=stored["labels"][rows])
        said = run("fit", "s.npz", *CANCER, "--alpha", "0.1,mel=0.05", *options, "-o", "m.cset")
        return {
            name: int(n) for n, name in re.findall(r"(\d+) more patients? with (\w+)", said.stderr)
        }

    more = shortage([6, 12, 60])
    assert list(more) == ["bcc", "mel"]
    assert shortage([6 + more["bcc"], 12 + more["mel"], 60]) == {}
    assert list(shortage([4 + more["bcc"], 10 + more["mel"], 60])) == ["bcc", "mel"]


def test_confidence_is_stated_for_each_class_and_for_all():
    said = run("fit", natural("support.npz", 800, 0), "--confidence", 0.95, "-o", "m.cset").stdout
    about = json.loads(run("inspect", "m.cset", "--json").stdout)
    assert sum(one["ranked"] for one in about["by_class"].values()) == 400
    assert 0.85 <= about["joint_confidence"] < 0.95
    assert all(one["likely_coverage"][0] >= 0.9 for one in about["by_class"].values())
    assert re.search(
        r"95% of possible support sets \(\d+% for all the rates", " ".join(said.split())
    )
    refused("predict", "m.cset", "support.npz", "--smooth", saying=["--confidence"], status=2)


def test_max_error_answers_by_a_threshold_and_watches_the_mix():
    said = run("fit", natural("support.npz", 1200, 0), "--max-error", 0.05, "-o", "m.cset")
    assert "at most 5% are wrong" in " ".join(said.stdout.split())
    threshold = json.loads(run("inspect", "m.cset", "--json").stdout)["acceptance"]["threshold"]
    run("predict", "m.cset", natural("new.npz", 1000, 1), "--fail-on-alarm", "-o", "out.npz")
    out = np.load("out.npz")
    passes = (out["probabilities"].max(1) > threshold) & (out["flags"] == "")
    assert list(out["decision"]) == list(
        np.where(passes, out["classes"][out["prediction"]], "review")
    )

    sicker = natural("sicker.npz", 1000, 2, (0.3, 0.4, 0.3))
    for command in ("predict", "evaluate"):
        alarm = run(command, "m.cset", sicker, "--fail-on-alarm", status=3).stderr
        assert "mix of predictions has shifted" in alarm
    noisy = natural("noisy.npz", 1000, 3, noise=2)
    assert json.loads(run("evaluate", "m.cset", noisy, "--json").stdout)["excess_error"]
    refused("predict", "m.cset", "new.npz", "--alpha", 0.3, saying=["--max-error"], status=2)


@pytest.mark.parametrize(
    ("rows", "noise", "cause"),
    [(40, 0.1, "a new random sample of at least 45 patients"), (600, 9, "More labels alone")],
)
def test_with_no_threshold_every_row_is_reviewed_and_fit_says_why(rows, noise, cause):
    support = natural("support.npz", rows, 0, noise=noise)
    said = run("fit", support, "--max-error", 0.05, "--quiet", "-o", "m.cset").stderr
    assert "every row goes to review" in said
    assert cause in said
    assert set(results("m.cset", natural("new.npz", 200, 1, noise=noise))["decision"]) == {"review"}


@pytest.mark.parametrize(
    ("options", "saying", "status"),
    [
        ("--outcome cancer=bcc,melanoma", 'unknown class "melanoma"', 1),
        ("--outcome a=bcc,mel --outcome b=mel", "mel is in two outcomes", 2),
        ("--outcome a=bcc --outcome A=mel", "two outcomes are named", 2),
        ("--outcome Review=mel", "the decision that sends a row to review", 2),
        ("--outcome nv=mel", "named after a class that it does not hold", 1),
        ("--outcome all=bcc,mel,nv", "nothing to decide", 1),
        ("--outcome cancer", "write it like", 2),
        ("--outcome cancer=", "names no class", 2),
        ("--outcome a|b=mel", "no |", 2),
        ("--outcome cancer=mel --alpha benign=0.2", "the outcomes are cancer, other", 1),
        ("--confidence 90", "below 1", 2),
        ("--confidence 0.9 --procedure full", "only for split", 2),
        ("--max-error 0.1 --count images", "--count images", 2),
        ("--max-error 0", "above 0", 2),
        ("--max-error 0.1", "every class has 20 rows", 1),
    ],
)
def test_bad_options_of_fit(options, saying, status):
    refused("fit", save("s.npz"), *options.split(), "-o", "m.cset", saying=[saying], status=status)


@pytest.mark.parametrize(
    ("shares", "saying", "status"),
    [
        ("cancer=0.1", "sum to 0.1", 2),
        ("cancer=0.1,mel=0.1,other=0.8", "mel two shares", 2),
        ("cancer=-0.1,other=1.1", "from 0 to 1", 2),
        ("0.1", "write it like", 2),
        ("tumour=0.1,other=0.9", "unknown class 'tumour'", 1),
        ("bcc=0.1,other=0.9", "no rows of bcc", 1),
    ],
)
def test_bad_prevalence(shares, saying, status):
    run("fit", natural("support.npz", 400, 0), *CANCER, "-o", "m.cset")
    test = natural("test.npz", 100, 1, (0, 0.5, 0.5))
    refused("evaluate", "m.cset", test, "--prevalence", shares, saying=[saying], status=status)


def test_max_error_counts_one_image_of_each_patient():
    for name, seed in [("support", 0), ("test", 1)]:
        stored = dict(np.load(natural("plain.npz", 2000, seed, noise=0.5)))
        hard = np.arange(2000) < 20
        stored["labels"][hard] = (stored["labels"][hard] + 1) % 3
        rows = np.repeat(np.arange(2000), np.where(hard, 30, 1))
        np.savez(name, **{k: v if k == "classes" else v[rows] for k, v in stored.items()})
    said = run("fit", "support.npz", "--max-error", 0.05, "--alpha", 0.005, "-o", "m.cset")
    assert "counting one random image " in " ".join((said.stdout + said.stderr).split())
    said = run("evaluate", "m.cset", "test.npz", "--report", "r.html")
    assert "Do not rely on the bound" not in said.stderr
    assert "Of 1,000 images" in Path("r.html").read_text()


def test_the_first_page_clears_the_harmless_outcome_and_names_untested_classes():
    run("fit", natural("support.npz", 600, 0), "--outcome", "benign=nv", "-o", "m.cset")
    run("evaluate", "m.cset", natural("test.npz", 600, 1, (0.2, 0, 0.8)), "--report", "r.html")
    page = Path("r.html").read_text()
    assert "are cleared of other" in page
    assert "has no patient with mel" in page
    assert "found no sign that the promise" not in page


def test_a_class_that_shares_its_outcomes_name_can_have_its_own_miss_rate():
    support = natural("support.npz", 300, 0)

    def fitted(outcome, alpha):
        said = run("fit", support, "--outcome", outcome, "--alpha", alpha, "-o", "m.cset").stdout
        sets = results("m.cset", support, "--plain-sets")["set"]
        return " ".join(said.split()), [outcome.split("=")[0] in one for one in sets]

    said, whole_outcome = fitted("mel=bcc,mel", "0.1,mel=0.6")
    assert "--alpha class:mel=0.6" in said
    assert whole_outcome == fitted("cancer=bcc,mel", "0.1,cancer=0.6")[1]
    one_class = fitted("mel=bcc,mel", "0.1,class:mel=0.6")[1]
    assert one_class == fitted("cancer=bcc,mel", "0.1,mel=0.6")[1] != whole_outcome


def test_with_outcomes_no_remedy_gives_up_the_classes():
    fit = ("fit", save("few.npz", 18), "-o", "m.cset")
    assert "--guarantee marginal" in run(*fit).stderr
    with_outcomes = run(*fit, "--outcome", "cancer=bcc,mel").stderr
    assert "label many more" in with_outcomes
    assert "marginal" not in with_outcomes
