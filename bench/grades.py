"""Two ways to sets without gaps, on simulated grades: filling LAC's gaps, or an ordinal score.

Both calibrate the same model's probabilities on the same rows.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import coverset

GRADES, WIDTH, ALPHA, DRAWS = 5, 64, 0.1, 200
Score = Callable[[np.ndarray], np.ndarray]


def sample(random: np.random.Generator, each: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """A grade cuts a severity that is seen with error. The features follow a curve in it."""
    grades = np.repeat(np.arange(GRADES), each)
    seen = grades + random.uniform(-0.5, 0.5, len(grades)) + random.normal(0, 0.25, len(grades))
    curve = np.column_stack([seen / 2, np.sin(seen), np.cos(seen)])
    features = 1 + noise * random.standard_normal((len(grades), WIDTH))
    features[:, :3] += curve
    return features.astype(np.float32), grades


def ordinal_aps(p: np.ndarray) -> np.ndarray:
    """The mass that a run holds before it takes the grade, as it grows by its likelier neighbour."""
    rows = np.arange(len(p))
    low = high = p.argmax(1)
    padded = np.pad(p, ((0, 0), (1, 1)), constant_values=-1)
    scores, mass = np.zeros_like(p), p.max(1)
    for _ in range(GRADES - 1):
        left = padded[rows, low] > padded[rows, high + 2]
        low, high = low - left, high + ~left
        added = np.where(left, low, high)
        scores[rows, added] = mass
        mass = mass + p[rows, added]
    return scores


def ordinal_lac(p: np.ndarray) -> np.ndarray:
    """LAC at the least likely grade on the way from the likeliest."""
    top, places = p.argmax(1)[:, None], np.arange(GRADES)
    right = np.minimum.accumulate(np.where(places >= top, p, 1), axis=1)
    left = np.minimum.accumulate(np.where(places <= top, p, 1)[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(1 - np.minimum(left, right))


def runs_by(score: Score, held: np.ndarray, labels: np.ndarray, new: np.ndarray, by_class: bool) -> Any:
    """A threshold for each class can still leave gaps, which are then filled too."""
    own, theirs = score(held)[range(len(labels)), labels], score(new)
    pools = [own[labels == c] if by_class else own for c in range(GRADES)]
    p = [(1 + (x >= theirs[:, [c]]).sum(1)) / (1 + len(x)) for c, x in enumerate(pools)]
    sets = np.transpose(p) > ALPHA + 1e-9
    return np.maximum.accumulate(sets, 1) & np.maximum.accumulate(sets[:, ::-1], 1)[:, ::-1]


def one_draw(seed: int, noise: float, guarantee: str) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)
    training, (rows, labels), (new, truth) = (sample(random, n, noise) for n in (19, 19, 100))
    model = coverset.ConformalClassifier().fit(*training)
    held, fresh = model.predict_proba(rows), model.predict_proba(new)

    def own(ordered: Any) -> Any:
        split = coverset.ConformalClassifier(None, guarantee, content="probabilities", ordered=ordered)
        return split.fit(held, labels).predict_set(fresh)

    sets = {
        "LAC, with gaps": own(None),
        "LAC, filled": own(range(GRADES)),
        "ordinal LAC": runs_by(ordinal_lac, held, labels, fresh, guarantee == "class"),
        "ordinal APS": runs_by(ordinal_aps, held, labels, fresh, guarantee == "class"),
    }
    return {
        name: np.array([x.sum(1).mean(), *(x[truth == c, c].mean() for c in range(GRADES))])
        for name, x in sets.items()
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("noise, guarantee, method: coverage, the worst grade's, size, and size less filled LAC's")
    for noise in (0.25, 0.5):
        for guarantee in ("class", "marginal"):
            draws = [one_draw(seed, noise, guarantee) for seed in range(DRAWS)]
            for name in draws[0]:
                size, *covered = np.mean([x[name] for x in draws], 0)
                gaps = np.array([x[name][0] - x["LAC, filled"][0] for x in draws])
                print(
                    f"{noise:<5} {guarantee:<9} {name:<15} {np.mean(covered):.3f} {min(covered):.3f}"
                    f" {size:.2f} {gaps.mean():+.3f} ({gaps.std(ddof=1) / np.sqrt(DRAWS):.3f})"
                )
