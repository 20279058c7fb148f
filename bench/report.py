"""What --report adds to a run over 1,000,000 rows, and how large the report is."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from command import seconds_for

ROWS, CLASSES, ROUNDS = 1_000_000, 16, 7


def measure(case: str, words: list[str]) -> None:
    os.sync()
    ratios = [
        seconds_for(run, [*words, "--report", "report.html"]) / seconds_for(run, words)
        for _ in range(ROUNDS)
    ]
    size = Path("report.html").stat().st_size / 1e6
    print(f"{case:<32} adds {statistics.median(ratios) - 1:>4.0%}, {size:.2f} MB")


def run(words: list[str]) -> None:
    subprocess.run(words, check=True, capture_output=True)


def main(coverset: str) -> None:
    random = np.random.default_rng(0)
    labels = np.arange(ROWS + 256) % CLASSES
    for content, width in [("logits", CLASSES), ("features", 512)]:
        values = random.standard_normal((len(labels), width), np.float32)
        values[np.arange(len(labels)), labels] += 3
        for name, rows in [("support", slice(256)), ("new", slice(256, None))]:
            np.savez(name, allow_pickle=False, labels=labels[rows], **{content: values[rows]})
        run([coverset, "fit", "support.npz", "-o", "model.cset"])
        measure(
            f"predict, {content}", [coverset, "predict", "model.cset", "new.npz", "-o", "out.npz"]
        )
        measure(f"evaluate, {content}", [coverset, "evaluate", "model.cset", "new.npz"])
    with h5py.File("slide.h5", "w") as file:
        file["features"] = values[256:]
        file["coords"] = np.stack(np.divmod(np.arange(ROWS), 1000), axis=1) * 256
    measure("predict, one slide", [coverset, "predict", "model.cset", "slide.h5", "-o", "out.npz"])


if __name__ == "__main__":
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory(dir=Path("build").resolve()) as temporary:
        os.chdir(temporary)
        main(program)
