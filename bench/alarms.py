"""How often the shift alarm sounds on real images, and how well wrong labels are found."""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

DRAWS = 20
Arrays = dict[str, np.ndarray]


class Trial:
    def __init__(self, coverset: Path, data: Path, folder: Path) -> None:
        self.coverset, self.data, self.folder = coverset, data, folder
        self.random = np.random.default_rng(0)

    def load(self, name: str) -> Arrays:
        return dict(np.load(self.data / name / "siglip.npz"))

    def save(self, name: str, arrays: Arrays, rows: np.ndarray) -> str:
        per_row = ("features", "labels", "group", "source")
        chosen = {key: value[rows] if key in per_row else value for key, value in arrays.items()}
        np.savez(self.folder / name, allow_pickle=False, **chosen)
        return name

    def run(self, *words: str) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run(
            [self.coverset, *words], cwd=self.folder, capture_output=True, text=True
        )
        if result.returncode not in (0, 3):
            sys.exit(result.stderr)
        return result

    def each_class(self, labels: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
        rows = self.random.permutation(np.flatnonzero(allowed))
        return np.concatenate([rows[labels[rows] == label][:count] for label in np.unique(labels)])

    def shift(self, solver: str, each: int) -> dict[str, float]:
        """The draws in which each batch raises the alarm, and the shares that are flagged."""
        skin, fashion = self.load("skin"), self.load("fashion")
        ham = np.char.startswith(skin["source"], "ham")
        found = dict.fromkeys(
            ["milk", "ham", "ham x5", "one class", "fashion flagged", "ham flagged"], 0.0
        )
        for draw in range(DRAWS):
            support = self.each_class(skin["labels"], ham, each)
            self.run("fit", self.save("support.npz", skin, support), "--solver", solver, "-o", "m")
            rest = self.random.permutation(np.setdiff1d(np.flatnonzero(ham), support))
            batches = {
                "milk": self.random.permutation(np.flatnonzero(skin["source"] == "milk_clinical"))[
                    :200
                ],
                "ham": rest[:1000],
                "ham x5": rest[:20].repeat(5),
                "one class": rest[skin["labels"][rest] == [0, 1, 2, 4, 5][draw % 5]][:100],
            }
            for name, rows in batches.items():
                result = self.run(
                    "predict", "m", self.save("new.npz", skin, rows), "--fail-on-alarm"
                )
                found[name] += result.returncode == 3
                if name == "ham":
                    found["ham flagged"] += result.stdout.count("unfamiliar") / len(rows) / DRAWS
            np.savez(
                self.folder / "new.npz",
                features=fashion["features"],
                source=["ham_rosendahl"] * len(fashion["features"]),
            )
            flagged = self.run("predict", "m", "new.npz").stdout.count("unfamiliar")
            found["fashion flagged"] += flagged / len(fashion["features"]) / DRAWS
        return found

    def suspects(self, name: str, each: int) -> dict[str, float]:
        """With a tenth of the labels changed to another at random, and then with none."""
        arrays = self.load(name)
        truth, classes = arrays["labels"], len(arrays["classes"])
        figures = []
        for _ in range(DRAWS):
            rows = self.each_class(truth, truth >= 0, each)
            flipped = self.random.permutation(len(rows))[: len(rows) // 10]
            labels = truth.copy()
            labels[rows[flipped]] = (
                truth[rows[flipped]] + self.random.integers(1, classes, len(flipped))
            ) % classes
            fit = ("fit", "support.npz", "--ignore-groups", "--suspects", "suspects.csv", "-o", "m")
            self.save("support.npz", arrays | {"labels": labels}, rows)
            self.run(*fit)
            with (self.folder / "suspects.csv").open() as file:
                listed = [int(row["id"]) for row in csv.DictReader(file)]
            right = np.isin(listed, flipped).sum()
            self.save("support.npz", arrays, rows)
            self.run(*fit)
            clean = json.loads(self.run("inspect", "m", "--json").stdout)["suspect_rows"]
            figures.append([right / max(len(listed), 1), right / len(flipped), clean / len(rows)])
        return dict(
            zip(
                ["precision", "recall", "listed if clean"],
                np.mean(figures, 0).tolist(),
                strict=True,
            )
        )


def show(case: str, figures: dict[str, float]) -> None:
    print(f"{case:<24}", ", ".join(f"{name} {value:.3g}" for name, value in figures.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        trial = Trial(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(temporary))
        for solver, each in [("ridge", 16), ("ridge", 50), ("ss-text", 16), ("ensemble", 200)]:
            show(f"{solver}, {each} a class", trial.shift(solver, each))
        for name in ("histology", "blood", "skin"):
            for each in (16, 100):
                show(f"{name}, {each} a class", trial.suspects(name, each))
