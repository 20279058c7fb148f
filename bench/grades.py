"""Two ways to sets without gaps, on simulated grades: filling LAC's gaps, or the ordinal score."""

import warnings

import numpy as np

import coverset

GRADES, WIDTH, DRAWS = 5, 64, 200


def sample(random: np.random.Generator, each: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """A grade cuts a severity that is seen with error. The features follow a curve in it."""
    grades = np.repeat(np.arange(GRADES), each)
    seen = grades + random.uniform(-0.5, 0.5, len(grades)) + random.normal(0, 0.25, len(grades))
    curve = np.column_stack([seen / 2, np.sin(seen), np.cos(seen)])
    features = 1 + noise * random.standard_normal((len(grades), WIDTH))
    features[:, :3] += curve
    return features.astype(np.float32), grades


def one_draw(seed: int, noise: float, guarantee: str) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)
    support, (new, truth) = sample(random, 19, noise), sample(random, 100, noise)
    order = range(GRADES)
    sets = {
        name: coverset.ConformalClassifier(None, guarantee, conformity_score=score, ordered=ordered)
        .fit(*support)
        .predict_set(new)
        for name, score, ordered in [
            ("LAC, with gaps", "lac", None),
            ("LAC, filled", "lac", order),
            ("ordinal", "ordinal", order),
        ]
    }
    return {
        name: np.array([x.sum(1).mean(), *(x[truth == c, c].mean() for c in range(GRADES))])
        for name, x in sets.items()
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("noise, guarantee, method: coverage, the worst grade's, size, and size less filled LAC's")
    for noise in (0.1, 0.25, 0.5):
        for guarantee in ("class", "marginal"):
            draws = [one_draw(seed, noise, guarantee) for seed in range(DRAWS)]
            for name in draws[0]:
                size, *covered = np.mean([x[name] for x in draws], 0)
                gaps = np.array([x[name][0] - x["LAC, filled"][0] for x in draws])
                print(
                    f"{noise:<5} {guarantee:<9} {name:<15} {np.mean(covered):.3f}"
                    f" {min(covered):.3f} {size:.2f} {gaps.mean():+.3f}"
                    f" ({gaps.std(ddof=1) / np.sqrt(DRAWS):.3f})"
                )
