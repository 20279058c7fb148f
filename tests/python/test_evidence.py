"""An evaluation's figures against scikit-learn's, and its intervals and alarms by simulation."""

import numpy as np
import pandas as pd
import pytest
from patients import with_classes, with_findings
from sklearn.metrics import confusion_matrix, roc_auc_score

import coverset
from coverset import ConformalClassifier

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")


def fitted_on(patients, **options):
    return ConformalClassifier(content="logits", **options).fit(*patients)


def evaluated(fitted, new, **options):
    return coverset.evaluate(fitted, new.X, new.y, groups=new.groups, **options)


def flat(figures, path=()):
    for name, value in figures.items():
        yield from (
            flat(value, (*path, name)) if isinstance(value, dict) else [((*path, name), value)]
        )


@pytest.mark.parametrize("shares", [(0.7, 0.3), (0.5, 0.3, 0.2), [1 / 7] * 7])
def test_auroc_and_confusion_are_scikit_learns_also_with_ties(shares):
    random = np.random.default_rng(0)
    fitted, new = fitted_on(with_classes(random, 200, shares)), with_classes(random, 400, shares)
    new.X = new.X.round()
    half = random.integers(0, 2, len(new.y))
    result = evaluated(fitted, new, by={"half": half})
    answers = fitted.predict_all(new.X)

    def area(rows):
        scores = answers.probabilities[rows]
        scores = scores[:, 1] if len(shares) == 2 else scores
        return roc_auc_score(new.y[rows], scores, multi_class="ovr")

    assert result.auroc == pytest.approx(area(half >= 0), abs=1e-12)
    assert result.subgroups["half"]["1"]["auroc"] == pytest.approx(area(half == 1), abs=1e-12)
    names = [*map(str, range(len(shares))), "review"]
    expected = confusion_matrix(new.y.astype(str), answers.decisions.astype(str), labels=names)
    assert list(result.confusion) == names
    np.testing.assert_array_equal(result.confusion, expected[:-1])
    right = expected.diagonal()[:-1] / expected[:, :-1].sum(0)
    np.testing.assert_allclose(result.to_frame("outcome")["answer_ppv"], right)
    assert result._figures["empty_rate"] == answers.to_frame()["flags"].str.contains("empty").mean()


def test_each_findings_auroc_leaves_out_its_uncertain_rows():
    random = np.random.default_rng(0)
    fitted, new = fitted_on(with_findings(random, 200)), with_findings(random, 300)
    new.y[::7, 1] = -1
    result, answers = evaluated(fitted, new), fitted.predict_all(new.X)
    areas = [
        roc_auc_score(y[y >= 0], p[y >= 0])
        for y, p in zip(new.y.T, answers.probabilities.T, strict=True)
    ]
    frame = result.to_frame("finding")
    np.testing.assert_allclose(frame["auroc"], areas)
    assert result.auroc == pytest.approx(np.mean(areas))
    assert frame["present_ppv"].iloc[0] == pytest.approx(new.y[answers.present[:, 0], 0].mean())


@pytest.mark.parametrize(
    ("draw", "options", "asked"),
    [
        (with_classes, {}, {}),
        (
            with_classes,
            {"outcome": {"ill": [2]}, "as_one": "other"},
            {"prevalence": "ill=0.1,other=0.9"},
        ),
        (with_findings, {}, {}),
    ],
)
def test_a_subgroups_figures_are_those_of_its_rows_alone_in_any_order(draw, options, asked):
    random = np.random.default_rng(0)
    fitted, new = fitted_on(draw(random, 200), **options), draw(random, 300)
    side = random.choice(["left", "right"], len(new.y))
    within = evaluated(fitted, new, by=pd.Series(side, name="side"), **asked).subgroups["side"]
    rows = random.permutation(np.flatnonzero(side == "left"))
    alone = coverset.evaluate(fitted, new.X[rows], new.y[rows], groups=new.groups[rows], **asked)
    expected = dict(flat(alone._figures))
    assert not within["left"].pop("too_small")
    for path, value in flat(within["left"]):
        assert value == pytest.approx(expected[path], rel=1e-5), path


@pytest.mark.parametrize(
    ("draw", "patients", "asked"),
    [
        (with_classes, 40, {}),
        (with_classes, 300, {}),
        (lambda *x: with_classes(*x, shares=(0.85, 0.15), most=1, signal=5), 100, {}),
        (lambda *x: with_classes(*x, mixed=0, most=40), 150, {}),
        (with_classes, 150, {"prevalence": {0: 0.9, 1: 0.05, 2: 0.05}}),
        (with_findings, 100, {}),
    ],
)
def test_every_interval_holds_its_figure_93_times_in_100(draw, patients, asked):
    random, count = np.random.default_rng(0), 600
    fitted = fitted_on(draw(random, 300))
    truth = dict(flat(evaluated(fitted, draw(random, 150_000), **asked)._figures))
    misses = {}
    for _ in range(count):
        for path, ends in flat(evaluated(fitted, draw(random, patients), **asked)._figures):
            figure = truth.get((*path[:-1], path[-1].removesuffix("_interval")))
            if path[-1].endswith("_interval") and figure is not None and None not in ends:
                misses[path] = misses.get(path, 0) + (not ends[0] <= figure <= ends[1])
    assert {("auroc_interval",), ("size_interval",), ("coverage_interval",)} <= misses.keys()
    worst = max(misses, key=misses.get)
    assert misses[worst] <= 0.07 * count, (worst, misses[worst] / count)


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (lambda *x: with_classes(*x, mixed=1), {}),
        (with_classes, {"outcome": {"ill": [2]}, "as_one": "other"}),
        (lambda *x: with_findings(*x, findings=10, most=1), {}),
        (with_findings, {"all_findings": True, "as_one": "findings"}),
    ],
)
def test_the_shortfall_alarm_keeps_its_level_where_patients_are_in_many_bins(draw, options):
    random, count = np.random.default_rng(0), 600
    alarms = sum(
        evaluated(
            fitted_on(draw(random, 200), plain_sets=True, **options), draw(random, 500)
        ).falls_short
        for _ in range(count)
    )
    assert alarms <= 0.01 * count + 2.5 * np.sqrt(0.01 * count)
    worse = draw(random, 500)
    worse.X = -worse.X
    assert evaluated(fitted_on(draw(random, 200), **options), worse).falls_short


def test_two_encoders_differ_by_an_interval_that_allows_for_the_luck_of_the_images():
    random = np.random.default_rng(0)

    def difference(rows, seeds=20):
        y = np.arange(rows) % 3
        shared = random.normal(size=(rows, 6)) + 3
        a, b = (shared + random.normal(size=(rows, 6)) + x * np.eye(3, 6)[y] for x in (3, 3.5))
        result = coverset.compare(a, y, against=b, methods="ridge", shots=19, seeds=seeds)
        return result.differences.iloc[0]

    truth = difference(6000, 1000)["size"]
    assert truth < -0.05
    held = [x["size_low"] <= truth <= x["size_high"] for x in map(difference, [180] * 100)]
    assert np.mean(held) >= 0.93
