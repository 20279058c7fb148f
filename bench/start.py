"""A small job on arrays, as the whole command, against starting Python and importing NumPy."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from command import CLASSES, SUPPORT_ROWS, features, seconds_for

NEW_ROWS = 100
ROUNDS = 41


def compare_start(coverset: Path) -> float:
    """Prints and returns how many times as fast `coverset predict` is."""
    # Importing `command` sets this, and a user would not.
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}

    def call(*words: str | Path) -> None:
        subprocess.run(words, env=environment, stdout=subprocess.DEVNULL, check=True)

    with tempfile.TemporaryDirectory() as folder:
        labelled, new, model = (Path(folder, name) for name in ("old.npz", "new.npz", "m.cset"))
        labels = np.arange(SUPPORT_ROWS) % CLASSES
        np.savez(labelled, features=features(SUPPORT_ROWS, 1), labels=labels)
        np.savez(new, features=features(NEW_ROWS, 2))
        call(coverset, "fit", labelled, "--quiet", "-o", model)
        ours, pythons = [], []
        for _ in range(ROUNDS):
            ours.append(seconds_for(call, coverset, "predict", model, new, "--quiet"))
            pythons.append(seconds_for(call, sys.executable, "-c", "import numpy"))
    ratio = statistics.median(python / own for own, python in zip(ours, pythons, strict=True))
    print(
        f"predict on {NEW_ROWS} rows takes {1000 * statistics.median(ours):.0f} ms, and Python "
        f"takes {1000 * statistics.median(pythons):.0f} ms to import NumPy: {ratio:.2f}x"
    )
    return ratio


if __name__ == "__main__":
    compare_start(Path(sys.argv[1]))
