"""A tiny model of each native layout. As a program, it stores PyTorch's features in a folder."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from safetensors.torch import load_file, save_file
from seeded import seeded
from seeded_models import write_seeded_model, write_smooth_images

from coverset.export import pixels
from coverset.export.model import load_published

SIZES = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 2}
TOWER = SIZES | {"image_size": 32, "patch_size": 8, "intermediate_size": 40}
DINO = SIZES | {"image_size": 56, "patch_size": 8}
TEXT = SIZES | {"intermediate_size": 8, "vocab_size": 9}
TEXT |= {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 2}
BOTH = {"vision_config": TOWER, "text_config": TEXT}
SQUARE = {"size": {"height": 32, "width": 32}}
CROPPED = {"size": {"shortest_edge": 36}, "crop_size": {"height": 32, "width": 32}}
OBLONG = CROPPED | {"crop_size": {"height": 24, "width": 32}}

# The model's class and options, and its processor's. A folder is named by its key.
TRANSFORMERS = {
    "siglip": ("SiglipModel", BOTH, "Siglip", SQUARE),
    "siglip2-tiny": ("SiglipModel", BOTH, "Siglip", SQUARE | {"resample": 2}),
    "clip": ("CLIPModel", BOTH | {"projection_dim": 10}, "CLIP", CROPPED),
    "clip-tower": ("CLIPVisionModel", TOWER, "CLIP", CROPPED),
    "clip-projected": ("CLIPVisionModelWithProjection", TOWER, "CLIP", CROPPED),
    "vit": ("ViTModel", TOWER | {"qkv_bias": False}, "ViT", SQUARE | {"do_normalize": False}),
    "vit-classifier": ("ViTForImageClassification", TOWER, "ViT", SQUARE),
    "dinov2": ("Dinov2Model", DINO, "Bit", OBLONG),
    "registers": ("Dinov2WithRegistersModel", DINO | {"num_hidden_layers": 6}, "Bit", OBLONG),
    "midnight": ("Dinov2Model", DINO | {"patch_size": 28, "use_swiglu_ffn": True}, "Bit", CROPPED),
}

SWIGLU = {"mlp_layer": timm.layers.SwiGLUPacked, "act_layer": torch.nn.SiLU}
SCALED = {"init_values": 1e-5}
COARSE = {"img_size": 224, "patch_size": 56}
PLAIN = "vit_base_patch32_224"
# The architecture, the arguments that its configuration has, and those that it lacks.
TIMM = {
    "plain": (PLAIN, {"pre_norm": True, "qkv_bias": False}, {}),
    "averaged": (PLAIN, {"global_pool": "avg", "class_token": False}, {}),
    "normed-first": (PLAIN, {"global_pool": "avg", "fc_norm": False, "reg_tokens": 2}, {}),
    "dynamic": (PLAIN, {"img_size": 96, "dynamic_img_size": True}, {}),
    "UNI": ("vit_large_patch32_224", {}, SCALED),
    "UNI2-h": (
        "vit_giant_patch14_224",
        COARSE,
        SWIGLU | SCALED | {"mlp_ratio": 5.33334, "reg_tokens": 8, "no_embed_class": True},
    ),
    "Virchow2": (
        "vit_huge_patch14_224",
        COARSE | SCALED | {"mlp_ratio": 5.3375, "global_pool": "", "reg_tokens": 4},
        SWIGLU,
    ),
    "H-optimus-0": ("vit_giant_patch14_reg4_dinov2", COARSE, {}),
    "prov-gigapath": ("vit_giant_patch14_dinov2", {"img_size": 224, "patch_size": 16}, {}),
}


def save_transformers(name, dtype=torch.float32, **saving):
    class_name, options, family, pixels = TRANSFORMERS[name]
    kind = getattr(transformers, class_name)
    model = kind(kind.config_class(**options))
    model.load_state_dict(seeded(model.state_dict()))
    model.to(dtype).save_pretrained(name, **saving)
    getattr(transformers, f"{family}ImageProcessor")(**pixels).save_pretrained(name)


def save_timm(name, architecture, stated, unstated):
    stated = stated | {"embed_dim": 24, "depth": 3, "num_heads": 2}
    model = timm.create_model(architecture, num_classes=0, **stated, **unstated)
    pixels = {"input_size": [3, 224, 224], "crop_pct": 0.9, "mean": [0.1, 0.2, 0.3]}
    pixels["crop_mode"] = "squash" if name == "averaged" else "center"
    config = {"architecture": architecture, "num_classes": 0, "model_args": stated}
    Path(name).mkdir()
    Path(name, "config.json").write_text(json.dumps(config | {"pretrained_cfg": pixels}))
    save_file(seeded(model.state_dict()), f"{name}/model.safetensors")


def unit(rows):
    return torch.nn.functional.normalize(rows.double(), dim=-1)


def pixels_for(model):
    """Also saves them in images/."""
    planes = [pixels.apply(model.preprocessing, x) for x in write_smooth_images("images")]
    return torch.tensor(np.array(planes).transpose(0, 3, 1, 2), dtype=torch.float32)


def inner_features(model, planes, blocks, skipped):
    states = model(planes, output_hidden_states=True).hidden_states
    patches = [torch.nn.functional.layer_norm(states[k][:, skipped:], [24]) for k in blocks]
    return unit(torch.cat([unit(tokens.mean(1)) for tokens in patches], 1))


def pooled_features(model, planes, blocks, skipped):
    """Without the model's own feature."""
    states = model(planes, output_hidden_states=True).hidden_states
    layers = [torch.nn.functional.layer_norm(states[k][:, skipped:], [24]) for k in blocks]
    rows, columns = (side // model.config.patch_size for side in planes.shape[2:])
    y, x = ((2 * torch.arange(count) + 1) / count - 1 for count in (rows, columns))
    squared = (y[:, None] ** 2 + x**2).flatten()
    poolings = [
        lambda tokens: tokens.mean(1),
        lambda tokens: tokens.std(1),
        lambda tokens: torch.exp(-squared / 0.4) @ tokens,
        lambda tokens: torch.exp(-squared / 0.12) @ tokens,
    ]
    return torch.cat([unit(sum(unit(pool(tokens)) for tokens in layers)) for pool in poolings], 1)


def record_of(name):
    """The model in that folder, with seeded weights, and its features."""
    files = {path.name: json.loads(path.read_text()) for path in sorted(Path(name).glob("*.json"))}
    shapes = {key: list(x.shape) for key, x in load_file(f"{name}/model.safetensors").items()}
    write_seeded_model(name, files, shapes)
    model = load_published(name)
    features = {"": unit(model(pixels_for(model)))}
    if name == "registers":
        network = transformers.AutoModel.from_pretrained(name)
        features[":early"] = inner_features(network, pixels_for(model), (2, 3, 4), 5)
        pooled = pooled_features(network, pixels_for(model), (2, 3, 4, 5), 5)
        features[":pooled"] = unit(torch.cat([features[""], pooled], 1))
    features = {suffix: rows.numpy().round(7).tolist() for suffix, rows in features.items()}
    return {"files": files, "shapes": shapes, "features": features}


@torch.no_grad()
def store_all(folder):
    for name in TRANSFORMERS | TIMM:
        save_timm(name, *TIMM[name]) if name in TIMM else save_transformers(name)
        record = record_of(name)
        (folder / f"{name}.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        store_all(destination)
