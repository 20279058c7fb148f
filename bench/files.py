"""Reading files: how `predict` scales with each form, CSV against pandas, and a large slide."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import tifffile
from command import CLASSES, SUPPORT_ROWS, WIDTH, features, peak_megabytes, seconds_for
from samples import write_class_folders, write_encoder

ROUNDS = 3
ROWS = 20_000
SLIDE_SIDE, TIFF_TILE = 40_000, 512


def table(rows: int) -> pd.DataFrame:
    frame = pd.DataFrame(features(rows, 2)).add_prefix("f")
    frame.insert(0, "id", [f"image-{i}" for i in range(rows)])
    return frame


def write_csv(path: Path, rows: int) -> None:
    """pandas takes minutes to write this many numbers, so its lines are repeated with new ids."""
    header, *lines = table(1000).to_csv(index=False).splitlines(keepends=True)
    with path.open("w") as file:
        file.write(header)
        file.writelines(f"{i}-{lines[i % 1000]}" for i in range(rows))


def write_parquet(path: Path, rows: int) -> None:
    table(rows).to_parquet(path)


def write_h5(path: Path, rows: int) -> None:
    corners = np.stack(np.divmod(np.arange(rows), 500), axis=1) * 256
    with h5py.File(path, "w") as file:
        file.create_dataset("features", data=features(rows, 2), chunks=(1, WIDTH))
        file.create_dataset("coords", data=corners, chunks=(1, 2)).attrs["patch_size_level0"] = 256


def write_slide(path: Path, steps: tuple[int, ...]) -> None:
    """A disc of noise on glass, at 0.25 micrometres a pixel."""
    tissue = (
        np.random.default_rng(0).integers(60, 220, (64, 64, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )

    def tiles(side: int) -> Iterator[np.ndarray]:
        middles = (np.arange(0, side, TIFF_TILE) + TIFF_TILE / 2) / side - 0.5
        glass = np.full_like(tissue, 240)
        return (tissue if x * x + y * y < 0.2 else glass for y in middles for x in middles)

    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for step in steps:
            side = SLIDE_SIDE // step
            file.write(
                tiles(side),
                shape=(side, side, 3),
                dtype=np.uint8,
                tile=(TIFF_TILE, TIFF_TILE),
                compression="jpeg",
                resolution=(4e4 / step, 4e4 / step),
                resolutionunit="CENTIMETER",
                metadata=None,
            )


def median_seconds(words: list[str]) -> float:
    return statistics.median(seconds_for(subprocess.check_call, words) for _ in range(ROUNDS))


def stored_features(coverset: str) -> None:
    np.savez(
        "support.npz", features=features(SUPPORT_ROWS, 1), labels=np.arange(SUPPORT_ROWS) % CLASSES
    )
    subprocess.check_call([coverset, "fit", "support.npz", "--quiet", "-o", "model.cset"])
    print("form       rows  seconds  peak MB")
    writers: dict[str, Callable[[Path, int], None]] = {
        "csv": write_csv,
        "parquet": write_parquet,
        "h5": write_h5,
    }
    for form, write in writers.items():
        for rows in (ROWS, 10 * ROWS):
            write(Path(f"new.{form}"), rows)
            os.sync()
            predict = [
                coverset,
                "predict",
                "model.cset",
                f"new.{form}",
                "--threads=1",
                "-o",
                "out.npz",
            ]
            print(
                f"{form:<7} {rows:>7} {median_seconds(predict):>8.2f}"
                f" {peak_megabytes(predict):>8.0f}"
            )
    predict = [coverset, "predict", "model.cset", "new.csv", "--threads=1", "-o", "out.npz"]
    ratios = [
        seconds_for(pd.read_csv, "new.csv") / seconds_for(subprocess.check_call, predict)
        for _ in range(ROUNDS)
    ]
    print(f"pandas.read_csv takes {statistics.median(ratios):.2f} times as long as all of predict")


def slides(coverset: str, encoder: str) -> None:
    images = str(write_class_folders("labelled"))
    subprocess.check_call(
        [coverset, "fit", images, "--encoder", encoder, "--quiet", "-o", "model.cset"]
    )
    for name, steps in {"pyramid": (1, 4, 16), "one level": (1,)}.items():
        write_slide(Path("slide.tif"), steps)
        predict = [
            coverset,
            "predict",
            "model.cset",
            "slide.tif",
            "--mpp=0.5",
            "--quiet",
            "-o",
            "out.geojson",
        ]
        peak = peak_megabytes(predict)
        tiles = Path("out.geojson").read_text().count("Polygon")
        print(f"{SLIDE_SIDE} x {SLIDE_SIDE} slide, {name}: {tiles} tiles, peak {peak:.0f} MB")


if __name__ == "__main__":
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory(dir=Path("build").resolve()) as temporary:
        os.chdir(temporary)
        stored_features(program)
        slides(program, sys.argv[2] if len(sys.argv) > 2 else str(write_encoder("encoder")))
