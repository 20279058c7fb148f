"""Each trained solver and an expert, against the same loop in PyTorch, on one core."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch_solvers import TRAINED, expert, ss_text

SHAPES = [(8, 768), (16, 512)]  # Classes and width.
SHOTS, SCALE, ROUNDS = 16, 100.0, 7


def seconds_for(solver: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    solver(*arguments)
    return time.perf_counter() - start


def write_rows(path: Path, count: int, classes: int, width: int) -> tuple[torch.Tensor, ...]:
    random = np.random.default_rng(0)
    centres = 1 + 0.12 * random.standard_normal((classes, width))
    labels = np.arange(count) % classes
    rows, text = (
        torch.nn.functional.normalize(
            torch.tensor(part + 0.6 * random.standard_normal(part.shape)).float()
        )
        for part in (centres[labels], centres)
    )
    np.savez(path, features=rows, labels=labels, prototypes=text, logit_scale=SCALE)
    print(f"C = {classes}, N = {count}, D = {width}")
    return rows, torch.tensor(labels), text


def measure_expert(program: str, path: Path) -> None:
    rows, labels, _ = write_rows(path, 2700, 7, 768)
    times = [
        (
            float(subprocess.check_output([program, path, "expert"])),
            seconds_for(expert, rows, labels),
        )
        for _ in range(ROUNDS)
    ]
    ours, theirs = np.array(times).T
    ratio = np.median(theirs / ours)
    print(f"  expert {1e3 * np.median(ours):12.2f} {1e3 * np.median(theirs):11.1f} {ratio:9.1f}")


def measure(program: str, path: Path, classes: int, width: int) -> None:
    arguments = *write_rows(path, SHOTS * classes, classes, width), SCALE
    print("  solver  coverset ms  PyTorch ms  x faster  PyTorch's, x its SS-Text")
    for name, solver in TRAINED.items():
        # Back to back, so that a busy moment affects all terms of a ratio.
        times = [
            (
                float(subprocess.check_output([program, path, name])),
                seconds_for(solver, *arguments),
                statistics.median(seconds_for(ss_text, *arguments) for _ in range(21)),
            )
            for _ in range(ROUNDS)
        ]
        ours, theirs, closed = np.array(times).T
        print(
            f"  {name:<6} {1e3 * np.median(ours):12.2f} {1e3 * np.median(theirs):11.1f}"
            f" {np.median(theirs / ours):9.1f} {np.median(theirs / closed):25.0f}"
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            measure(sys.argv[1], Path(folder) / "support.npz", *shape)
        measure_expert(sys.argv[1], Path(folder) / "support.npz")
