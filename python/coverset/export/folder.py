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
# coverset sets the size of the axis that has this name.
BATCH_AXIS = "batch"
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
        width = feature_width(model)
        (write_int8 if int8 else write_float32)(model, folder / "model.onnx")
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
def feature_width(model: Model) -> int:
    if (shape := tuple(model(random_pixels(model, 1, seed=0)).shape))[:-1] != (1,):
        raise ExportError(f"{model.name}: it gives an image the shape {shape}, and not one row")
    return int(shape[1])


def write_int8(model: Model, path: Path) -> None:
    """For one image at a time, since a batch would share its scales."""
    write_onnx(model, path, INT8_OPSET)
    quantise(path, model.name)
    check_export(model, path, LEAST_INT8_COSINE)


def write_float32(model: Model, path: Path) -> None:
    """For batches, unless the model's code is for one image, or lets images affect each other."""
    try:
        write_onnx(model, path, OPSET, in_batches=True)
    except Exception:
        write_onnx(model, path, OPSET)


@torch.no_grad()
def write_onnx(model: Model, path: Path, opset: int, in_batches: bool = False) -> None:
    program = torch.onnx.export(
        model,
        (random_pixels(model, 2 if in_batches else 1, seed=0),),
        input_names=["pixels"],
        output_names=["features"],
        opset_version=opset,
        dynamo=True,
        dynamic_shapes=({0: BATCH_AXIS},) if in_batches else None,
        verbose=False,
    )
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with this machine's paths.
    program.save(path, external_data=True)
    for batch in (1, 3) if in_batches else (1,):
        check_export(model, path, LEAST_COSINE, batch)


def random_pixels(model: Model, count: int, seed: int) -> torch.Tensor:
    crop = model.preprocessing["crop"]
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(count, 3, crop["height"], crop["width"], generator=generator)


@torch.no_grad()
def check_export(model: Model, path: Path, least_cosine: float, batch: int = 1) -> None:
    """On other pixels than were traced, against each image alone."""
    probes = random_pixels(model, batch, seed=1)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    exported = torch.from_numpy(session.run(None, {"pixels": probes.numpy()})[0])
    alone = torch.cat([model(probe) for probe in probes.split(1)])
    cosine = torch.cosine_similarity(exported.double(), alone.double()).min().item()
    if not cosine >= least_cosine:
        raise ExportError(f"{model.name}: its export matches PyTorch only to cosine {cosine}")


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return str(digest.hexdigest())
