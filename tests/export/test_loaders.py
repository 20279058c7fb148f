"""open_clip, timm and recipes, each against the model's own preprocessing and PyTorch."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import open_clip
import pytest
import timm
import torch
import torchvision
import transformers
from command_line import BIN, ROOT, refused, run
from hub import COMMIT, serving
from PIL import Image
from safetensors.torch import save_file
from samples import write_class_folders, write_model
from seeded import seeded

from coverset.export.folder import write_folder
from coverset.export.model import load_published

EXPORT = {"program": BIN / "coverset-export"}
PROMPTS = {"a": "a tumour", "b": "normal tissue"}
WITH_PROMPTS = ("--prompts", "prompts.csv")


@pytest.fixture(autouse=True)
def _images_and_prompts():
    """Of shapes whose margins round in every way."""
    torch.manual_seed(0)
    Path("images").mkdir()
    random = np.random.default_rng(0)
    for width in range(33, 49):
        shape = (width, 32, 3) if width % 3 else (32, width, 3)
        Image.fromarray(random.integers(0, 256, shape, np.uint8)).save(f"images/{width}.png")
    Path("prompts.csv").write_text("label,prompt\n" + "\n".join(map(",".join, PROMPTS.items())))


def unit(vectors):
    return torch.nn.functional.normalize(vectors.double(), dim=-1).numpy()


@torch.no_grad()
def assert_matches(features, transform, text=None, encoder="encoder"):
    run("embed", "images", "--encoder", encoder, "-o", "out.npz", *(WITH_PROMPTS if text else ()))
    out = np.load("out.npz")
    pixels = torch.stack([transform(Image.open(f"images/{name}")) for name in out["ids"]])
    expected = unit(features(pixels))
    spread = np.abs(expected[0] - expected[1]).max()
    assert np.abs(out["features"] - expected).max() < 0.01 * spread
    if text:
        prototypes = unit(torch.cat([text(prompt) for prompt in PROMPTS.values()]))
        np.testing.assert_allclose(out["prototypes"], prototypes, atol=1e-5)


def save_open_clip(kind, **text_options):
    Path("model").mkdir(exist_ok=True)
    vision = {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8}
    text = {"context_length": 12, "width": 32, "heads": 2, "layers": 1}
    if kind == "biomedclip":
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "tumour", "normal", "tissue"]
        sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
        transformers.BertConfig(vocab_size=9, **sizes).save_pretrained("model")
        tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
        tokenizer.save_pretrained("model")
        folder = str(Path("model").resolve())
        text = {"hf_model_name": folder, "hf_tokenizer_name": folder, "context_length": 12}
        text |= {"hf_proj_type": "mlp", "hf_pooler_type": "cls_last_hidden_state_pooler"}
        vision = {"timm_model_name": "test_vit", "timm_pool": "", "image_size": 160}
    config = {"embed_dim": 16, "vision_cfg": vision, "text_cfg": text | text_options}
    Path("model/open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    model, _, transform = open_clip.create_model_and_transforms(
        "local-dir:model", pretrained_text=False
    )
    torch.save(model.state_dict(), "model/open_clip_pytorch_model.bin")
    return model.eval(), transform


@pytest.mark.parametrize("kind", ["quiltnet", "biomedclip"])
def test_open_clip(kind):
    model, transform = save_open_clip(kind)
    run("model", "-o", "encoder", *WITH_PROMPTS, **EXPORT)
    tokenizer = open_clip.get_tokenizer("local-dir:model")
    assert_matches(model.encode_image, transform, lambda text: model.encode_text(tokenizer(text)))


def test_open_clip_does_not_cut_a_prompt_short_or_do_without_weights():
    save_open_clip("quiltnet")
    Path("long.csv").write_text("prompt\n" + "word " * 30)
    refused("model", "-o", "out", "--prompts", "long.csv", saying=["12 tokens"], **EXPORT)
    Path("model/open_clip_pytorch_model.bin").unlink()
    refused("model", "-o", "out", saying=["weights"], **EXPORT)


def test_timm_with_layer_scales_that_its_configuration_omits_as_uni_does():
    shape = {"img_size": 32, "patch_size": 8, "embed_dim": 24, "depth": 1}
    model = timm.create_model("vit_tiny_patch16_224", num_classes=0, init_values=0.7, **shape)
    pixels = {"input_size": [3, 32, 32], "crop_pct": 1, "interpolation": "bilinear"}
    pixels |= {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
    config = {"architecture": "vit_tiny_patch16_224", "num_classes": 0, "model_args": shape}
    Path("model").mkdir()
    Path("model/config.json").write_text(json.dumps(config | {"pretrained_cfg": pixels}))
    save_file(model.state_dict(), "model/model.safetensors")
    run("model", "-o", "encoder", **EXPORT)
    assert_matches(model.eval(), timm.data.create_transform(**pixels))


def test_a_published_timm_model_by_its_hub_name():
    name = "timm/resnet18.a1_in1k"
    try:
        model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    except OSError:
        pytest.skip(f"needs {name} from the hub")
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    assert_matches(model, transform, encoder=name)


SWIGLU = {"mlp_layer": timm.layers.SwiGLUPacked, "act_layer": torch.nn.SiLU}
IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
H_OPTIMUS = {"mean": [0.707223, 0.578729, 0.703617], "std": [0.211883, 0.230117, 0.177517]}
VIRCHOW = {"img_size": 224, "init_values": 1e-5, "mlp_ratio": 5.3375, "global_pool": ""}
VIRCHOW |= {"dynamic_img_size": True}
UNI2 = {"patch_size": 14, "init_values": 1e-5, "mlp_ratio": 2.66667 * 2, "reg_tokens": 8}
UNI2 |= {"no_embed_class": True, **SWIGLU}


def cropped(side, interpolation, statistics):
    t = torchvision.transforms
    steps = [t.Resize(side, interpolation), t.CenterCrop(224), t.ToTensor()]
    return t.Compose([*steps, t.Normalize(**statistics)])


# As TRIDENT runs them: the folder, the architecture, the arguments that its configuration has and
# those that it lacks, the pixels, and the first patch where the patches' mean is taken.
PATHOLOGY = {
    "UNI2-h": ("UNI2-h", "vit_giant_patch14_224", {}, UNI2, (224, Image.BILINEAR, IMAGENET), None),
    "Virchow": (
        "models--paige-ai--Virchow/snapshots/1a",
        "vit_huge_patch14_224",
        VIRCHOW,
        SWIGLU,
        (224, Image.BICUBIC, IMAGENET),
        1,
    ),
    "Virchow2": (
        "renamed",
        "vit_huge_patch14_224",
        VIRCHOW | {"reg_tokens": 4},
        SWIGLU,
        (224, Image.BICUBIC, IMAGENET),
        5,
    ),
    "H-optimus": (
        "renamed",
        "vit_giant_patch14_reg4_dinov2",
        {},
        {"img_size": 224, "init_values": 1e-5},
        (224, Image.BILINEAR, H_OPTIMUS),
        None,
    ),
    "GigaPath": (
        "renamed",
        "vit_giant_patch14_dinov2",
        {"img_size": 224, "patch_size": 16},
        {},
        (256, Image.BICUBIC, IMAGENET),
        None,
    ),
}


@pytest.mark.parametrize("name", PATHOLOGY)
def test_pathology_models_get_their_authors_arguments_crop_and_pooling(name):
    folder, architecture, stated, unstated, pixels, first_patch = PATHOLOGY[name]
    stated = stated | {"embed_dim": 24, "depth": 1, "num_heads": 2}
    model = timm.create_model(architecture, num_classes=0, **stated, **unstated).eval()
    model.load_state_dict(seeded(model.state_dict()))
    config = {"architecture": architecture, "num_classes": 0, "model_args": stated}
    config["pretrained_cfg"] = {"input_size": [3, 224, 224], **pixels[2]}
    Path(folder).mkdir(parents=True)
    Path(folder, "config.json").write_text(json.dumps(config))
    torch.save(model.state_dict(), f"{folder}/pytorch_model.bin")
    write_folder(load_published(folder), None, Path("encoder"), int8=False)

    def features(pixels):
        out = model(pixels)
        return torch.cat([out[:, 0], out[:, first_patch:].mean(1)], -1) if first_patch else out

    assert_matches(features, cropped(*pixels))


def test_midnight_joins_the_patches_mean_and_is_another_encoder_than_plain_dinov2():
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Dinov2Config(image_size=518, use_swiglu_ffn=True, **sizes)
    model = transformers.Dinov2Model(config).eval()
    model.load_state_dict(seeded(model.state_dict()))
    model.save_pretrained("midnight")
    write_folder(load_published("midnight"), None, Path("encoder"), int8=False)

    def features(pixels):
        tokens = model(pixels).last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], -1)

    assert_matches(features, cropped(224, Image.BILINEAR, {"mean": [0.5] * 3, "std": [0.5] * 3}))
    transformers.BitImageProcessorPil().save_pretrained(Path("midnight").rename("plain"))
    joined = json.loads(Path("encoder/encoder.json").read_text())["weights"]
    assert load_published("plain").weights_hash() != joined


def test_the_recipe_in_the_docs():
    code = (ROOT / "docs/reference/encoders.md").read_text().split("```python")[1].split("```")[0]
    Path("recipe.py").write_text(code)
    network = torchvision.models.resnet18().eval()
    network.fc = torch.nn.Identity()
    torch.save(network.state_dict(), "mine.pth")
    run("--recipe", "recipe.py", "--weights", "mine.pth", "-o", "encoder", **EXPORT)
    assert_matches(network, torchvision.models.ResNet18_Weights.IMAGENET1K_V1.transforms())


def test_preprocessing_that_coverset_would_not_repeat_is_refused():
    Path("recipe.py").write_text(
        "import torch\n"
        "from torchvision import transforms as t\n"
        "from coverset.export import Recipe\n"
        "def convert(picture): return picture.rotate(2)\n"
        "def load():\n"
        "    steps = [convert, t.Resize((32, 32)), t.ToTensor()]\n"
        "    return Recipe(torch.nn.Flatten(), t.Compose(steps))\n"
    )
    refused("--recipe", "recipe.py", "-o", "out", saying=["grey levels"], **EXPORT)


def test_a_models_own_code_is_not_run():
    save_open_clip("quiltnet", tokenizer_kwargs={"trust_remote_code": True})
    refused("model", "-o", "out", saying=["its own files", "--recipe"], **EXPORT)
    shutil.rmtree("model")
    Path("model").mkdir()
    Path("model/own.py").write_text("open('ran', 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    Path("model/config.json").write_text(json.dumps(config))
    refused("model", "-o", "out", saying=["its own files", "--recipe"], input="y\n", **EXPORT)


def test_a_known_type_hides_neither_own_code_nor_weights_that_it_would_drop():
    own = write_model("own", auto_map={"AutoModel": "own.Model"})
    refused(own, "-o", "out", saying=["its own files", "--recipe"], **EXPORT)
    more = write_model("more", surplus={"embeddings.register_tokens": np.ones((1, 4, 24))})
    refused(more, "-o", "out", saying=["register_tokens", "--recipe"], **EXPORT)


def test_an_export_from_the_hub_keeps_its_commit(monkeypatch):
    write_class_folders("labelled")
    write_model("hub/lab/tiny")
    with serving("hub", monkeypatch) as hub:
        run("fit", "labelled", "--encoder", "lab/tiny:int8", "-o", "m.cset")
        expected = run("predict", "m.cset", "images").stdout
        Path("hub/lab/tiny").rename(f"hub/lab/tiny@{COMMIT}")
        write_model("hub/lab/tiny", seed=1)
        hub.main = "d" * 40
        for folder in (os.environ["XDG_CACHE_HOME"], "hub-cache"):
            shutil.rmtree(folder)
        assert run("predict", "m.cset", "images").stdout == expected
        run("lab/tiny", "-o", "latest", **EXPORT)
    assert json.loads(Path("latest/encoder.json").read_text())["source"] == f"lab/tiny@{hub.main}"


def test_a_gated_models_error_says_how_to_get_access(monkeypatch):
    Path("hub/gated/tiny").mkdir(parents=True)
    with serving("hub", monkeypatch):
        saying = ["gated/tiny", "accept the terms", "HF_TOKEN"]
        refused("gated/tiny", "-o", "out", saying=saying, **EXPORT)
