"""How often the alarms for a batch and for a log sound on real features, with a shift and without.

The support set has 40 rows a class. Skin's are from HAM10000, and its foreign rows are MILK10k's
clinical photographs. A day has 10 images.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import coverset

Rows = np.ndarray


class Design:
    def __init__(self, path: Path, folder: Path) -> None:
        arrays = np.load(path)
        self.features, self.labels, self.log = (
            arrays["features"],
            arrays["labels"],
            folder / "draws.jsonl",
        )
        is_skin = path.parent.name == "skin"
        sources = arrays["source"] if is_skin else np.full(len(self.labels), "ham")
        self.usual = np.flatnonzero(np.char.startswith(sources, "ham"))
        self.foreign = np.flatnonzero(sources == "milk_clinical")
        self.melanoma = np.flatnonzero(arrays["classes"] == "mel")
        self.random = np.random.default_rng(0)

    def cases(self, rest: Rows) -> dict[str, Callable[[], Rows]]:
        choice, classes = self.random.choice, self.labels.max() + 1

        def with_foreign(share: float) -> Rows:
            count = round(300 * share)
            rows = [*choice(self.foreign, count, False), *choice(rest, 300 - count, False)]
            return self.random.permutation(rows)

        def mixed(count: int, shares: Rows) -> Rows:
            chances = (shares / np.bincount(self.labels[rest]))[self.labels[rest]]
            return choice(rest, count, p=chances / chances.sum())

        def one_class(count: int) -> Rows:
            return mixed(count, np.eye(classes)[choice(classes)])

        def foreign_melanomas() -> Rows:
            rows = choice(rest, 900)
            others = choice(self.foreign[self.labels[self.foreign] == self.melanoma], 900)
            return np.where(self.labels[rows] == self.melanoma, others, rows)

        def new_mix(count: int) -> Rows:
            return mixed(count, self.random.dirichlet(np.full(classes, 0.5)))

        clean = {
            "batch, 0%": lambda: choice(rest, 300, False),
            "batch, new mix": lambda: new_mix(300),
            "batch, one class": lambda: one_class(300),
            "a year": lambda: choice(rest, 3650),
            "a year, new mix": lambda: np.r_[choice(rest, 1825), new_mix(1825)],
            "a year, one class": lambda: np.r_[choice(rest, 1825), one_class(1825)],
        }
        shifted = {
            "batch, 10%": lambda: with_foreign(0.1),
            "batch, 20%": lambda: with_foreign(0.2),
            "30 days, 20%": lambda: with_foreign(0.2),
            "30 days, 20%, after 90": lambda: np.r_[choice(rest, 900), with_foreign(0.2)],
            "90 days, melanomas": foreign_melanomas,
        }
        return clean | (shifted if len(self.foreign) else {})

    def draw(self, names: list[str] | None = None) -> dict[str, bool]:
        """For one new support set: whether each case raises its alarm."""
        rows = self.random.permutation(self.usual)
        support = np.concatenate(
            [rows[self.labels[rows] == c][:40] for c in np.unique(self.labels)]
        )
        cases = self.cases(np.setdiff1d(rows, support))
        found = {}
        with warnings.catch_warnings(action="ignore"):
            model = coverset.ConformalClassifier().fit(self.features[support], self.labels[support])
            for name in names or cases:
                chosen = cases[name]()
                if name.startswith("batch"):
                    shift = model.predict_all(self.features[chosen]).shift
                    found[name] = shift is not None and shift.alarm
                    continue
                # A row that is drawn again stands for another patient, so it must not be the same
                # to the bit. An alarm stays, so the last look tells of all daily ones.
                X = self.features[chosen]
                X = X * np.random.default_rng(0).normal(1, 1e-5, X.shape)
                self.log.unlink(missing_ok=True)
                model.predict_all(X, groups=np.arange(len(chosen)), log=self.log)
                found[name] = coverset.monitor(model, self.log).alarm
        return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for data in sys.argv[2:] or ("skin", "blood", "histology", "fashion"):
            design = Design(Path(sys.argv[1], data, "siglip.npz"), Path(temporary))
            draws = [design.draw() for _ in range(400 if data == "skin" else 100)]
            for case in draws[0]:
                print(
                    f"{data:<10} {case:<24} {np.mean([one[case] for one in draws]):6.1%}",
                    flush=True,
                )
