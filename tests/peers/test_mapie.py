"""`logistic-cross` against MAPIE with scikit-learn's logistic regression, on the same folds."""

from pathlib import Path

import numpy as np
import pytest
from command_line import rows_of, run, shared_data
from mapie.classification import CrossConformalClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize


@pytest.mark.parametrize("name", ["histology", "blood", "skin", "fashion"])
def test_coverage_and_size(name):
    data = np.load(shared_data(f"{name}/siglip.npz"))
    features, labels = normalize(data["features"].astype(float)), data["labels"]
    by_class = [
        np.random.default_rng(0).permutation(np.flatnonzero(labels == c)) for c in np.unique(labels)
    ]
    support, test = (
        np.concatenate([rows[part] for rows in by_class]) for part in (slice(16), slice(16, 80))
    )
    folds = np.arange(len(support)) % 5  # With five groups, each is a fold.
    np.savez("support.npz", features=features[support], labels=labels[support], group=folds)
    np.savez("test.npz", features=features[test], labels=labels[test])
    # MAPIE keeps a label if alpha (N - 1) rows are as strange. That is a rank more than p > alpha.
    alpha = np.ceil(0.1 * (len(support) - 1)) / (len(support) + 1)
    options = (
        f"--shots 16 --seeds 1 --guarantee marginal --count images --alpha {alpha} -o runs.csv"
    )
    run(
        "compare",
        "support.npz",
        "--test",
        "test.npz",
        "--methods",
        "logistic-cross",
        *options.split(),
    )
    (ours,) = rows_of(Path("runs.csv").read_text())

    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8, max_iter=5000))
    theirs = CrossConformalClassifier(model, confidence_level=0.9, cv=PredefinedSplit(folds))
    theirs.fit_conformalize(features[support], labels[support])
    sets = theirs.predict_set(features[test], agg_scores="crossval")[1][:, :, 0]
    assert float(ours["coverage"]) == pytest.approx(
        sets[np.arange(len(test)), labels[test]].mean(), abs=0.005
    )
    assert float(ours["size"]) == pytest.approx(sets.sum(1).mean(), abs=0.01)
