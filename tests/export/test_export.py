"""Exported encoders against the PyTorch models that they came from."""

import json
import shutil
import string
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import transformers
from command_line import BIN, ROOT, refused, run, shared_data
from PIL import Image
from samples import CLASSES, write_class_folders

from coverset.export import Padded, Recipe
from coverset.export.folder import write_folder
from coverset.export.model import Model, load_published
from coverset.export.prompts import read_prompts

EXPORT = {"program": BIN / "coverset-export"}
TOWER = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
}
VISION = TOWER | {"image_size": 32, "patch_size": 8}
TEXT = TOWER | {
    "vocab_size": 60,
    "max_position_embeddings": 24,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
STRETCH = {"size": {"height": 32, "width": 32}}
CROP = {"size": {"shortest_edge": 37}, "crop_size": {"height": 32, "width": 32}}
PROMPTS = {name: [f"a {name}", f'{name}, "seen" close'] for name in CLASSES}


def tiny_model(kind):
    torch.manual_seed(0)
    t = transformers
    towers = {"text_config": TEXT, "vision_config": VISION}
    if kind == "siglip":
        return t.SiglipModel(t.SiglipConfig(**towers)), t.SiglipImageProcessorPil(**STRETCH)
    if kind == "clip":
        model = t.CLIPModel(t.CLIPConfig(**towers, projection_dim=24))
        return model, t.CLIPImageProcessorPil(**CROP)
    if kind == "vit":
        return t.ViTForImageClassification(t.ViTConfig(**VISION)), t.ViTImageProcessorPil(**STRETCH)
    if kind == "clip_vision_model":
        return t.CLIPVisionModel(t.CLIPVisionConfig(**VISION)), t.CLIPImageProcessorPil(**CROP)
    if kind == "projected_clip":
        model = t.CLIPVisionModelWithProjection(t.CLIPVisionConfig(**VISION, projection_dim=24))
        return model, t.CLIPImageProcessorPil(**CROP)
    if kind == "dinov3":
        model = t.DINOv3ViTModel(t.DINOv3ViTConfig(**VISION, num_register_tokens=4))
        return model, t.DINOv3ViTImageProcessor(**STRETCH)
    if kind == "dinov3_convnext":
        config = t.DINOv3ConvNextConfig(
            hidden_sizes=[8, 8, 16, 16], depths=[1] * 4, initializer_range=0.3
        )
        return t.DINOv3ConvNextModel(config), t.DINOv3ViTImageProcessor(**STRETCH)
    if kind == "registers":
        config = t.Dinov2WithRegistersConfig(**VISION | {"image_size": 72})
        return t.Dinov2WithRegistersModel(config), t.BitImageProcessorPil(**CROP)
    # As in the published model, its positions are learnt at another size than it is used at.
    model = t.Dinov2Model(t.Dinov2Config(**VISION | {"image_size": 56}))
    return model, t.BitImageProcessorPil(**CROP)


def tiny_tokenizer():
    letters = [letter + end for letter in string.ascii_lowercase + ',"' for end in ("", "</w>")]
    words = ["<|startoftext|>", "<|endoftext|>", *letters]
    return transformers.CLIPTokenizer(vocab={word: i for i, word in enumerate(words)}, merges=[])


def save_tiny(kind, folder="model"):
    model, processor = tiny_model(kind)
    for part in (model, processor, tiny_tokenizer()):
        part.save_pretrained(folder)
    return model.eval(), processor


def write_prompts():
    rows = [
        f'{name},"{text.replace(chr(34), 2 * chr(34))}"'
        for name in CLASSES
        for text in PROMPTS[name]
    ]
    Path("prompts.csv").write_text("\n".join(["label,prompt", *rows]))
    return ("--prompts", "prompts.csv")


def unit(vectors):
    return torch.nn.functional.normalize(vectors.double(), dim=-1).numpy()


@torch.no_grad()
def torch_features(model, processor, paths):
    pictures = [Image.open(path) for path in paths]
    if "dinov3" in model.config.model_type:
        # Its processor does not round to 8 bits. The export holds the two within a grey level.
        pictures = [picture.resize((32, 32), Image.BILINEAR) for picture in pictures]
    pixels = processor(pictures, return_tensors="pt")["pixel_values"]
    if hasattr(model, "get_image_features"):
        return unit(model.get_image_features(pixel_values=pixels).pooler_output)
    if hasattr(model, "visual_projection"):
        return unit(model(pixels).image_embeds)
    if model.config.model_type != "vit":
        return unit(model(pixels).pooler_output)
    return unit(model.base_model(pixels).last_hidden_state[:, 0])


WITHOUT_TEXT = ["vit", "dinov2", "registers", "dinov3", "dinov3_convnext"]
WITHOUT_TEXT += ["clip_vision_model", "projected_clip"]


@pytest.mark.parametrize("kind", ["siglip", "clip", *WITHOUT_TEXT])
def test_features_and_prototypes_match_pytorch(kind):
    model, processor = save_tiny(kind)
    images = write_class_folders("images", 3)
    write_folder(load_published("model"), None, Path("encoder"), int8=False)
    assert str(ROOT).encode() not in Path("encoder/model.onnx").read_bytes()
    assert onnx.load("encoder/model.onnx").opset_import[0].version == 18
    embed = ("embed", images, "--encoder", "encoder", "-o", "out.npz")
    if kind in WITHOUT_TEXT:
        refused(*embed, *write_prompts(), saying=["no text tower"])
        run(*embed)
    else:
        run(*embed, *write_prompts())
    out = np.load("out.npz")
    reference = torch_features(model, processor, [images / name for name in out["ids"]])
    assert (out["features"] * reference).sum(1).min() >= 0.99999
    assert (reference[0] * reference[1]).sum() < 0.999, "the model must tell images apart"

    if "prototypes" in out:
        padding = {"padding": "max_length", "max_length": 24, "return_tensors": "pt"}
        for name, prototype in zip(CLASSES, out["prototypes"], strict=True):
            tokens = tiny_tokenizer()(PROMPTS[name], **padding)["input_ids"]
            embeddings = model.get_text_features(input_ids=tokens).pooler_output.detach()
            np.testing.assert_allclose(prototype, unit(embeddings).mean(0), atol=1e-5)
        assert out["logit_scale"] == pytest.approx(model.logit_scale.exp().item())


def test_int8_is_close_alike_in_any_batch_and_another_encoder():
    save_tiny("clip")
    images = write_class_folders("images", 3)
    run("model", "-o", "float", **EXPORT)
    run("model", "--int8", "-o", "int8", **EXPORT)
    assert onnx.load("int8/model.onnx").opset_import[0].version == 20
    for name in ("float", "int8"):
        run("embed", images, "--encoder", name, *write_prompts(), "-o", f"{name}.npz")
    exact, rounded = np.load("float.npz"), np.load("int8.npz")
    assert 0.9 < (exact["features"] * rounded["features"]).sum(1).min() < 0.99999
    np.testing.assert_array_equal(exact["prototypes"], rounded["prototypes"])
    run("embed", images / "nv/1.png", "--encoder", "int8", "--threads", 1, "-o", "one.npz")
    np.testing.assert_array_equal(np.load("one.npz")["features"][0], rounded["features"][7])
    run("fit", "float.npz", "-o", "m.cset")
    refused("predict", "m.cset", "int8.npz", saying=["another encoder", "model:int8"])


def test_prompts_embedded_at_export_need_no_model_and_others_need_the_same_one():
    model, _ = save_tiny("clip")
    run("model", "-o", "encoder", *write_prompts(), **EXPORT)
    shutil.rmtree("model")
    embed = ("embed", write_class_folders("images", 1), "--encoder", "encoder", "-o", "out.npz")
    run(*embed, *write_prompts())
    assert np.load("out.npz")["prototypes"].shape == (3, 24)

    save_tiny("clip")
    model.logit_scale.data += 1
    model.save_pretrained("model")
    Path("prompts.csv").write_text("label,prompt\nbcc,x\nmel,y\nnv,z")
    refused(*embed, "--prompts", "prompts.csv", saying=["weights have changed"])


def test_siglip2_lowercases_prompts_and_adds_none_to_an_export_that_did_not():
    model, processor = tiny_model("siglip")
    letters = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *string.ascii_letters]
    vocab = {letter: i for i, letter in enumerate(letters)}
    tokenizer = transformers.GemmaTokenizer(vocab=vocab, merges=[], padding_side="right")
    for part in (model, processor, tokenizer):
        part.save_pretrained("cased")
    shutil.copytree("cased", "siglip2-tiny")
    Path("prompts.csv").write_text("prompt\nMelanoma\nmelanoma")
    cased, lowered = load_published("cased"), load_published("siglip2-tiny")
    before, after = (
        one.embed_prompts(read_prompts(Path("prompts.csv"))) for one in (cased, lowered)
    )
    assert after["Melanoma"] == after["melanoma"] == before["melanoma"] != before["Melanoma"]

    Path("old").mkdir()
    old = {"source": lowered.source, "weights": cased.weights_hash()}
    Path("old/encoder.json").write_text(json.dumps(old))
    refused("old", "--prompts", "prompts.csv", saying=["earlier coverset", "fit again"], **EXPORT)


