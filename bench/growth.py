"""Time and peak memory of whole commands, as the new rows, N and C each grow tenfold."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from command import peak_megabytes

D = 512
LANDMARKS = 2048

# For each solver: its first N, the new rows, and the multiplications of a fit and of a new row.
Cost = Callable[[int, int], float]
SOLVERS: dict[str, tuple[int, int, Cost, Cost]] = {
    "ridge": (
        2000,
        10_000,
        lambda n, c: n * n * (n / 2 + 2 * D + c),
        lambda n, c: n * (D + n + 2 * c),
    ),
    "ss-text": (2000, 40_000, lambda n, c: n * D * (n / 2 + 2 * c), lambda n, c: (n + c) * D),
    "landmark-ridge": (
        100_000,
        40_000,
        lambda n, c: n * LANDMARKS * (LANDMARKS / 4 + D + c / 2),
        lambda n, c: LANDMARKS * (D + c),
    ),
}


def save(path: Path, rows: int, classes: int, seed: int) -> str:
    centres = 1 + 0.06 * np.random.default_rng(0).standard_normal((classes, D), np.float32)
    labels = np.arange(rows) % classes
    features = np.random.default_rng(seed).standard_normal((rows, D), np.float32)
    features *= 0.6
    features += centres[labels]
    np.savez(path, features=features, labels=labels, prototypes=centres, logit_scale=100)
    return str(path)


def timed(*words: str) -> tuple[float, float]:
    start = time.perf_counter()
    peak = peak_megabytes([*words, "--quiet"])
    return time.perf_counter() - start, peak


def measure(program: str, folder: Path, solver: str, n: int, c: int, rows: int) -> list[float]:
    """The time to predict leaves out loading, which is that of a single row."""
    model, out = str(folder / "model.cset"), str(folder / "out.npz")
    fit = timed(program, "fit", save(folder / "a.npz", n, c, 1), "--solver", solver, "-o", model)
    loading, _ = timed(program, "predict", model, save(folder / "b.npz", 1, c, 2), "-o", out)
    whole, peak = timed(program, "predict", model, save(folder / "b.npz", rows, c, 2), "-o", out)
    return [*fit, loading, whole - loading, peak, np.load(out)["sets"].sum(1).mean()]


def main(program: str, folder: Path) -> None:
    print("| Solver | N | C | Rows | Fit, s | Growth (predicted) | Fit, MB | Load, s", end=" ")
    print("| Predict, s | Growth (predicted) | Predict, MB | Set size |")
    for solver, (first_n, first_rows, fit_cost, row_cost) in SOLVERS.items():
        base = None
        for more_n, more_c, more_rows in (1, 1, 1), (1, 1, 10), (10, 1, 1), (1, 10, 1):
            n, c, rows = first_n * more_n, 10 * more_c, first_rows * more_rows
            fit, fit_peak, loading, predict, peak, size = measure(
                program, folder, solver, n, c, rows
            )
            now = np.array([fit, fit_cost(n, c), predict, rows * row_cost(n, c)])
            base = now if base is None else base
            growth = now / base
            print(
                f"| `{solver}` | {n:,} | {c} | {rows:,} | {fit:.1f}"
                f" | {growth[0]:.1f} ({growth[1]:.1f}) | {fit_peak:,.0f} | {loading:.1f}"
                f" | {predict:.2f} | {growth[2]:.1f} ({growth[3]:.1f}) | {peak:,.0f}"
                f" | {size:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="build") as temporary:
        main(sys.argv[1], Path(temporary))
