"""scikit-learn's cross-validation gives a right score, or an error that says why not."""

import numpy as np
import pytest
import sklearn
from samples import arrays
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate

import coverset

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")

STORED = arrays(240)
X, Y = STORED["features"], STORED["classes"][STORED["labels"]]
SOURCES = np.array(["north", "south"] * 120)
OUTCOME = {"ill": ["bcc", "mel"], "well": ["nv"]}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("scoring", [None, "accuracy", "neg_log_loss"])
def test_a_guarantee_by_source_scores_as_a_marginal_one(scoring, routing):
    expected = cross_val_score(coverset.ConformalClassifier(), X, Y, scoring=scoring)
    model = coverset.ConformalClassifier(guarantee="source")
    with sklearn.config_context(enable_metadata_routing=routing):
        found = cross_val_score(model, X, Y, scoring=scoring, params={"sources": SOURCES})
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_set_still_needs_its_source():
    model = coverset.ConformalClassifier(guarantee="source").fit(X, Y, sources=SOURCES)
    with pytest.raises(coverset.InputError, match="source"):
        model.predict_all(X)


def test_outcomes_are_never_scored_against_classes():
    model = coverset.ConformalClassifier(outcome=OUTCOME)
    for run in (
        lambda: cross_val_score(model, X, Y, scoring="accuracy"),
        lambda: cross_validate(model, X, Y, scoring=["accuracy", "f1_macro"]),
        lambda: GridSearchCV(model, {"alpha": [0.1]}, scoring="accuracy").fit(X, Y),
        lambda: sklearn.metrics.get_scorer("accuracy")(model.fit(X, Y), X, Y),
    ):
        with pytest.raises(coverset.OptionError, match="scorer of your own"):
            run()
    outcomes = np.where(Y == "nv", "well", "ill")
    assert sklearn.metrics.get_scorer("accuracy")(model, X, outcomes) == model.score(X, Y)
    own = sklearn.metrics.make_scorer(lambda y, guess: np.mean((y == "nv") == (guess == "well")))
    scores = cross_val_score(model, X, Y)
    assert scores.min() > 0.8
    np.testing.assert_allclose(cross_val_score(model, X, Y, scoring=own), scores)
