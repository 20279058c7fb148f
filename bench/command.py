"""The whole `predict` command, .npz to .npz: its time against the floor, and its peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np

CLASSES, SUPPORT_ROWS, WIDTH = 16, 256, 512
BLOCK = 10_000
ROUNDS = 5
CENTRES = 1 + 0.12 * np.random.default_rng(0).standard_normal((CLASSES, WIDTH), np.float32)


def features(rows: int, seed: int) -> np.ndarray:
    noise = np.random.default_rng(seed).standard_normal((rows, WIDTH), np.float32)
    return np.asarray(CENTRES[np.arange(rows) % CLASSES] + 0.6 * noise)


def write_input(path: Path, rows: int) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": (rows, WIDTH)}
    with (
        zipfile.ZipFile(path, "w") as file,
        file.open("features.npy", "w", force_zip64=True) as out,
    ):
        np.lib.format.write_array_header_1_0(out, header)
        for seed in range(rows // BLOCK):
            out.write(features(BLOCK, 2 + seed).tobytes())
    os.sync()


def seconds_for(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def read_and_multiply(path: Path, support: np.ndarray) -> None:
    """Streams, like the command, so that it is not slowed by filling fresh memory."""
    products = np.empty((1000, SUPPORT_ROWS), np.float32)
    with zipfile.ZipFile(path) as file, file.open("features.npy") as array:
        array.read(128)
        while block := array.read(len(products) * WIDTH * 4):
            np.matmul(np.frombuffer(block, np.float32).reshape(-1, WIDTH), support.T, out=products)


def peak_megabytes(words: list[str]) -> float:
    """A child's peak starts at its parent's, so a small new process does the measuring."""
    script = (
        "import os, sys; child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); "
        "_, status, usage = os.wait4(child, 0); print(usage.ru_maxrss); sys.exit(status != 0)"
    )
    return int(subprocess.check_output([sys.executable, "-S", "-c", script, *words])) * 1024 / 1e6


def main(coverset: str, folder: Path) -> None:
    support = features(SUPPORT_ROWS, 1)
    labels = np.arange(SUPPORT_ROWS) % CLASSES
    labelled, new = folder / "support.npz", folder / "new.npz"
    np.savez(labelled, features=support, labels=labels, prototypes=CENTRES, logit_scale=100)
    print("\nsolver       rows  seconds  x (read + sgemm)  peak MB, all cores")
    for rows in (100_000, 1_000_000):
        write_input(new, rows)
        for solver in ("ss-text", "ridge"):
            model = str(folder / "model.cset")
            fit = [coverset, "fit", str(labelled), "--solver", solver, "--quiet", "-o", model]
            subprocess.check_call(fit)
            predict = [
                coverset,
                "predict",
                model,
                str(new),
                "--quiet",
                "-o",
                str(folder / "out.npz"),
            ]
            times, ratios = [], []
            for _ in range(ROUNDS):
                times.append(seconds_for(subprocess.check_call, [*predict, "--threads", "1"]))
                ratios.append(times[-1] / seconds_for(read_and_multiply, new, support))
            print(
                f"{solver:<7} {rows:>9} {statistics.median(times):>8.2f}"
                f" {statistics.median(ratios):>17.2f} {peak_megabytes(predict):>19.0f}"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="build") as temporary:
        main(sys.argv[1], Path(temporary))
