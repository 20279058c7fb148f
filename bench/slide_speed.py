"""A tile of a 40,000-pixel JPEG slide against a JPEG tile from a folder, on one core."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from command import seconds_for
from files import write_slide
from PIL import Image

FILES = 500


def seconds_a_tile(coverset: Path, *words: str) -> float:
    Path("out.npz").unlink(missing_ok=True)
    embed = [coverset, "embed", *words, "--threads=1", "--quiet", "-o", "out.npz"]
    return seconds_for(subprocess.check_call, embed) / len(np.load("out.npz")["features"])


def main(coverset: Path) -> None:
    write_slide(Path("slide.tif"), (1, 4, 16))
    Path("tiles").mkdir()
    for k in range(FILES):
        coarse = np.random.default_rng(k).integers(60, 220, (56, 56, 3), np.uint8)
        Image.fromarray(coarse.repeat(4, 0).repeat(4, 1)).save(f"tiles/{k}.jpg")
    before = seconds_a_tile(coverset, "tiles", "--group-by=none")
    slide = seconds_a_tile(coverset, "slide.tif", "--mpp=0.5", "--tile=224")
    folder = (before + seconds_a_tile(coverset, "tiles", "--group-by=none")) / 2
    print(
        f"A slide's tile takes {1000 * slide:.1f} ms, and a file {1000 * folder:.1f} ms: "
        f"{folder / slide:.2f}x"
    )


if __name__ == "__main__":
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=Path("build").resolve()) as temporary:
        os.chdir(temporary)
        main(program)
