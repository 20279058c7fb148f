"""Equally many labelled images of each class, from each data set."""

import collections
import csv
import gzip
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

IMAGES_A_CLASS = 90
FASHION = Path("/usr/share/datasets/fashion-mnist")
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


def fashion(_: Path, kept: Path) -> Labelled:
    """From Debian's dataset-fashion-mnist."""
    images, labels = (
        np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=header)
        for name, header in (("t10k-images-idx3-ubyte.gz", 16), ("t10k-labels-idx1-ubyte.gz", 8))
    )
    for i, label in enumerate(labels[:1200]):
        Image.fromarray(images.reshape(-1, 28, 28)[i]).save(path := kept / f"fashion-{i}.png")
        yield path, str(label)


def write_sample(labelled: Iterable[tuple[Path, str]], manifest: Path) -> Path:
    paths = collections.defaultdict(list)
    for path, label in labelled:
        paths[label].append(path.resolve())
    draw, count = random.Random(0), min(IMAGES_A_CLASS, *map(len, paths.values()))
    with manifest.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "label"])
        for label in sorted(paths):
            writer.writerows([path, label] for path in draw.sample(paths[label], count))
    return manifest


def sample(data: Path, kept: Path) -> Path:
    """Writes a manifest in `kept`."""
    read = {"chest": chest, "nodules": nodules, "fashion": fashion}.get(data.name, as_listed)
    return write_sample(read(data, kept), kept / f"{data.name}.csv")
