"""Simulations of daily use on the real skin features, for the tests and the benchmark."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import coverset

CANCERS = ["akiec", "bcc", "mel"]


class Skin:
    """One image of each lesion at each source, so that rows are patients."""

    def __init__(self, path, seed=0):
        arrays = np.load(path)
        rows = np.unique(np.char.add(arrays["source"], arrays["group"]), return_index=True)[1]
        self.X, labels = arrays["features"][rows], arrays["labels"][rows]
        self.y = arrays["classes"][labels] if labels.dtype.kind == "i" else labels
        self.classes, self.source = np.unique(self.y), arrays["source"][rows]
        self.ham = np.flatnonzero(np.char.startswith(self.source, "ham"))
        self.photographs = self.X[self.source == "milk_clinical"]
        self.random = np.random.default_rng(seed)

    def each_class(self, rows, count):
        rows = self.random.permutation(rows)
        return np.concatenate([rows[self.y[rows] == name][:count] for name in self.classes])

    def others(self, rows, taken):
        return self.random.permutation(np.setdiff1d(rows, taken))

    def fit(self, rows, train_only=(), **parameters):
        more = (self.X[train_only], self.y[train_only]) if len(train_only) else None
        with warnings.catch_warnings(action="ignore"):
            model = coverset.ConformalClassifier(**parameters)
            return model.fit(self.X[rows], self.y[rows], train_only=more)

    def deploy(self, model, rows, log, X=None):
        """Gives the rows that were not cleared."""
        Path(log).unlink(missing_ok=True)
        with warnings.catch_warnings(action="ignore"):
            answers = model.predict_all(self.X[rows] if X is None else X, ids=rows, log=log)
        return rows[answers.decisions != "other"]

    def measure(self, model, rows):
        """Each class's coverage, and then the mean size."""
        with warnings.catch_warnings(action="ignore"):
            sets = pd.DataFrame(model.predict_set(self.X[rows]), columns=model.classes_)
        truth = self.y[rows]
        outcome = {
            x: x if x in sets else "cancer" if x in CANCERS else "other" for x in self.classes
        }
        covered = [sets[outcome[name]][truth == name].mean() for name in self.classes]
        return [*covered, sets.sum(axis=1).mean()]

    def rounds(self, way, log, count=3, logged=900, audited=300):
        """`measure` of the first predictor and of each refit."""
        everyone = np.flatnonzero(self.source != "milk_clinical")
        support, teaching = self.each_class(everyone, 9), np.array([], int)
        rest = self.others(everyone, support)
        # An audit of this size has too few of the rarest harmless classes to calibrate each.
        how = {"outcome": {"cancer": CANCERS}, "as_one": "other" if way == "audit alone" else None}
        model = self.fit(support, outcome=how["outcome"])
        figures = [self.measure(model, rest[count * logged :])]
        for period in rest[: count * logged].reshape(count, -1):
            referred = self.deploy(model, period, log)
            audit = coverset.audit(model, log, audited)["id"].to_numpy(int)
            if way == "audit alone":
                support, teaching = audit, np.r_[teaching, support, referred]
            else:
                support = np.r_[
                    support, {"with the audit": audit, "with the referred": referred}[way]
                ]
            model = self.fit(support, np.unique(teaching), **how)
            figures.append(self.measure(model, rest[count * logged :]))
        return figures

    def second_site(self, site):
        """Coverage and size, as means over the classes: alone, and with the others training."""
        local = np.flatnonzero(self.source == site)
        support, teaching = self.each_class(local, 9), self.each_class(self.ham, 55)
        test = self.others(local, support)
        figures = []
        for more in ((), teaching):
            with warnings.catch_warnings(action="ignore"):
                sets = self.fit(support, more).predict_set(self.X[test])
            by_class = [sets[self.y[test] == name] for name in self.classes]
            figures.append(
                np.mean([(x[:, c].mean(), x.sum(1).mean()) for c, x in enumerate(by_class)], 0)
            )
        return figures

    def with_referred_labels(self, log, logged=1000):
        """What `monitor` makes of a sound predictor, if only the referred cases get a label."""
        support = self.each_class(self.ham, 40)
        model = self.fit(support, outcome={"cancer": CANCERS})
        referred = self.deploy(model, self.others(self.ham, support)[:logged], log)
        with warnings.catch_warnings(action="ignore"):
            return coverset.monitor(
                model, log, pd.DataFrame({"id": referred, "label": self.y[referred]})
            )

    def sounds_shift(self, log, foreign, share, days=20, ordinary_days=0):
        """With 200 labelled rows and 10 images a day, a share of which are foreign features."""
        support = self.random.permutation(self.each_class(self.ham, 29))[:200]
        model = self.fit(support)
        rows = self.others(self.ham, support)[: 10 * (ordinary_days + days)]
        X, is_foreign = self.X[rows], self.random.random(len(rows)) < share
        is_foreign[: 10 * ordinary_days] = False
        X[is_foreign] = self.random.choice(foreign, is_foreign.sum(), replace=False)
        self.deploy(model, rows, log, X)
        with warnings.catch_warnings(action="ignore"):
            return coverset.monitor(model, log).alarm


def mean_and_error(draws):
    return np.mean(draws, 0), np.std(draws, 0, ddof=1) / np.sqrt(len(draws))
