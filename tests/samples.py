"""Small inputs: features, images, and an encoder that needs no PyTorch."""

import json
from pathlib import Path

import numpy as np
import onnx.parser
import xxhash
from command_line import run
from PIL import Image
from seeded_models import write_safetensors

CLASSES = ["bcc", "mel", "nv"]
SIDE = 12


def arrays(rows=60, seed=0, width=20):
    centres = np.random.default_rng(99).normal(size=(3, width)) * 0.4 + 1
    labels = np.arange(rows) % 3
    noise = np.random.default_rng(seed).normal(size=(rows, width))
    return {
        "features": (centres[labels] + 0.6 * noise).astype(np.float32),
        "labels": labels,
        "classes": np.array(CLASSES),
        "prototypes": centres,
        "logit_scale": 30.0,
    }


def save(name, rows=60, seed=0, **changes):
    """A change to None drops that array."""
    merged = arrays(rows, seed) | changes
    np.savez(name, **{key: value for key, value in merged.items() if value is not None})
    return name


def table(rows=60, seed=0):
    """A pandas table of those features, in which each group has two rows."""
    import pandas as pd  # The exporter's tests use this file, and have no pandas.

    stored = arrays(rows, seed)
    details = {
        "id": [f"{i:05}" for i in range(rows)],
        "label": stored["classes"][stored["labels"]],
        "group": [f"p{i // 2}" for i in range(rows)],
    }
    return pd.DataFrame(details).join(pd.DataFrame(stored["features"]).add_prefix("f"))


def p_values(predictor, *words):
    run("predict", predictor, *words, "-o", "p_values.npz")
    return np.load("p_values.npz")["p_values"]


def write_encoder(folder, weights="a" * 64, side=SIDE, **preprocessing):
    """Its features are its input, so they show exactly what preprocessing did."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    width = 3 * side * side
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17]>
        flatten (float[1, 3, {side}, {side}] pixels) => (float[1, {width}] features) {{
            features = Flatten(pixels)
        }}"""
    ).SerializeToString()
    (folder / "model.onnx").write_bytes(model)
    square = {"height": side, "width": side}
    description = {
        "format_version": 1,
        "name": "flatten",
        "source": "nowhere",
        "weights": weights,
        "width": width,
        "logit_scale": 50,
        "preprocessing": {
            "resize": square,
            "crop": square,
            "filter": "bicubic",
            "rescale": 1 / 255,
            "mean": [0.4, 0.5, 0.6],
            "std": [0.2, 0.3, 0.4],
        }
        | preprocessing,
        "checksums": {"model.onnx": xxhash.xxh3_64_hexdigest(model)},
    }
    (folder / "encoder.json").write_text(json.dumps(description))
    return folder


def write_model(folder, seed=0, surplus=(), **changes):
    """A tiny ViT with random weights, as the hub has one."""
    random, width, tensors = np.random.default_rng(seed), 24, {}

    def add(name, *shape):
        tensors[f"{name}.weight"] = random.normal(len(shape) == 1, 0.2, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.2, shape[0])

    tensors["embeddings.cls_token"] = random.normal(0, 0.2, (1, 1, width))
    tensors["embeddings.position_embeddings"] = random.normal(0, 0.2, (1, 17, width))
    add("embeddings.patch_embeddings.projection", width, 3, 4, 4)
    add("layernorm", width)
    for block in (f"encoder.layer.{k}." for k in range(3)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            add(f"{block}attention.{name}", width, width)
        add(block + "layernorm_before", width)
        add(block + "layernorm_after", width)
        add(block + "intermediate.dense", 40, width)
        add(block + "output.dense", width, 40)
    config = {"model_type": "vit", "hidden_size": width, "intermediate_size": 40, "image_size": 16}
    config |= {"num_hidden_layers": 3, "num_attention_heads": 2, "patch_size": 4}
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_safetensors(folder / "model.safetensors", tensors | dict(surplus))
    (folder / "config.json").write_text(json.dumps(config | changes))
    (folder / "preprocessor_config.json").write_text('{"size": 16}')
    return folder


def flat_features(picture):
    """What `write_encoder`'s model makes of a picture that is its size already."""
    pixels = (np.asarray(picture) / 255 - [0.4, 0.5, 0.6]) / [0.2, 0.3, 0.4]
    vector = pixels.transpose(2, 0, 1).ravel()
    return vector / np.linalg.norm(vector)


def store_prompt(encoder, text, embedding):
    path = encoder / "prompts" / f"{xxhash.xxh3_128_hexdigest(text.encode())}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(list(embedding)))


def write_class_folders(root, each=10, seed=0):
    """Noisy images, in which each class is tinted in its own channel."""
    random = np.random.default_rng(seed)
    for channel, name in enumerate(CLASSES):
        (Path(root) / name).mkdir(parents=True)
        for i in range(each):
            pixels = random.integers(0, 200, (14, 16, 3), np.uint8)
            pixels[..., channel] += 25
            Image.fromarray(pixels).save(Path(root) / name / f"{i}.png")
    return Path(root)
