"""Both papers' protocols on the default encoder's features, which gives each a row for `ridge`.

The features are kept, so a second run skips the encoding.
"""

import subprocess
import sys
from pathlib import Path

from image_samples import fashion, write_manifest


def main(program: str, data: Path, kept: Path) -> None:
    def run(*words: str | Path) -> None:
        subprocess.run([program, *words], check=True)

    kept.mkdir(parents=True, exist_ok=True)
    manifests = {name: data / name / "manifest.csv" for name in ("histology", "blood", "skin")}
    manifests["fashion"] = write_manifest(
        fashion(data / "fashion", kept, 1500), kept / "fashion.csv"
    )
    files = [kept / f"{name}.npz" for name in manifests]
    for (name, manifest), file in zip(manifests.items(), files, strict=True):
        run("embed", manifest, "--prompts", data / name / "prompts.csv", "--quiet", "-o", file)
    run("compare", *files, "--protocol", "fca", "--ignore-groups", "--shots", "16")
    run("compare", kept / "skin.npz", "--protocol", "ce-vits")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
