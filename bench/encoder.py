"""The whole `coverset embed` command, against other engines that run the model alone."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import transformers
from command import peak_megabytes
from engines import Engine, engines_for
from PIL import Image

from coverset.export import pixels
from coverset.export.model import load_published

SIGLIP = "google/siglip-base-patch16-224"
MODELS = (SIGLIP, "facebook/dinov2-small", "facebook/dinov2-base", "google/vit-base-patch16-224")
IMAGES = 192
PEERS_IMAGES = 8
ROUNDS = 3
COVERSET, PARTS, KEPT = map(Path, sys.argv[1:4])


def embed(paths: list[Path], *options: str, threads: int = 1) -> tuple[np.ndarray, float]:
    """The features, and the whole command's milliseconds an image."""
    with tempfile.TemporaryDirectory() as folder:
        manifest, output = Path(folder, "images.csv"), Path(folder, "out.npz")
        manifest.write_text("path\n" + "".join(f'"{path}"\n' for path in paths))
        words = ["embed", str(manifest), *options, f"--threads={threads}", "--quiet", "-o"]
        start = time.perf_counter()
        subprocess.run([COVERSET, *words, output], check=True)
        return np.load(output)["features"], 1000 * (time.perf_counter() - start) / len(paths)


def run_engine(engine: Engine, inputs: list[np.ndarray]) -> tuple[np.ndarray, float]:
    engine(inputs[0])
    start = time.perf_counter()
    features = np.vstack([engine(one) for one in inputs])
    return features, 1000 * (time.perf_counter() - start) / len(inputs)


def largest_gap(features: np.ndarray, exact: np.ndarray) -> float:
    """Of the model's own feature."""
    own = features[: len(exact), : exact.shape[1]].astype(float)
    lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(exact.astype(float), axis=1)
    return float(1 - ((own * exact).sum(1) / lengths).min())


def compare(name: str, paths: list[Path]) -> dict[str, float]:
    model = load_published(name)
    pictures = [Image.open(path).convert("RGB") for path in paths[: 3 * PEERS_IMAGES]]
    inputs = [pixels.apply(model.preprocessing, x).transpose(2, 0, 1)[None] for x in pictures]
    inputs = [np.ascontiguousarray(one, np.float32) for one in inputs]
    engines = engines_for(model, inputs[PEERS_IMAGES:], KEPT / name)
    ours = {"coverset, :pooled": (paths, f"{name}:pooled", "auto")}
    if name == SIGLIP:
        ours["coverset, :early"] = paths, f"{name}:early", "auto"
    ours["coverset, float32"] = paths[: IMAGES // 6], name, "float32"
    for _, encoder, precision in ours.values():
        embed(paths[:1], "--encoder", encoder, "--precision", precision)  # Packs its weights.
    rounds = [
        {label: run_engine(engine, inputs[:PEERS_IMAGES]) for label, engine in engines.items()}
        | {
            label: embed(some, "--encoder", encoder, "--precision", precision)
            for label, (some, encoder, precision) in ours.items()
        }
        for _ in range(ROUNDS)
    ]
    times = {label: np.array([one[label][1] for one in rounds]) for label in rounds[0]}
    exact = rounds[0]["PyTorch, float32"][0]
    print(f"\n{name:<32} ms an image  x OpenVINO bf16  largest 1 - cosine")
    for label, (features, _) in rounds[0].items():
        gap = "" if label.endswith(":early") else f"{largest_gap(features, exact):.0e}"
        ratio = np.median(times["OpenVINO, bf16"] / times[label])
        print(f"{label:<32} {np.median(times[label]):>11.1f} {ratio:>16.2f} {gap:>19}", flush=True)
    return {label: float(np.median(own)) for label, own in times.items()}


def details_of_the_default(paths: list[Path], times: dict[str, float]) -> None:
    ours = times["coverset, :pooled"]
    print(f"Two threads: {ours / embed(paths, threads=2)[1]:.2f} times as fast as one")
    floor = float(subprocess.check_output([PARTS, "floor"]))
    print(f"oneDNN's int8 products alone: {floor:.1f} ms, so coverset takes {ours / floor:.2f} x")
    held = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    narrow = float(
        subprocess.check_output([PARTS, "avx2", f"{SIGLIP}:pooled", *paths[:16]], env=held)
    )
    ratio = times["ONNX Runtime, float32"] / narrow
    print(f"Held to AVX2: {narrow:.1f} ms, {ratio:.2f} x ONNX Runtime, which cannot be held")

    support, predictor = KEPT / "support.csv", KEPT / "model.cset"
    rows = "".join(f'"{path}",{k % 2}\n' for k, path in enumerate(paths[:40]))
    support.write_text("path,label\n" + rows)
    fit = ["fit", str(support), "--group-by=none", "-o", str(predictor)]
    subprocess.run([COVERSET, *fit], check=True, capture_output=True)
    predict = [str(x) for x in (COVERSET, "predict", predictor, paths[-1], "-o", KEPT / "set.csv")]
    seconds = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run(predict, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"One image to one set: {np.median(seconds):.2f} s, {peak_megabytes(predict):.0f} MB")


def main(folder: Path) -> None:
    transformers.logging.set_verbosity_error()
    found = sorted(x.resolve() for x in folder.rglob("*") if x.suffix in (".jpg", ".png"))
    if len(found) < IMAGES:
        sys.exit(f"error: {folder} holds fewer than {IMAGES} images; give IMAGES=folder")
    paths = random.Random(1).sample(found, IMAGES)
    for name in MODELS:
        times = compare(name, paths)
        if name == SIGLIP:
            details_of_the_default(paths, times)


if __name__ == "__main__":
    main(Path(sys.argv[4]))
