"""What subgroups cost `evaluate`, and what the options that waste less of alpha gain."""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import coverset

ROWS = 1_000_000
CANCERS = ["akiec", "bcc", "mel"]


def seconds(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run([*map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - start


def subgroups(command: str, folder: Path) -> None:
    random = np.random.default_rng(0)
    labels, patients = random.integers(0, 3, ROWS), np.arange(ROWS) // 3
    odds = np.exp(random.normal(size=(ROWS, 3)) + 2 * np.eye(3)[labels])
    frame = pd.DataFrame(odds / odds.sum(1, keepdims=True), columns=["prob_a", "prob_b", "prob_c"])
    frame["label"] = np.array(list("abc"))[labels]
    frame["sex"] = random.choice(["F", "M"], ROWS)[patients]
    frame["age"] = random.integers(18, 95, ROWS)[patients]
    frame["site"] = random.choice([f"site {k}" for k in range(12)], ROWS)[patients]
    model, by = folder / "model.cset", ("--by", "sex", "--by", "age", "--by", "site")
    frame[:2000].to_parquet(folder / "support.parquet")
    seconds(command, "fit", folder / "support.parquet", "-o", model)
    for name, rows in (("", frame), (" of patients", frame.assign(patient=patients))):
        rows.to_parquet(folder / "test.parquet")
        rows.to_csv(folder / "test.csv", index=False, float_format="%.6f")
        for test in (folder / "test.csv", folder / "test.parquet"):
            runs = [
                [seconds(command, "evaluate", model, test, *x) for x in ((), by)] for _ in range(3)
            ]
            plain, divided = np.min(runs, 0)
            print(f"{test.suffix}{name}: {plain:.2f} s, {divided / plain:.2f} times that with --by")


def skin_as_one(data: Path) -> None:
    stored = np.load(data / "skin/siglip.npz")
    X, names = stored["features"].astype("f4"), stored["classes"][stored["labels"]]
    for as_one in (None, "other"):
        random, figures = np.random.default_rng(0), []
        for _ in range(40):
            order = random.permutation(len(names))
            common = order[~np.isin(names[order], ["df", "vasc"])]
            rare = [*order[names[order] == "df"][:4], *order[names[order] == "vasc"][:1]]
            rows, test = [*common[:695], *rare], common[695:]
            model = coverset.ConformalClassifier(outcome={"cancer": CANCERS}, as_one=as_one)
            answers = model.fit(X[rows], names[rows]).predict_all(X[test])
            referred = answers.decisions[np.isin(names[test], CANCERS)] == "cancer"
            figures.append(
                [referred.mean(), *(answers.sets[names[test] == x, 0].mean() for x in CANCERS)]
            )
        print(
            f"skin, as one: {as_one}; cancers referred, and each one's coverage:",
            np.mean(figures, 0).round(3),
        )


def chest_as_one(data: Path) -> None:
    stored = np.load(data / "chest/chexnet.npz")
    X, y = stored["probabilities"], stored["labels"]
    for as_one in (None, "findings"):
        random, figures = np.random.default_rng(0), []
        for _ in range(40):
            films = random.permutation(np.unique(stored["group"], return_index=True)[1])
            model = coverset.ConformalClassifier(
                content="probabilities", all_findings=True, as_one=as_one
            )
            sets, own = (
                model.fit(X[films[::2]], y[films[::2]]).predict_set(X[films[1::2]]),
                y[films[1::2]],
            )
            whole = np.all(sets >= own, 1)[own.any(1)]
            figures.append(
                [sets.sum(1).mean(), whole.mean(), min((sets * own).sum(0) / own.sum(0))]
            )
        print(
            f"chest, as one: {as_one}; size, coverage and least sensitivity:",
            np.mean(figures, 0).round(3),
        )


def patients_with_both_classes() -> None:
    """A small fitted alpha keeps the jackknife+, whatever alpha is used afterwards."""
    random = np.random.default_rng(0)

    def draw(patients: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        owners, y = np.arange(2 * patients) // 2, np.arange(2 * patients) % 2
        X = random.normal(size=(patients, 16))[owners] + random.normal(size=(len(y), 16))
        return (X + 3.3 * np.eye(16)[0] * y[:, None] + 1).astype("f4"), y, owners

    rules: dict[str, dict[str, Any]] = {
        "jackknife+": {"alpha": 1e-4},
        "split": {"procedure": "split"},
        "default": {},
    }
    for patients in (19, 39, 199):
        sizes = []
        for _ in range(100):
            support, new = draw(patients), draw(200)[0]
            fitted = (coverset.ConformalClassifier(**x).fit(*support) for x in rules.values())
            sizes.append([x.predict_set(new, 0.1).sum(1).mean() for x in fitted])
        print(f"{patients} patients, set size by {', '.join(rules)}:", np.mean(sizes, 0).round(2))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        subgroups(sys.argv[1], Path(temporary))
    skin_as_one(Path(sys.argv[2]))
    chest_as_one(Path(sys.argv[2]))
    patients_with_both_classes()
