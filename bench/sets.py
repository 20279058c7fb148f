"""Coverage and set size at 16 rows a class, on each labelled .npz, through `coverset compare`."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

DRAWS = 200
MARGINAL = [
    "scp",
    "adapt+scp",
    "fca",
    "so-lda",
    "conf-ot",
    "logistic-split",
    "logistic-cross",
    "ridge",
]


def report(program: str, files: list[Path], output: Path, note: str, *options: str) -> None:
    shared = ["--ignore-groups", "--shots", "16", "--seeds", str(DRAWS)]
    subprocess.run(
        [program, "compare", *files, *shared, *options, "-o", output],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    runs: dict[str, list[list[float]]] = {}
    for row in csv.DictReader(output.read_text().splitlines()):
        name = f"{row['guarantee']:<9}{row['method']}{note}"
        runs.setdefault(name, []).append([float(row["coverage"]), float(row["size"])])
    for name, figures in runs.items():
        by_file = np.reshape(figures, (len(files), DRAWS, 2))
        errors = by_file.std(1, ddof=1).max(0) / np.sqrt(DRAWS)
        cells = "  ".join(f"{coverage:.3f} / {size:.2f}" for coverage, size in by_file.mean(1))
        print(f"{name:<27} {cells}  ({errors[0]:.3f} / {errors[1]:.2f})", flush=True)


def main(program: str, files: list[Path], folder: Path) -> None:
    print(
        f"Coverage / size over {DRAWS} draws, then the largest standard errors:", *files, sep="\n  "
    )
    output = folder / "runs.csv"
    report(program, files, output, "", "--guarantee", "marginal", "--methods", ",".join(MARGINAL))
    plain = [folder / f"{k}.npz" for k in range(len(files))]
    for path, copy in zip(files, plain, strict=True):
        np.savez(
            copy, **{key: array for key, array in np.load(path).items() if key != "prototypes"}
        )
    report(program, plain, output, ", no prompts", "--guarantee", "marginal", "--methods", "ridge")
    report(program, files, output, "", "--methods", "fca,ridge")
    report(program, files, output, ", smoothed", "--methods", "ridge", "--smooth")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit('error: give labelled .npz files that have prototypes: DATA="a.npz b.npz"')
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], [Path(word) for word in sys.argv[2:]], Path(temporary))
