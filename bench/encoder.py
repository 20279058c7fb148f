"""`coverset embed` against PyTorch in float32, on the same image files and every core."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

from coverset.export.model import Model, load_published

MODELS = ("google/siglip-base-patch16-224", "google/vit-base-patch16-224", "facebook/dinov2-small")
IMAGES = 96
ROUNDS = 3


def with_pytorch(model: Model, paths: list[Path], batch: int) -> tuple[np.ndarray, float]:
    """Timed with the model already loaded."""
    processor = transformers.AutoImageProcessor.from_pretrained(model.source, backend="pil")
    start = time.perf_counter()
    parts = []
    with torch.inference_mode():
        for first in range(0, len(paths), batch):
            pictures = [Image.open(path).convert("RGB") for path in paths[first : first + batch]]
            parts.append(model(processor(pictures, return_tensors="pt")["pixel_values"]))
    seconds = time.perf_counter() - start
    return torch.nn.functional.normalize(torch.cat(parts).double()).numpy(), seconds


def with_coverset(coverset: str, name: str, paths: list[Path]) -> tuple[np.ndarray, float]:
    """Timed as a whole command, loading included."""
    with tempfile.TemporaryDirectory() as folder:
        manifest, output = Path(folder, "images.csv"), Path(folder, "out.npz")
        manifest.write_text("path\n" + "".join(f'"{path}"\n' for path in paths))
        words = [coverset, "embed", str(manifest), "--encoder", name, "--quiet", "-o", str(output)]
        start = time.perf_counter()
        subprocess.run(words, check=True)
        return np.load(output)["features"].astype(float), time.perf_counter() - start


def main(coverset: str, folder: Path) -> None:
    transformers.logging.set_verbosity_error()
    paths = sorted(path.resolve() for path in folder.rglob("*") if path.is_file())[:IMAGES]
    if not paths:
        sys.exit(f"error: {folder} holds no images; give IMAGES=folder")
    print(f"{'':<32} {'1 - cosine':>10} {'images a second':>16} {'x PyTorch':>10}")
    for name in MODELS:
        model = load_published(name)
        with_coverset(coverset, name, paths[:1])  # Exports it, if need be.
        rates, ratios = [], []
        for _ in range(ROUNDS):
            features, seconds = with_coverset(coverset, name, paths)
            runs = [with_pytorch(model, paths, batch) for batch in (1, 8)]
            rates.append(len(paths) / seconds)
            ratios.append(min(taken for _, taken in runs) / seconds)
        cosines = (features * runs[0][0]).sum(1) / np.linalg.norm(features, axis=1)
        print(
            f"{name:<32} {1 - cosines.min():>10.0e} {np.median(rates):>16.1f}"
            f" {np.median(ratios):>10.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
