"""Whole commands on a GPU, from JPEG files, against PyTorch running the model alone.

Arguments: the command, a SigLIP model's hub name or folder, and a folder of labelled images.
"""

import csv
import multiprocessing
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps

FILES = 100_000
FEW_FILES = 5_000
SIDE = 224
PEERS_BATCH = 64
ROUNDS = 3
COVERSET, MODEL, IMAGES = str(Path(sys.argv[1]).resolve()), sys.argv[2], Path(sys.argv[3]).resolve()
ENCODER = f"--encoder={MODEL}:pooled"
ON_GPU = "--device=cuda"


def run(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run([COVERSET, *map(str, words), "--quiet"], check=True)
    return time.perf_counter() - start


def write_file(sources: list[Path], folder: Path, index: int) -> None:
    """Parts of four images, so that no two files are copies of each other."""
    draws = random.Random(index)
    picture = Image.new("RGB", (SIDE, SIDE))
    across, down = draws.randrange(64, 160), draws.randrange(64, 160)
    for corner in ((0, 0), (across, 0), (0, down), (across, down)):
        picture.paste(ImageOps.fit(Image.open(draws.choice(sources)), (SIDE, SIDE)), corner)
    picture.save(folder / ("few" if index < FEW_FILES else "rest") / f"{index}.jpg", quality=90)


def pytorch_rate(model: torch.nn.Module, pixels: torch.Tensor) -> float:
    batches = 100
    with torch.inference_mode():
        start = 0.0
        for k in range(-5, batches):
            if k == 0:
                torch.cuda.synchronize()
                start = time.perf_counter()
            features = model(pixel_values=pixels.to("cuda", non_blocking=True)).pooler_output
        features.cpu()
    return batches * PEERS_BATCH / (time.perf_counter() - start)


def speeds(sources: list[Path], work: Path) -> None:
    files = work / "files"
    for part in ("few", "rest"):
        (files / part).mkdir(parents=True)
    with multiprocessing.Pool() as pool:
        pool.map(partial(write_file, sources, files), range(FILES), 256)
    model = transformers.SiglipVisionModel.from_pretrained(MODEL).half().cuda().eval()
    pixels = (2 * torch.rand(PEERS_BATCH, 3, SIDE, SIDE) - 1).half()

    def command_rate(count: int, *words: object) -> float:
        (work / "out.npz").unlink(missing_ok=True)
        return count / run(*words, ON_GPU, "--group-by=none", "-o", work / "out.npz")

    predict = ("predict", work / "gpu.cset")
    rates = {
        "PyTorch, pixels in pinned memory": partial(pytorch_rate, model, pixels.pin_memory()),
        "PyTorch, pixels on the GPU": partial(pytorch_rate, model, pixels.cuda()),
        f"predict, {FILES:,} files": partial(command_rate, FILES, *predict, files),
        f"embed, {FILES:,} files": partial(command_rate, FILES, "embed", files, ENCODER),
        f"predict, {FEW_FILES:,} files": partial(command_rate, FEW_FILES, *predict, files / "few"),
    }
    rounds = [[rate() for rate in rates.values()] for _ in range(ROUNDS)]
    print(f"{torch.cuda.get_device_name():<34} images a second  x PyTorch")
    for k, label in enumerate(rates):
        rate = statistics.median(one[k] for one in rounds)
        ratio = statistics.median(one[k] / one[0] for one in rounds)
        print(f"{label:<34} {rate:>15.0f} {ratio:>10.2f}", flush=True)


def agreement(work: Path) -> None:
    ways = {"cpu": ["--precision=float32"], "gpu": [ON_GPU]}
    for name, options in ways.items():
        run("embed", IMAGES, ENCODER, *options, "-o", work / f"{name}.npz")
        run("split", work / f"{name}.npz", "-o", work / name)
        run("fit", work / name / "support.npz", "-o", work / f"{name}.cset")
    exact, found = (np.load(work / f"{name}.npz")["features"].astype(float) for name in ways)
    by_block = 5 * (exact * found).reshape(len(exact), 5, -1).sum(2)
    print(f"{len(exact)} images: the largest 1 - cosine of each block", 1 - by_block.min(0))
    print("support  new images  coverage  set size")
    for support, new in (("cpu", "cpu"), ("gpu", "gpu"), ("cpu", "gpu"), ("gpu", "cpu")):
        test = work / new / "test.npz"
        run("predict", work / f"{support}.cset", test, "-o", work / "sets.csv")
        with (work / "sets.csv").open() as file:
            sets = [row["set"].split("|") for row in csv.DictReader(file)]
        covered = [label in own for label, own in zip(np.load(test)["labels"], sets, strict=True)]
        size = np.mean([len(own) for own in sets])
        print(f"{support:<8} {new:<10} {np.mean(covered):>9.4f} {size:>9.4f}", flush=True)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as temporary:
        agreement(Path(temporary))
        speeds(sorted(IMAGES.rglob("*.jpg")), Path(temporary))
