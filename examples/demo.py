"""Fits, predicts and evaluates, showing each command. Run it with `make demo`."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

PER_ROW = ("features", "labels", "ids", "group", "source", "slides", "coords", "tile_side")


def show(*words: str | Path, first_lines: int | None = None) -> None:
    texts = [os.path.relpath(word) if isinstance(word, Path) else word for word in words]
    print(f"\n$ {shlex.join(texts)}", flush=True)
    result = subprocess.run(texts, stdout=subprocess.PIPE, text=True)
    print("\n".join(result.stdout.splitlines()[:first_lines]), flush=True)
    if result.returncode != 0:
        sys.exit(result.returncode)


def halve(features: Path, support: Path, test: Path) -> None:
    """Within each class, groups go to the two files in turn."""
    arrays = dict(np.load(features))
    if "labels" not in arrays:
        sys.exit("error: the demo needs labelled images: one subfolder for each class")
    groups = [
        group.lower() or f"row {i}"
        for i, group in enumerate(arrays.get("group", [""] * len(arrays["labels"])))
    ]
    in_support: dict[str, bool] = {}
    last_choice: dict[str, bool] = {}
    for i in np.random.default_rng(0).permutation(len(groups)):
        if groups[i] not in in_support:
            label = arrays["labels"][i]
            in_support[groups[i]] = last_choice[label] = not last_choice.get(label, False)
    chosen = np.array([in_support[group] for group in groups])
    for path, rows in [(support, chosen), (test, ~chosen)]:
        np.savez(path, **{k: v[rows] if k in PER_ROW else v for k, v in arrays.items()})
    print(f"\nHalf of the rows go to {support.name}, and the others to {test.name}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coverset", type=Path)
    parser.add_argument("output", type=Path)
    for option in ("--images", "--encoder", "--prompts"):
        parser.add_argument(option)
    arguments = parser.parse_args()
    coverset, output = arguments.coverset, arguments.output
    output.mkdir(parents=True, exist_ok=True)

    folder = output if arguments.images else Path(__file__).parent / "fashion"
    support, test = folder / "support.npz", folder / "test.npz"
    if arguments.images:
        given = {name: getattr(arguments, name) for name in ("encoder", "prompts")}
        options = [f"--{name}={value}" for name, value in given.items() if value]
        show(coverset, "embed", arguments.images, *options, "-o", output / "features.npz")
        halve(output / "features.npz", support, test)

    show(coverset, "fit", support, "-o", output / "demo.cset")
    show(coverset, "predict", output / "demo.cset", test, first_lines=6)
    show(coverset, "evaluate", output / "demo.cset", test, "--report", output / "report.html")


if __name__ == "__main__":
    main()
