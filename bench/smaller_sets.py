"""What each choice does to set size, on the same draws from up to 90 images a class.

Encoding takes about 20 minutes on two cores. The features are kept, so a second run skips that.
"""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from image_samples import sample

import coverset

SIGLIP, DINO = "google/siglip-base-patch16-224", "facebook/dinov2-small"
FIRST_DINO = "timm/vit_small_patch16_224.dino"
DRAWS = 100
Blocks = list[np.ndarray]


def embedded(manifest: Path, encoder: str, **options: Any) -> Path:
    name = "-".join(
        [manifest.stem, Path(encoder).name, *(Path(str(x)).stem for x in options.values())]
    )
    output = manifest.with_name(f"{name}.npz")
    coverset.embed(manifest, encoder, output=output, group_by="none", **options)
    return output


def pooled(manifest: Path, model: str, **options: Any) -> Blocks:
    arrays = np.load(embedded(manifest, f"{model}:pooled", **options))
    return np.hsplit(arrays["features"], np.cumsum(arrays["blocks"])[:-1])


def draws(
    labels: np.ndarray, blocks: Blocks, tested: Blocks | None = None, shots: int = 19, **how: Any
) -> np.ndarray:
    """Each draw's coverage and mean size. `tested` has other features for the test rows."""
    fitted, new = np.hstack(blocks), np.hstack(tested or blocks)
    model = coverset.ConformalClassifier(blocks=[block.shape[1] for block in blocks], **how)
    by_class = [np.flatnonzero(labels == name) for name in np.unique(labels)]
    results = []
    for seed in range(DRAWS):
        shuffled = np.random.default_rng(seed).permuted(by_class, axis=1)
        support, test = shuffled[:, :shots].ravel(), shuffled[:, shots:].ravel()
        sets = model.fit(fitted[support], labels[support]).predict_set(new[test])
        results.append([sets[labels[test, None] == model.classes_].mean(), sets.sum(1).mean()])
    return np.array(results)


def report(data: Path, kept: Path) -> None:
    manifest = sample(data, kept)
    stored = np.load(embedded(manifest, f"{SIGLIP}:inner"))
    inner, labels = stored["features"], stored["labels"]
    default, dino = pooled(manifest, SIGLIP), pooled(manifest, DINO)
    noise = np.random.default_rng(0).standard_normal(default[0].shape, np.float32)
    baseline = draws(labels, [inner])[:, 1]
    print(f"{data.name}: coverage / size (its standard error), and the size over that of :inner")

    def show(name: str, blocks: Blocks, tested: Blocks | None = None, **how: Any) -> None:
        coverage, size = draws(labels, blocks, tested, **how).T
        print(
            f"  {name:<28} {coverage.mean():.3f} / {size.mean():.3f}"
            f" ({size.std(ddof=1) / np.sqrt(DRAWS):.3f})  {size.mean() / baseline.mean():.3f}",
            flush=True,
        )

    show("SigLIP's own feature", default[:1])
    show(":early", [inner[:, default[0].shape[1] :]])
    show(":inner", [inner])
    show(":pooled, the default", default)
    show("that, at equal weight", [np.hstack(default)])
    show("that, and noise", [*default, noise])
    show("that, and noise, joined", [np.hstack([*default, noise / np.sqrt(5 * noise.shape[1])])])
    show("DINOv2 small", dino)
    show("DINO small", pooled(manifest, FIRST_DINO))
    show("SigLIP and DINOv2 small", default + dino)
    if data.name not in ("histology", "blood", "skin"):
        return
    turned, dino_turned = pooled(manifest, SIGLIP, views=4), pooled(manifest, DINO, views=4)
    show("SigLIP, 4 views", turned)
    show("DINOv2 small, 4 views", dino_turned)
    show("both, 4 views", turned + dino_turned)
    show("39 labels", default, shots=39)
    show("16 labels", default, shots=16)
    show("16 labels, smoothed", default, shots=16, smooth=True)
    show("marginal", default, guarantee="marginal")
    show("alpha 0.2", default, alpha=0.2)
    text = np.load(embedded(manifest, f"{SIGLIP}:pooled", prompts=data / "prompts.csv"))
    scale = float(text["logit_scale"])
    show(
        "prompts",
        default,
        classes=text["classes"],
        prototypes=text["prototypes"],
        logit_scale=scale,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:]:
        report(Path(name), Path(sys.argv[1]))
