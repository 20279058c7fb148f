"""`coverset embed` against PyTorch in float32, on the same image files and every core."""

import functools
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from coverset.export.model import Model, load_published

MODELS = ("google/siglip-base-patch16-224", "facebook/dinov2-small")
IMAGES = 128
ROUNDS = 3


@functools.cache
def processor_of(source: str) -> Any:
    return transformers.AutoImageProcessor.from_pretrained(source, backend="pil")


def features_of(model: Model, batches: Iterable[list[Any]]) -> np.ndarray:
    process = processor_of(model.source)
    with torch.inference_mode():
        parts = [model(process(x, return_tensors="pt")["pixel_values"]) for x in batches]
    return np.asarray(torch.nn.functional.normalize(torch.cat(parts).double()))


def with_pytorch(model: Model, paths: list[Path], batch: int) -> tuple[np.ndarray, float]:
    """Timed with the model already loaded."""
    processor_of(model.source)
    start = time.perf_counter()
    features = features_of(
        model,
        (
            [Image.open(path).convert("RGB") for path in paths[first : first + batch]]
            for first in range(0, len(paths), batch)
        ),
    )
    return features, time.perf_counter() - start


def with_coverset(coverset: str, name: str, paths: list[Path]) -> tuple[np.ndarray, float]:
    """Timed as a whole command, loading included."""
    with tempfile.TemporaryDirectory() as folder:
        manifest, output = Path(folder, "images.csv"), Path(folder, "out.npz")
        manifest.write_text("path\n" + "".join(f'"{path}"\n' for path in paths))
        words = [coverset, "embed", str(manifest), "--encoder", name, "--quiet", "-o", str(output)]
        start = time.perf_counter()
        subprocess.run(words, check=True)
        return np.load(output)["features"].astype(float), time.perf_counter() - start


def compare(coverset: str, name: str, paths: list[Path]) -> None:
    model = load_published(name)
    encoders = name, f"{name}:int8"
    for encoder in encoders:
        with_coverset(coverset, encoder, paths[:1])  # Exports it, if need be.
    rounds = []
    for _ in range(ROUNDS):
        ours = [with_coverset(coverset, encoder, paths) for encoder in encoders]
        theirs = [with_pytorch(model, paths, batch) for batch in (1, 8)]
        rounds.append([min(seconds for _, seconds in theirs), *(seconds for _, seconds in ours)])
    reference, *times = np.transpose(rounds)
    for encoder, (features, _), seconds in zip(encoders, ours, times, strict=True):
        cosines = (features * theirs[0][0]).sum(1) / np.linalg.norm(features, axis=1)
        print(
            f"{encoder:<37} {1 - cosines.min():>10.0e} {np.median(len(paths) / seconds):>16.1f}"
            f" {np.median(reference / seconds):>10.2f}",
            flush=True,
        )


def shrinking(name: str, paths: list[Path]) -> None:
    """What it would do to float32 features, on grainy mosaics of 1 to 64 of the images."""
    model, random = load_published(name), np.random.default_rng(0)
    gaps = []
    for across in (1, 2, 4, 8):
        side = 3584 // across
        tiles = [Image.open(path).convert("RGB").resize((side, side)) for path in paths[:64]]
        rows = [
            np.hstack([tiles[(y * across + x) % len(tiles)] for x in range(across)])
            for y in range(across)
        ]
        grainy = np.vstack(rows) + random.normal(0, 3, (3584, 3584, 3))
        file = io.BytesIO()
        Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=92)
        pictures = [Image.open(io.BytesIO(file.getvalue())) for _ in range(4)]
        for k, picture in enumerate(pictures):
            picture.draft("RGB", (3584 >> k, 3584 >> k))
        whole, *shrunk = features_of(model, [pictures])
        gaps.append(1 - np.array(shrunk) @ whole)
    print("Largest 1 - cosine of a JPEG decoded at 8, 4 and 2 times the input's side:", end=" ")
    print(*(f"{gap:.0e}" for gap in np.max(gaps, 0)))


def main(coverset: str, folder: Path) -> None:
    transformers.logging.set_verbosity_error()
    paths = sorted(path.resolve() for path in folder.rglob("*") if path.is_file())[:IMAGES]
    if not paths:
        sys.exit(f"error: {folder} holds no images; give IMAGES=folder")
    print(f"{'':<37} {'1 - cosine':>10} {'images a second':>16} {'x PyTorch':>10}")
    for name in MODELS:
        compare(coverset, name, paths)
    shrinking(MODELS[0], paths)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
