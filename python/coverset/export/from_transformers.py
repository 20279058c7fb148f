"""Loads a transformers model."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers

from coverset.download import split_revision
from coverset.export import ExportError, Recipe, checkpoints, preprocessing
from coverset.export.published import Published, with_patch_mean


@dataclass(frozen=True)
class Architecture:
    class_name: str
    features: Callable[[Any, torch.Tensor], torch.Tensor]
    has_text: bool = False
    load_options: dict[str, bool] = field(default_factory=dict)


def joint_features(model: Any, pixels: torch.Tensor) -> Any:
    return model.get_image_features(pixel_values=pixels).pooler_output


def class_token(model: Any, pixels: torch.Tensor) -> Any:
    return model(pixel_values=pixels).last_hidden_state[:, 0]


def class_and_patch_mean(model: Any, pixels: torch.Tensor) -> Any:
    return with_patch_mean(model(pixel_values=pixels).last_hidden_state, first_patch=1)


def pooled(model: Any, pixels: torch.Tensor) -> Any:
    return model(pixel_values=pixels).pooler_output


def projected(model: Any, pixels: torch.Tensor) -> Any:
    return model(pixel_values=pixels).image_embeds


PROJECTED_CLIP = Architecture("CLIPVisionModelWithProjection", projected)
ARCHITECTURES = {
    "siglip": Architecture("SiglipModel", joint_features, has_text=True),
    "clip": Architecture("CLIPModel", joint_features, has_text=True),
    # A classifier's checkpoint has no pooler, and a new one would have random weights.
    "vit": Architecture("ViTModel", class_token, load_options={"add_pooling_layer": False}),
    "dinov2": Architecture("Dinov2Model", class_token),
    "dinov2_with_registers": Architecture("Dinov2WithRegistersModel", class_token),
    "dinov3_vit": Architecture("DINOv3ViTModel", pooled),
    "dinov3_convnext": Architecture("DINOv3ConvNextModel", pooled),
    "clip_vision_model": Architecture("CLIPVisionModel", pooled),
}


def load(source: str, config: dict[str, Any], published: Published) -> Recipe:
    model, revision = (source, None) if Path(source).is_dir() else split_revision(source)

    def part(loader: Any, **options: Any) -> Any:
        return loader.from_pretrained(model, revision=revision, trust_remote_code=False, **options)

    architecture = ARCHITECTURES[config["model_type"]]
    if config.get("architectures") == [PROJECTED_CLIP.class_name]:
        architecture = PROJECTED_CLIP
    network, report = part(
        getattr(transformers, architecture.class_name),
        dtype=torch.float32,
        output_loading_info=True,
        **architecture.load_options,
    )
    if missing := sorted(report["missing_keys"]):
        raise ExportError(f"{source}: it lacks {len(missing)} weights, such as {missing[0]}")
    if surplus := checkpoints.without_heads(report["unexpected_keys"]):
        raise ExportError(
            f"{source}: it has {len(surplus)} weights that {architecture.class_name} would drop, "
            f"such as {surplus[0]}. Load it as its authors do in a recipe, and give "
            "coverset-export --recipe FILE"
        )
    features = class_and_patch_mean if published.patch_mean else architecture.features
    if published.pixels:
        steps = reference = published.pixels.transform()
    else:
        processor = part(transformers.AutoImageProcessor)
        steps = preprocessing.of_processor(processor.to_dict(), source)

        def reference(picture: Any) -> Any:
            return processor(picture, return_tensors="pt")["pixel_values"]

    tokenizer = functools.cache(lambda: part(transformers.AutoTokenizer))

    def embed(text: str) -> Any:
        # SigLIP reads its last position, so it needs the full, unmasked padding of training.
        length = network.config.text_config.max_position_embeddings
        cased = text.lower() if published.lowercase else text
        tokens = tokenizer()(cased, padding="max_length", max_length=length, return_tensors="pt")
        if tokens["input_ids"].shape[1] > length:
            raise ExportError(f"the prompt {text!r} passes the model's limit of {length} tokens")
        return network.get_text_features(input_ids=tokens["input_ids"]).pooler_output

    return Recipe(
        network,
        steps,
        image=lambda pixels: features(network, pixels),
        text=embed if architecture.has_text else None,
        # SigLIP's bias is left out, since it cancels in a softmax.
        logit_scale=network.logit_scale.exp().item() if architecture.has_text else None,
        reference=reference,
    )
