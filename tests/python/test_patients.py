"""Coverage with repeated patients, in designs that are chosen to break it."""

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import coverset
from coverset import ConformalClassifier

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")

WIDTH = 768
GUARANTEES = ["class", "marginal", "source", "class+source"]


# A design gives one patient's labels, and how well that patient's images show them.
def paired(random):
    return [0, 1], 1


def unequal_sizes(random):
    return ([0] * random.integers(1, 4) + [1], 1) if random.random() < 0.6 else ([0], 1)


def hard_cases_have_more_images(random):
    return ([0, 1], 0.2) if random.random() < 0.6 else ([0], 2)


def few_have_the_class(random):
    return ([0, 1], 1) if random.random() < 0.4 else ([0], 1)


def only_some_are_paired(random):
    return ([0, 1], 1) if random.random() < 0.65 else ([0], 1)


def draw(random, design, patients, having=None):
    """That many patients or, with `having`, patients until that many have that class."""
    rows, labels, groups = [], [], []
    while patients > 0:
        own, signal = design(random)
        values = random.standard_normal(WIDTH) + 0.5 * random.standard_normal((len(own), WIDTH))
        values /= np.sqrt(WIDTH)
        values[:, 0] += 0.1 * signal * (np.array(own) - 0.5)
        values[:, 1] += 3
        groups += [len(rows)] * len(own)
        rows.append(values)
        labels += own
        patients -= having is None or having in own
    return np.concatenate(rows), np.array(labels), np.array(groups)


def coverage(design, guarantee, patients=9, trials=300, **options):
    """The mean over new patients (of class 1, if by class), and 3.5 standard errors."""
    random = np.random.default_rng(5)
    having = 1 if "class" in guarantee else None
    rates = []
    for _ in range(trials):
        X, y, groups = draw(random, design, patients, having)
        if len(set(y)) < 2:
            continue
        fitted = ConformalClassifier(guarantee=guarantee, n_jobs=1, **options)
        fitted.fit(X, y, groups, sources=["a"] * len(y))
        X, y, groups = draw(random, design, 12, having)
        held = fitted.predict_p(X, sources=["a"] * len(y))[np.arange(len(y)), y] > 0.1 + 1e-9
        counted = (y == 1) | (having is None)
        rates.append(np.mean([held[counted & (groups == g)].mean() for g in set(groups[counted])]))
    return np.mean(rates), 3.5 * np.std(rates) / np.sqrt(len(rates))


def assert_covers(rate, margin):
    assert margin < 0.04, "the simulation is too small to notice a fault"
    assert rate + margin >= 0.9


@pytest.mark.parametrize("guarantee", GUARANTEES)
@pytest.mark.parametrize(
    "design",
    [unequal_sizes, hard_cases_have_more_images, few_have_the_class, only_some_are_paired],
)
def test_patients_with_several_labels_are_covered(design, guarantee):
    assert_covers(*coverage(design, guarantee))


@pytest.mark.parametrize("patients", [9, 19])
def test_paired_patients_are_covered(patients):
    assert_covers(*coverage(paired, "class", patients))


@pytest.mark.parametrize("options", [{"solver": "simpleshot"}, {"smooth": True}])
def test_other_solvers_and_smoothing_cover_them_too(options):
    assert_covers(*coverage(paired, "class", **options))


ROWS = draw(np.random.default_rng(0), paired, 30)
FOLDS = GroupKFold(3)


def groups_seen(fitted, *_):
    return (fitted[-1] if hasattr(fitted, "steps") else fitted).summary_.groups


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: make_pipeline(Normalizer(), x)])
def test_routing_brings_groups_to_fit_unasked(wrap):
    X, y, groups = ROWS
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = wrap(ConformalClassifier())
        scores = cross_validate(
            estimator, X, y, params={"groups": groups}, cv=FOLDS, return_estimator=True
        )
        assert [groups_seen(x) for x in scores["estimator"]] == [20] * 3
        search = GridSearchCV(estimator, {}, cv=FOLDS).fit(X, y, groups=groups)
        assert groups_seen(search.best_estimator_) == 30


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: make_pipeline(Normalizer(), x)])
@pytest.mark.parametrize("jobs", [None, 2])
def test_without_routing_groups_are_never_dropped_in_silence(wrap, jobs):
    X, y, groups = ROWS
    estimator = wrap(ConformalClassifier())
    for run in (
        lambda: cross_validate(estimator, X, y, groups=groups, cv=FOLDS, n_jobs=jobs),
        lambda: cross_val_predict(estimator, X, y, groups=groups, cv=FOLDS, n_jobs=jobs),
        lambda: GridSearchCV(estimator, {}, cv=FOLDS, n_jobs=jobs).fit(X, y, groups=groups),
    ):
        with pytest.raises(coverset.OptionError, match="enable_metadata_routing"):
            run()


def test_without_routing_groups_can_be_given_to_both():
    X, y, groups = ROWS
    how = {"groups": groups, "params": {"groups": groups}, "cv": FOLDS, "scoring": groups_seen}
    assert list(cross_validate(ConformalClassifier(), X, y, **how)["test_score"]) == [20] * 3


def test_evaluate_leaves_out_the_supports_patients():
    X, y, groups = ROWS
    fitted = ConformalClassifier().fit(X[:41], y[:41], groups[:41])
    result = coverset.evaluate(fitted, X[41:], y[41:], groups=groups[41:].astype(float))
    assert (result.support_rows_left_out, result.support_group_rows_left_out) == (0, 1)
    apart = coverset.evaluate(fitted, X[41:], y[41:], groups=groups[41:], independent_groups=True)
    # That row is nearly the same as its patient's other one, whatever its group is called.
    assert (apart.support_group_rows_left_out, apart.near_copies_left_out) == (0, 1)
    other = coverset.evaluate(fitted, X[42:], y[42:], groups=groups[:18], independent_groups=True)
    assert other.to_frame()["rows"].sum() == 18
