"""Equally many labelled images of each class, from each data set."""

import collections
import csv
import gzip
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

IMAGES_A_CLASS = 90
FASHION = Path("/usr/share/datasets/fashion-mnist")
GARMENTS = [
    "tshirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle_boot",
]
Labelled = Iterator[tuple[Path, str]]


def rows_of(data: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((data / "manifest.csv").read_text().splitlines()))


def as_listed(data: Path, _: Path) -> Labelled:
    return ((data / row["path"], row["label"]) for row in rows_of(data))


def chest(data: Path, _: Path) -> Labelled:
    """Three classes, from the findings."""
    for row in rows_of(data):
        found = [name for name in list(row)[2:] if row[name] == "1"]
        label = "effusion" if "Effusion" in found else "other" if found else "none"
        yield data / row["path"], label


def nodules(data: Path, kept: Path) -> Labelled:
    """Each volume's middle slice, in a lung window."""
    for row in rows_of(data):
        nifti = gzip.decompress((data / row["path"]).read_bytes())
        shape = np.frombuffer(nifti, "<i2", 3, 42)[::-1].astype(int)
        start = int(np.frombuffer(nifti, "<f4", 1, 108)[0])
        volume = np.frombuffer(nifti, "<i2", shape.prod(), start).reshape(shape)
        grey = np.clip((volume[len(volume) // 2] + 1350.0) / 1500, 0, 1) * 255
        Image.fromarray(grey.astype(np.uint8)).save(path := kept / f"{Path(row['path']).stem}.png")
        yield path, row["label"]


def fashion(_: Path, kept: Path, count: int = 1200) -> Labelled:
    """From Debian's dataset-fashion-mnist."""
    images, labels = (
        np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=header)
        for name, header in (("t10k-images-idx3-ubyte.gz", 16), ("t10k-labels-idx1-ubyte.gz", 8))
    )
    for i, label in enumerate(labels[:count]):
        Image.fromarray(images.reshape(-1, 28, 28)[i]).save(path := kept / f"fashion-{i}.png")
        yield path, GARMENTS[label]


def write_manifest(labelled: Iterable[tuple[Path, str]], manifest: Path) -> Path:
    with manifest.open("w", newline="") as file:
        csv.writer(file).writerows([("path", "label"), *((x.resolve(), y) for x, y in labelled)])
    return manifest


def sample(data: Path, kept: Path) -> Path:
    """Writes a manifest in `kept`."""
    readers: dict[str, Callable[[Path, Path], Labelled]]
    readers = {"chest": chest, "nodules": nodules, "fashion": fashion}
    paths = collections.defaultdict(list)
    for path, label in readers.get(data.name, as_listed)(data, kept):
        paths[label].append(path)
    draw, count = random.Random(0), min(IMAGES_A_CLASS, *map(len, paths.values()))
    chosen = ((x, label) for label in sorted(paths) for x in draw.sample(paths[label], count))
    return write_manifest(chosen, kept / f"{data.name}.csv")
