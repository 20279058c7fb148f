"""The draws that every library gets, and how a method is measured on them."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ALPHA, SHOTS, TEST_ROWS, DRAWS = 0.1, 16, 240, 20
SYNTHETIC = "16 classes, width 512"


@dataclass
class Draw:
    features: np.ndarray
    labels: np.ndarray
    prototypes: np.ndarray
    logit_scale: float


Sets = Callable[[np.ndarray], np.ndarray]
Method = Callable[[Draw], Sets]


def unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float32)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def draws_of(path: Path) -> Iterator[tuple[Draw, np.ndarray, np.ndarray]]:
    """A support, and test rows with their labels. Both are balanced, and shuffled."""
    data = np.load(path)
    features, labels = unit(data["features"]), data["labels"]
    classes = len(data["prototypes"])
    for seed in range(DRAWS):
        random = np.random.default_rng(seed)
        by_class = [random.permutation(np.flatnonzero(labels == c)) for c in range(classes)]
        support, test = (
            random.permutation(np.concatenate([rows[part] for rows in by_class]))
            for part in (slice(SHOTS), slice(SHOTS, SHOTS + TEST_ROWS // classes))
        )
        scale = float(data["logit_scale"])
        draw = Draw(features[support], labels[support], data["prototypes"], scale)
        yield draw, features[test], labels[test]


def measure(method: Method, path: Path) -> dict[str, float]:
    runs = []
    for draw, rows, labels in draws_of(path):
        start = time.perf_counter()
        sets_of = method(draw)
        fitted = time.perf_counter()
        sets = np.asarray(sets_of(rows))
        each = (time.perf_counter() - fitted) / len(rows)
        runs.append(
            [sets[range(len(rows)), labels].mean(), sets.sum(1).mean(), fitted - start, each]
        )
    coverage, size, fit, row = np.transpose(runs)
    return {
        "coverage": coverage.mean(),
        "size": size.mean(),
        "error": size.std(ddof=1) / np.sqrt(DRAWS),
        "fit": np.median(fit),
        "row": np.median(row),
    }


def seconds_a_synthetic_row(method: Method, rows: int) -> float:
    random = np.random.default_rng(0)
    centres = 1 + 0.12 * random.standard_normal((16, 512))
    labels = np.arange(16 * SHOTS + rows) % 16
    features = unit(centres[labels] + 0.6 * random.standard_normal((len(labels), 512)))
    sets_of = method(Draw(features[rows:], labels[rows:], unit(centres), 100))
    times = []
    for _ in range(9):
        start = time.perf_counter()
        sets_of(features[:rows])
        times.append((time.perf_counter() - start) / rows)
    return float(np.median(times))


def main(methods: dict[str, Method], timed: dict[str, float]) -> None:
    """Prints the figures as JSON, for the data sets on the command line."""
    paths = [Path(word) for word in sys.argv[1:]]
    if not paths:
        sys.exit('error: give labelled .npz files that have prototypes: DATA="a.npz b.npz"')
    names = [path.parent.name if path.stem == "siglip" else path.stem for path in paths]
    measured = {
        name: {data: measure(method, path) for data, path in zip(names, paths, strict=True)}
        for name, method in methods.items()
    }
    print(json.dumps({"measured": measured, "timed": timed}))
