"""Writes an encoder folder: the image tower in ONNX, and encoder.json to describe it."""

import json
import tempfile
from pathlib import Path

import onnxruntime
import torch
import xxhash

from coverset.export import ExportError, pixels
from coverset.export.int8 import quantise
from coverset.export.model import Model
from coverset.export.prompts import PromptTable, write_embeddings

LEAST_COSINE = 0.99999
LEAST_INT8_COSINE = 0.9
# ONNX Runtime 1.24 has no CUDA kernel for the Pad of later opsets.
OPSET = 18
# int8 never runs there. In another opset it would round otherwise, and so be another encoder.
INT8_OPSET = 20
# It rises when a correction changes some model's features, so that older exports can be told.
REVISION = 2


def write_folder(model: Model, prompts: PromptTable | None, output: Path, int8: bool) -> None:
    """The folder appears whole or not at all."""
    reference = model.recipe.reference or model.recipe.preprocessing
    if callable(reference):
        pixels.check(model.preprocessing, reference, model.name)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".coverset-") as temporary:
        folder = Path(temporary) / "encoder"
        folder.mkdir()
        if prompts:
            write_embeddings(model.embed_prompts(prompts), folder)
        width = write_onnx(model, folder / "model.onnx", INT8_OPSET if int8 else OPSET)
        if int8:
            quantise(folder / "model.onnx", model.name)
            check_export(model, folder / "model.onnx", LEAST_INT8_COSINE)
        description = {
            "format_version": earliest_format(model, int8),
            "revision": REVISION,
            **({"int8": True} if int8 else {}),
            **({"by_class": True} if model.recipe.prototype else {}),
            "name": model.name,
            "source": model.source,
            "weights": model.weights_hash(),
            "width": width,
            "logit_scale": model.recipe.logit_scale,
            "preprocessing": model.preprocessing,
            "checksums": {path.name: checksum(path) for path in sorted(folder.glob("model.*"))},
        }
        text = json.dumps(description, indent=1) + "\n"
        (folder / "encoder.json").write_text(text)
        try:
            folder.rename(output)
        except OSError:
            # Jobs that start together all export the same model, and only one can come first.
            finished = output / "encoder.json"
            if not finished.exists() or finished.read_text() != text:
                raise


def earliest_format(model: Model, int8: bool) -> int:
    if model.source and not Path(model.source).is_absolute():
        return 5
    if model.recipe.prototype or "fundus" in model.preprocessing:
        return 4
    return 3 if int8 else 2 if "place" in model.preprocessing else 1


@torch.no_grad()
def write_onnx(model: Model, path: Path, opset: int) -> int:
    """Gives its width."""
    traced = random_pixels(model, seed=0)
    if (shape := tuple(model(traced).shape))[:-1] != (1,):
        raise ExportError(f"{model.name}: it gives an image the shape {shape}, and not one row")
    program = torch.onnx.export(
        model,
        (traced,),
        input_names=["pixels"],
        output_names=["features"],
        opset_version=opset,
        dynamo=True,
        verbose=False,
    )
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with this machine's paths.
    program.save(path, external_data=True)
    check_export(model, path, LEAST_COSINE)
    return int(shape[1])


def random_pixels(model: Model, seed: int) -> torch.Tensor:
    crop = model.preprocessing["crop"]
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(1, 3, crop["height"], crop["width"], generator=generator)


@torch.no_grad()
def check_export(model: Model, path: Path, least_cosine: float) -> None:
    """On other pixels than were traced."""
    probe = random_pixels(model, seed=1)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    exported = torch.from_numpy(session.run(None, {"pixels": probe.numpy()})[0])
    cosine = torch.cosine_similarity(exported.double(), model(probe).double()).item()
    if not cosine >= least_cosine:
        raise ExportError(f"{model.name}: its export matches PyTorch only to cosine {cosine}")


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return str(digest.hexdigest())