def test_a_failed_export_leaves_nothing():
    save_tiny("clip")
    Path("long.csv").write_text("label;prompt\nbcc;" + "word " * 30)
    refused("model", "-o", "out", "--prompts", "long.csv", saying=["24 tokens"], **EXPORT)
    refused("model", "-o", "model", saying=["not empty"], **EXPORT)
    config = json.loads(Path("model/config.json").read_text())
    config["vision_config"]["num_hidden_layers"] = 3
    Path("model/config.json").write_text(json.dumps(config))
    refused("model", "-o", "out", saying=["lacks"], **EXPORT)
    transformers.ResNetConfig().save_pretrained("model")
    refused("model", "-o", "out", saying=["resnet", "siglip, clip, vit, dinov2"], **EXPORT)
    assert [path.name for path in Path().iterdir() if path.is_dir()] == ["model"]


def test_the_default_encoder_gives_the_published_models_features():
    blood = shared_data("blood")
    name = "google/siglip-base-patch16-224"
    try:
        model = transformers.AutoModel.from_pretrained(name)
    except OSError:
        pytest.skip(f"needs {name} from the hub")
    rows = [line.split(",") for line in (blood / "manifest.csv").read_text().splitlines()[1::300]]
    lines = [f"{blood / path},{label}" for path, label, *_ in rows]
    Path("few.csv").write_text("\n".join(["path,label", *lines]))
    run("embed", "few.csv", "--prompts", blood / "prompts.csv", "-o", "pooled.npz")
    run("embed", "few.csv", "--encoder", name, "--precision", "float32", "-o", "exact.npz")
    pooled, exact = np.load("pooled.npz"), np.load("exact.npz")

    processor = transformers.SiglipImageProcessorPil.from_pretrained(name)
    expected = torch_features(model, processor, exact["ids"])
    assert (exact["features"] * expected).sum(1).min() >= 0.99999
    assert (np.sqrt(5) * pooled["features"][:, :768] * expected).sum(1).min() >= 0.999
    stored = np.load(blood / "siglip.npz")
    np.testing.assert_allclose(pooled["prototypes"][:, :768], stored["prototypes"], atol=1e-4)
    assert not pooled["prototypes"][:, 768:].any()
    assert pooled["logit_scale"] == pytest.approx(np.sqrt(5) * stored["logit_scale"], rel=1e-2)


