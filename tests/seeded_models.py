"""Weights that depend only on their names and shapes, so any code can be given the same."""

import json
import zlib
from pathlib import Path

import numpy as np
from PIL import Image


def seeded_values(name, shape):
    if not shape:
        return np.float32(3)
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape).astype("f4")
    if len(shape) > 1:
        return values / values[0].size ** 0.5
    return values / 10 + name.endswith(("weight", "gamma", "running_var"))


def write_safetensors(path, tensors):
    header, body = {"__metadata__": {"format": "pt"}}, bytearray()
    for name, values in tensors.items():
        ends = [len(body), len(body) + 4 * values.size]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": ends}
        body += values.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + body)


def write_seeded_model(folder, files, shapes):
    """`files` has the content of each JSON file, and `shapes` that of each tensor."""
    Path(folder).mkdir(exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_text(json.dumps(content))
    tensors = {name: seeded_values(name, shape) for name, shape in shapes.items()}
    write_safetensors(Path(folder, "model.safetensors"), tensors)


def write_smooth_images(folder):
    """Smooth, since int8 is not judged on white noise."""
    Path(folder).mkdir(exist_ok=True)
    coarse = np.random.RandomState(0).randint(0, 256, (3, 8, 8, 3), np.uint8)
    pictures = [Image.fromarray(x).resize((250, 260), Image.BILINEAR) for x in coarse]
    for k, picture in enumerate(pictures):
        picture.save(f"{folder}/{k}.png")
    return pictures
