"""What each choice does to set size, on 90 images a class of each data set.

Encoding takes most of an hour on two cores. The features are kept, so a second run is quick.
"""

import collections
import csv
import random
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

import coverset

SIGLIP, DINO = "google/siglip-base-patch16-224", "facebook/dinov2-small"
IMAGES_A_CLASS = 90
DRAWS = 20


def sample(data: Path, folder: Path) -> Path:
    paths = collections.defaultdict(list)
    for row in csv.DictReader((data / "manifest.csv").read_text().splitlines()):
        paths[row["label"]].append((data / row["path"]).resolve())
    draw = random.Random(0)
    manifest = folder / f"{data.name}.csv"
    with manifest.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "label"])
        for label in sorted(paths):
            writer.writerows([path, label] for path in draw.sample(paths[label], IMAGES_A_CLASS))
    return manifest


def embedded(program: str, manifest: Path, encoder: str, views: int, *more: str | Path) -> Path:
    output = manifest.with_name(f"{manifest.stem}-{Path(encoder).name}-{views}.npz")
    options = ["--encoder", encoder, "--views", str(views), *more]
    subprocess.run([program, "embed", manifest, *options, "--quiet", "-o", output], check=True)
    return output


def features(program: str, manifest: Path, encoders: list[str], views: int) -> Path:
    """Joined as `--encoder` twice joins them, which saves encoding each again."""
    parts = [np.load(embedded(program, manifest, name, views)) for name in encoders]
    output = manifest.with_name(f"{manifest.stem}-joined.npz")
    np.savez(output, features=np.hstack([x["features"] for x in parts]), labels=parts[0]["labels"])
    return output


def figures(program: str, file: Path, *options: str) -> str:
    usual = {"--shots": "16", "--guarantee": "marginal", "--methods": "ridge"}
    words = [word for key, value in usual.items() if key not in options for word in (key, value)]
    runs = file.with_suffix(".runs.csv")
    words += ["--seeds", str(DRAWS), *options]
    subprocess.run([program, "compare", file, *words, "-o", runs], check=True, capture_output=True)
    rows = csv.DictReader(runs.read_text().splitlines())
    table = np.array([[float(row["coverage"]), float(row["size"])] for row in rows])
    (coverage, size), error = table.mean(0), table[:, 1].std(ddof=1) / np.sqrt(DRAWS)
    return f"{coverage:.3f} / {size:.2f} ({error:.2f})"


def int8_against_float(*files: Path) -> None:
    """On the same draws, which `compare` gives only to the same features."""
    both = [np.load(file)["features"] for file in files]
    labels = np.load(files[0])["labels"]
    by_class = [np.flatnonzero(labels == name) for name in np.unique(labels)]
    for guarantee in ("marginal", "class"):
        model, sizes = coverset.ConformalClassifier(guarantee=guarantee), []
        for seed in range(10 * DRAWS):
            shuffled = np.random.default_rng(seed).permuted(by_class, axis=1)
            support, test = shuffled[:, :16].ravel(), shuffled[:, 16:].ravel()
            sizes.append(
                [model.fit(x[support], labels[support]).predict_set(x[test]).mean() for x in both]
            )
        exact, rounded = np.mean(sizes, 0)
        print(f"  int8's sets under {guarantee}: {rounded / exact - 1:+.1%}")


def report(program: str, data: Path, folder: Path) -> None:
    manifest = sample(data, folder)

    def show(name: str, file: Path, *options: str) -> None:
        print(f"{data.name:<10} {name:<28} {figures(program, file, *options)}", flush=True)

    for name, encoders, views in [
        ("DINOv2", [DINO], 1),
        ("both", [SIGLIP, DINO], 1),
        ("DINOv2, 4 views", [DINO], 4),
        ("SigLIP, 4 views", [SIGLIP], 4),
        ("both, 4 views", [SIGLIP, DINO], 4),
    ]:
        show(name, features(program, manifest, encoders, views))
    plain = features(program, manifest, [SIGLIP], 1)
    show("SigLIP", plain)
    show("SigLIP, 32 a class", plain, "--shots", "32")
    show("SigLIP, smoothed", plain, "--smooth")
    show("SigLIP, alpha 0.2", plain, "--alpha", "0.2")
    show("SigLIP, class", plain, "--guarantee", "class")
    show("SigLIP, class, smoothed", plain, "--guarantee", "class", "--smooth")
    show("SigLIP, class, 19 a class", plain, "--guarantee", "class", "--shots", "19")
    show("SigLIP, class, 39 a class", plain, "--guarantee", "class", "--shots", "39")
    int8_against_float(*(embedded(program, manifest, x, 1) for x in (SIGLIP, f"{SIGLIP}:int8")))
    prompts = "--prompts", data / "prompts.csv"
    show("SigLIP, prompts", embedded(program, manifest, SIGLIP, 1, *prompts))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    program, kept, *folders = sys.argv[1:]
    Path(kept).mkdir(parents=True, exist_ok=True)
    print(f"Coverage / size (its standard error) over {DRAWS} draws")
    for name in folders:
        report(program, Path(name), Path(kept))