@pytest.mark.parametrize("kind", ["siglip", "clip"])
def test_a_models_folder_is_the_same_encoder_as_its_export_with_the_same_prompts(kind):
    save_tiny(kind)
    images = write_class_folders("images")
    write_folder(load_published("model"), None, Path("encoder"), int8=False)
    shares = []
    for encoder in ("model:inner", "model:pooled", "encoder"):
        options = ("--encoder", encoder, "--precision", "float32", *write_prompts())
        run("fit", images, *options, "--solver", "zero-shot", "-o", "m.cset")
        run("predict", "m.cset", images, "--encoder", "model", "-o", "sets.npz")
        shares.append(np.load("sets.npz")["probabilities"])
    np.testing.assert_allclose(shares[:2], [shares[2]] * 2, atol=1e-4)


@pytest.mark.parametrize(
    ("image", "batch"),
    [
        (lambda pixels: pixels.mean((2, 3)), "batch"),
        (lambda pixels: pixels.reshape(1, 3, -1).mean(2), 1),
        (lambda pixels: pixels.mean((2, 3)).cumsum(0), 1),
    ],
    ids=["row by row", "written for one image", "mixing the images"],
)
def test_an_export_takes_batches_only_if_each_row_is_its_images_own(image, batch):
    recipe = Recipe(torch.nn.Linear(1, 1), Padded(8), image=image)
    write_folder(Model(recipe, "means", None, b""), None, Path("means"), int8=False)
    (pixels,) = onnx.load("means/model.onnx").graph.input
    first = pixels.type.tensor_type.shape.dim[0]
    assert (first.dim_param or first.dim_value) == batch
    run("embed", write_class_folders("images"), "--encoder", "means", "-o", "out.npz")
    assert np.load("out.npz")["features"].shape[1] == 3
