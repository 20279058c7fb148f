"""What weighing five blocks costs on one core, beside one block and beside encoding an image."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from growth import timed

import coverset

BLOCKS = [768] * 5
IMAGES = 96
ROUNDS = 3


def features(classes: int, labels: np.ndarray, seed: int) -> np.ndarray:
    centres = 1 + 0.15 * np.random.default_rng(0).standard_normal((classes, sum(BLOCKS)))
    noise = np.random.default_rng(seed).standard_normal((len(labels), sum(BLOCKS)))
    return np.asarray(centres[labels] + 0.6 * noise, np.float32)


def seconds_to_encode(images: list[Path], suffix: str) -> float:
    encoder = f"google/siglip-base-patch16-224{suffix}"
    coverset.embed(images[:1], encoder)  # Opens it.
    start = time.perf_counter()
    coverset.embed(images, encoder, n_jobs=1, group_by="none")
    return (time.perf_counter() - start) / len(images)


def seconds_a_row(path: Path, rows: np.ndarray) -> float:
    model = coverset.load(path).set_params(n_jobs=1)
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        model.predict_p(rows)
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:])) / len(rows)


def measure(program: str, folder: Path, classes: int, each: int, encoding: float) -> None:
    labels = np.arange(classes * each) % classes
    rows = features(classes, np.arange(768) % classes, 2)
    support, new, model = (str(folder / name) for name in ("a.npz", "b.npz", "model.cset"))
    np.savez(new, features=rows)
    for blocks in BLOCKS, [sum(BLOCKS)]:
        np.savez(support, features=features(classes, labels, 1), labels=labels, blocks=blocks)
        fit, fit_peak = timed(program, "fit", support, "--threads=1", "-o", model)
        _, peak = timed(program, "predict", model, new, "--threads=1", "-o", str(folder / "c.npz"))
        about = json.loads(subprocess.check_output([program, "inspect", model, "--json"]))
        many, one = (seconds_a_row(Path(model), x) for x in (rows, rows[:1]))
        print(
            f"| {classes} | {each} | {len(blocks)}{', weighed' * about['weighs_blocks']}"
            f" | {fit:.1f} | {fit_peak:,.0f} | {1e6 * many:,.0f} | {many / encoding:.2%}"
            f" | {one / encoding:.1%} | {peak:,.0f} |",
            flush=True,
        )


def main(program: str, folder: Path) -> None:
    images = sorted(folder.rglob("*.jpg"))[:IMAGES]
    suffixes = "", ":inner", ":pooled"
    rounds = np.array([[seconds_to_encode(images, x) for x in suffixes] for _ in range(ROUNDS)])
    ratios = np.median(rounds[:, 2:] / rounds[:, :2], 0)
    encoding = float(np.median(rounds[:, 2]))
    print(f":pooled takes {1000 * encoding:.1f} ms an image: {ratios[0]:.3f} times the plain")
    print(f"model, and {ratios[1]:.3f} times :inner")
    print("| Classes | Rows a class | Blocks | Fit, s | Fit, MB | A row, us | Of encoding", end=" ")
    print("| A lone row | Predict, MB |")
    with tempfile.TemporaryDirectory(dir="build") as temporary:
        for classes, each in (8, 19), (8, 190), (80, 19), (100, 19):
            measure(program, Path(temporary), classes, each, encoding)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
