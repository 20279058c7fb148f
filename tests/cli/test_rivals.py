"""Each rival in `compare`, against its definition written out in NumPy.

With --test, and with as many shots as there are rows, a draw is the whole file.
"""

from pathlib import Path

import numpy as np
import pytest
from command_line import rows_of, run
from samples import arrays, save

ALPHAS = [0.05, 0.1, 0.2, 0.3, 0.5]
SUPPORT, TEST = arrays(), arrays(150, 1)
LABELS, TEXT = SUPPORT["labels"], SUPPORT["prototypes"] / 5
ONE_HOT = np.eye(3)[LABELS]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


V, X = unit(SUPPORT["features"].astype(float)), unit(TEST["features"].astype(float))


def softmax(logits):
    masses = np.exp(logits - logits.max(-1, keepdims=True))
    return masses / masses.sum(-1, keepdims=True)


def stranger(ranked, labels, new):
    """How many ranked rows give their label no more probability than a new row gives each."""
    return (ranked[np.arange(len(labels)), labels] <= new[..., None]).sum(-1)


def figures(p_values, best):
    sets = [p_values > alpha + 1e-9 for alpha in ALPHAS]
    accuracy = (best == TEST["labels"]).mean()
    return np.array(
        [[accuracy, s[np.arange(150), TEST["labels"]].mean(), s.sum(1).mean()] for s in sets]
    )


def compared(method, support=None, test=None):
    save("support.npz", **({"prototypes": TEXT} | (support or {})))
    save("test.npz", 150, 1, **(test or {}))
    files = ["support.npz", "--test", "test.npz", "-o", "runs.csv"]
    options = ["--shots", 20, "--seeds", 1, "--guarantee", "marginal", "--count", "images"]
    run("compare", *files, *options, "--methods", method, "--alpha", ",".join(map(str, ALPHAS)))
    rows = rows_of(Path("runs.csv").read_text())
    return np.array(
        [[float(row[key]) for key in ("balanced_accuracy", "coverage", "size")] for row in rows]
    )


def test_adapt_scp():
    weights = unit(TEXT + ONE_HOT.T @ V)
    ranked, new = softmax(30 * V @ weights.T), softmax(30 * X @ weights.T)
    expected = figures((1 + stranger(ranked, LABELS, new)) / 61, new.argmax(1))
    assert compared("adapt+scp") == pytest.approx(expected)


@pytest.mark.parametrize("given", ["features", "logits"])
def test_conf_ot(given):
    logits = 30 * np.vstack([V, X]) @ unit(TEXT).T
    plan = np.exp(logits)
    for _ in range(3):
        plan /= 3 * plan.sum(0)
        plan /= len(plan) * plan.sum(1, keepdims=True)
    expected = figures((1 + stranger(plan[:60], LABELS, plan[60:])) / 61, plan[60:].argmax(1))
    parts = [
        {"features": None, "prototypes": None, "logits": part} for part in np.split(logits, [60])
    ]
    assert compared("conf-ot", *parts if given == "logits" else []) == pytest.approx(expected)


def test_so_lda():
    residuals = V - TEXT[LABELS]
    spread = residuals.T @ residuals / 60
    spread += 10 * np.diag(np.diag(spread))

    def probabilities(rows, one_hot, matrix, of):
        centres = one_hot.T @ rows / one_hot.sum(0)[:, None] + TEXT
        return softmax(100 * of @ unit(centres @ np.linalg.inv(matrix)).T)

    p_values = np.empty((150, 3))
    for i, y in np.ndindex(p_values.shape):
        rows, r = np.vstack([V, X[i]]), X[i] - TEXT[y]
        p = probabilities(rows, np.eye(3)[[*LABELS, y]], spread + np.outer(r, r) / 60, rows)
        p_values[i, y] = (1 + stranger(p[:60], LABELS, p[60, y])) / 61
    best = probabilities(V, ONE_HOT, spread, X).argmax(1)
    assert compared("so-lda") == pytest.approx(figures(p_values, best))


def logistic(trained):
    """The probabilities of the support and the test rows, by plain gradient descent."""
    both = (np.vstack([V, X]) - V[trained].mean(0)) / V[trained].std(0)
    rows, weights, bias = both[:60][trained], np.zeros((20, 3)), np.zeros(3)
    for _ in range(5000):
        errors = softmax(rows @ weights + bias) - ONE_HOT[trained]
        weights, bias = weights - 0.01 * (rows.T @ errors + weights), bias - 0.01 * errors.sum(0)
    return np.split(softmax(both @ weights + bias), [60])


def test_logistic_cross():
    folds = np.arange(60) % 5  # With five groups, each is a fold.
    models = [logistic(folds != k) for k in range(5)]
    counts = sum(
        stranger(p[folds == k], LABELS[folds == k], new) for k, (p, new) in enumerate(models)
    )
    expected = figures((1 + counts) / 61, sum(new for _, new in models).argmax(1))
    # The optimiser's last digits may move one label of 450.
    assert compared("logistic-cross", {"group": folds}) == pytest.approx(expected, abs=0.007)


def test_logistic_split():
    halves = np.arange(60) % 2
    actual, gaps = compared("logistic-split", {"group": halves}), []
    for half in range(2):
        p, new = logistic(halves != half)
        p_values = (1 + stranger(p[halves == half], LABELS[halves == half], new)) / 31
        gaps.append(np.abs(actual - figures(p_values, new.argmax(1))).max())
    assert min(gaps) < 0.007 < max(gaps)
