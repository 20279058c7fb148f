"""The default precision against float32, on every image under a folder.

Arguments: the command, a folder that keeps the features, the images, and any models.
"""

import csv
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from smaller_sets import Blocks, draws

MOST_A_CLASS = 90
COVERSET, KEPT, IMAGES = (Path(word).resolve() for word in sys.argv[1:4])
WITH_CLASSES = ("histology", "blood", "skin", "knee")
MODELS = sys.argv[4:] or ["google/siglip-base-patch16-224"]


def blocks_of(encoder: str, precision: str) -> Blocks:
    output = KEPT / f"{Path(encoder).name}-{precision}.npz"
    options = [f"--encoder={encoder}", f"--precision={precision}", "--group-by=none", "--quiet"]
    subprocess.run([COVERSET, "embed", KEPT / "images.csv", *options, "-o", output], check=True)
    file = np.load(output)
    ends = np.cumsum(file.get("blocks", []))[:-1]
    return list(np.split(file["features"].astype(float), ends, axis=1))


def report(label: str, found: np.ndarray, exact: np.ndarray) -> None:
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(exact, axis=1)
    gaps = 1 - (found * exact).sum(1) / lengths
    print(f"{label:<32} {1e5 * gaps.mean():>6.1f} {1e5 * gaps.max():>8.1f}", flush=True)


def compare_sets(manifest: Path, paths: list[Path], found: Blocks, exact: Blocks) -> None:
    """On the same draws, from equally many images of each class."""
    place = {path: i for i, path in enumerate(paths)}
    with manifest.open() as file:
        rows = list(csv.DictReader(file))
    labels = np.array([row["label"] for row in rows])
    names, counts = np.unique(labels, return_counts=True)
    count = min(counts.min(), MOST_A_CLASS)
    chosen = np.concatenate([np.flatnonzero(labels == name)[:count] for name in names])
    places = [place[manifest.parent / rows[i]["path"]] for i in chosen]
    quick, slow = ([block[places] for block in blocks] for blocks in (found, exact))
    pairs = ((slow, slow), (quick, quick), (slow, quick), (quick, slow))
    means = [draws(labels[chosen], *pair).mean(0) for pair in pairs]
    print(f"{manifest.parent.name:<10}", *(f"{x[0]:.3f} / {x[1]:.3f}" for x in means), sep="  ")


def main() -> None:
    KEPT.mkdir(parents=True, exist_ok=True)
    paths = sorted(x for x in IMAGES.rglob("*") if x.suffix in (".jpg", ".png"))
    (KEPT / "images.csv").write_text("path\n" + "".join(f'"{path}"\n' for path in paths))
    for model in MODELS:
        print(f"\n{model}, {len(paths)} images\n{'1 - cosine, in 1e-5':<32}   mean  largest")
        exact = blocks_of(f"{model}:pooled", "float32")
        found = blocks_of(f"{model}:pooled", "auto")
        report(":pooled", np.hstack(found), np.hstack(exact))
        for k, pair in enumerate(zip(found, exact, strict=True)):
            report(f":pooled, block {k + 1}", *pair)
        report("The plain name", blocks_of(model, "auto")[0], exact[0])
        print("Coverage / size: float32, int8, float32 tested in int8, and int8 tested in float32")
        for name in WITH_CLASSES:
            if (manifest := IMAGES / name / "manifest.csv").exists():
                compare_sets(manifest, paths, found, exact)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
